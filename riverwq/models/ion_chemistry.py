"""Electrical conductivity from a sample's ions, with a fitted correction."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import HuberRegressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from riverwq.chemistry import IONS, ec_from_ions
from riverwq.models.imputing import LogNormalImputer
from schemas.parameters import MAJOR_IONS

_SOLUTES = (*IONS, "tds")
# A share's logarithm moves little, so it is stretched before the ridge penalty weighs it against pH.
_SHARE_STRETCH = 10
_LEAST_SHARE = 0.002


class IonChemistryRegressor(RegressorMixin, BaseEstimator):
    """EC at 25 °C in µS/cm: the ions' own conductivity (McCleskey et al. 2012), times a correction.

    X is a frame with parameter codes as columns, in mg/L. It uses any of `ca mg na hco3 cl so4 k no3
    tds ph` and ignores the rest. Missing values are inferred from those present. The correction is a
    Huber regression in log space on that conductivity, pH, and each ion and TDS as a share of it.

    alpha: the ridge penalty, which draws the correction towards a constant factor.
    epsilon: Huber's threshold; the nearer to 1, the less a doubtful reading counts.
    """

    def __init__(self, alpha: float = 10.0, *, epsilon: float = 1.1) -> None:
        self.alpha = alpha
        self.epsilon = epsilon

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64, ensure_all_finite="allow-nan")
        names = list(getattr(self, "feature_names_in_", []))
        self.used_ = [
            code for code in (*_SOLUTES, "ph") if code in names and not np.isnan(X[:, names.index(code)]).all()
        ]
        self.median_ = float(np.median(y))
        if not set(self.used_) & set(_SOLUTES):
            warnings.warn(
                f"no column of X is named one of {', '.join(_SOLUTES)}: the median is predicted", stacklevel=2
            )
            self.used_ = []
            return self

        self.columns_ = [names.index(code) for code in self.used_]
        self.imputer_ = LogNormalImputer().fit(X[:, self.columns_])
        rows = self._informative(X[:, self.columns_], y)
        conductivity, features = self._features(X[rows])
        gaps = np.log(y[rows] / conductivity)
        self.centre_, self.factor_ = np.median(features, axis=0), float(np.median(gaps))
        self.spread_ = max(1.48 * float(np.median(np.abs(gaps - self.factor_))), 1e-3)
        self.correction_ = HuberRegressor(alpha=self.alpha, epsilon=self.epsilon, max_iter=1000)
        self.correction_.fit(features - self.centre_, (gaps - self.factor_) / self.spread_)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        if not self.used_:
            return np.full(len(X), self.median_)
        conductivity, features = self._features(X)
        return conductivity * np.exp(self.factor_ + self.spread_ * self.correction_.predict(features - self.centre_))

    def _informative(self, used: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The samples with all their major ions, where there are enough: filled-in ions blur the correction."""
        major = [place for place, code in enumerate(self.used_) if code in MAJOR_IONS]
        whole = (y > 0) & ~np.isnan(used[:, major]).any(axis=1)
        return whole if whole.sum() >= 30 else y > 0

    def _features(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sample = pd.DataFrame(self.imputer_.transform(X[:, self.columns_]), columns=self.used_).clip(lower=0)
        if "tds" in sample and not set(MAJOR_IONS) <= set(self.used_):
            conductivity = sample["tds"].to_numpy() / 0.65
        else:
            conductivity = ec_from_ions(sample.reindex(columns=list(IONS), fill_value=0.0))
        conductivity = np.maximum(conductivity, 1.0)
        shares = sample[[code for code in self.used_ if code != "ph"]].to_numpy() / conductivity[:, None]
        features = [np.log(conductivity), _SHARE_STRETCH * np.log(shares + _LEAST_SHARE), sample.filter(["ph"])]
        return conductivity, np.column_stack(features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.positive_only = True
        tags.regressor_tags.poor_score = True  # on data that is not water chemistry
        return tags
