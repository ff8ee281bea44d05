"""The labels of a whole table, where what one means can depend on the others."""

from dataclasses import replace

import numpy as np

from riverwq.reading.detection.labels import label_of, meaning_of
from riverwq.reading.detection.surroundings import legend_of
from riverwq.reading.detection.written import Written, with_label_columns, written_labels
from riverwq.reading.plan import Context, Label, Results
from riverwq.reading.spelling.conversions import Conversion
from riverwq.reading.spelling.names import Meaning
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError, Suggestion
from schemas.sources import Source

_INSTRUMENT_TEMPERATURES = (20, 25)


def with_labels(
    table: Table,
    columns: list[Results],
    declared: dict[int, str],
    names: dict[int, str],
    context: Context,
    has_preset: bool,
) -> list[Results]:
    """`names` has, by position, a plainer name that a header is known to stand for."""
    source, legend = context.source, legend_of(table)
    columns = [with_label_columns(table, results, source) for results in columns]
    written = [written_labels(table, one, declared.get(one.position, ""), legend, source) for one in columns]
    written = [
        [replace(one, names=(*one.names, names[results.position])) for one in labels]
        if results.position in names
        else labels
        for results, labels in zip(columns, written, strict=True)
    ]
    meanings = {one: meaning_of(one, context) for labels in written for one in labels}
    named = {one: meaning for one, meaning in meanings.items() if meaning and one.count}
    exact = {meaning.name for meaning in named.values() if not meaning.is_vague}
    temperatures = {(one.names, one.spec, one.method) for one, meaning in named.items() if meaning.name == "water_temp"}

    def judged(results: Results, place: int, one: Written) -> Meaning | None:
        if (meaning := meanings[one]) is None:
            return None
        # Beside specific conductance, plain conductivity is the one at the water's own temperature.
        if meaning.is_vague and meaning.name in exact and not one.spec:
            return replace(meaning, choice=meaning.choice + 1) if has_preset else None
        if meaning.name != "water_temp":
            return meaning
        is_the_instruments = len(temperatures) > 1 and _is_thermostat(table, results, place, meaning, source)
        return None if meaning.is_of_the_lab or is_the_instruments else meaning

    labelled = []
    for results, labels in zip(columns, written, strict=True):
        found = (label_of(one, judged(results, place, one), context) for place, one in enumerate(labels))
        labelled.append(replace(results, labels=tuple(found)))
    return _without_twins(table, labelled)


def _is_thermostat(table: Table, results: Results, place: int, meaning: Meaning, source: Source) -> bool:
    """A temperature that is always 20 or always 25 is that of a lab's instrument."""
    codes, _ = table.labels(results.position, results.label_columns, source)
    values = table.numbers(results.position, source).plain_values[codes == place]
    values = values[~np.isnan(values)]
    is_telling = len(values) > 2 or (len(values) > 0 and meaning.choice > 0)
    return is_telling and any((values == fixed).all() for fixed in _INSTRUMENT_TEMPERATURES)


def _without_twins(table: Table, columns: list[Results]) -> list[Results]:
    """Two columns with one header may be two methods or two things, and only a person knows."""
    seen: dict[tuple[str, str, int, str], int] = {}
    kept = []
    for results in columns:
        found, header, number = results.labels[0].conversion, table.header[results.position], results.position + 1
        first = seen.setdefault((key(header), found.parameter.code, found.preference, found.unit), number)
        if header and first != number and not results.is_long:
            if found.parameter.is_catalogued:
                raise _refuse_twins(header, first, number, found)
            results = replace(results, labels=tuple(_numbered(label, number) for label in results.labels))
        kept.append(results)
    return kept


def _refuse_twins(header: str, first: int, second: int, found: Conversion) -> FileRejectedError:
    spec = f"{found.parameter.code} {found.unit}".replace("ph pH", "ph")
    why = f"column {first} stands where both have a value"
    return FileRejectedError(
        f'columns {first} and {second} are both {header!r}; in the source\'s `columns`, set "{second}" to '
        f'"ignore", or to "{found.parameter.code}, choice 2"',
        [Suggestion("columns", str(second), f"{spec}, choice 2", not found.fault, why)],
    )


def _numbered(label: Label, column: int) -> Label:
    parameter = label.conversion.parameter
    parameter = replace(parameter, code=f"{parameter.code}_column_{column}")
    return replace(label, conversion=replace(label.conversion, parameter=parameter))
