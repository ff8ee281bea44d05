"""What a row says of all its results: the station, the time, and whether it is river water at all."""

import re
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import pyarrow as pa

from riverwq.reading.cells import Cells, combinations
from riverwq.reading.conversions import conversion
from riverwq.reading.dates import read_times
from riverwq.reading.layout import Layout, Results
from riverwq.reading.names import is_unit
from riverwq.reading.numbers import is_missing, read_numbers, starts_with_number
from riverwq.reading.roles import IGNORE, date_order_in, known_role
from riverwq.reading.sheets import Body, Sheet
from riverwq.reading.words import VOCABULARY, fold, key
from schemas.errors import FileRejectedError

_NOT_RIVER = re.compile("|".join(VOCABULARY["not_river"]))
_NOT_STATIONS = set(map(key, VOCABULARY["not_stations"]))
_DITTOS = set(VOCABULARY["dittos"])


@dataclass
class Rows:
    body: Body
    stations: pd.Categorical
    misshapen: np.ndarray
    left_out: dict[str, np.ndarray]  # reason: which rows

    def cells(self, positions: list[int] | None) -> Cells | None:
        return self.body.columns[positions[0]] if positions else None


def read_rows(sheet: Sheet, layout: Layout) -> Rows:
    body = sheet.body(layout.first_row, len(layout.header), _needed(layout))
    if not any(any(cells.distinct[:2].to_pylist()) for cells in body.columns.values()):
        raise FileRejectedError("it has a header and no rows")
    _mark_overflow(body, layout)
    misshapen = np.isin(body.row_numbers, list(body.misshapen))
    return Rows(body, _stations(body, layout, sheet.name), misshapen, _left_out(body, layout))


def _needed(layout: Layout) -> list[int]:
    filters = [*layout.source.keep, *layout.source.drop]
    groups = [
        *(positions for role, positions in layout.roles.items() if role != IGNORE),
        *(positions for results in layout.results for positions in results.companions.values()),
        *map(layout.positions_of, filters),
        [results.position for results in layout.results],
        [] if layout.header[-1] else [len(layout.header) - 1],
    ]
    return sorted({position for group in groups for position in group})


def _mark_overflow(body: Body, layout: Layout) -> None:
    """Where every line ends with a separator, a shifted row shows only by spilling into that last cell."""
    last = len(layout.header) - 1
    is_read = any(last in positions for positions in layout.roles.values())
    if layout.header[last] or is_read or any(results.position == last for results in layout.results):
        return
    spilled = body.columns[last].map(lambda text: starts_with_number(text) or text == "NULL")
    if spilled.mean() < 0.5:
        body.misshapen |= dict.fromkeys(body.row_numbers[spilled].tolist(), "the row runs past the last header")


def _stations(body: Body, layout: Layout, sheet: str) -> pd.Categorical:
    source = layout.source
    if "station" in layout.roles:
        cells = body.columns[layout.roles["station"][0]]
    else:
        cells = Cells.repeating((source.station or "").replace("{sheet}", sheet), len(body.row_numbers))
    ids = ["" if text in _DITTOS else unicodedata.normalize("NFC", " ".join(text.split())) for text in cells.texts]
    if all(re.fullmatch(r"(\d+\.0)?", text) for text in ids) and any(ids):
        ids = [text.removesuffix(".0") for text in ids]
        layout.notes.append("station ids are read without their trailing .0")
    prefix = source.station_prefix
    named = pd.Categorical([prefix + text.removeprefix(prefix) if text else None for text in ids])
    return pd.Categorical.from_codes(named.codes[cells.codes], named.categories.astype("str"))


def _left_out(body: Body, layout: Layout) -> dict[str, np.ndarray]:
    reasons = {}
    for position in layout.roles.get("sample_type", []):
        others = body.columns[position].map(lambda text: bool(_NOT_RIVER.search(fold(text))))
        reasons[f"{layout.title(position)} says it is a blank, a spike or no river water"] = others
    for position in layout.roles.get("station", []):
        summaries = body.columns[position].map(lambda text: key(text) in _NOT_STATIONS)
        reasons["its row is a summary, a standard or a blank, and no station's"] = summaries
    for name, filters in (("keep", layout.source.keep), ("drop", layout.source.drop)):
        for header, patterns in filters.items():
            positions = layout.positions_of(header)
            if not positions and name == "keep" and not layout.preset:
                raise FileRejectedError(f"the source's `keep` names the column {header!r}, which it does not have")
            for position in positions:
                listed = _is_listed(body.columns[position], patterns)
                reasons[f"{layout.title(position)} is not of a kind that is kept"] = (
                    ~listed if name == "keep" else listed
                )
    return reasons


