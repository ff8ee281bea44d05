"""Sen's slope and its form for censored results, Akritas-Theil-Sen, on a grid from `seasons`.

A pair with a censored result has a least and a greatest possible slope. The median of all those ends is the slope
that leaves the residuals with a Kendall score of zero, which is Akritas-Theil-Sen. Without censoring it is Sen's.
"""

import numpy as np
from numba import uint64

from riverwq.assessment.statistics.ordering import between, compiled, select
from riverwq.assessment.statistics.seasons import has_value

Z_90 = 1.645


@compiled
def pair_slopes(low: np.ndarray, high: np.ndarray, times: np.ndarray, seasons: int, ends: int) -> np.ndarray:
    """The slope a year of each pair of years within a season. `ends` is 2 if any cell is censored, and otherwise 1."""
    years = len(low) // seasons
    slopes = np.empty(ends * seasons * years * (years - 1) // 2)
    count = uint64(0)
    for apart in range(1, years):
        for earlier in range(uint64(len(low) - apart * seasons)):
            later = earlier + uint64(apart * seasons)
            elapsed = times[later] - times[earlier]
            least, greatest = (low[later] - high[earlier]) / elapsed, (high[later] - low[earlier]) / elapsed
            slopes[count] = least
            if ends == 2:
                slopes[count + uint64(1)] = greatest
            count += uint64(ends * has_value(least, greatest))
    return slopes[:count]


@compiled
def slope_and_limits(slopes: np.ndarray, ends: int, variance: float) -> tuple[float, float, float]:
    """The median, and the 90% limits at ranks (N ∓ 1.645 √Var S) / 2. What the pairs cannot bound is not finite."""
    count, reach = len(slopes), ends * Z_90 * np.sqrt(variance)
    wanted = ((count - reach) / 2 - 1, (count - 1) / 2, (count + reach) / 2 - 1)
    places, found = np.empty(6, np.int64), np.empty(3)
    for i in range(3):
        places[2 * i] = min(max(int(wanted[i]), 0), count - 1)
        places[2 * i + 1] = min(places[2 * i] + 1, count - 1)
    select(slopes, places)
    for i in range(3):
        found[i] = between(slopes, wanted[i]) if 0 <= wanted[i] <= count - 1 else np.nan
    return found[1], found[0], found[2]


@compiled
def slope_among_ties(slopes: np.ndarray, ends: int, score: int) -> float:
    """For a median of 0, as rounded results give. It is interpolated as the median of grouped data is.

    The slopes of 0 count as evenly spread, as far as half of the smallest other slope on either side.
    """
    zeros, smallest = 0, np.inf
    for slope in slopes:
        if slope == 0:
            zeros += 1
        else:
            smallest = min(smallest, abs(slope))
    return smallest / 2 * ends * score / max(zeros, ends * abs(score))
