"""A Gaussian process that tunes its kernel on a few rows, and is then fitted once to all rows."""

import warnings
from typing import ClassVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from riverwq.models.base import ArrayRegressor, at_least

_ROWS_AT_ONCE = 64  # a block of the kernel then stays in the processor's cache


class MaternProcessRegressor(ArrayRegressor):
    """The posterior mean under an amplitude × Matérn(ν = 2.5) kernel. Its cost is cubic in the rows.

    alpha: the noise variance, as a share of the target's.
    tuning_rows: the amplitude and length scale are fitted on this many random rows.
    """

    _ranges: ClassVar = {"alpha": at_least(0), "tuning_rows": at_least(2)}

    def __init__(self, alpha: float = 1e-6, *, tuning_rows: int = 200, random_state: int | None = None) -> None:
        self.alpha = alpha
        self.tuning_rows = tuning_rows
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        self.mean_, self.scale_ = float(y.mean()), float(y.std()) or 1.0
        y = (y - self.mean_) / self.scale_
        sample = rng.permutation(len(y))[: self.tuning_rows]
        kernel = ConstantKernel(1.0, (1e-2, 1e5)) * Matern(1.0, (1e-2, 1e3), nu=2.5)
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", ConvergenceWarning
            )  # with a linear target, the parameters reach their bounds
            tuned = GaussianProcessRegressor(kernel, alpha=self.alpha).fit(X[sample], y[sample]).kernel_
        self.amplitude_, self.length_scale_ = float(tuned.k1.constant_value), float(tuned.k2.length_scale)
        self.X_ = X.copy()

        # The matrix is symmetric and the Cholesky factorisation reads only one half, so only that half is computed.
        covariance = np.zeros((len(X), len(X)))
        for at in range(0, len(X), _ROWS_AT_ONCE):
            end = at + _ROWS_AT_ONCE
            covariance[at:end, :end] = self._kernel(X[at:end], X[:end])
        covariance.flat[:: len(X) + 1] += self.alpha
        self.dual_coef_ = cho_solve(
            cho_factor(covariance.T, overwrite_a=True, check_finite=False), y, check_finite=False
        )

    def _predict(self, X: np.ndarray) -> np.ndarray:
        blocks = [
            self._kernel(X[at : at + _ROWS_AT_ONCE], self.X_) @ self.dual_coef_
            for at in range(0, len(X), _ROWS_AT_ONCE)
        ]
        return self.mean_ + self.scale_ * np.concatenate(blocks)

    def _kernel(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """amplitude × (1 + d + d²/3) × exp(−d). It is computed in place, since allocating large arrays is slow."""
        distance = cdist(a, b)
        distance *= np.sqrt(5) / self.length_scale_
        kernel = distance / 3
        kernel += 1
        kernel *= distance
        kernel += 1
        kernel *= self.amplitude_
        kernel *= np.exp(np.negative(distance, out=distance), out=distance)
        return kernel
