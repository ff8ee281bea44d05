"""A series as a grid of years by seasons.

Each cell is a range from `low` to `high`. A measured value is both ends, `<L` runs from minus infinity to L, and
`>U` from U to infinity. A gap is unbounded on both sides, so it ties with everything.
"""

import numpy as np

from riverwq.assessment.statistics.ordering import between, compiled, shell_sort

_DAYS_A_MONTH = 365.25 / 12


@compiled
def months_in_season(results: np.ndarray) -> int:
    """1 where at least half of the steps between sampled months are one month, and otherwise 3."""
    steps = single_steps = 0
    for row in range(1, len(results)):
        step = results[row].month - results[row - 1].month
        steps += step > 0
        single_steps += step == 1
    return 1 if 2 * single_steps >= steps else 3


@compiled
def season_grid(
    results: np.ndarray, first_month: int, months: int, cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`low`, `high` and the mean time in years of each cell. Cells are in order of time, and `months` long.

    Several results in a cell give the range that their median must lie in: `<0.1` and 0.3 give `<0.2`.
    """
    low, high, times = np.empty(cells), np.empty(cells), np.empty(cells)
    for cell in range(cells):
        low[cell], high[cell], times[cell] = -np.inf, np.inf, cell * months / 12
    lows, highs = np.empty(len(results)), np.empty(len(results))
    count, summed_months = 0, 0.0
    for row in range(len(results)):
        result = results[row]
        if np.isfinite(result.value):
            lows[count] = -np.inf if result.bound < 0 else result.value
            highs[count] = np.inf if result.bound > 0 else result.value
            summed_months += result.month - first_month + result.day / _DAYS_A_MONTH
            count += 1
        cell = (result.month - first_month) // months
        if row + 1 < len(results) and results[row + 1].month < first_month + (cell + 1) * months:
            continue
        if count > 1:
            shell_sort(lows[:count])
            shell_sort(highs[:count])
        if count:
            middle = (count - 1) / 2
            times[cell] = summed_months / (12 * count)
            low[cell], high[cell] = _rounded(between(lows, middle)), _rounded(between(highs, middle))
        count, summed_months = 0, 0.0
    return low, high, times


@compiled
def _rounded(value: float) -> float:
    """To about 11 digits, by Veltkamp's splitting, so that the median of 0.1 and 0.2 ties with 0.15."""
    scaled = value * (2.0**16 + 1)
    return scaled - (scaled - value) if np.isfinite(scaled) else value


@compiled
def has_value(low: float, high: float) -> bool:
    return (low > -np.inf) | (high < np.inf)
