"""The statistics of each series and calendar year, by Kaplan-Meier where there are non-detects."""

import numpy as np
import pandas as pd

from riverwq.assessment.statistics.ordering import between, compiled, shell_sort
from riverwq.assessment.statistics.series import FIRST_YEAR, SortedSeries

SUMMARY = ["samples", "non_detects", "above_range", "mean", "median", "p10", "p90", "minimum", "maximum"]
_SHARES = (0.5, 0.1, 0.9)
_MEAN, _MEDIAN, _MINIMUM, _MAXIMUM = map(SUMMARY.index, ("mean", "median", "minimum", "maximum"))


def yearly_statistics(series: SortedSeries) -> pd.DataFrame:
    years = series.results["month"] // 12
    is_edge = np.ones(len(years) + 1, bool)
    is_edge[1:-1] = years[1:] != years[:-1]
    is_edge[series.edges] = True
    edges = np.flatnonzero(is_edge)
    owners = np.repeat(np.arange(len(series.keys)), np.diff(np.searchsorted(edges, series.edges)))
    keys = series.keys.take(owners).reset_index(drop=True).assign(year=years[edges[:-1]].astype(np.int64) + FIRST_YEAR)
    return keys.join(summaries(series.results, edges))


def summaries(results: np.ndarray, edges: np.ndarray) -> pd.DataFrame:
    """A row of SUMMARY for each stretch of results between two edges."""
    figures = np.full((len(edges) - 1, len(SUMMARY)), np.nan)
    _fill_summaries(results, edges, figures)
    return pd.DataFrame(figures, columns=SUMMARY, copy=False).astype(dict.fromkeys(SUMMARY[:_MEAN], "int64"))


@compiled
def _fill_summaries(results: np.ndarray, edges: np.ndarray, figures: np.ndarray) -> None:
    for group in range(len(edges) - 1):
        size = edges[group + 1] - edges[group]
        values = np.empty(size)  # detects from the front, and limits from the back
        detects = non_detects = above_range = 0
        lowest_above, total = np.inf, 0.0
        for row in range(edges[group], edges[group + 1]):
            value = results[row].value
            if results[row].bound < 0 or np.isnan(value):
                non_detects += 1
                values[size - non_detects] = -np.inf if np.isnan(value) else value
                continue
            values[detects] = value
            detects += 1
            total += value
            if results[row].bound > 0:
                above_range += 1
                lowest_above = min(lowest_above, value)
        summary = figures[group]
        summary[0], summary[1], summary[2] = size, non_detects, above_range
        if not detects:
            continue
        shell_sort(values[:detects])
        summary[_MAXIMUM] = values[detects - 1]
        if non_detects:
            shell_sort(values[detects:])
            _kaplan_meier(values[:detects], values[detects:], summary)
        else:
            summary[_MEAN], summary[_MINIMUM] = total / size, values[0]
            for i in range(len(_SHARES)):
                place = _SHARES[i] * (size - 1)
                if values[int(np.ceil(place))] < lowest_above:
                    summary[_MEDIAN + i] = between(values, place)
        for column in range(_MEDIAN, _MAXIMUM + 1):
            if summary[column] >= lowest_above:  # it rests on a `>` result
                summary[column] = np.nan


@compiled
def _kaplan_meier(detects: np.ndarray, limits: np.ndarray, summary: np.ndarray) -> None:
    """Write the mean, and the percentiles that do not lie among the non-detects. Both inputs are ascending."""
    remaining, mean, limits_under = 1.0, 0.0, len(limits)
    for place in range(len(detects) - 1, -1, -1):
        while limits_under and limits[limits_under - 1] > detects[place]:
            limits_under -= 1
        share = remaining / (place + 1 + limits_under)
        mean += share * detects[place]
        for i in range(len(_SHARES)):
            if remaining - share < _SHARES[i] - 1e-9 <= remaining:  # the margin is for rounding errors
                summary[_MEDIAN + i] = detects[place]
        remaining -= share
    lowest = detects[0]
    for limit in limits:
        if limit > -np.inf:
            lowest = min(lowest, limit)
    summary[_MEAN] = mean + remaining * lowest
