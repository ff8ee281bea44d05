"""The account of a delivery's values: each is accepted, quarantined, or set aside for a stated reason."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riverwq.reading.conversions import SPELLED_UNITS
from schemas.parameters import CODES

PARAMETER = pd.CategoricalDtype(CODES)
CENSORING = pd.CategoricalDtype(["<", ">"])
FLAG = pd.CategoricalDtype(["derived", "estimated", "contaminated", "unusual"])
RAW_UNIT = pd.CategoricalDtype(SPELLED_UNITS)
_TYPES = {
    "station_id": "category", "sampled_at": "datetime64[us]", "parameter": PARAMETER, "value": float,
    "censoring": CENSORING, "flag": FLAG, "preference": "int8", "spelling": "int32", "depth": "float32",
    "source_sheet": "category", "source_row": "int32", "source_column": "category", "raw_unit": RAW_UNIT,
    "raw_value": "str",
}  # fmt: skip

Message = str | Callable[[pd.DataFrame], Sequence[str] | pd.Series]


def no_values() -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in _TYPES.items()})


@dataclass
class Ledger:
    values: pd.DataFrame  # every value read
    open: np.ndarray  # those neither quarantined nor set aside so far
    held: list[pd.DataFrame] = field(default_factory=list)
    aside: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, values: pd.DataFrame) -> "Ledger":
        return cls(values, np.ones(len(values), bool))

    @classmethod
    def join(cls, ledgers: Sequence["Ledger"]) -> "Ledger":
        if len(ledgers) <= 1:
            return ledgers[0] if ledgers else cls.of(no_values())
        values = pd.concat([ledger.values for ledger in ledgers], ignore_index=True)
        return cls(
            values.astype(dict.fromkeys(("station_id", "source_sheet", "source_column"), "category")),
            np.concatenate([ledger.open for ledger in ledgers]),
            [frame for ledger in ledgers for frame in ledger.held],
            sum((ledger.aside for ledger in ledgers), Counter()),
        )

    def hold(self, which: np.ndarray, rule: str, message: Message) -> None:
        """Quarantine those of the values, a mask or positions, that are still open."""
        if len(rows := self._close(which)):
            held = self.values.iloc[rows]
            self.held.append(held.assign(rule=rule, message=message if isinstance(message, str) else message(held)))

    def set_aside(self, which: np.ndarray, reason: str) -> None:
        if count := len(self._close(which)):
            self.aside[reason] += count

    def _close(self, which: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(which & self.open) if which.dtype == bool else which[self.open[which]]
        self.open[rows] = False
        return rows

    def rows_of(self, code: str) -> np.ndarray:
        return np.flatnonzero(self.open & (self.values["parameter"] == code).to_numpy())

    def set(self, column: str, rows: np.ndarray, values: object) -> None:
        self.values.iloc[rows, self.values.columns.get_loc(column)] = values

    @property
    def accepted(self) -> pd.DataFrame:
        return self.values if self.open.all() else self.values[self.open]

    @property
    def quarantined(self) -> pd.DataFrame:
        frames = self.held or [no_values().assign(rule="", message="")]
        return pd.concat(frames, ignore_index=True).sort_values(["source_sheet", "source_row"], kind="stable")
