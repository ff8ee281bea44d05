"""scikit-learn estimators: the papers' models that no library has, and the chemistry model."""

from riverwq.models.boosting import AdaBoostR2Regressor, MedianBoostingRegressor
from riverwq.models.elm import ELMRegressor
from riverwq.models.forest import ForestRegressor
from riverwq.models.gaussian_process import MaternProcessRegressor
from riverwq.models.hybrids import AdditiveRegressor, CommitteeRegressor
from riverwq.models.ion_chemistry import IonChemistryRegressor
from riverwq.models.m5p import M5PRegressor

__all__ = [
    "AdaBoostR2Regressor",
    "AdditiveRegressor",
    "CommitteeRegressor",
    "ELMRegressor",
    "ForestRegressor",
    "IonChemistryRegressor",
    "M5PRegressor",
    "MaternProcessRegressor",
    "MedianBoostingRegressor",
]
