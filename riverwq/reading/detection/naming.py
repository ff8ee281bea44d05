"""The labels of a whole table, where what one means can depend on the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riverwq.reading.detection.labels import Written, label_of, meaning_of, written_labels
from riverwq.reading.detection.surroundings import legend_of
from riverwq.reading.plan import Context, Doubt, Label, Results
from riverwq.reading.spelling.conversions import element_of
from riverwq.reading.spelling.names import Meaning
from riverwq.reading.spelling.units import parse_unit
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError, Suggestion

_INSTRUMENT_TEMPERATURES = (20, 25)
# A result in one of these kinds of unit is nearly always this parameter.
_USUAL_PARAMETER = {"conductance": "ec", "turbidity": "turbidity"}
_MOST_SUGGESTED = 12


def with_labels(
    table: Table, columns: list[Results], declared: dict[int, str], context: Context, has_preset: bool
) -> list[Results]:
    legend = legend_of(table)
    written = [
        written_labels(table, results, declared.get(results.position, ""), legend, context) for results in columns
    ]
    meanings = [[meaning_of(one, context) for one, _ in labels] for _, labels in written]
    named = [
        (one, meaning)
        for (_, labels), found in zip(written, meanings, strict=True)
        for (one, count), meaning in zip(labels, found, strict=True)
        if meaning and count
    ]
    exact = {meaning.name for _, meaning in named if not meaning.is_vague}
    temperatures = {(one.names, one.spec, one.method) for one, meaning in named if meaning.name == "water_temp"}

    def judged(results: Results, place: int, one: Written, meaning: Meaning | None) -> Meaning | None:
        if meaning is None:
            return None
        # Beside specific conductance, plain conductivity is the one at the water's own temperature.
        if meaning.is_vague and meaning.name in exact and not one.spec:
            return replace(meaning, choice=meaning.choice + 1) if has_preset else None
        if meaning.name == "water_temp" and (meaning.is_of_the_lab or len(temperatures) > 1):
            codes, _ = table.labels(results.position, results.label_columns, context.source)
            values = table.numbers(results.position, context.source).plain_values[codes == place]
            values = values[~np.isnan(values)]
            is_fixed = (
                len(set(values)) == 1 and values[0] in _INSTRUMENT_TEMPERATURES and (len(values) > 2 or meaning.choice)
            )
            return None if meaning.is_of_the_lab or is_fixed else meaning
        return meaning

    labelled = [
        replace(results, labels=tuple(
            label_of(one, judged(results, place, one, meaning), count, context)
            for place, ((one, count), meaning) in enumerate(zip(labels, found, strict=True))
        ))
        for (results, labels), found in zip(written, meanings, strict=True)
    ]  # fmt: skip
    return _without_twins(table, labelled, declared)


def _without_twins(table: Table, columns: list[Results], declared: dict[int, str]) -> list[Results]:
    """Two columns with one header may be two methods or two things, and only a person knows."""
    seen: dict[tuple[str, str, int, str], int] = {}
    kept = []
    for results in columns:
        found, header, number = results.labels[0].conversion, table.header[results.position], results.position + 1
        first = seen.setdefault((key(header), found.parameter.code, found.preference, found.unit), number)
        if header and first != number and not results.is_long and found.parameter.is_catalogued:
            spec = f"{found.parameter.code} {found.unit}".replace("ph pH", "ph")
            raise FileRejectedError(
                f'columns {first} and {number} are both {header!r}; in the source\'s `columns`, set "{number}" to '
                f'"ignore", or to "{found.parameter.code}, choice 2"',
                [
                    Suggestion(
                        "columns",
                        str(number),
                        f"{spec}, choice 2",
                        not found.fault,
                        f"column {first} stands where both have a value",
                    )
                ],
            )
        if header and first != number and not results.is_long:
            results = replace(results, labels=tuple(_numbered(label, number) for label in results.labels))
        kept.append(results)
    return kept


def _numbered(label: Label, column: int) -> Label:
    parameter = label.conversion.parameter
    parameter = replace(parameter, code=f"{parameter.code}_column_{column}")
    return replace(label, conversion=replace(label.conversion, parameter=parameter))


def label_doubts(table: Table, columns: list[Results], context: Context) -> Iterator[Doubt]:
    def lines(rule: str, specs: list[str]) -> tuple[list[str], tuple[Suggestion, ...]]:
        found = [
            (results, label)
            for results in columns
            for label in results.labels
            if label.conversion.rule == rule and label.count
        ]
        names = {label.raw_name: (results, label.conversion.parameter) for results, label in found}
        choices = [
            Suggestion(
                "parameters" if results.is_long else "columns",
                name,
                spec.format(
                    code=parameter.code, element=element_of(parameter).upper() if parameter.needs_basis else ""
                ),
            )
            for name, (results, parameter) in list(names.items())[:_MOST_SUGGESTED]
            for spec in specs
        ]
        return [repr(name) for name in names], tuple(choices)

    names, each = lines("unclear_basis", ["{code} as {element}", "{code}"])
    if names:
        outcome = (
            "It is still read as the ion, as release 1.0.0 read it"
            if context.is_from_format_1
            else "Its values are held"
        )
        whole = (
            Suggestion("", "nutrients_as", "element", why="if the lab reports them as N and as P"),
            Suggestion("", "nutrients_as", "ion", why="if it reports them as NO3, NO2, NH4 and PO4"),
        )
        yield Doubt(
            f"nothing says whether {', '.join(names)} is weighed as the element (N or P) or as the ion, which is up to 4.4 times more. {outcome}",
            each if context.source.nutrients_as else whole,
        )
    names, each = lines("no_unit", ["{code} µg/L", "{code} mg/L"])
    if names:
        yield Doubt(
            f"no unit is given for {', '.join(names[:_MOST_SUGGESTED])}, which labs report in both mg/L and µg/L. Its values are held",
            each,
        )
    codes = {label.conversion.parameter.code for results in columns for label in results.labels}
    for results in columns:
        for label in results.labels:
            unit = None if label.conversion.parameter.is_catalogued else parse_unit(label.conversion.unit)
            if unit and (code := _USUAL_PARAMETER.get(unit.kind)) and code not in codes and label.count:
                line = Suggestion(
                    "parameters" if results.is_long else "columns", label.raw_name, f"{code} {label.conversion.unit}"
                )
                yield Doubt(f"{label.raw_name!r} is kept under its own name, and has the unit of {code}", (line,))
