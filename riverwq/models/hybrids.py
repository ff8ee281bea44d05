"""The four ways in which Melesse et al. (2020) combine M5P trees or forests."""

import copy
from typing import ClassVar

import numpy as np

from riverwq.models.base import ArrayRegressor, at_least
from riverwq.models.m5p import M5PRegressor


class _Hybrid(ArrayRegressor):
    _takes_missing = True
    estimator: ArrayRegressor | None

    def _member(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> ArrayRegressor:
        member = M5PRegressor() if self.estimator is None else copy.copy(self.estimator)
        if not getattr(member, "_takes_missing", False):
            raise TypeError("estimator must be an M5PRegressor, a ForestRegressor or a hybrid of them")
        member._check_parameters()
        member._fit(X, y, rng)
        return member


class CommitteeRegressor(_Hybrid):
    """The mean of `n_estimators` members, each with its own seed: a random committee.

    estimator: an M5PRegressor (the default) or a ForestRegressor.
    bootstrap: each member gets a resample of the rows, which is bagging.
    subspace: each member gets this share of the inputs, which is the random subspace method.
    """

    _ranges: ClassVar = {"n_estimators": at_least(1), "subspace": (0, 1)}

    def __init__(
        self,
        estimator: ArrayRegressor | None = None,
        n_estimators: int = 10,
        *,
        bootstrap: bool = False,
        subspace: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.subspace = subspace
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        n_rows, n_inputs = X.shape
        self.estimators_, self.inputs_ = [], []
        for _ in range(self.n_estimators):
            rows = rng.integers(n_rows, size=n_rows) if self.bootstrap else slice(None)
            inputs = np.sort(rng.permutation(n_inputs)[: max(1, int(self.subspace * n_inputs + 0.5))])
            self.estimators_.append(self._member(X[rows].take(inputs, axis=1), y[rows], rng))
            self.inputs_.append(inputs)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        members = zip(self.estimators_, self.inputs_, strict=True)
        return np.mean([member._predict(X.take(inputs, axis=1)) for member, inputs in members], axis=0)


class AdditiveRegressor(_Hybrid):
    """Additive regression. It starts from the mean, and each stage is fitted to the errors of the stages before it.

    estimator: an M5PRegressor (the default) or a ForestRegressor.
    n_estimators: the largest number of stages. Fitting stops early when a stage does not reduce the error.
    shrinkage: the share of each stage's prediction that is used.
    """

    _ranges: ClassVar = {"n_estimators": at_least(1), "shrinkage": (0, 1)}

    def __init__(
        self,
        estimator: ArrayRegressor | None = None,
        n_estimators: int = 10,
        *,
        shrinkage: float = 1.0,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.shrinkage = shrinkage
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        self.intercept_ = float(y.mean())
        self.estimators_: list[ArrayRegressor] = []
        residuals = y - self.intercept_
        negligible = 1e-12 * (residuals @ residuals)
        for _ in range(self.n_estimators):
            stage = self._member(X, residuals, rng)
            remaining = residuals - self.shrinkage * stage._predict(X)
            if residuals @ residuals - remaining @ remaining <= negligible:
                break
            self.estimators_.append(stage)
            residuals = remaining

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.intercept_ + self.shrinkage * sum(
            (stage._predict(X) for stage in self.estimators_), np.zeros(len(X))
        )
