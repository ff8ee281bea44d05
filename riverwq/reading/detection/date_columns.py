"""Which columns give the day and the time of sampling, where no header says so for certain."""

import re
from collections.abc import Callable

import numpy as np

from riverwq.reading.cells.column import combinations
from riverwq.reading.detection.casting import BY_HEADER, Casting, narrowed, refuse_choice, well_filled
from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.headers import hints_at, role_of, rules_out
from riverwq.reading.spelling.dates import is_clock, is_date, possible_dates, split_times
from riverwq.reading.spelling.words import MONTHS, VOCABULARY, header_words, key, keys
from riverwq.reading.table import DAY_OF_YEAR, REST_OF_TIME

_DAYS_OF_YEAR = keys(VOCABULARY["days_of_year"])
_MOST_SLIPS = 0.001  # the share of rows in which two copies of the date may differ


def find_dates_and_times(casting: Casting) -> None:
    _find_date(casting)
    _find_date_parts(casting)
    _find_day_of_year(casting)
    _find_time(casting)
    _find_time_with_its_day(casting)
    _find_rest_of_time(casting)


def _find_date(casting: Casting) -> None:
    roles, known = casting.roles, casting.of("date")
    if known and not _is_weak(casting, known[0]):
        return
    if known and known[0].position not in casting.declared:
        casting.release("date")
    for role in ("day", "month", "time"):  # a column headed `Day` or `Time` may hold whole dates
        if "date" not in roles and any(column.share(is_date) >= 0.6 for column in casting.of(role)):
            roles["date"] = roles.pop(role)
    dates = [column for column in casting.free if column.share(is_date) >= 0.6 and not _is_a_code(column)]
    likely = well_filled([column for column in dates if not rules_out(column.header, "date")])
    likely = narrowed(
        likely,
        lambda one: one.numbers < 0.5,
        lambda one: hints_at(one.header, "date"),
        lambda one: "end" not in header_words(one.header),  # a sample is dated by its start
    )
    if "date" in roles:
        return
    if not all(_give_same_days(likely[0], other) for other in likely[1:]) and not casting.has_dates:
        raise refuse_choice("date", likely)
    likely = narrowed(likely, lambda one: one.filled == max(other.filled for other in likely), _has_times)
    if likely and not {"year", "month", "day"} <= set(roles):
        casting.find("date", likely[0], "its cells are dates, and no other column's could be the day of sampling")
        return
    _try_named_dates(casting)
    if dates and not casting.has_dates and ("value" in roles or any(map(casting.names_parameter, casting.columns))):
        raise refuse_choice("date", dates, "is named as another day than that of sampling, and no other column is")


def _give_same_days(first: Contents, second: Contents) -> bool:
    """A table may have the day in one column, and the day with its time in another."""
    codes, pairs = combinations([split_times(column.cells)[0] for column in (first, second)])
    differs = np.array([bool(one and other and not _may_be_one_day(one, other)) for one, other in pairs])
    return bool(differs[codes].mean() <= _MOST_SLIPS)


def _may_be_one_day(first: str, second: str) -> bool:
    return first == second or bool(possible_dates(first) & possible_dates(second))


def _has_times(column: Contents) -> bool:
    """Other than midnight, which spreadsheets add to a bare date."""
    return column.share(lambda text: re.search(r"[1-9]\d?:\d\d|:[0-5][1-9]", text)) > 0.5


def _is_a_code(column: Contents) -> bool:
    """Eight digits under `HUC 8` or `Sample no` may happen to look like a date."""
    is_named_as_date = any(role_of(word) in ("date", "day") for word in header_words(column.header))
    is_named_as_code = hints_at(column.header, "identifier") or hints_at(column.header, "station")
    is_before_monitoring = column.share(lambda text: text < "1940") > 0.5
    return column.numbers > 0.5 and not is_named_as_date and (is_named_as_code or is_before_monitoring)


def _whole_numbers(least: int, most: int) -> Callable[[str], bool]:
    return lambda text: bool(re.fullmatch(r"\d+(\.0)?", text)) and least <= float(text) <= most


