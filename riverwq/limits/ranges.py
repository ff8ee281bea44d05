"""What is known of a quantity in each of many samples: a best value, and the range that the true one lies in."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

PASS, CANNOT_TELL, FAIL = 0, 1, 2
_ROUNDING = 1e-9  # a converted value that equals its limit must pass
JUST = 4 * _ROUNDING  # of a bound: how far a `<` result surely lies under it


class Ranges(NamedTuple):
    """All three are NaN where there is no result."""

    value: np.ndarray  # a non-detect counts as half its limit
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def exact(cls, values: np.ndarray) -> Ranges:
        return cls(values, values, values)

    @property
    def is_exact(self) -> bool:
        return self.low is self.high

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> Ranges:
        """For a change that keeps the order of values."""
        return Ranges.exact(change(self.value)) if self.is_exact else Ranges(*map(change, self))

    def at(self, rows: np.ndarray) -> Ranges:
        return self.map(lambda values: values[rows])

    def otherwise(self, other: Ranges) -> Ranges:
        """The other's results, where these have none."""
        is_missing = np.isnan(self.low)
        if self.is_exact and other.is_exact:
            return Ranges.exact(np.where(is_missing, other.value, self.value))
        return Ranges(*(np.where(is_missing, theirs, own) for own, theirs in zip(self, other, strict=True)))


def through(formula: Callable[[Mapping[str, np.ndarray]], np.ndarray], inputs: Mapping[str, Ranges]) -> Ranges:
    """A formula's range, from its values at each combination of the ends of its inputs' ranges."""
    value = formula({name: ranges.value for name, ranges in inputs.items()})
    if all(ranges.is_exact for ranges in inputs.values()):
        return Ranges.exact(value)
    ends = [(ranges.value,) if ranges.is_exact else (ranges.low, ranges.high) for ranges in inputs.values()]
    low, high = np.full(value.shape, np.inf), np.full(value.shape, -np.inf)
    for corner in product(*ends):
        found = formula(dict(zip(inputs, corner, strict=True)))
        low, high = np.minimum(low, found), np.maximum(high, found)
    return Ranges(value, low, high)


def judge(found: Ranges, minimum: Ranges, maximum: Ranges) -> np.ndarray:
    """It passes or fails only if it would wherever in their ranges the result and the limits lie."""
    fails = _is_over(found.low, maximum.high) | _is_over(minimum.low, found.high)
    is_known = ~(np.isnan(found.low) | np.isnan(minimum.high) | np.isnan(maximum.low))
    passes = is_known & ~_is_over(found.high, maximum.low) & ~_is_over(minimum.high, found.low)
    return np.where(fails, FAIL, np.where(passes, PASS, CANNOT_TELL)).astype(np.int8)


def _is_over(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return values > bounds * (1 + _ROUNDING * np.sign(bounds))
