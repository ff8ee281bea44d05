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


def _exceeded_rarely(errors: np.ndarray, share: float) -> float:
    """The conformal quantile: a new error stays under it with at least that chance."""
    return float(np.sort(errors)[min(int(np.ceil(share * (len(errors) + 1))), len(errors)) - 1])


def _reaches(errors: np.ndarray) -> tuple[float, float]:
    """How far an interval goes below and above its prediction.

    Where errors lean low, as when storms dilute a river, each side leaves out 5%. Otherwise both sides are alike:
    in logarithms that already leans high, and a few spikes would stretch an upper side of its own without end.
    """
    below, above = (_exceeded_rarely(side * errors, (1 + COVERAGE) / 2) for side in (-1, 1))
    both = _exceeded_rarely(np.abs(errors), COVERAGE)
    return (below, above) if above < both else (both, both)


@dataclass
class Calibration:
    errors: dict[str, np.ndarray]  # sorted, by source and situation

    @classmethod
    def of(cls, cases: pd.DataFrame, predicted: np.ndarray) -> Calibration:
        errors = _errors(cases, cases["y"].to_numpy(), predicted)
        groups = {_key(*group): rows for group, rows in cases.groupby(["source", "situation"]).indices.items()}
        groups |= {_key(situation=name): rows for name, rows in cases.groupby("situation").indices.items()}
        enough = {key: np.sort(errors[rows]) for key, rows in groups.items() if len(rows) >= _LEAST_ERRORS}
        return cls(enough | {_key(): np.sort(errors)})

    def intervals(self, cases: pd.DataFrame, predicted: np.ndarray) -> pd.DataFrame:
        below, above, typical = np.empty((3, len(cases)))
        for rows, errors in self._groups(cases):
            below[rows], above[rows] = _reaches(errors)
            typical[rows] = np.median(np.abs(errors))
        known, spread = cases["known"].to_numpy(), cases["spread"].to_numpy()
        modelled = predicted - known + LOG_SHIFT
        columns = {
            "predicted": predicted,
            "lower_90": np.clip(known + modelled * np.exp(-below * spread) - LOG_SHIFT, known, predicted),
            "upper_90": np.maximum(known + modelled * np.exp(above * spread) - LOG_SHIFT, predicted),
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