def _is_listed(cells: Cells, patterns: list[str]) -> np.ndarray:
    wildcards = [fold(pattern).replace("[", "[[]") for pattern in patterns]
    return cells.map(lambda text: any(fnmatchcase(fold(text), pattern) for pattern in wildcards))


def written_times(rows: Rows, layout: Layout) -> tuple[Cells, Cells | None]:
    """The cells of the date, put together if it is in parts, and those of the time."""
    times = rows.cells(layout.roles.get("time"))
    if times is not None:
        known = pa.array(["" if is_missing(text, layout.source) else text for text in times.texts], "string")
        times = Cells(times.codes, known)
    if (dates := rows.cells(layout.roles.get("date"))) is None:
        parts = [rows.body.columns[layout.roles[role][0]] for role in ("year", "month", "day") if role in layout.roles]
        codes, distinct = combinations(parts)
        dates = Cells(codes, pa.array([_join_date(parts) for parts in distinct], "string"))
    return dates, times


def _join_date(parts: tuple[str, ...]) -> str:
    year, *rest = (part.removesuffix(".0") for part in parts)
    century = "" if len(year) != 2 else "20" if year < "50" else "19"
    return "-".join([century + year, *rest])


def sample_times(rows: Rows, layout: Layout) -> np.ndarray:
    dates, times = written_times(rows, layout)
    header = layout.header[layout.roles["date"][0]] if "date" in layout.roles else ""
    order = layout.source.date_order or date_order_in(header)
    sampled_at = read_times(dates, times, order, lambda row: rows.body.row_numbers[row])
    if np.isnat(sampled_at).all():
        row = int(dates.map(bool).argmax())
        written = f"{dates.text(row)} {times.text(row) if times else ''}".strip()
        number = int(rows.body.row_numbers[row])
        raise FileRejectedError(f"none of its dates can be read: row {number} has {written!r}")
    _refuse_second_table(rows, layout, dates, np.isnat(sampled_at))
    return sampled_at


def _refuse_second_table(rows: Rows, layout: Layout, dates: Cells, is_undated: np.ndarray) -> None:
    """Files joined end to end repeat their header. That is harmless unless the columns or their units change."""
    undated, numbers = np.flatnonzero(is_undated), rows.body.row_numbers
    is_header = dates.take(undated).map(lambda text: (known_role(text.split("-")[0]) or "?")[0] in ("date", "year"))
    is_header &= numbers[undated] < numbers[~is_undated].max()  # and no footer
    for results in layout.results:
        cells, header = rows.body.columns[results.position].take(undated), key(layout.header[results.position])
        is_renamed = np.array([key(text) not in ("", header) for text in cells.texts], bool)
        is_other_unit = np.array([_is_other_unit(results, text) for text in cells.texts], bool)
        for row in undated[(is_header & is_renamed[cells.codes]) | is_other_unit[cells.codes]][:1]:
            raise FileRejectedError(
                f"row {numbers[row]} starts a second table with other columns or units; deliver it apart"
            )


def _is_other_unit(results: Results, text: str) -> bool:
    if not (results.meaning and is_unit(text)):
        return False
    return conversion(results.meaning, text, results.unit).scale != conversion(results.meaning, results.unit).scale


def plain_numbers(rows: Rows, layout: Layout, role: str) -> np.ndarray:
    """Depths, distances and coordinates, where a comma or a point is always the decimal mark."""
    if (cells := rows.cells(layout.roles.get(role))) is None:
        return np.broadcast_to(np.nan, len(rows.misshapen))
    numbers = read_numbers(cells, layout.source)
    smaller = np.abs(numbers.with_comma) < np.abs(numbers.with_point)
    return np.where(smaller | np.isnan(numbers.with_point), numbers.with_comma, numbers.with_point)[cells.codes]
