"""A table of a file: its header, and the cells under it. Detection and application both work on it."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from riverwq.reading.cells.column import Cells, combinations
from riverwq.reading.spelling.dates import read_times, split_times
from riverwq.reading.spelling.marks import is_missing
from riverwq.reading.spelling.numbers import Numbers, read_numbers
from riverwq.reading.spelling.words import key
from schemas.sources import Source

Roles = Mapping[str, tuple[int, ...]]  # the positions of each role's columns
REST_OF_TIME = "rest of the time"  # the role of minutes, or of AM and PM, in a column of their own
DAY_OF_YEAR = "day of the year"


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # of its sheet or archive member
    number: int  # the place of that sheet in its file, from 0
    header: list[str]
    columns: list[Cells]
    row_numbers: np.ndarray  # as a spreadsheet would show them
    header_row: int = 0
    column_numbers: np.ndarray | None = None  # of each row's result, where the table was turned on its side
    misshapen: Mapping[int, str] = field(default_factory=dict)  # row number: why its cells cannot be trusted
    typed: pa.Array | None = None  # where cells may be stored as numbers: the texts of those that are not
    titles: Sequence[Sequence[str]] = ()  # the rows above the header
    rows_below: Sequence[Sequence[str]] = ()  # those between the header and the first date
    separator: str | None = None
    is_hidden: bool = False
    notes: tuple[str, ...] = ()
    _parsed: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def title(self, position: int) -> str:
        return " ".join(self.header[position].split()) or f"column {position + 1}"

    def positions_of(self, header: str) -> list[int]:
        """The columns that a source's key names, by header or else by position from 1."""
        named = self._once("keys", self._positions_by_key).get(key(header), [])
        return named or ([int(header) - 1] if header.isdecimal() and 0 < int(header) <= len(self.header) else [])

    def numbers(self, position: int, source: Source) -> Numbers:
        name = ("numbers", position, *source.missing)
        return self._once(name, lambda: read_numbers(self.columns[position], source, self.typed))

    def labels(self, position: int, beside: Sequence[int], source: Source) -> tuple[np.ndarray, list[tuple[str, ...]]]:
        """The ways in which a column's results are labelled: by a unit after the number, and by the cells beside it."""
        numbers = self.numbers(position, source)
        columns = [numbers.by_row(numbers.suffixes), *(self.columns[at] for at in beside)]
        return self._once(("labels", position, *beside), lambda: combinations(columns))

    def days_and_clocks(self, roles: Roles, source: Source) -> tuple[Cells, Cells]:
        """As they are written, but with a date in parts put together."""
        return self._once(("days", roles.get("date"), roles.get("time")), lambda: self._days_and_clocks(roles, source))

    def times(self, roles: Roles, source: Source, orders: Mapping[str, str]) -> np.ndarray:
        name = ("times", roles.get("date"), roles.get("time"), *orders.values())
        return self._once(name, lambda: read_times(*self.days_and_clocks(roles, source), orders))

    def _days_and_clocks(self, roles: Roles, source: Source) -> tuple[Cells, Cells]:
        if "date" in roles:
            days, clocks = split_times(self.columns[roles["date"][0]])
        elif DAY_OF_YEAR in roles:
            codes, parts = combinations([self.columns[roles[role][0]] for role in ("year", DAY_OF_YEAR)])
            days, clocks = Cells.picked([_numbered_day(*part) for part in parts], codes), Cells.repeating("", len(self))
        else:
            codes, parts = combinations(
                [self.columns[roles[role][0]] for role in ("year", "month", "day") if role in roles]
            )
            days, clocks = Cells.picked([_joined_date(*part) for part in parts], codes), Cells.repeating("", len(self))
        if "time" in roles:
            own = self.columns[roles["time"][0]].renamed(lambda text: text if _gives_a_time(text, source) else "")
            for position in roles.get(REST_OF_TIME, ()):
                codes, parts = combinations([own, self.columns[position]])
                own = Cells.picked([_joined_clock(*part) for part in parts], codes)
            rows = np.flatnonzero(own.is_filled)
            clocks = clocks.replaced(rows, own.at(rows))
        return days, clocks

    def _positions_by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, text in enumerate(self.header):
            positions.setdefault(key(text), []).append(position)
        return positions

    def _once[Result](self, name: Hashable, work: Callable[[], Result]) -> Result:
        if name not in self._parsed:
            self._parsed[name] = work()
        return self._parsed[name]


def _gives_a_time(text: str, source: Source) -> bool:
    """A word such as `unknown` or `morning` leaves the sample with its day alone."""
    return any(map(str.isdigit, text)) and not is_missing(text, source)


def _joined_clock(start: str, rest: str) -> str:
    """`rest` is the minutes, or AM or PM."""
    if start and rest.isdecimal():
        return f"{start}:{rest.zfill(2)}"
    return f"{start} {rest}" if start[-1:].isdecimal() and key(rest) in ("am", "pm") else start


def _numbered_day(year: str, number: str) -> str:
    """As 2023-05-16. A day that its year does not have stays in words, which no date matches."""
    year, number = year.removesuffix(".0"), number.removesuffix(".0")
    if re.fullmatch(r"[12]\d{3}", year) and re.fullmatch(r"\d{1,3}", number):
        day = date(int(year), 1, 1) + timedelta(int(number) - 1)
        if day.year == int(year):
            return day.isoformat()
    return f"day {number} of {year}" if year or number else ""


def _joined_date(year: str, *rest: str) -> str:
    year = year.removesuffix(".0")
    century = "" if len(year) != 2 else "20" if year < "50" else "19"
    return "-".join([century + year, *(part.removesuffix(".0") for part in rest)])
