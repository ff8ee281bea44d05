"""The estimators' base class. It checks the input once, so that the members of an ensemble need not."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data


class ArrayRegressor(RegressorMixin, BaseEstimator):
    """Subclasses get checked float arrays, and a random generator for all of their random choices."""

    _takes_missing: ClassVar[bool] = False
    _ranges: ClassVar[dict[str, tuple[float, float]]] = {}  # each parameter's lowest and highest value; None is valid

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        X, y = validate_data(self, X, y, y_numeric=True, **self._checks())
        self._fit(X, np.array(y, np.float64), generator(getattr(self, "random_state", 0)))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._predict(validate_data(self, X, reset=False, **self._checks()))

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _predict(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _checks(self) -> dict[str, Any]:
        # Numba compiles a function again for each memory layout, so only one is used.
        finite = "allow-nan" if self._takes_missing else True
        return {"dtype": np.float64, "order": "C", "force_writeable": True, "ensure_all_finite": finite}

    def _check_parameters(self) -> None:
        for name, (low, high) in self._ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise ValueError(f"{name} must be {bounds}, and is {value!r}")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_missing
        return tags


def generator(random_state: int | np.random.RandomState | None) -> np.random.Generator:
    if not isinstance(random_state, int | np.integer):
        random_state = check_random_state(random_state).randint(2**31)
    return np.random.default_rng(random_state)


def at_least(low: float) -> tuple[float, float]:
    return low, math.inf


def column_means(X: np.ndarray) -> np.ndarray:
    """Each column's mean, leaving out missing values. It is 0 for a column with no values."""
    present = ~np.isnan(X)
    return np.where(present, X, 0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)


def filled(X: np.ndarray, means: np.ndarray) -> np.ndarray:
    missing = np.isnan(X)
    return np.where(missing, means, X) if missing.any() else X
