"""Each column's role, from the source's block, then from its header, then from what it holds.

Where the contents leave one choice, it is taken, and the evidence says so. Where they leave two, the file is refused.
"""

import re
from collections.abc import Callable

from riverwq.reading.detection.casting import Casting, narrowed, refuse_choice, well_filled
from riverwq.reading.detection.conditions import is_other_medium, role_by_contents
from riverwq.reading.detection.contents import Contents, contents_of
from riverwq.reading.detection.headers import IGNORE, declared_role, hints_at, known_role, role_of, rules_out
from riverwq.reading.detection.long_tables import find_long_columns
from riverwq.reading.detection.station_column import find_station, is_outdone
from riverwq.reading.plan import Context, Settled
from riverwq.reading.spelling.dates import is_clock, is_date, parse_date
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import header_words
from riverwq.reading.table import Table

_BY_HEADER = "its header"
# Several columns may have these roles. Any other goes to its surest column.
_SHARED = ("parameter", "censoring", "status", "sample_type", "medium", "detection_limit", "unit", "group", IGNORE)
# A known header takes its role only if its contents agree: `Data` is not always Italian for date.
_FITS: dict[str, Callable[[Contents], object]] = {
    "station": lambda column: column.filled and column.share(is_other_medium) < 0.5,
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
    _find_date(casting)
    _find_time(casting)
    if not has_preset:
        if any(
            casting.evidence[one.position] == _BY_HEADER and is_outdone(one, casting) for one in casting.of("station")
        ):
            casting.release("station")
        _find_hinted(casting)
        find_long_columns(casting)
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
            casting.give(role, column, _BY_HEADER)


def _find_date(casting: Casting) -> None:
    roles, known = casting.roles, casting.of("date")
    if known and not _is_weak(casting, known[0]):
        return
    if known and known[0].position not in casting.declared:
        casting.release("date")
    for role in ("day", "month", "time"):  # a header that is known, over whole dates
        if "date" not in roles and any(column.share(is_date) >= 0.6 for column in casting.of(role)):
            roles["date"] = roles.pop(role)
    dates = [column for column in casting.free if column.share(is_date) >= 0.6]
    likely = well_filled([column for column in dates if not rules_out(column.header, "date")])
    likely = narrowed(
        likely,
        lambda one: one.numbers < 0.5,
        lambda one: hints_at(one.header, "date"),
        lambda one: "end" not in header_words(one.header),  # a sample is dated by its start
    )
    if "date" in roles:
        return
    if len({tuple(column.texts.items()) for column in likely}) > 1 and not casting.has_dates:
        raise refuse_choice("date", likely)
    if likely and not {"year", "month", "day"} <= set(roles):
        casting.find("date", likely[0], "its cells are dates, and no other column's could be the day of sampling")
        return
    _try_named_dates(casting)
    if dates and not casting.has_dates and ("value" in roles or any(map(casting.names_parameter, casting.columns))):
        raise refuse_choice("date", dates, "is named as another day than that of sampling, and no other column is")


def _try_named_dates(casting: Casting) -> None:
    """A column that is only named as the date is tried, so that a refusal can show its cells."""
    for column in casting.columns:
        if role_of(column.header) == "date" and column.position not in casting.evidence and column.filled:
            is_day = {"year", "month"} <= set(casting.roles) and all(len(text) <= 2 for text in column.texts)
            if is_day or not casting.has_dates:
                casting.give("day" if is_day else "date", column, _BY_HEADER)


def _is_weak(casting: Casting, column: Contents) -> bool:
    return column.position not in casting.declared and column.filled < max(one.filled for one in casting.columns) / 4


def _find_time(casting: Casting) -> None:
    dates, known = casting.of("date"), casting.of("time")
    if not casting.has_dates or (known and not _is_weak(casting, known[0])):
        return
    clocks = [one for one in casting.free if one.share(is_clock) >= 0.8 and not rules_out(one.header, "date")]
    if not clocks or (dates and dates[0].share(lambda text: re.search(r"[1-9]\d?:\d\d|:[0-5][1-9]", text)) > 0.5):
        return
    casting.release("time")
    clocks = well_filled([*known, *clocks])
    words = header_words(dates[0].header) if dates else set()
    clocks = narrowed(clocks, lambda one: header_words(one.header) & words, lambda one: hints_at(one.header, "date"))
    casting.find("time", clocks[0], "its cells are times of day")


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