_DATE_PARTS: dict[str, Callable[[str], bool]] = {
    "year": _whole_numbers(1900, 2100),
    "month": lambda text: _whole_numbers(1, 12)(text) or key(text) in MONTHS,
    "day": _whole_numbers(1, 31),
}


def _find_date_parts(casting: Casting) -> None:
    """A month or a day needs a word of its header, as in `Sampling month`. A year is known by its numbers alone."""
    if "date" in casting.roles:
        return
    found = {}
    for role, fits in _DATE_PARTS.items():
        columns = [one for one in well_filled(casting.free) if one.share(fits) > 0.95]
        columns = [one for one in columns if not rules_out(one.header, "date")]
        named = [one for one in columns if role in (role_of(word) for word in header_words(one.header) - {"mm"})]
        columns = named or [one for one in columns if role == "year" and not rules_out(one.header, "result")]
        if len(columns) == 1 and role not in casting.roles:
            found[role] = columns[0]
    if {"year", "month"} <= {*found, *casting.roles}:
        for role, column in found.items():
            casting.find(role, column, f"its cells are {role}s")


def _find_day_of_year(casting: Casting) -> None:
    """The year must be known by its header, since a water year starts in autumn. A count from 0 is not read."""
    if "date" in casting.roles or "year" not in casting.roles or "year" in casting.by_contents:
        return
    if {"month", "day"} <= set(casting.roles):
        return
    for column in casting.free:
        if key(column.header) in _DAYS_OF_YEAR and column.share(_whole_numbers(1, 366)) > 0.95:
            if not {"0", "0.0"} & set(column.cells.texts):
                casting.give(DAY_OF_YEAR, column, BY_HEADER)
            return


def _try_named_dates(casting: Casting) -> None:
    """A column headed `Date` is taken even if its cells are not dates, so that the refusal can quote them."""
    for column in casting.columns:
        if role_of(column.header) == "date" and column.position not in casting.evidence and column.filled:
            is_day = {"year", "month"} <= set(casting.roles) and all(len(text) <= 2 for text in column.texts)
            if is_day or not casting.has_dates:
                casting.give("day" if is_day else "date", column, BY_HEADER)


def _is_weak(casting: Casting, column: Contents) -> bool:
    return column.position not in casting.declared and column.filled < max(one.filled for one in casting.columns) / 4


def _find_time(casting: Casting) -> None:
    dates, known = casting.of("date"), casting.of("time")
    if not casting.has_dates or (known and not _is_weak(casting, known[0])):
        return
    clocks = [one for one in casting.free if one.share(is_clock) >= 0.8 and not rules_out(one.header, "date")]
    if not clocks or (dates and _has_times(dates[0])):
        return
    casting.release("time")
    clocks = well_filled([*known, *clocks])
    words = header_words(dates[0].header) if dates else set()
    clocks = narrowed(clocks, lambda one: header_words(one.header) & words, lambda one: hints_at(one.header, "date"))
    casting.find("time", clocks[0], "its cells are times of day")


def _find_time_with_its_day(casting: Casting) -> None:
    """Beside a column of days, another may have the same days with their times. Without it, samples would merge."""
    dates = casting.of("date")
    if not dates or "time" in casting.roles or _has_times(dates[0]):
        return
    for column in casting.free:
        is_timed = column.share(is_date) >= 0.6 and _has_times(column) and not rules_out(column.header, "date")
        if is_timed and _give_same_days(dates[0], column):
            casting.find("time", column, "it has the same days, with their times")
            return


def _find_rest_of_time(casting: Casting) -> None:
    for time in casting.of("time")[:1]:
        is_hours = time.share(_whole_numbers(0, 24)) == 1
        for column in casting.free:
            if is_hours and key(column.header) in ("minute", "minutes") and column.share(_whole_numbers(0, 59)) == 1:
                casting.give(REST_OF_TIME, column, "it has the minutes")
            elif keys(column.texts) <= {"am", "pm"} and _are_hours_of_half_a_day(time):
                casting.give(REST_OF_TIME, column, "it holds AM and PM")


def _are_hours_of_half_a_day(time: Contents) -> bool:
    return time.share(lambda text: re.fullmatch(r"(0?\d|1[0-2])(:\d\d)*", text)) == 1
