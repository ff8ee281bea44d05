"""Which parameters a station's programme measures, as against results that are only late or missed.

The answer holds for long stretches of a record, so that an index over those parameters does not flicker.
"""

import numpy as np
import pandas as pd

LEAST_PARAMETERS = 4  # a visit with fewer, such as a check of oxygen alone, says nothing of the programme
# A parameter has left the programme when it is missing from (more visits than, over more days than) either of these.
_LONG_GAPS = ((12, 330), (3, 3 * 365))
_LEAST_RESULTS = 4  # beside a long gap, fewer are stray results
_RARE = 2.5  # visits from one result to the next: a quarterly result among monthly ones is no part of the index
_VISITS_TO_WAIT = 3  # before that, a new station is taken to measure what its source usually does:
_USUAL = 0.75  # at this share of its visits


def programmes(samples: pd.DataFrame, codes: list[str]) -> np.ndarray:
    """Sample × parameter: whether the station's programme had it then. The samples are sorted by station and time."""
    present = samples[codes].notna().to_numpy()
    if present.all():
        return present
    station, counts = pd.factorize(samples["station_id"])[0], present.sum(axis=1)
    fullest = pd.Series(counts).groupby(station).transform("max").to_numpy()
    visits = np.flatnonzero(counts >= np.minimum(fullest, LEAST_PARAMETERS))
    days = samples["sampled_at"].to_numpy()[visits].astype("datetime64[D]").astype(np.int64)
    source = pd.factorize(samples["source"])[0][visits]
    of_source = pd.DataFrame(present[visits]).groupby(source).mean().to_numpy()[source] >= _USUAL
    is_new = np.bincount(station[visits])[station[visits]] < _VISITS_TO_WAIT
    is_new &= counts[visits] >= LEAST_PARAMETERS
    measured = np.column_stack([_is_measured(station[visits], days, column) for column in present[visits].T])
    measured |= of_source & is_new[:, None]

    # Any other sample takes the programme of its station's visit before it, or else of its first.
    before = np.searchsorted(visits, np.arange(len(samples)), side="right") - 1
    return measured[np.maximum(before, np.searchsorted(station[visits], station))]


def _is_measured(station: np.ndarray, days: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For one parameter at each visit. Long gaps cut a station's record into stretches, and each is judged whole."""
    if present.all():
        return present
    starts, sizes = _runs(station, present)
    spans = days[starts + sizes - 1] - days[starts]
    is_long = np.any([(sizes > visits) & (spans > length) for visits, length in _LONG_GAPS], axis=0)
    starts, sizes = _runs(station, np.repeat(is_long & ~present[starts], sizes))

    place = np.arange(len(present))
    results = np.add.reduceat(present.astype(int), starts)
    first = np.minimum.reduceat(np.where(present, place, len(place)), starts)
    last = np.maximum.reduceat(np.where(present, place, 0), starts)
    is_whole_record = sizes == np.bincount(station)[station[starts]]
    has_enough = results >= np.where(is_whole_record, 1, _LEAST_RESULTS)
    is_rare = (results > 2) & (last - first >= _RARE * (results - 1))
    return np.repeat(has_enough & ~is_rare, sizes)


def _runs(station: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal marks at one station starts, and how long it is."""
    starts = np.flatnonzero(np.diff(2 * station + marks, prepend=-1))
    return starts, np.diff(starts, append=len(marks))
