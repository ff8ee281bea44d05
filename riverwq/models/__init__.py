"""The papers' models that no library has, the chemistry model, and the models on daily discharge.

`__all__` lists the scikit-learn regressors. The models on daily discharge take a station's record in place of X and y.
"""

from riverwq.models.boosting import AdaBoostR2Regressor, MedianBoostingRegressor
from riverwq.models.elm import ELMRegressor
from riverwq.models.flow_process import FlowProcess as FlowProcess
from riverwq.models.forest import ForestRegressor
from riverwq.models.gaussian_process import MaternProcessRegressor
from riverwq.models.hybrids import AdditiveRegressor, CommitteeRegressor
from riverwq.models.ion_chemistry import IonChemistryRegressor
from riverwq.models.m5p import M5PRegressor
from riverwq.models.wrtds import WRTDS as WRTDS
from riverwq.models.wrtds_kalman import WRTDSKalman as WRTDSKalman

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
