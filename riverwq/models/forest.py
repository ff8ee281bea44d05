"""The random forest (Breiman 2001)."""

from typing import ClassVar

import numpy as np

from riverwq.models.base import ArrayRegressor, at_least, column_means, filled
from riverwq.models.trees import Grower


class ForestRegressor(ArrayRegressor):
    """A random forest with Weka's defaults. Missing inputs take their training means.

    n_estimators: the number of trees, each on its own bootstrap sample.
    max_features: the share of the inputs tried at a split; None tries ⌊log2 p⌋ + 1 of p inputs.
    max_depth, min_samples_split: limits on a tree, which by default is grown in full.
    """

    _takes_missing = True
    _ranges: ClassVar = {
        "n_estimators": at_least(1), "max_features": (0, 1), "max_depth": at_least(1), "min_samples_split": at_least(2),
    }  # fmt: skip

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | None = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        n_inputs = X.shape[1]
        tried = n_inputs.bit_length() if self.max_features is None else max(1, int(self.max_features * n_inputs))
        self.means_ = column_means(X)
        self.trees_ = Grower(filled(X, self.means_), rng).grow(
            y,
            bootstraps=self.n_estimators,
            max_features=tried,
            min_split=self.min_samples_split,
            max_depth=self.max_depth,
        )

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.trees_.predict(filled(X, self.means_), lambda votes: votes.mean(axis=0))
