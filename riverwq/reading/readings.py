"""Readings: every result of a file, with all that the file says of it. The columns are those of the stored table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from riverwq.reading.cells.column import Cells
from schemas.records import ROW_SHIFT, SHEET_SHIFT

HELD, SET_ASIDE, REJECTED = "held", "set aside", "rejected"
NUMBERS = {
    "arrival": np.int32, "cell": np.int64, "sampled_at": "datetime64[us]", "value": float, "detection_limit": float,
    "depth_m": float, "preference": np.int8, "variant": np.int32, "is_series": bool,
}  # fmt: skip
TEXTS = (
    "source_sheet", "source_column", "station_id", "zone", "parameter", "unit", "basis", "censoring", "flag",
    "raw_name", "raw_value", "raw_unit", "read_unit", "fraction", "method", "medium", "sample_type", "purpose",
    "qualifiers", "statistic", "answers",
)  # fmt: skip


class Verdict(NamedTuple):
    """Why a reading cannot become a measurement."""

    outcome: str
    rule: str
    reason: str


def cell_numbers(sheet: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """One number for a place in a file. warehouse/sql/macros.sql makes a reading's id from it."""
    return (sheet << SHEET_SHIFT) | (rows.astype(np.int64) << ROW_SHIFT) | columns


def row_numbers(cells: np.ndarray) -> np.ndarray:
    return (cells >> ROW_SHIFT) & 0xFFFFFFFF


@dataclass
class Readings:
    numbers: dict[str, np.ndarray]
    texts: dict[str, Cells]
    verdict_codes: np.ndarray  # for each reading, its place in `verdicts`
    verdicts: list[Verdict] = field(default_factory=lambda: [Verdict("", "", "")])

    @classmethod
    def of(cls, count: int, numbers: dict[str, np.ndarray], texts: dict[str, Cells]) -> Readings:
        """A column that is not given is empty."""
        blank = Cells.repeating("", count)
        return cls(
            {
                name: numbers[name] if name in numbers else np.broadcast_to(_nothing(kind), count)
                for name, kind in NUMBERS.items()
            },
            {name: texts.get(name, blank) for name in TEXTS},
            np.zeros(count, np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence[Readings]) -> Readings:
        if len(parts) <= 1:
            return parts[0] if parts else cls.of(0, {}, {})
        starts = np.cumsum([0, *(len(part.verdicts) for part in parts)], dtype=np.int32)
        codes = [
            np.where(part.is_open, 0, part.verdict_codes + start) for part, start in zip(parts, starts, strict=False)
        ]
        return cls(
            {name: np.concatenate([part.numbers[name] for part in parts]) for name in NUMBERS},
            {name: Cells.joined([part.texts[name] for part in parts]) for name in TEXTS},
            np.concatenate(codes),
            [verdict for part in parts for verdict in part.verdicts],
        )

    def __len__(self) -> int:
        return len(self.verdict_codes)

    @property
    def is_open(self) -> np.ndarray:
        """The readings that have no verdict so far."""
        return self.verdict_codes == 0

    def has_outcome(self, outcome: str) -> np.ndarray:
        return np.array([verdict.outcome == outcome for verdict in self.verdicts])[self.verdict_codes]

    def close(self, which: np.ndarray, verdict: Verdict) -> None:
        """Give a verdict to those of the readings, a mask or positions, that have none. The first verdict stays."""
        if len(rows := self._still_open(which)):
            self.verdict_codes[rows] = len(self.verdicts)
            self.verdicts.append(verdict)

    def close_by(self, groups: np.ndarray, verdicts: Sequence[Verdict | None]) -> None:
        """Each reading takes the verdict of its group, if there is one."""
        if any(verdicts):
            places = np.cumsum([verdict is not None for verdict in verdicts]) + len(self.verdicts) - 1
            codes = np.where([verdict is not None for verdict in verdicts], places, 0).astype(np.int32)
            np.copyto(self.verdict_codes, codes[groups], where=self.is_open)
            self.verdicts += filter(None, verdicts)

    def hold(self, which: np.ndarray, rule: str, reasons: Callable[[np.ndarray], Sequence[str]]) -> None:
        """`reasons` gives a reason for each of the positions that it is called with."""
        if len(rows := self._still_open(which)):
            distinct = Cells.picked(reasons(rows), np.arange(len(rows)))
            self.verdict_codes[rows] = distinct.codes.astype(np.int32) + len(self.verdicts)
            self.verdicts += [Verdict(HELD, rule, reason) for reason in distinct.texts]

    def add_flag(self, which: np.ndarray, flag: str) -> None:
        rows = np.flatnonzero(which) if which.dtype == bool else which
        if len(rows):
            flagged = (
                self.texts["flag"].take(rows).renamed(lambda old: ", ".join(sorted({*old.split(", "), flag} - {""})))
            )
            self.texts["flag"] = self.texts["flag"].replaced(rows, flagged)

    def to_arrow(self, start: int = 0, stop: int | None = None) -> pa.Table:
        rows = slice(start, stop)
        columns = {name: pa.array(values[rows], from_pandas=True) for name, values in self.numbers.items()}
        columns |= {name: Cells(cells.codes[rows], cells.distinct).to_arrow() for name, cells in self.texts.items()}
        for place, name in enumerate(Verdict._fields):
            columns[name] = Cells.picked(
                [verdict[place] for verdict in self.verdicts], self.verdict_codes[rows]
            ).to_arrow()
        return pa.table(columns)

    def _still_open(self, which: np.ndarray) -> np.ndarray:
        return np.flatnonzero(which & self.is_open) if which.dtype == bool else which[self.verdict_codes[which] == 0]


def _nothing(kind: object) -> np.ndarray:
    return np.array(None if kind in (float, NUMBERS["sampled_at"]) else 0, kind)  # type: ignore[call-overload]
