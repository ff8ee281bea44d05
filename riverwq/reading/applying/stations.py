"""The station of each row, and what a table says about its stations."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from riverwq.reading.cells.column import Cells, side_by_side
from riverwq.reading.plan import Plan
from riverwq.reading.spelling.dates import parse_date, possible_orders, split_times
from riverwq.reading.spelling.marks import is_missing
from riverwq.reading.spelling.words import VOCABULARY
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError

_DITTOS = set(VOCABULARY["dittos"])
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # Latin letters as East Asian keyboards type them
_GREATEST = {"river_km": np.inf, "latitude": 90, "longitude": 180}


@dataclass(frozen=True)
class Station:
    station_id: str
    name: str | None = None
    river: str | None = None
    river_km: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    groups: str | None = None  # several are joined by ", ", as are former ids
    former_ids: str | None = None
    closed: date | None = None
    says_if_closed: bool = False  # its table has that column, so an empty cell opens the station again

    def completed_by(self, other: Station) -> Station:
        lacking = {name: fact for name, fact in vars(other).items() if getattr(self, name) is None}
        return replace(self, **lacking, says_if_closed=self.says_if_closed or other.says_if_closed)


def station_ids(table: Table, plan: Plan) -> Cells:
    cells = (
        table.columns[plan.roles["station"][0]]
        if "station" in plan.roles
        else Cells.repeating(plan.station, len(table))
    )
    has_decimals = all(re.fullmatch(r"(\d+\.0)?", text) for text in cells.texts)  # as pandas saves whole numbers
    names = {text: text.removesuffix(".0") for text in cells.texts} if has_decimals else plan.duplicates
    return cells.renamed(lambda text: _station_id(names.get(text, text), plan))


def _station_id(text: str, plan: Plan) -> str:
    prefix = plan.source.station_prefix
    text = unicodedata.normalize("NFC", " ".join(text.split())).translate(_FULL_WIDTH)
    return prefix + text.removeprefix(prefix) if text and text not in _DITTOS else ""


def read_stations(table: Table, plan: Plan, trusted: np.ndarray) -> list[Station]:
    """Each station, from the first of the trusted rows that names it."""
    ids = station_ids(table, plan)
    rows = np.flatnonzero(trusted & ids.is_filled)[::-1]
    first = np.full(len(ids.distinct), -1)
    first[ids.codes[rows]] = rows
    first = np.sort(first[first >= 0])

    texts = {role: _texts(table, plan, role, first) for role in ("name", "river", "group", "former_id", "closed")}
    numbers = {role: _numbers(table, plan, role, first) for role in _GREATEST}

    def station(at: int, row: int) -> Station:
        place = numbers["latitude"][at], numbers["longitude"][at]
        latitude, longitude = (None, None) if place == (0, 0) else place
        return Station(
            station_id=ids.text(row),
            name=texts["name"][at],
            river=texts["river"][at],
            river_km=numbers["river_km"][at],
            latitude=latitude,
            longitude=longitude,
            groups=", ".join(_listed(texts["group"][at])) or None,
            former_ids=", ".join(_station_id(one, plan) for one in _listed(texts["former_id"][at])) or None,
            closed=_closing_date(texts["closed"][at], table.row_numbers[row], plan) if plan.lists_stations else None,
            says_if_closed=plan.lists_stations and "closed" in plan.roles,
        )

    return [station(at, row) for at, row in enumerate(first.tolist())]


def _texts(table: Table, plan: Plan, role: str, rows: np.ndarray) -> list[str | None]:
    columns = [table.columns[at].take(rows) for at in plan.roles.get(role, ())]
    filled = [cells.renamed(lambda text: "" if is_missing(text, plan.source) else text) for cells in columns]
    return side_by_side(filled).map(lambda text: text or None, object).tolist() if filled else [None] * len(rows)


def _numbers(table: Table, plan: Plan, role: str, rows: np.ndarray) -> list[float | None]:
    if role not in plan.roles:
        return [None] * len(rows)
    found = table.numbers(plan.roles[role][0], plan.source).plain_values[rows]
    return [number if abs(number) <= _GREATEST[role] else None for number in found.tolist()]


def _listed(text: str | None) -> list[str]:
    return [part.strip() for part in re.split(r"[;,|]", text or "") if part.strip()]


def _closing_date(text: str | None, row: int, plan: Plan) -> date | None:
    if text is None:
        return None
    day = split_times(Cells.repeating(text, 1))[0].texts[0]
    mark, orders = possible_orders(day) or ("", ["dmy"])
    order = plan.source.date_order or (orders[0] if len(orders) == 1 else "dmy" if mark == "." else None)
    if order is None or (moment := parse_date(day, {mark: order})) is None:
        raise FileRejectedError(f"row {row} gives {text!r} as the day of closing; write it as YYYY-MM-DD")
    return moment.date()
