"""The periods over which a limit is judged, and the statistics of the results in each."""

from dataclasses import dataclass

import numpy as np

from riverwq.samples import month_number, month_start
from schemas.limit_rules import Rule

_MONTHS = {"year": 12, "water year": 12, "quarter": 3, "month": 1}
_OCTOBER = 9  # months after January


@dataclass(frozen=True)
class Periods:
    """`members` lists each period's results in turn, from its place in `offsets`. Rolling periods share results."""

    members: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return operation.reduceat(values[self.members], self.offsets)

    def statistic(self, name: str, values: np.ndarray) -> np.ndarray:
        """NaN for a period with a value that is not known."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if name == "mean":
                return self.reduce(np.add, values) / self.sizes
            if name == "geomean":
                return np.exp(self.reduce(np.add, np.log(values)) / self.sizes)
            found = self.percentile(50 if name == "median" else float(name[1:]), values)
        return np.where(self.reduce(np.logical_or, np.isnan(values)), np.nan, found)

    def percentile(self, percent: float, values: np.ndarray) -> np.ndarray:
        """Of the values that are known, by linear interpolation as in a spreadsheet's PERCENTILE."""
        values = values[self.members]
        ordered = values[np.lexsort((values, np.repeat(np.arange(len(self.sizes)), self.sizes)))]
        known = np.add.reduceat((~np.isnan(values)).astype(int), self.offsets)
        place = np.maximum(known - 1, 0) * percent / 100
        lower, upper = (ordered[self.offsets + rounded(place).astype(int)] for rounded in (np.floor, np.ceil))
        with np.errstate(invalid="ignore"):
            return np.where(lower == upper, lower, lower * (1 - place % 1) + upper * (place % 1))


def periods_of(rule: Rule, stations: np.ndarray, times: np.ndarray) -> Periods:
    """For results that are sorted by station and time.

    `3 years` gives a period that ends with each year that has a result. `30 days` gives one that starts on each day
    with a result, unless the period before it already holds all of its results.
    """
    count, _, unit = rule.period.partition(" ")
    if unit == "days":
        numbers, back, ahead = times.astype("datetime64[D]").astype(np.int64), 0, int(count) - 1
    else:
        months, shift = _MONTHS.get(rule.period, 12), _first_month(rule)
        numbers, back, ahead = (month_number(times) - shift) // months, int(count) - 1 if unit == "years" else 0, 0
    keys = stations.astype(np.int64) * 1_000_000 + numbers
    firsts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 1))
    stops = np.searchsorted(keys, keys[firsts] + ahead, side="right")
    firsts, stops = (part[np.diff(stops, prepend=0) > 0] for part in (firsts, stops))
    starts = np.searchsorted(keys, keys[firsts] - back)
    sizes = stops - starts
    offsets = np.cumsum(sizes) - sizes
    start, after = (
        (edge.astype("datetime64[D]") if unit == "days" else month_start(edge * months + shift)).astype(
            "datetime64[us]"
        )
        for edge in (numbers[firsts] - back, numbers[firsts] + ahead + 1)
    )
    members = np.arange(sizes.sum()) + np.repeat(starts - offsets, sizes)
    return Periods(members, offsets, sizes, start, after - np.timedelta64(1, "D"))


def _first_month(rule: Rule) -> int:
    """Of the rule's year, counted from 0. A season that runs over New Year is kept whole."""
    if rule.period == "water year":
        return _OCTOBER
    if rule.period.endswith(("year", "years")) and {12, 1} <= set(rule.months):
        return max(set(range(1, 13)) - set(rule.months), default=0)
    return 0
