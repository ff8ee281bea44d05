"""Which parameters a station's programme measures, as against results that are only late or missed.

The answer holds for long stretches of a record, and a gap that has once been long stays so. An index over those
parameters therefore does not flicker.
"""

import numpy as np
import pandas as pd

LEAST_PARAMETERS = 4  # a visit with fewer, such as a check of oxygen alone, says nothing of the programme
_YEAR = 365  # days; once there has been no fuller visit for this long, such visits are the programme
# A parameter has left the programme when it is missing from (more visits than, over more days than) either of these.
_LONG_GAPS = ((12, 330), (3, 3 * 365))
_LEAST_RESULTS = 4  # beside a long gap, fewer are stray results
_VISITS_TO_WAIT = 3  # before that, a new station is taken to measure what its source usually does:
_USUAL = 0.75  # at this share of its visits


def programmes(samples: pd.DataFrame, codes: list[str]) -> np.ndarray:
    """Sample × parameter: whether the station's programme had it then. The samples are sorted by station and time."""
    present = samples[codes].notna().to_numpy()
    if present.all():
        return present
    station, counts = pd.factorize(samples["station_id"])[0], present.sum(axis=1)
    days = samples["sampled_at"].to_numpy().astype("datetime64[D]").astype(np.int64)
    last_full = pd.Series(days).where(counts >= LEAST_PARAMETERS).groupby(station).ffill().to_numpy()
    visits = np.flatnonzero((counts >= LEAST_PARAMETERS) | ~(days - last_full <= _YEAR))
    days = days[visits]
    source = pd.factorize(samples["source"])[0][visits]
    of_source = pd.DataFrame(present[visits]).groupby(source).mean().to_numpy()[source] >= _USUAL
    is_new = np.bincount(station[visits])[station[visits]] < _VISITS_TO_WAIT
    is_new &= counts[visits] >= LEAST_PARAMETERS
    measured = np.column_stack([_is_measured(station[visits], days, column) for column in present[visits].T])
    measured |= of_source & is_new[:, None]

    # Any other sample takes the programme of its station's visit before it.
    return measured[np.searchsorted(visits, np.arange(len(samples)), side="right") - 1]


def _is_measured(station: np.ndarray, days: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For one parameter at each visit. Long gaps cut a station's record into stretches, and each is judged whole."""
    if present.all():
        return present
    is_regular = present & ~_is_lone(station, present)
    starts, sizes = _runs(station, is_regular)
    spans = days[starts + sizes - 1] - days[starts]
    is_long = np.any([(sizes > visits) & (spans > length) for visits, length in _LONG_GAPS], axis=0)
    in_gap = np.repeat(is_long & ~is_regular[starts], sizes)

    starts, sizes = _runs(station, in_gap)
    is_whole_record = sizes == np.bincount(station)[station[starts]]
    has_enough = np.add.reduceat(present.astype(int), starts) >= np.where(is_whole_record, 1, _LEAST_RESULTS)
    return np.repeat(has_enough, sizes) & ~in_gap


def _is_lone(station: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A result with two visits that lack it on either side, such as a quarterly one among monthly ones, ends no gap."""
    neighbours = [(np.roll(station, shift) == station) & ~np.roll(present, shift) for shift in (-2, -1, 1, 2)]
    is_lone = np.all(neighbours, axis=0)
    is_lone[:2] = is_lone[-2:] = False
    return is_lone


def _runs(station: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal marks at one station starts, and how long it is."""
    starts = np.flatnonzero(np.diff(2 * station + marks, prepend=-1))
    return starts, np.diff(starts, append=len(marks))
