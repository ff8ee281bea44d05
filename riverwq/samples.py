"""The frame of samples that indices, models and assessments all start from.

It has one row a sample, sorted by station and time: `station_id`, `sampled_at`, `source`, the station's `closed`
day, and a column for each parameter of CODES, where a non-detect counts as half its limit and a `>` value as its
bound. `below` and `above` hold one bit a parameter for those that are censored, and `is_held` marks a sample with a
value of those parameters in quarantine.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from schemas.parameters import CODES, NON_DETECT_SHARE
from schemas.profiles import Standard

KEYS = ["station_id", "sampled_at"]
_ROUNDING = 1e-9  # a converted value that equals its standard must pass


def is_measured(present: pd.Series) -> bool:
    """Whether a source measures a parameter, as against having a stray result or two."""
    return bool(present.sum() >= min(10, 0.1 * len(present)) and present.any())


def is_censored(samples: pd.DataFrame, code: str, side: str = "below") -> np.ndarray:
    return (samples[side].to_numpy() >> CODES.index(code) & 1).astype(bool)


def reported(samples: pd.DataFrame, code: str) -> np.ndarray:
    """The value, or a censored value's bound."""
    return samples[code].to_numpy() / np.where(is_censored(samples, code), NON_DETECT_SHARE, 1)


def outcomes(samples: pd.DataFrame, code: str, standard: Standard) -> tuple[np.ndarray, np.ndarray]:
    """Which samples fail the standard, and for which a detection limit leaves that open."""
    low, high = standard.limits_of(code)
    value, below, above = (reported(samples, code), is_censored(samples, code), is_censored(samples, code, "above"))
    over, under = value > high * (1 + _ROUNDING), value < low * (1 - _ROUNDING)
    fails = np.where(below, value <= low, np.where(above, value >= high, over | under))
    surely_passes = np.where(below, ~over & ~np.isnan(value) & (low < 0), ~under & (high == np.inf))
    return fails, (below | above) & ~fails & ~surely_passes


def month_number(times: pd.Series | np.ndarray) -> np.ndarray:
    """Months since January 1970."""
    return np.asarray(times).astype("datetime64[M]").astype(np.int64)


def month_start(numbers: np.ndarray | pd.Series) -> np.ndarray:
    return np.asarray(numbers).astype("datetime64[M]").astype("datetime64[us]")


def by_station(frame: pd.DataFrame) -> Iterator[tuple[str, slice]]:
    """Each station, and where its rows lie in a frame that is sorted by station."""
    stations = frame["station_id"]
    starts = np.flatnonzero(stations.ne(stations.shift())).tolist()
    return zip(stations.iloc[starts], map(slice, starts, [*starts[1:], len(frame)]), strict=False)
