"""The models that compete, for the pipeline and the studies alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from sklearn.linear_model import HuberRegressor, LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from riverwq.models import (
    AdaBoostR2Regressor,
    AdditiveRegressor,
    CommitteeRegressor,
    ELMRegressor,
    ForestRegressor,
    IonChemistryRegressor,
    M5PRegressor,
    MaternProcessRegressor,
    MedianBoostingRegressor,
)
from riverwq.training.baselines import BestColumn, GroupMedian, TdsFactor
from riverwq.training.wrappers import AroundLevel, Blend, OnParameters, Scaled

EC_INPUTS = ("tds", "na", "hco3", "cl", "ca", "mg", "so4", "ph", "discharge")
BLEND = "blend of the leaders"  # it has no model of its own: its recipe names its members
Family = Literal["paper", "extended", "baseline"]
Kind = Literal["linear", "trees", "chemistry"]
Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class Candidate:
    family: Family
    make: Callable[[], Any]
    grid: Grid = field(default_factory=dict)  # other values of its parameters, or of the wrapped model's
    is_costly: bool = False  # its rows are capped
    inputs_like: str | None = None  # the base learner whose input combination it takes
    kind: Kind | None = None  # the leader of each kind joins the blend

    def build(self, seed: int, parameters: dict[str, Any], n_inputs: int | None = None) -> Any:
        estimator = self.make()
        own = estimator.get_params(deep=False)
        settings = {name if name in own else f"model__{name}": value for name, value in parameters.items()}
        settings |= {name: seed for name in estimator.get_params() if name.endswith("random_state")}
        return estimator.set_params(**settings, **({"n_inputs": n_inputs} if n_inputs else {}))


def _scaled(model: Callable[..., Any], scale_target: bool = True, **parameters: Any) -> Callable[[], Scaled]:
    return lambda: Scaled(model(**parameters), scale_target=scale_target)


def _ec_models() -> dict[str, Candidate]:
    learners: dict[str, tuple[Callable[..., Any], Grid]] = {
        "M5P": (M5PRegressor, {"min_samples_split": [12, 30], "smoothing": [5.0, 45.0]}),
        "RF": (ForestRegressor, {"max_features": [1.0], "min_samples_split": [6]}),
    }
    hybrids: dict[str, tuple[Callable[..., Any], Grid]] = {
        "": (lambda learner: learner, {}),
        "BA-": (partial(CommitteeRegressor, bootstrap=True), {}),
        "RS-": (partial(CommitteeRegressor, subspace=0.5), {"subspace": [0.8]}),
        "RC-": (CommitteeRegressor, {}),
        "AR-": (AdditiveRegressor, {"shrinkage": [0.5]}),
    }

    def make(hybrid: Callable[..., Any], learner: Callable[..., Any]) -> Scaled:
        # Scaling the target would change nothing in a tree.
        return Scaled(hybrid(learner()), among=EC_INPUTS, scale_target=False)

    models = {}
    for prefix, (hybrid, hybrid_grid) in hybrids.items():
        for name, (learner, grid) in learners.items():
            # A committee of deterministic trees would be one tree.
            member = partial(learner, max_features=0.5) if prefix + name == "RC-M5P" else learner
            grid = {f"estimator__{key}" if prefix else key: values for key, values in grid.items()} | hybrid_grid
            is_costly = bool(prefix) and name == "RF"
            kind: Kind = "trees" if name == "RF" else "linear"  # M5P's leaves are linear models
            models[prefix + name] = Candidate("paper", partial(make, hybrid, member), grid, is_costly, name, kind)
    return models


_xgboost = partial(XGBRegressor, n_jobs=1)  # candidates already run side by side

EC_PAPER = _ec_models()
EC_OTHERS = {
    "ion chemistry": Candidate(
        "extended", lambda: OnParameters(IonChemistryRegressor()), {"alpha": [3.0, 30.0, 100.0]}, kind="chemistry"
    ),
    "XGBoost": Candidate(
        "extended",
        _scaled(_xgboost, False, n_estimators=200, learning_rate=0.08, max_depth=3),
        {"max_depth": [2, 5]},
        kind="trees",
    ),
    BLEND: Candidate("extended", lambda: Blend([])),
    "station median": Candidate("baseline", lambda: GroupMedian("station_id")),
    "k × TDS": Candidate("baseline", TdsFactor),
    "linear": Candidate("baseline", lambda: Scaled(LinearRegression(), among=EC_INPUTS), kind="linear"),
}

# Table 2 of Masood et al., except where it fails on a scaled target: see docs/papers.md.
WQI_PAPER = {
    "GP": Candidate("paper", _scaled(MaternProcessRegressor), {"alpha": [1e-4, 1e-3]}, is_costly=True),
    "XGBR": Candidate(
        "paper",
        _scaled(
            _xgboost, False, n_estimators=400, reg_alpha=0.4, reg_lambda=1.6, learning_rate=0.1, max_depth=4, gamma=0.1,
            min_child_weight=1,
        ),
        {"max_depth": [3, 6], "learning_rate": [0.2]},
    ),
    "SVR": Candidate(
        "paper", _scaled(SVR, kernel="linear", C=1.0, epsilon=0.001), {"epsilon": [1e-4], "C": [10.0]}, is_costly=True
    ),
    "KNN": Candidate(
        "paper", _scaled(KNeighborsRegressor, n_neighbors=3, weights="distance"), {"n_neighbors": [2, 5], "p": [1]}
    ),
    "GBR": Candidate("paper", _scaled(MedianBoostingRegressor), {"max_depth": [4], "learning_rate": [0.1]}),
    "ELM": Candidate("paper", _scaled(ELMRegressor), {"n_hidden": [20, 40]}),
    "DTR": Candidate(
        "paper", _scaled(DecisionTreeRegressor, False, max_depth=13), {"max_depth": [9, 17], "min_samples_split": [4]}
    ),
    "RF": Candidate(
        "paper",
        _scaled(ForestRegressor, max_features=1.0, max_depth=12, min_samples_split=3),
        {"max_depth": [18], "max_features": [0.6]},
    ),
    "ANN": Candidate(
        "paper",
        _scaled(MLPRegressor, hidden_layer_sizes=(5, 5), activation="tanh", solver="lbfgs", max_iter=200, tol=1e-8),
        {"max_iter": [600], "alpha": [1e-6]},
        is_costly=True,
    ),
    "AB": Candidate("paper", _scaled(AdaBoostR2Regressor), {"max_depth": [5], "learning_rate": [0.5]}),
}  # fmt: skip

_robust_line = partial(HuberRegressor, epsilon=1.05, alpha=300.0, max_iter=300)
_median_trees = partial(
    _xgboost, objective="reg:absoluteerror", n_estimators=150, learning_rate=0.05, max_depth=4, min_child_weight=20,
    subsample=0.7, colsample_bytree=0.6, max_bin=64,
)  # fmt: skip
_smooth_forest = partial(ForestRegressor, min_samples_split=20)


def around_level(trusts: tuple[float, ...] = (1.0,)) -> dict[str, Candidate]:
    """Models that correct a case's level. The first of `trusts` is their default, and the others are searched."""

    def candidate(grid: Grid, model: Callable[[], Any], second: Callable[[], Any] = lambda: None) -> Candidate:
        grid = grid | {"trust": list(trusts[1:])}
        return Candidate("extended", lambda: AroundLevel(model(), second_model=second(), trust=trusts[0]), grid)

    return {
        "robust linear": candidate({"alpha": [30.0, 3000.0]}, _robust_line),
        "XGBoost": candidate({"max_depth": [2, 6]}, _median_trees),
        "RF": candidate({"min_samples_split": [60]}, _smooth_forest),
        "XGBoost + linear": candidate({"max_depth": [2, 6]}, _median_trees, _robust_line),
        "RF + linear": candidate({"min_samples_split": [60]}, _smooth_forest, _robust_line),
    }


def carried(*columns: str) -> Candidate:
    return Candidate("baseline", lambda: BestColumn(columns))
