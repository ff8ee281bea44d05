"""The figures of one trend test, for each series and period."""

import numpy as np

from riverwq.assessment.statistics.kendall import kendall_score, short_record_inflation
from riverwq.assessment.statistics.ordering import compiled
from riverwq.assessment.statistics.seasons import has_value, months_in_season, season_grid
from riverwq.assessment.statistics.slopes import pair_slopes, slope_among_ties, slope_and_limits

WHOLE_RECORD = 0  # in place of a number of years
LEAST_PAIRS = 10
LEAST_SHARE_OF_YEARS = 0.8  # of a recent period
HIRSCH_SLACK_YEARS = 10
FIGURES = [
    *("results", "first_month", "last_month", "share_censored", "share_non_detects"),
    *("pairs", "score", "variance", "slope_per_year", "slope_lower_90", "slope_upper_90", "slope_among_ties"),
]
_RESULTS, _FIRST, _LAST, _CENSORED, _NON_DETECTS = range(5)
_PAIRS, _SCORE, _VARIANCE, _SLOPE, _LOWER, _UPPER, _AMONG_TIES = range(5, len(FIGURES))


@compiled
def fill_figures(results: np.ndarray, edges: np.ndarray, years: int, newest_month: int, figures: np.ndarray) -> None:
    """Write a row of FIGURES for each series, over the `years` that end with `newest_month`."""
    for series in range(len(edges) - 1):
        start, stop = edges[series], edges[series + 1]
        while years != WHOLE_RECORD and start < stop and results[start].month <= newest_month - 12 * years:
            start += 1
        if start == stop:
            continue
        period = results[start:stop]
        _describe(period, figures[series])
        months = months_in_season(period)
        if years == WHOLE_RECORD:
            first_month, last_month = period[0].month // 12 * 12, period[-1].month // 12 * 12 + 11
        else:
            first_month, last_month = newest_month - 12 * years + 1, newest_month
        cells = (last_month - first_month + 1) // months
        low, high, times = season_grid(period, first_month, months, cells)
        _test(low, high, times, 12 // months, years != WHOLE_RECORD, figures[series])


@compiled
def _describe(results: np.ndarray, figures: np.ndarray) -> None:
    highest_limit, non_detects, under_limit = -np.inf, 0, 0
    for row in range(len(results)):
        if results[row].bound < 0 and results[row].value > highest_limit:
            highest_limit = results[row].value
    for row in range(len(results)):
        non_detects += results[row].bound < 0
        under_limit += (results[row].bound < 0) | (results[row].value < highest_limit)
    figures[_RESULTS], figures[_FIRST], figures[_LAST] = len(results), results[0].month, results[-1].month
    figures[_CENSORED], figures[_NON_DETECTS] = under_limit / len(results), non_detects / len(results)


@compiled
def _test(
    low: np.ndarray, high: np.ndarray, times: np.ndarray, seasons: int, must_cover: bool, figures: np.ndarray
) -> None:
    """It writes nothing where the grid has too few pairs, or does not cover a recent period."""
    years = len(low) // seasons
    pairs = seasons_compared = years_sampled = 0
    ends = 1
    for season in range(seasons):
        count = 0
        for year in range(years):
            cell = year * seasons + season
            if has_value(low[cell], high[cell]):
                count += 1
                ends = 2 if low[cell] < high[cell] else ends
        pairs += count * (count - 1) // 2
        seasons_compared += count > 1
    for year in range(years):
        is_sampled = False
        for cell in range(year * seasons, (year + 1) * seasons):
            is_sampled |= has_value(low[cell], high[cell])
        if must_cover and not is_sampled and (year == 0 or year == years - 1):
            return
        years_sampled += is_sampled
    if pairs < LEAST_PAIRS or (must_cover and years_sampled < LEAST_SHARE_OF_YEARS * years):
        return

    score, plain_variance, variance, _ = kendall_score(low, high, seasons)
    figures[_PAIRS], figures[_SCORE], figures[_VARIANCE] = pairs, score, variance
    slopes = pair_slopes(low, high, times, seasons, ends)
    if len(slopes) == 0:
        return
    slope, lower, upper = slope_and_limits(slopes, ends, variance)
    if years_sampled < HIRSCH_SLACK_YEARS:
        inflation = short_record_inflation(low, high, times, seasons, slope)
        variance = plain_variance * min(inflation, seasons_compared)  # at worst, all seasons of a year say the same
        slope, lower, upper = slope_and_limits(slopes, ends, variance)
    figures[_VARIANCE], figures[_SLOPE], figures[_LOWER], figures[_UPPER] = variance, slope, lower, upper
    if slope == 0:
        figures[_AMONG_TIES] = slope_among_ties(slopes, ends, score)
