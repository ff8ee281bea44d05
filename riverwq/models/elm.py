"""The extreme learning machine (Huang et al. 2006)."""

from typing import ClassVar

import numpy as np
from scipy.special import expit

from riverwq.models.base import ArrayRegressor, at_least


class ELMRegressor(ArrayRegressor):
    """One layer of `n_hidden` random sigmoid nodes, and output weights by least squares.

    It expects inputs of about unit range.
    """

    _ranges: ClassVar = {"n_hidden": at_least(1)}

    def __init__(self, n_hidden: int = 10, *, random_state: int | None = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        self.weights_ = rng.uniform(-1, 1, (X.shape[1], self.n_hidden)) / np.sqrt(X.shape[1])
        self.biases_ = rng.uniform(-1, 1, self.n_hidden)
        self.output_weights_ = np.linalg.lstsq(self._hidden(X), y, rcond=1e-10)[0]

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._hidden(X) @ self.output_weights_

    def _hidden(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([expit(X @ self.weights_ + self.biases_), np.ones(len(X))])
