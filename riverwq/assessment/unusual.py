"""The range that is usual at each station, from its own record."""

import numpy as np
import pandas as pd

from riverwq.samples import by_station
from schemas.parameters import CODES, PARAMETERS

LEAST_SAMPLES = 12
FAR_OUT = 3  # interquartile ranges beyond the quartiles (Tukey)
LEAST_FACTOR = 2

_LEAST_GAPS = np.array([parameter.replicate_gap or np.nan for parameter in PARAMETERS.values()])


def usual_ranges(samples: pd.DataFrame) -> pd.DataFrame:
    """Concentrations are judged by ratio; pH and temperature by difference."""
    values, stations = samples[list(CODES)].to_numpy(), dict(by_station(samples))
    quartiles = np.array([_quartiles(values[rows]) for rows in stations.values()]).reshape(-1, 2, len(CODES))
    lower, upper = quartiles[:, 0], quartiles[:, 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        # The shift keeps a lower quartile of zero from making everything usual.
        factor = np.maximum((1.1 * upper / (lower + 0.1 * upper)) ** FAR_OUT, LEAST_FACTOR)
    gap = np.maximum(FAR_OUT * (upper - lower), _LEAST_GAPS)
    ranges = {
        "station_id": pd.Index(list(stations), dtype="str").repeat(len(CODES)),
        "parameter": np.tile(CODES, len(stations)),
        "usual_low": np.where(np.isnan(_LEAST_GAPS), lower / factor, lower - gap).ravel(),
        "usual_high": np.where(np.isnan(_LEAST_GAPS), upper * factor, upper + gap).ravel(),
    }
    return pd.DataFrame(ranges).dropna()


def _quartiles(values: np.ndarray) -> np.ndarray:
    counts = (~np.isnan(values)).sum(axis=0)
    places = np.round(np.outer([0.25, 0.75], np.maximum(counts - 1, 0))).astype(int)
    return np.where(counts >= LEAST_SAMPLES, np.take_along_axis(np.sort(values, axis=0), places, 0), np.nan)
