"""A row for each date and parameter, with its results side by side: one for each station, or for each replicate.

Stacked one below the other, they are a long table like any other.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from riverwq.reading.cells.column import Cells
from riverwq.reading.detection.conditions import STATISTICS, is_other_medium
from riverwq.reading.detection.contents import Contents, contents_of, determines
from riverwq.reading.detection.headers import hints_at, preset_of, role_of, rules_out
from riverwq.reading.detection.surroundings import titled
from riverwq.reading.plan import Context
from riverwq.reading.spelling.asides import without_replicate
from riverwq.reading.spelling.dates import is_date
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import VOCABULARY, header_words, keys, tokens
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError
from schemas.input_limits import MAX_READINGS

_NOT_PLACES = keys([*VOCABULARY["not_places"], *VOCABULARY["other_things"], *VOCABULARY["not_for"]["limit"]])


def with_results_stacked(table: Table, context: Context) -> Table:
    roles = list(map(role_of, table.header))
    has_rows_of_results = "parameter" in roles and ("date" in roles or "year" in roles)
    if not has_rows_of_results or "value" in roles or table.rows_below or preset_of(table.header):
        return table
    source = context.source
    declared = {at for header in source.columns for at in table.positions_of(header)}
    # Stacking moves the columns, so a source's positions would no longer fit.
    if any(name.isdecimal() or spec in ("value", "station") for name, spec in source.columns.items()):
        return table
    columns = contents_of(table, source)
    others = [one for one in columns if one.filled and not roles[one.position] and one.position not in declared]
    replicates = [one for one in others if one.header and not tokens(without_replicate(one.header))]
    if len(replicates) > 1 and not any(hints_at(one.header, "value") for one in others if one not in replicates):
        return _stacked(table, replicates, "replicate")
    has_station = {"station", "name", "river", "latitude"} & set(roles) or source.station or titled(table, "station")
    others = [one for one in others if not hints_at(one.header, "comment")]
    if has_station or len(others) < 2 or not all(_may_be_a_station(one, context) for one in others):
        return table
    are_stations = _vary_like_stations(table, others, columns[roles.index("parameter")])
    return _stacked(table, others, "station") if are_stations else table


def _vary_like_stations(table: Table, results: list[Contents], parameter: Contents) -> bool:
    """Under headers in any language, a limit is fixed for each parameter, and a minimum never passes its maximum."""
    if len(parameter.texts) < parameter.filled and any(determines([parameter], one) for one in results):
        return False
    values = [table.numbers(one.position, one.source).plain_values for one in results]
    crossings = [(left < right).any() and (left > right).any() for left, right in pairwise(values)]
    return bool(2 * sum(crossings) > len(crossings))


def _may_be_a_station(column: Contents, context: Context) -> bool:
    """It holds results, and its header says nothing that is said of results, such as `Mean` or `Guideline`."""
    header, words = column.header, header_words(column.header)
    signs_of_another_thing = (
        not header,
        any(hints_at(header, role) for role in ("value", "limit", "depth", "marks")),
        rules_out(header, "value") and not hints_at(header, "station"),
        words & _NOT_PLACES or any(STATISTICS.get(word) for word in words if len(word) > 2),
        any(map(is_other_medium, words)),
        is_date(header) or re.fullmatch(r"(19|20)\d\d", header),
        understand(header, context.catalogue) or split_unit(header)[1].unit,
    )
    return column.results > 0.8 and not any(signs_of_another_thing)


def _stacked(table: Table, results: list[Contents], kind: str) -> Table:
    if (count := sum(one.cells.filled for one in results)) > MAX_READINGS:
        raise FileRejectedError(f"it has {count:,} results, and the limit is {MAX_READINGS:,}; split it by year")
    filled = [np.flatnonzero(one.cells.is_filled) for one in results]
    rows, owners = np.concatenate(filled), np.repeat(np.arange(len(results)), list(map(len, filled)))
    positions = [one.position for one in results]
    kept = [at for at in range(len(table.header)) if at not in positions]
    added = {"Result": Cells.joined([one.cells.take(own) for one, own in zip(results, filled, strict=True)])}
    if kind == "station":
        added["Station"] = Cells.picked([one.header for one in results], owners)
    names = ", ".join(repr(one.header[:30]) for one in results[:8]) + ", …" * (len(results) > 8)
    return replace(
        table,
        header=[*(table.header[at] for at in kept), *added],
        columns=[*(table.columns[at].take(rows) for at in kept), *added.values()],
        row_numbers=table.row_numbers[rows],
        column_numbers=np.array(positions, np.int32)[owners] + 1,
        notes=(*table.notes, f"it is taken to have a column for each {kind}: {names}"),
    )
