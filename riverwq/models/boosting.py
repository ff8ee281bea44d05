"""The WQI paper's two boosted models: gradient boosting and AdaBoost.

scikit-learn's versions are slow here: they sort the inputs again for each of 1,600 and 700 small trees.
"""

from typing import ClassVar

import numpy as np

from riverwq.models.base import ArrayRegressor, at_least
from riverwq.models.trees import Grower, Trees


class _Boosting(ArrayRegressor):
    _ranges: ClassVar = {"n_estimators": at_least(1), "learning_rate": at_least(0), "max_depth": at_least(1)}


class MedianBoostingRegressor(_Boosting):
    """Gradient boosting on absolute error (Friedman 2001). The defaults are those of Masood et al."""

    def __init__(
        self, n_estimators: int = 1600, *, learning_rate: float = 0.2, max_depth: int = 3, min_samples_split: int = 3
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        grower, stages = Grower(X, rng), []
        self.intercept_ = float(np.median(y))
        residuals = y - self.intercept_
        for _ in range(self.n_estimators):
            signs = np.where(residuals >= 0, 1.0, -1.0)
            tree = grower.grow(signs, max_depth=self.max_depth, min_split=max(2, self.min_samples_split))
            leaves = tree.leaves(X)[0]
            for leaf in np.flatnonzero(tree.feature < 0):
                reached = residuals[leaves == leaf]
                reached.partition(middle := (len(reached) - 1) // 2)
                tree.value[leaf] = self.learning_rate * reached[middle]
            residuals -= tree.value.take(leaves)
            stages.append(tree)
        self.trees_ = Trees.join(stages)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.intercept_ + self.trees_.predict(X, lambda steps: steps.sum(axis=0))


class AdaBoostR2Regressor(_Boosting):
    """AdaBoost.R2 (Drucker 1997) with the square loss. The defaults are those of Masood et al."""

    def __init__(
        self,
        n_estimators: int = 700,
        *,
        learning_rate: float = 1.5,
        max_depth: int = 3,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        stages: list[Trees] = []
        grower, confidences = Grower(X, rng), []
        chances = np.full(len(y), 1 / len(y))
        for _ in range(self.n_estimators):
            tree = grower.grow(y, weights=rng.multinomial(len(y), chances).astype(float), max_depth=self.max_depth)
            errors = np.abs(tree.value.take(tree.leaves(X)[0]) - y)
            losses = (errors / (errors.max() or 1)) ** 2
            loss = chances @ losses
            if not 0 < loss < 0.5:  # a perfect tree, or one no better than chance, ends the fitting
                if loss == 0 or not stages:
                    stages, confidences = [tree], [1.0]
                break
            odds = loss / (1 - loss)
            stages.append(tree)
            confidences.append(-self.learning_rate * np.log(odds))
            chances = np.maximum(chances * odds ** (self.learning_rate * (1 - losses)), np.finfo(float).tiny)
            chances /= chances.sum()
        self.trees_, self.confidences_ = Trees.join(stages), np.array(confidences)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.trees_.predict(X, self._weighted_median)

    def _weighted_median(self, votes: np.ndarray) -> np.ndarray:
        votes = np.ascontiguousarray(votes.T)
        order, rows = votes.argsort(axis=1), np.arange(len(votes))
        middle = (self.confidences_[order].cumsum(axis=1) >= self.confidences_.sum() / 2).argmax(axis=1)
        return votes[rows, order[rows, middle]]
