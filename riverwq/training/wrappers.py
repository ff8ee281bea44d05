"""Estimators that turn a frame of cases into what a plain model needs. All fitting stays inside the fold."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import has_fit_parameter

from riverwq.models.base import column_means, filled
from riverwq.models.imputing import LogNormalImputer
from schemas.parameters import CODES

LOG_SHIFT = 1.0  # small beside any EC or WQI, and keeps a zero inside the logarithm
CONTEXT = ("station_id", "source", "known")  # every model is given these beside its inputs


def correlations(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each column's Pearson r with y, over the rows where it is present; 0 where it has none."""
    observed = np.where(np.isnan(X), np.nan, y[:, None])
    dx, dy = (np.nan_to_num(part - column_means(part)) for part in (X, observed))
    scale = np.sqrt((dx**2).sum(axis=0) * (dy**2).sum(axis=0))
    return (dx * dy).sum(axis=0) / np.where(scale > 0, scale, np.inf)


class Scaled(RegressorMixin, BaseEstimator):
    """The papers' preparation: the `n_inputs` inputs most correlated with the target, min-max scaled.

    They are chosen `among` those named, or else among all of the frame's parameters.
    """

    def __init__(
        self, model: Any, *, among: Sequence[str] | None = None, n_inputs: int | None = None, scale_target: bool = True
    ) -> None:
        self.model = model
        self.among = among
        self.n_inputs = n_inputs
        self.scale_target = scale_target

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.offered_ = [code for code in self.among or X if code in X and code not in CONTEXT]
        offered = self._offered(X)
        self.imputer_ = LogNormalImputer().fit(offered)
        self.chosen_ = np.argsort(-np.abs(correlations(offered, y)), kind="stable")[: self.n_inputs]
        self.inputs_ = [self.offered_[place] for place in self.chosen_]
        inputs = self.imputer_.transform(offered)[:, self.chosen_]
        self.low_, self.span_ = (inputs.min(axis=0), np.where(np.ptp(inputs, axis=0) > 0, np.ptp(inputs, axis=0), 1))
        self.target_low_, self.target_span_ = (
            (float(y.min()), float(np.ptp(y)) or 1.0) if self.scale_target else (0.0, 1.0)
        )
        self.model_ = clone(self.model).fit(
            (inputs - self.low_) / self.span_, (y - self.target_low_) / self.target_span_
        )
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        inputs = self.imputer_.transform(self._offered(X))[:, self.chosen_]
        return self.target_low_ + self.target_span_ * self.model_.predict((inputs - self.low_) / self.span_)

    def _offered(self, X: pd.DataFrame) -> np.ndarray:
        # Selecting columns takes longer than many of a study's fits, and a study's frames have no others.
        return (X if list(X) == self.offered_ else X[self.offered_]).to_numpy(float)


class OnParameters(RegressorMixin, BaseEstimator):
    """A model that takes the parameters by name, as they are."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.model_ = clone(self.model).fit(X.filter(CODES), y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict(X.filter(CODES))


class Blend:
    """The median of models that are already fitted, so that one which extrapolates badly is outvoted."""

    def __init__(self, members: list[Any]) -> None:
        self.members = members

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.median([np.maximum(member.predict(X), X["known"].to_numpy()) for member in self.members], axis=0)


class AroundLevel(RegressorMixin, BaseEstimator):
    """known + level × exp(trust × model): one model then serves clean and polluted stations alike.

    Cases are weighted by their level, so that an absolute loss on the logarithm approximates the MAE.
    Several models are averaged.
    """

    def __init__(self, model: Any, *, second_model: Any = None, trust: float = 1.0) -> None:
        self.model = model
        self.second_model = second_model
        self.trust = trust

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.inputs_ = [name for name in X if name.startswith("x_")]
        features, level = X[self.inputs_].to_numpy(float), X["level"].to_numpy() + LOG_SHIFT
        self.means_ = column_means(features)
        self.scales_ = np.maximum(filled(features, self.means_).std(axis=0), 1e-6)
        ratios = np.log((np.maximum(y - X["known"].to_numpy(), 0) + LOG_SHIFT) / level)
        weights = np.minimum(level / np.median(level), 10)
        self.models_ = []
        for model in (self.model, self.second_model):
            if model is not None:
                weighting = {"sample_weight": weights} if has_fit_parameter(model, "sample_weight") else {}
                self.models_.append(clone(model).fit(self._standard(X), ratios, **weighting))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        ratios = self.trust * np.mean([model.predict(self._standard(X)) for model in self.models_], axis=0)
        return X["known"].to_numpy() + (X["level"].to_numpy() + LOG_SHIFT) * np.exp(ratios) - LOG_SHIFT

    def _standard(self, X: pd.DataFrame) -> np.ndarray:
        # Clipped, so that one wild input cannot carry a linear model away.
        return np.clip((filled(X[self.inputs_].to_numpy(float), self.means_) - self.means_) / self.scales_, -5, 5)
