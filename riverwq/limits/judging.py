"""One limit against the results that it applies to: each by itself, and over the limit's periods."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from riverwq.limits.formulas import Formula
from riverwq.limits.limit import Limit
from riverwq.limits.periods import Periods
from riverwq.limits.ranges import CANNOT_TELL, FAIL, PASS, Ranges, judge, through
from riverwq.limits.results import COUNT_UNIT

_TOO_FEW = 3
_OUTCOMES = ("pass", "cannot tell", "fail", "too few samples")


@dataclass(frozen=True)
class Tests:
    """A limit with its results, sorted by station and time."""

    limit: Limit
    samples: np.ndarray  # rows of the frame of samples
    found: Ranges
    inputs: dict[str, Ranges]  # of the limit's formulas

    @cached_property
    def bounds(self) -> tuple[Ranges, Ranges]:
        return _bounds(self.limit, self.inputs, len(self.samples))

    @cached_property
    def outcomes(self) -> np.ndarray:
        return judge(self.found, *self.bounds)

    @cached_property
    def is_minimum(self) -> np.ndarray:
        return _is_minimum(self.limit, self.found, *self.bounds)

    @cached_property
    def standard(self) -> np.ndarray:
        return np.where(self.is_minimum, self.bounds[0].value, self.bounds[1].value)

    @cached_property
    def excursions(self) -> np.ndarray:
        """By how many times its limit each failure is surely past it, as the CCME index counts that.

        A zero under a minimum counts as 1% of it, and a maximum of zero as one unit.
        """
        excursions, fails = np.zeros(len(self.samples)), np.flatnonzero(self.outcomes == FAIL)
        standard, low, high = self.standard[fails], self.found.low[fails], self.found.high[fails]
        with np.errstate(divide="ignore", invalid="ignore"):
            under = np.where(standard > 0, standard / np.maximum(high, standard / 100) - 1, standard - high)
            over = np.where(standard > 0, low / standard - 1, low - standard)
        excursions[fails] = np.nan_to_num(np.maximum(np.where(self.is_minimum[fails], under, over), 0))
        return excursions


def _bounds(limit: Limit, inputs: dict[str, Ranges], count: int) -> tuple[Ranges, Ranges]:
    def bound(formula: Formula) -> Ranges:
        found = through(formula, {name: inputs[name] for name in formula.inputs})
        if formula.inputs and found.is_exact:  # a division by zero gives no limit
            found = found.map(lambda values: np.where(np.isfinite(values), values, np.nan))
        return found.map(lambda values: np.broadcast_to(values * limit.scale + limit.shift, count))

    return bound(limit.minimum), bound(limit.maximum)


def _is_minimum(limit: Limit, found: Ranges, minimum: Ranges, maximum: Ranges) -> np.ndarray:
    """Which end of the limit each value is nearer to, or past."""
    if limit.rule.min is None or limit.rule.max is None:
        return np.full(len(found.value), limit.rule.max is None)
    return found.value < (minimum.value + maximum.value) / 2


def compliance(tests: Tests, periods: Periods) -> pd.DataFrame:
    """One row for each period. For a limit on single results, `worst` is the place of the worst one among the tests."""
    rule = tests.limit.rule
    columns = (_of_each if rule.statistic == "each" else _of_a_statistic)(tests, periods)
    outcome = np.where(periods.sizes < rule.min_samples, _TOO_FEW, columns.pop("outcome"))
    for end in ("lower_limit", "upper_limit"):
        columns[end] = np.where(np.isfinite(columns[end]), columns[end], np.nan)
    return pd.DataFrame(columns).assign(
        period_start=periods.start,
        period_end=periods.end,
        samples=periods.sizes,
        outcome=pd.Categorical.from_codes(outcome, _OUTCOMES),
    )


def _of_each(tests: Tests, periods: Periods) -> dict[str, np.ndarray]:
    failures, undecided = (periods.reduce(np.add, (tests.outcomes == one).astype(int)) for one in (FAIL, CANNOT_TELL))
    allowed = tests.limit.rule.allowed_share * periods.sizes + 1e-9
    worst = _worst(tests, periods)
    return {
        "outcome": np.where(failures > allowed, FAIL, np.where(failures + undecided > allowed, CANNOT_TELL, PASS)),
        "worst": worst,
        "value": tests.found.value[worst],
        "lower_limit": tests.bounds[0].value[worst],
        "upper_limit": tests.bounds[1].value[worst],
        "standard": tests.standard[worst],
        "is_minimum": tests.is_minimum[worst],
        "failures": failures,
    }


def _worst(tests: Tests, periods: Periods) -> np.ndarray:
    """Each period's result with the worst outcome, and of those the one furthest towards or past its limit."""
    standard = np.nan_to_num(tests.standard)
    past = (tests.found.value - standard) * np.where(tests.is_minimum, -1, 1) / np.maximum(np.abs(standard), 1e-9)
    badness = (4 * tests.outcomes + np.arctan(np.nan_to_num(past)))[periods.members]
    is_worst = badness == np.repeat(np.maximum.reduceat(badness, periods.offsets), periods.sizes)
    return np.maximum.reduceat(np.where(is_worst, periods.members, -1), periods.offsets)


def _of_a_statistic(tests: Tests, periods: Periods) -> dict[str, np.ndarray]:
    """A limit's formula takes the period's median of each input."""
    rule, results = tests.limit.rule, tests.found
    if rule.statistic == "geomean":
        results = _without_zeros(results, tests.limit.unit == COUNT_UNIT)
    least = periods.statistic(rule.statistic, results.low)
    is_non_detect = (results.low < results.value) & np.isclose(results.high, 2 * results.value)
    detection_limit = periods.reduce(np.maximum, np.where(is_non_detect, results.high, -np.inf))
    if rule.non_detects == "half":
        results = Ranges(*(np.where(is_non_detect, results.value, part) for part in results))
    found = results.map(partial(periods.statistic, rule.statistic))
    medians = {name: ranges.map(partial(periods.percentile, 50)) for name, ranges in tests.inputs.items()}
    minimum, maximum = _bounds(tests.limit, medians, len(periods.sizes))
    outcome = judge(found, minimum, maximum)
    if rule.non_detects == "half":
        outcome[(found.value < detection_limit) & (detection_limit > maximum.value) & ~(least > maximum.value)] = (
            CANNOT_TELL
        )
    is_minimum = _is_minimum(tests.limit, found, minimum, maximum)
    return {
        "outcome": outcome,
        "value": found.value,
        "lower_limit": minimum.value,
        "upper_limit": maximum.value,
        "standard": np.where(is_minimum, minimum.value, maximum.value),
        "is_minimum": is_minimum,
    }


def _without_zeros(results: Ranges, is_count: bool) -> Ranges:
    """One zero would make a geometric mean zero. A count of it is taken as 1, and any other as a non-detect."""
    if is_count:
        return results.map(partial(np.maximum, 1))
    smallest, is_zero = results.high[results.high > 0].min(initial=np.inf), results.high == 0
    if not is_zero.any() or np.isinf(smallest):
        return results
    return Ranges(
        np.where(is_zero, smallest / 2, results.value), results.low, np.where(is_zero, smallest, results.high)
    )
