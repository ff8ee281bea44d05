"""Results in order of station, parameter and month. Trends and yearly statistics share this one sort."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.assessment.statistics.ordering import scatter

KEY = ["station_id", "parameter"]
FIRST_YEAR = 1970  # month 0 is its January
RESULT = np.dtype([("value", "f8"), ("month", "i4"), ("day", "i1"), ("bound", "i1")], align=True)
_MICROSECONDS_A_DAY = 86_400_000_000
_BATCH_SIZE = 100_000  # results, so that a batch stays in the processor's cache


@dataclass(frozen=True)
class SortedSeries:
    keys: pd.DataFrame  # one row of KEY for each series
    edges: np.ndarray  # series i is results[edges[i] : edges[i + 1]]
    results: np.ndarray  # of RESULT

    def in_batches(self, work: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Call `work` with the edges of each batch of series, on two threads, and join the rows that it returns."""
        with ThreadPoolExecutor(2) as pool:
            return np.concatenate(list(pool.map(work, _batches(self.edges))))


def sort_series(results: pd.DataFrame) -> SortedSeries:
    keys, series = _number_series(results)
    unsorted = np.empty(len(results), RESULT)
    unsorted["value"], unsorted["bound"] = results["value"].to_numpy(), results["bound"].to_numpy()
    unsorted["month"], unsorted["day"] = months_and_days(results["sampled_at"])
    ordered = np.empty_like(unsorted)
    edges = _counting_sort(series, unsorted, ordered)
    del unsorted, series
    for batch in _batches(edges) if len(results) else []:
        _sort_by_month(ordered[batch[0] : batch[-1]], np.diff(batch))
    return SortedSeries(keys, edges, ordered)


def months_and_days(times: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Months since January 1970, and days since the first of the month. A table is faster than converting each time."""
    days = times.to_numpy("datetime64[us]").view(np.int64) // _MICROSECONDS_A_DAY
    first = days.min(initial=0)
    calendar = np.arange(first, days.max(initial=0) + 1).astype("datetime64[D]")
    months = calendar.astype("datetime64[M]")
    days -= first
    return months.astype(np.int32)[days], (calendar - months).astype(np.int8)[days]


def _number_series(results: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The keys of the series that have results, and each result's row among them."""
    stations, parameters = results["station_id"].array, results["parameter"].array
    width = max(len(parameters.categories), 1)
    combined = stations.codes.astype(np.int64) * width + parameters.codes
    if len(stations.categories) * width > len(results):  # too sparse to count every combination
        present, series = np.unique(combined, return_inverse=True)
    else:
        is_present = np.bincount(combined) > 0
        present, series = np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[combined]
    keys = {"station_id": stations.categories[present // width], "parameter": parameters.categories[present % width]}
    return pd.DataFrame(keys).astype("str"), series


def _counting_sort(keys: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Stable. It returns the edges of each key's stretch of the target."""
    edges = np.append(0, np.cumsum(np.bincount(keys)))
    scatter(keys, edges.copy(), source, target)
    return edges


def _sort_by_month(batch: np.ndarray, sizes: np.ndarray) -> None:
    """Within each series, in place: sort the whole batch by month, and then by series again."""
    months = batch["month"].astype(np.int64)
    months -= months.min()
    series = np.repeat(np.arange(len(sizes)), sizes)
    by_month, series_by_month = np.empty_like(batch), np.empty_like(series)
    _counting_sort(months, batch, by_month)
    _counting_sort(months, series, series_by_month)
    _counting_sort(series_by_month, by_month, batch)


def _batches(edges: np.ndarray) -> list[np.ndarray]:
    """There is always one, though it may hold no series."""
    cuts = np.flatnonzero(np.diff(edges[:-1] // _BATCH_SIZE)) + 1
    return [edges[start : stop + 1] for start, stop in zip([0, *cuts], [*cuts, len(edges) - 1], strict=True)]
