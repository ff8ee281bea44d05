"""Each column's role, from the source's block, then from its header, then from what it holds.

Where the contents leave one choice, it is taken, and the evidence says so. Where they leave two, the file is refused.
"""

import re
from collections.abc import Callable

from riverwq.reading.detection.casting import BY_HEADER, Casting, well_filled
from riverwq.reading.detection.conditions import is_other_medium, role_by_contents
from riverwq.reading.detection.contents import Contents, contents_of
from riverwq.reading.detection.copies import find_signed_copy
from riverwq.reading.detection.date_columns import find_dates_and_times
from riverwq.reading.detection.headers import IGNORE, declared_role, hints_at, known_role, rules_out
from riverwq.reading.detection.long_tables import find_long_columns
from riverwq.reading.detection.station_column import find_station, is_outdone
from riverwq.reading.plan import Context, Settled
from riverwq.reading.spelling.dates import is_date, parse_date
from riverwq.reading.spelling.marks import asks_if_filtered, question_in
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import keys
from riverwq.reading.table import Table

# Several columns may have these roles. Any other role goes to the column with the best header.
_SHARED = ("parameter", "censoring", "status", "sample_type", "medium", "detection_limit", "unit", "group", IGNORE)
# A known header takes its role only if its contents agree: `Data` is not always Italian for date.
_FITS: dict[str, Callable[[Contents], object]] = {
    "station": lambda column: column.filled and not _is_stray(column) and column.share(is_other_medium) < 0.5,
    "date": lambda column: column.share(lambda text: is_date(text) or parse_date(text)) >= 0.3,
    "time": lambda column: column.share(is_date) < 0.5 or column.share(lambda text: ":" in text) > 0.5,
    "year": lambda column: column.numbers >= 0.5,
    "depth": lambda column: column.filled,
    "value": lambda column: True,
    "sample_type": lambda column: column.numbers < 0.5,
    "parameter": lambda column: column.filled,
}


def cast(table: Table, context: Context, settled: Settled, has_preset: bool, has_station: bool) -> Casting:
    """`has_station` says that the source or a title names the station, so that contents are not searched for one."""
    declared = {at: spec for name, spec in context.source.columns.items() for at in table.positions_of(name)}
    casting = Casting(contents_of(table, context.source), context, declared)
    for position, spec in declared.items():
        if role := declared_role(spec):
            casting.give(role, casting.columns[position], "the preset or the source says so")
    for role, positions in settled.roles.items():
        for position in positions if role not in casting.roles else ():
            if position not in declared:
                casting.find(role, casting.columns[position], "as in this source's earlier files")
    _by_headers(casting)
    _find_questions(casting)
    find_dates_and_times(casting)
    if not has_preset:
        if any(
            casting.evidence[one.position] == BY_HEADER and is_outdone(one, casting) for one in casting.of("station")
        ):
            casting.release("station")
        _find_hinted(casting)
        find_long_columns(casting)
        find_signed_copy(table, casting)
    for column in casting.free:
        if role := role_by_contents(column, casting.is_long):
            casting.give(role, column, f"it holds {', '.join(repr(text[:20]) for text in list(column.texts)[:3])}")
    if "station" not in casting.roles and not context.source.station:
        find_station(casting, has_station)
    return casting


def _by_headers(casting: Casting) -> None:
    ranked = []
    for column in casting.columns:
        role, rank = known_role(column.header) or ("", 0)
        is_taken = column.position in casting.evidence or column.position in casting.declared
        meaning = understand(column.header, casting.context.catalogue) if role else None
        is_result = meaning and (meaning.unit or casting.context.catalogue[meaning.name or ""].is_own)  # MES (mg/L)
        if role and not is_taken and not is_result and _FITS.get(role, bool)(column):
            ranked.append((role, rank, column))
    fullest = {role: max(one.filled for other, _, one in ranked if other == role) for role, _, _ in ranked}
    # A column that is mostly empty gives way: some agencies fill only `End Date`.
    for role, _, column in sorted(ranked, key=lambda found: (found[2].filled < fullest[found[0]] / 2, found[1])):
        if role in _SHARED or role not in casting.roles:
            casting.give(role, column, BY_HEADER)


def _is_stray(column: Contents) -> bool:
    """Nearly empty, and not because a name is written only in the first of its rows."""
    return column.filled < len(column.cells.codes) / 20 and not column.cells.is_filled[0]


def _find_questions(casting: Casting) -> None:
    for column in casting.free:
        if (question := question_in(column.header)) and column.has_only_answers:
            role = "censoring" if question[0] in "<>" else "status"  # a status is of the whole row
            casting.give(role, column, "its cells answer its header with yes or no")
        elif _says_if_filtered(column) and "fraction" not in casting.roles:
            casting.give("fraction", column, "its cells answer its header with yes or no")


def _says_if_filtered(column: Contents) -> bool:
    """T and F may be true and false, or total and filtered, which is the opposite."""
    return asks_if_filtered(column.header) and column.has_only_answers and keys(column.texts).isdisjoint({"t", "f"})


def _holds_coordinates(column: Contents) -> bool:
    return column.share(lambda text: re.fullmatch(r"-?\d{1,3}([.,]\d+)?", text)) > 0.8


def _is_a_depth(column: Contents) -> bool:
    unit = split_unit(column.header)[1].unit
    return column.numbers > 0.8 and not rules_out(column.header, "depth") and (unit is None or unit.kind == "length")


# Roles that a word in the header gives to a column of numbers.
_HINTED: dict[str, Callable[[Contents], bool]] = {
    "latitude": _holds_coordinates,
    "longitude": _holds_coordinates,
    "depth": _is_a_depth,
}


def _find_hinted(casting: Casting) -> None:
    for role, fits in _HINTED.items():
        found = well_filled([one for one in casting.free if hints_at(one.header, role) and fits(one)])
        if found and role not in casting.roles:
            casting.give(role, found[0], "a word of its header, and its numbers")
    for column in casting.free:
        if hints_at(column.header, "depth") and hints_at(column.header, "unit") and "depth_unit" not in casting.roles:
            casting.give("depth_unit", column, "the words of its header")
