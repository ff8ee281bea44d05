"""Cells to local times as written. Day and month are never guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow.compute as pc

from riverwq.reading.cells import Cells
from riverwq.reading.words import MONTHS, fold
from schemas.errors import FileRejectedError

EXCEL_EPOCH = datetime(1899, 12, 30)
NO_TIME = np.timedelta64("NaT", "s")

_DATE_AND_TIME = r"(?s)^(?P<date>.*?)(?:[\sT,_]+(?P<time>\d\d?[:h]\d\d.*|\d\d?\.\d\d|\d{4}(?:\d\d)?Z))?$"
_BARE_CLOCK = r"^(\d+[-/.]\d+[-/.]\d+ +\d\d)(\d\d)$"
_YEAR_FIRST = re.compile(r"(\d{4})([-/. ])(\d\d?)(?:\2(\d\d?))?\.?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)?)?(?:\.0)?")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ t])?(\d\d?)(?:[:h.]?(\d\d)(?::?(\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m|$))"
    r"\s*(?:([ap])(?:\.? ?m)?\b\.?)?"
    r"\s*(?:[a-z]{1,5})?\s*(?:[-+]\d\d?(?::?\d\d)?)?"
)


def read_times(dates: Cells, times: Cells | None, order: str | None, row_of: Callable[[int], int]) -> np.ndarray:
    """Each row's time, or NaT where it cannot be read. `row_of` gives a row's number for messages."""
    parts = pc.extract_regex(pc.replace_substring_regex(dates.distinct, _BARE_CLOCK, r"\1:\2"), _DATE_AND_TIME)
    days, clocks = (Cells.of(parts.field(name)) for name in ("date", "time"))
    days = Cells(days.codes[dates.codes], days.distinct)
    orders = {mark: order or _find_order(days, mark, row_of) for mark in "./- "}
    time_of_day = clocks.map(parse_time, "timedelta64[s]")[dates.codes]
    if times is not None:
        time_of_day = np.where(times.map(bool), times.map(parse_time, "timedelta64[s]"), time_of_day)
    return (days.map(lambda text: parse_date(text, orders), "datetime64[s]") + time_of_day).astype("datetime64[us]")


def _find_order(days: Cells, mark: str, row_of: Callable[[int], int]) -> str:
    """The order of the dates written with this mark, from those that can only be read one way."""
    fitting: dict[str, list[int]] = {"dmy": [], "mdy": [], "either": []}
    for code, text in enumerate(days.texts):
        if (found := _YEAR_LAST.fullmatch(fold(text))) and found[2] == mark:
            readings = {order: _in_order(found, order) for order in ("dmy", "mdy")}
            possible = [order for order, day in readings.items() if day]
            if mark == "-" and len(found[4]) == 2 and _in_order(found, "ymd"):
                fitting["either"].append(code)
            elif len(possible) == 1:
                fitting[possible[0]].append(code)
            elif readings["dmy"] != readings["mdy"]:
                fitting["either"].append(code)

    def example(kind: str) -> str:
        row = int(np.isin(days.codes, fitting[kind]).argmax())
        return f"row {row_of(row)} has {days.text(row)}"

    advice = 'set the source\'s date_order to "dmy", "mdy" or "ymd"'
    if mark == ".":  # day first, but for a habit of the other order; a lone such date may be a slip
        if len(fitting["mdy"]) == 1 and fitting["either"] and not fitting["dmy"]:
            raise FileRejectedError(f"only {example('mdy')}, month first, and {example('either')}; {advice}")
        return "mdy" if len(fitting["mdy"]) > len(fitting["dmy"]) else "dmy"
    if fitting["dmy"] and fitting["mdy"]:
        raise FileRejectedError(f"{example('dmy')}, day first, and {example('mdy')}, month first; {advice}")
    if fitting["either"] and not (fitting["dmy"] or fitting["mdy"]):
        raise FileRejectedError(f"{example('either')}, and no date shows which part is the day; {advice}")
    return "mdy" if fitting["mdy"] else "dmy"


def parse_date(text: str, orders: dict[str, str] | None = None) -> datetime | None:
    """A month alone is its first day."""
    text = re.sub(r" ?[гр]\.?$", "", fold(text))  # for "year", in Russian and Ukrainian
    if found := _YEAR_FIRST.fullmatch(text):
        return _day(found[1], found[3], found[4] or "1")
    if found := _YEAR_LAST.fullmatch(text):
        return _in_order(found, (orders or {}).get(found[2], "dmy"))
    if found := _MONTH_AND_YEAR.fullmatch(text):
        return _day(found[2], found[1], "1")
    if found := _COMPACT.fullmatch(text):
        return _day(*found.groups("0"))
    if _SERIAL.fullmatch(text):
        return EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return _with_month_name(text)


def _in_order(found: re.Match[str], order: str) -> datetime | None:
    parts = dict(zip(order, (found[1], found[3], found[4]), strict=True))
    return _day(parts["y"], parts["m"], parts["d"])


def _with_month_name(text: str) -> datetime | None:
    # The last month name counts: Spanish and French abbreviate Tuesday as "mar".
    months = [MONTHS[word] for word in re.findall(r"[^\W\d_]+", text) if word in MONTHS]
    numbers = re.findall(r"\d+", text)
    if not months or len(numbers) not in (1, 2):
        return None
    if len(numbers) == 1:
        # Spreadsheets show March 2021 as Mar-21, and the 21st of March of no year as 21-Mar.
        is_year = len(numbers[0]) == 4 or bool(re.fullmatch(r"\D+[-'.]\d\d", text))
        return _day(numbers[0], months[-1], "1") if is_year else None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _day(year, months[-1], day)


def _day(year: str, month: str, day: str, hour: str = "0", minute: str = "0", second: str = "0") -> datetime | None:
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    with suppress(ValueError, OverflowError):
        return datetime(century + int(year), int(month), int(day), int(hour), int(minute), int(second))
    return None


def parse_time(text: str) -> np.timedelta64:
    """Time since midnight. A zone is dropped, and no time at all is midnight."""
    text = fold(text)
    if re.fullmatch(r"0?|0[.,]\d+", text):  # a spreadsheet's share of a day
        return np.timedelta64(round(float(text.replace(",", ".") or 0) * 86_400), "s")
    if not (found := _CLOCK.fullmatch(text)):
        return NO_TIME
    hour, minute, second = (int(part or 0) for part in found.group(1, 2, 3))
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] == "p")
    seconds = 3600 * hour + 60 * minute + second
    return np.timedelta64(seconds, "s") if minute < 60 and second < 60 and seconds <= 86_400 else NO_TIME
