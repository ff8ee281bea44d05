"""The simple answers that a model has to beat."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin


class GroupMedian(RegressorMixin, BaseEstimator):
    """The median of the case's station or source, or of all cases for one that is new."""

    def __init__(self, by: str) -> None:
        self.by = by

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        medians = pd.Series(y).groupby(X[self.by].to_numpy()).median()
        self.groups_, self.medians_ = np.array(medians.index, str), np.append(medians, np.median(y))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.medians_[pd.Index(self.groups_).get_indexer(X[self.by])]


class TdsFactor(RegressorMixin, BaseEstimator):
    """k × TDS, and the station's median where there is no TDS."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        tds = self._tds(X)
        self.factor_ = float(np.median(y[tds > 0] / tds[tds > 0])) if (tds > 0).any() else np.nan
        self.otherwise_ = GroupMedian("station_id").fit(X, y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        predicted = self.factor_ * self._tds(X)
        return np.where(np.isnan(predicted), self.otherwise_.predict(X), predicted)

    def _tds(self, X: pd.DataFrame) -> np.ndarray:
        return X.reindex(columns=["tds"])["tds"].to_numpy(float)


class BestColumn(RegressorMixin, BaseEstimator):
    """An answer that the cases already carry; of several, the one with the least error in training."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.column_ = min(self.columns, key=lambda column: np.abs(X[column].to_numpy() - y).mean())
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return X[self.column_].to_numpy()
