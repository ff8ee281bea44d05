"""Cells to local times as written. Day and month are never guessed."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from riverwq.reading.cells.column import Cells
from riverwq.reading.spelling.words import MONTHS, fold

EXCEL_EPOCH = datetime(1899, 12, 30)
NO_TIME = np.timedelta64("NaT", "s")

_DATE_AND_TIME = r"(?s)^(?P<date>.*?)(?:[\sT,_]+(?P<time>\d\d?[:h]\d\d.*|\d\d?\.\d\d|\d{4}(?:\d\d)?Z))?$"
_DOTTED_CLOCK = r"^(\d+[-/.]\d+[-/.]\d+ +\d\d?)\.(\d\d)\.(\d\d)"  # 9.30.00, as in Denmark and Finland
_BARE_CLOCK = r"^((?:\d+[-/.]\d+[-/.]\d+|\d{8}) +\d\d)(\d\d)$"
_EAST_ASIAN = re.compile(r"(\d{4})(?:[年년] ?|\. )(\d\d?)(?:[月월] ?|\. )(\d\d?)[日일.]?")
_YEAR_FIRST = re.compile(r"(\d{4})([-/. ])(\d\d?)(?:\2(\d\d?))?\.?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)?)?(?:\.0)?")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_CLOCK = re.compile(
    r"(?:\d+[-/.]\d+[-/.]\d+[ t])?(\d\d?)(?:[:h.]?(\d\d)(?::?(\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m|$))"
    r"\s*(?:([ap])(?:\.? ?m)?\b\.?)?"
    r"\s*(?:[a-z]{1,5})?\s*(?:[-+]\d\d?(?::?\d\d)?)?"
)


def split_times(written: Cells) -> tuple[Cells, Cells]:
    """The days and the clock times of cells that may have both."""
    texts = pc.replace_substring_regex(written.distinct, _BARE_CLOCK, r"\1:\2")
    parts = pc.extract_regex(pc.replace_substring_regex(texts, _DOTTED_CLOCK, r"\1:\2:\3"), _DATE_AND_TIME)
    return Cells.of(parts.field("date")).at(written.codes), Cells.of(parts.field("time")).at(written.codes)


def read_times(days: Cells, clocks: Cells, orders: Mapping[str, str]) -> np.ndarray:
    """Each row's time, or NaT where it cannot be read. `orders` says, for each separator, which part is the day."""
    starts = days.map(lambda text: parse_date(text, orders), "datetime64[s]")
    return (starts + clocks.map(parse_time, "timedelta64[s]")).astype("datetime64[us]")


def possible_orders(day: str) -> tuple[str, list[str]] | None:
    """For a date that ends with its year: its separator, and the orders that give different real dates."""
    if not (found := _YEAR_LAST.fullmatch(fold(day))):
        return None
    orders = ("dmy", "mdy", "ymd") if found[2] == "-" and len(found[4]) == 2 else ("dmy", "mdy")
    readings = {order: moment for order in orders if (moment := _in_order(found, order))}
    return (found[2], list(readings)) if len(readings) == 1 or len(set(readings.values())) > 1 else None


@lru_cache(maxsize=1 << 14)
def is_date(text: str) -> bool:
    """Whether a cell is clearly a date, whatever its header. A spreadsheet's serial number is not."""
    if not 6 <= len(text) <= 40 or re.fullmatch(r"[-+<>]?\d*[.,]?\d*", text):
        return bool(re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", text) and parse_date(text))
    text = re.sub(_DOTTED_CLOCK, r"\1:\2:\3", re.sub(_BARE_CLOCK, r"\1:\2", text))
    day = re.sub(_DATE_AND_TIME, r"\g<date>", text)
    if len(re.findall(r"[^\W\d_]+", day)) > 3 or ":" in day or _SERIAL.fullmatch(day):
        return False
    return bool(possible_dates(day))


def possible_dates(day: str) -> set[datetime]:
    """What it is with the day first, and with the month first."""
    return {moment for order in ("dmy", "mdy") if (moment := parse_date(day, dict.fromkeys("./- ", order)))}


def is_clock(text: str) -> bool:
    return bool(re.match(r"\d\d?[:h]\d\d", text)) and not np.isnat(parse_time(text))


def zone_of(clock: str) -> str:
    """The zone after a time of day, as it is written: -04:00, Z or PST."""
    found = re.search(r"(?<=[\d\s])(?![AP]M\b)([A-Z]{3,5}|Z)?\s*([-+]\d\d?(:?\d\d)?)?$", clock)
    return found[0].strip() if found else ""


def parse_date(text: str, orders: Mapping[str, str] | None = None) -> datetime | None:
    """A month alone is its first day."""
    if found := _EAST_ASIAN.fullmatch(text):
        return _day(found[1], found[2], found[3])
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
    """Local time since midnight. No time at all is midnight."""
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
