"""Each column's role, from the source's block, then from its header, then from what it holds.

Where the contents leave one choice, it is taken, and the evidence says so. Where they leave two, the file is refused.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from riverwq.reading.detection.conditions import role_by_contents
from riverwq.reading.detection.contents import Contents, contents_of, count_distinct, determines
from riverwq.reading.detection.headers import IGNORE, declared_role, hints_at, known_role, rules_out, usgs_code_in
from riverwq.reading.plan import Context, Settled
from riverwq.reading.spelling.dates import is_clock, is_date, parse_date
from riverwq.reading.spelling.names import understand, understand_unit
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import header_words, key
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError, Suggestion

# Several columns may have these roles. Any other goes to its surest column.
_SHARED = ("parameter", "censoring", "status", "sample_type", "medium", "detection_limit", "unit", "group", IGNORE)
# A known header takes its role only if its contents agree: `Data` is not always Italian for date.
_FITS: dict[str, Callable[[Contents], object]] = {
    "station": lambda column: column.filled,
    "date": lambda column: column.share(lambda text: is_date(text) or parse_date(text)) >= 0.3,
    "time": lambda column: column.share(is_date) < 0.5 or column.share(lambda text: ":" in text) > 0.5,
    "year": lambda column: column.numbers >= 0.5,
    "depth": lambda column: column.filled,
    "value": lambda column: column.filled or True,
    "sample_type": lambda column: column.numbers < 0.5,
    "parameter": lambda column: column.filled,
}


@dataclass
class Casting:
    """The roles that have been given so far."""

    columns: list[Contents]
    context: Context
    declared: dict[int, str]  # the source's word for a column
    roles: dict[str, list[int]] = field(default_factory=dict)
    evidence: dict[int, str] = field(default_factory=dict)
    by_contents: set[str] = field(default_factory=set)

    def give(self, role: str, column: Contents, evidence: str) -> None:
        self.roles.setdefault(role, []).append(column.position)
        self.evidence[column.position] = evidence

    def find(self, role: str, column: Contents, evidence: str) -> None:
        self.give(role, column, evidence)
        self.by_contents.add(role)

    def release(self, *roles: str) -> None:
        for position in [position for role in roles for position in self.roles.pop(role, [])]:
            del self.evidence[position]

    def of(self, *roles: str) -> list[Contents]:
        return [self.columns[position] for role in roles for position in self.roles.get(role, [])]

    @property
    def free(self) -> list[Contents]:
        """The filled columns that have no role, and whose header names no parameter."""
        taken = {*self.evidence, *self.declared}
        return [
            one for one in self.columns if one.position not in taken and one.filled and not self.names_parameter(one)
        ]

    def names_parameter(self, column: Contents) -> bool:
        return bool(usgs_code_in(column.header) or understand(column.header, self.context.catalogue))

    @property
    def is_long(self) -> bool:
        return "value" in self.roles and ("parameter" in self.roles or "code" in self.roles)

    @property
    def has_dates(self) -> bool:
        return "date" in self.roles or {"year", "month"} <= set(self.roles)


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
        _find_hinted(casting)
        _find_long_columns(casting)
    for column in casting.free:
        if role := role_by_contents(column, casting.is_long):
            casting.give(role, column, f"it holds {', '.join(repr(text[:20]) for text in list(column.texts)[:3])}")
    if "station" not in casting.roles and not context.source.station:
        _find_station(casting, has_station)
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
            casting.give(role, column, "its header")


def _narrowed(columns: list[Contents], *tests: Callable[[Contents], object]) -> list[Contents]:
    """Each test in turn keeps the columns that pass it, unless none does."""
    for test in tests:
        if len(columns) > 1:
            columns = list(filter(test, columns)) or columns
    return columns


def _refuse_choice(role: str, columns: Iterable[Contents], cause: str = "could each be") -> FileRejectedError:
    titles = [column.header or str(column.position + 1) for column in columns]
    return FileRejectedError(
        f"{' and '.join(map(repr, titles[:6]))} {cause} the {role}; name the right column in a source's `columns`",
        [Suggestion("columns", title, role) for title in titles[:6]],
    )


def _well_filled(columns: list[Contents]) -> list[Contents]:
    fullest = max((column.filled for column in columns), default=0)
    return [column for column in columns if column.filled >= fullest / 2]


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
    likely = _well_filled([column for column in dates if not rules_out(column.header, "date")])
    likely = _narrowed(likely, lambda one: one.numbers < 0.5, lambda one: hints_at(one.header, "date"))
    if "date" in roles:
        return
    if len({tuple(column.texts.items()) for column in likely}) > 1 and not casting.has_dates:
        raise _refuse_choice("date", likely)
    if likely and not {"year", "month", "day"} <= set(roles):
        casting.find("date", likely[0], "its cells are dates, and no other column's could be the day of sampling")
        return
    # A column that is only named as the date is tried, so that the message can show its cells.
    for column in casting.columns:
        if (
            (known_role(column.header) or "?")[0] == "date"
            and column.position not in casting.evidence
            and column.filled
        ):
            is_day = {"year", "month"} <= set(roles) and all(len(text) <= 2 for text in column.texts)
            if is_day or not casting.has_dates:
                casting.give("day" if is_day else "date", column, "its header")
    if dates and not casting.has_dates and ("value" in roles or any(map(casting.names_parameter, casting.columns))):
        raise _refuse_choice("date", dates, "is named as another day than that of sampling, and no other column is")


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
    clocks = _well_filled([*known, *clocks])
    words = header_words(dates[0].header) if dates else set()
    clocks = _narrowed(clocks, lambda one: header_words(one.header) & words, lambda one: hints_at(one.header, "date"))
    casting.find("time", clocks[0], "its cells are times of day")


def _is_coordinate(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,3}([.,]\d+)?", text))


def _find_hinted(casting: Casting) -> None:
    """Roles that a word in the header gives to a column of numbers."""
    rules: dict[str, Callable[[Contents], object]] = {
        "latitude": lambda one: hints_at(one.header, "latitude") and one.share(_is_coordinate) > 0.8,
        "longitude": lambda one: hints_at(one.header, "longitude") and one.share(_is_coordinate) > 0.8,
        "depth": lambda one: hints_at(one.header, "depth") and not rules_out(one.header, "depth") and one.numbers > 0.8,
    }
    for role, fits in rules.items():
        if role not in casting.roles and (found := _well_filled(list(filter(fits, casting.free)))):
            casting.give(role, found[0], "a word of its header, and its numbers")
    for column in casting.free:
        if hints_at(column.header, "depth") and hints_at(column.header, "unit") and "depth_unit" not in casting.roles:
            casting.give("depth_unit", column, "the words of its header")


def _find_long_columns(casting: Casting) -> None:
    """The parameter, the unit and the value of a table that has a row for each result."""
    roles, catalogue = casting.roles, casting.context.catalogue
    has_wide_results = any(casting.names_parameter(one) and one.results > 0.5 for one in casting.columns)
    if has_wide_results and not {"value", "parameter"} & set(roles):
        return
    words = [column for column in casting.free if column.results < 0.2]
    units = [one for one in words if one.share(lambda text: understand_unit(text).unit) > 0.34]
    units = [one for one in units if one.share(lambda text: re.search(r"[/%°]|per|PER", text)) > 0]
    if "unit" not in roles and units:
        units = _narrowed(
            units, lambda one: not hints_at(one.header, "limit"), lambda one: hints_at(one.header, "unit")
        )
        casting.find("unit", _well_filled(units)[0], "its cells are units")

    def names(column: Contents) -> float:
        return column.share(lambda text: len(text) > 1 and understand(text, catalogue))

    named, words = casting.of("parameter", "code"), [one for one in words if one.position not in casting.evidence]
    if named:  # a column of descriptions may say more than one of codes
        for column in words:
            if (
                names(column) > max(0.2, *map(names, named))
                and determines([column], named[0])
                and determines(named, column)
            ):
                casting.find("parameter", column, "its cells name parameters")
    elif best := max((one for one in words if names(one) >= 0.1), key=names, default=None):
        casting.find("parameter", best, "its cells name parameters")
    elif "unit" in roles and not has_wide_results:
        _find_foreign_parameter(casting, words)
    if {"parameter", "code"} & set(roles):
        _find_value(casting, has_wide_results)
    if not casting.is_long:
        casting.release(*({"parameter", "unit"} & casting.by_contents))


def _find_foreign_parameter(casting: Casting, words: list[Contents]) -> None:
    """No name is known, but the parameter is still the column that the unit goes with."""
    unit = casting.of("unit")[0]
    found = [one for one in words if one.share(is_date) < 0.5 and len(one.texts) > 1 and determines([one], unit)]
    found = _narrowed(found, lambda one: hints_at(one.header, "parameter"), lambda one: len(one.texts) < one.filled)
    if len(found) == 1 and (len(unit.texts) > 1 or hints_at(found[0].header, "parameter")):
        casting.find("parameter", found[0], "each of its names has one unit")


def _find_value(casting: Casting, has_wide_results: bool) -> None:
    for column in casting.free:
        if hints_at(column.header, "limit") and column.numbers > 0.5 and "upper" not in key(column.header):
            casting.give("detection_limit", column, "a word of its header, and its numbers")
    if "value" in casting.roles or has_wide_results:
        return
    sample = casting.of("station", "date", "time")
    numbers = _narrowed(
        _well_filled([one for one in casting.free if one.results >= 0.6 and not rules_out(one.header, "value")]),
        lambda one: hints_at(one.header, "value"),
        lambda one: not (sample and determines(sample, one)),  # a coordinate, a depth or a sample's number
        lambda one: not determines(casting.of("parameter", "code"), one),  # a detection limit or a code
        lambda one: not all(map(str.isdecimal, one.texts)),
    )
    if len(numbers) > 1:
        raise _refuse_choice("value", numbers)
    if numbers:
        casting.find("value", numbers[0], "its numbers change from result to result")


def _could_be_station(column: Contents, casting: Casting) -> bool:
    is_hinted = hints_at(column.header, "station")
    if (
        column.filled < max(one.filled for one in casting.columns) / 2
        or column.share(is_date) + column.share(is_clock) > 0.5
    ):
        return False
    if column.numbers > 0.5:  # whole numbers are results or counters, unless something says otherwise
        is_whole = (
            column.share(lambda text: re.fullmatch(r"\d+(\.0)?", text)) > 0.9 and not split_unit(column.header)[1].unit
        )
        is_placed = bool(casting.of("latitude")) and _has_fixed_place(column, casting)
        return is_whole and (
            is_hinted
            or is_placed
            or key(column.header) == "id"
            or (casting.is_long and len(column.texts) < column.filled)
        )
    return is_hinted or not rules_out(column.header, "station")


def _has_fixed_place(column: Contents, casting: Casting) -> bool:
    place = casting.of("latitude", "longitude")
    return bool(place) and all(determines([column], part) for part in place) and determines(place, column)


def _find_station(casting: Casting, has_station: bool) -> None:
    columns = [column for column in casting.free if _could_be_station(column, casting)] + casting.of("name")
    is_named = {one: hints_at(one.header, "station") or one in casting.of("name") for one in columns}
    if has_station or not casting.has_dates:
        columns = [one for one in columns if is_named[one] or (key(one.header) == "id" and not has_station)]
    dates = casting.of("date", "year", "month", "day")
    results = [*dates, *casting.of("time", "parameter", "code", "depth")]

    def recurs(column: Contents) -> bool:
        """A station is visited on several days, and a sample's number is not."""
        return bool(dates) and count_distinct(column, *dates) > 1.1 * count_distinct(column)

    def is_numbering(column: Contents) -> bool:
        is_serial = key(column.header) == "id" or column.share(lambda text: re.search(r"\d{4}", text)) > 0.5
        return bool(dates) and is_serial and count_distinct(*dates) > 5 and not recurs(column) and not is_named[column]

    def separation(column: Contents) -> int:
        return count_distinct(column, *results)

    columns = [
        column for column in columns if not is_numbering(column) and not _differs_in_each_result(column, casting)
    ]
    columns = _narrowed(columns, is_named.get, lambda one: _has_fixed_place(one, casting), recurs)
    columns = _narrowed(columns, lambda one: separation(one) >= 0.98 * max(map(separation, columns)))
    if not columns:
        return
    is_one_thing = all(determines([one], columns[0]) and determines([columns[0]], one) for one in columns[1:])
    is_sure = all(is_named[one] or recurs(one) for one in columns) and (
        len(columns[0].texts) > 1 or is_named[columns[0]]
    )
    if len(columns) > 1 and not (is_one_thing and is_sure):
        raise _refuse_choice("station", columns)
    # Of a station's id and its name, the id is the shorter.
    columns.sort(key=lambda one: (not hints_at(one.header, "identifier"), max(map(len, one.texts))))
    if len(columns) > 1 and "name" not in casting.roles and columns[-1].numbers < 0.5:
        casting.give("name", columns[-1], "it goes with the station")
    evidence = "a word of its header" if is_named[columns[0]] else "no other column could be"
    casting.find(
        "station", columns[0], "it has fixed coordinates" if _has_fixed_place(columns[0], casting) else evidence
    )


def _differs_in_each_result(column: Contents, casting: Casting) -> bool:
    """In a long table a station has several results, where a record's id has one."""
    has_several = casting.is_long and len(casting.of("parameter", "code")[0].texts) > 1 and column.filled > 3
    return (
        has_several and not hints_at(column.header, "station") and count_distinct(column) == min(column.filled, 50_000)
    )
