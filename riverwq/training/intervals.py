"""Conformal intervals from out-of-fold errors.

An error is the log ratio of what was observed to what was predicted, over the case's spread, so an
interval grows with the value and with how much its station varies.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.training.wrappers import LOG_SHIFT

COVERAGE = 0.90
_LEAST_ERRORS = 30  # a source or situation with fewer borrows those of the others
_LEAST_TYPICAL_ERROR = 0.01  # of the prediction; a near-exact model does not drift by less


def _key(source: str = "", situation: str = "") -> str:
    return f"{situation}|{source}"


def _errors(cases: pd.DataFrame, values: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    known = cases["known"].to_numpy()
    return (
        np.log((np.maximum(values - known, 0) + LOG_SHIFT) / (predicted - known + LOG_SHIFT))
        / cases["spread"].to_numpy()
    )


@dataclass
class Calibration:
    errors: dict[str, np.ndarray]  # sorted, by source and situation

    @classmethod
    def of(cls, cases: pd.DataFrame, predicted: np.ndarray) -> "Calibration":
        errors = _errors(cases, cases["y"].to_numpy(), predicted)
        groups = {_key(*group): rows for group, rows in cases.groupby(["source", "situation"]).indices.items()}
        groups |= {_key(situation=name): rows for name, rows in cases.groupby("situation").indices.items()}
        enough = {key: np.sort(errors[rows]) for key, rows in groups.items() if len(rows) >= _LEAST_ERRORS}
        return cls(enough | {_key(): np.sort(errors)})

    def intervals(self, cases: pd.DataFrame, predicted: np.ndarray) -> pd.DataFrame:
        reach, typical = np.empty((2, len(cases)))
        for rows, errors in self._groups(cases):
            sizes = np.sort(np.abs(errors))
            reach[rows] = sizes[min(int(np.ceil(COVERAGE * (len(sizes) + 1))), len(sizes)) - 1]
            typical[rows] = np.median(sizes)
        known, spread = cases["known"].to_numpy(), cases["spread"].to_numpy()
        modelled = predicted - known + LOG_SHIFT
        columns = {
            "predicted": predicted,
            "lower_90": np.clip(known + modelled * np.exp(-reach * spread) - LOG_SHIFT, known, predicted),
            "upper_90": np.maximum(known + modelled * np.exp(reach * spread) - LOG_SHIFT, predicted),
            "typical_error": np.maximum(modelled * typical * spread, _LEAST_TYPICAL_ERROR * predicted),
        }
        return pd.DataFrame(columns, index=cases.index)

    def chance_above(self, cases: pd.DataFrame, predicted: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """The share of validation errors that would have carried the prediction past its bound."""
        needed, chances = _errors(cases, bounds, predicted), np.empty(len(cases))
        for rows, errors in self._groups(cases):
            chances[rows] = (len(errors) - np.searchsorted(errors, needed[rows], side="right") + 0.5) / (
                len(errors) + 1
            )
        return np.where(np.isnan(bounds), np.nan, chances)

    def _groups(self, cases: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for (source, situation), rows in cases.groupby(["source", "situation"]).indices.items():
            keys = (_key(source, situation), _key(situation=situation), _key())
            yield rows, next(self.errors[key] for key in keys if key in self.errors)
