"""The frame of samples that indices, models and assessments all start from.

It has one row a sample, sorted by station and time: `station_id`, `sampled_at`; the station's `source`, `river`,
`river_km` and `closed` day; and a column for each parameter of CODES and of the WQI's profiles, where a non-detect
counts as half its limit and a `>` value as its bound. `is_held` marks a sample with a value of those in quarantine.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

KEYS = ["station_id", "sampled_at"]


def is_measured(present: pd.Series) -> bool:
    """Whether a source measures a parameter, as against having a stray result or two."""
    return bool(present.sum() >= min(10, 0.1 * len(present)) and present.any())


def month_number(times: pd.Series | np.ndarray) -> np.ndarray:
    """Months since January 1970."""
    return np.asarray(times).astype("datetime64[M]").astype(np.int64)


def month_start(numbers: np.ndarray | pd.Series) -> np.ndarray:
    return np.asarray(numbers).astype("datetime64[M]").astype("datetime64[us]")


def by_station(frame: pd.DataFrame) -> Iterator[tuple[str, slice]]:
    """Each station, and where its rows lie in a frame that is sorted by station."""
    stations = frame["station_id"]
    starts = np.flatnonzero(stations.ne(stations.shift())).tolist()
    return zip(stations.iloc[starts], map(slice, starts, [*starts[1:], len(frame)], strict=False), strict=False)
