"""The seasonal Kendall score and its variances, on a grid from `seasons`."""

import numpy as np
from numba import int64, uint64

from riverwq.assessment.statistics.ordering import compiled


@compiled
def kendall_score(low: np.ndarray, high: np.ndarray, seasons: int) -> tuple[int, float, float, np.ndarray]:
    """S, its variance for independent seasons, its variance by Hirsch and Slack (1984), and each cell's net rank.

    A net rank is the number of years certainly lower in that season, less the number certainly higher. Hirsch and
    Slack's covariances of all seasons add up to (Σ T² + Σ A²) / 3, where T is a pair of years' score over all
    seasons and A is a year's sum of net ranks. The plain variance is the same sum, taken for each season alone.
    """
    years = len(low) // seasons
    net_ranks = np.empty(len(low), np.int64)
    score = ordered_pairs = rank_squares = pair_squares = year_squares = 0
    for cell in range(len(low)):
        net_ranks[cell] = 0
    for year in range(years):
        for later_year in range(year + 1, years):
            pair_score = 0
            for season in range(seasons):
                earlier, later = uint64(year * seasons + season), uint64(later_year * seasons + season)
                sign = int64(low[later] >= high[earlier]) - int64(low[earlier] >= high[later])
                net_ranks[later] += sign
                net_ranks[earlier] -= sign
                pair_score += sign
                ordered_pairs += sign & 1
            score += pair_score
            pair_squares += pair_score * pair_score
        year_rank = 0
        for cell in range(year * seasons, (year + 1) * seasons):
            year_rank += net_ranks[cell]
            rank_squares += net_ranks[cell] * net_ranks[cell]
        year_squares += year_rank * year_rank
    return score, (ordered_pairs + rank_squares) / 3, (pair_squares + year_squares) / 3, net_ranks


@compiled
def short_record_inflation(low: np.ndarray, high: np.ndarray, times: np.ndarray, seasons: int, slope: float) -> float:
    """The factor by which serial correlation widens the plain variance, for records too short for Hirsch and Slack.

    It is (1 + r) / (1 - r), where r is the correlation of neighbouring seasons' ranks once the slope is taken out.
    A short record understates r, so one standard error is added to it.
    """
    level_low, level_high = np.empty(len(low)), np.empty(len(low))
    for cell in range(len(low)):
        drift = slope * times[cell] if np.isfinite(slope) else 0.0
        level_low[cell], level_high[cell] = low[cell] - drift, high[cell] - drift
    ranks = kendall_score(level_low, level_high, seasons)[3]
    products = squares = 0.0
    for cell in range(1, len(ranks)):
        products += ranks[cell - 1] * ranks[cell]
        squares += (ranks[cell - 1] ** 2 + ranks[cell] ** 2) / 2
    correlation = (products / squares if squares else 0.0) + 1 / np.sqrt(len(ranks))
    correlation = min(max(correlation, 0.0), 0.99)
    return (1 + correlation) / (1 - correlation)
