"""The WQI study's ten fits beside a plain scikit-learn script: python -m benchmarks.wqi_study."""

import time
import warnings
from statistics import median

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from benchmarks.measure import report, shared
from cli.study import read_samples
from riverwq.studies.index import complete_samples, random_split
from riverwq.studies.runs import Bench, Split
from riverwq.training.candidates import WQI_PAPER
from riverwq.training.fitting import Recipe
from schemas.profiles import PROFILES
from schemas.settings import Settings

PROFILE = PROFILES["paper"]


def table_2(seed: int) -> dict[str, RegressorMixin]:
    """XGBR's penalties and SVR's epsilon are in index points, so those two see the target unscaled."""
    weights = np.random.default_rng(seed).uniform(-1, 1, (len(PROFILE) + 1, 10))
    hidden = FunctionTransformer(lambda X: 1 / (1 + np.exp(-X @ weights[1:] - weights[0])))
    on_scaled = {
        "GP": GaussianProcessRegressor(Matern(), alpha=0.001),
        "KNN": KNeighborsRegressor(3, weights="distance"),
        "GBR": GradientBoostingRegressor(
            loss="absolute_error", n_estimators=1600, learning_rate=0.2, min_samples_split=3, random_state=seed
        ),
        "ELM": make_pipeline(hidden, LinearRegression()),
        "DTR": DecisionTreeRegressor(max_depth=13, random_state=seed),
        "RF": RandomForestRegressor(max_depth=12, min_samples_split=3, random_state=seed),
        "ANN": MLPRegressor(
            hidden_layer_sizes=(5, 5),
            solver="sgd",
            learning_rate_init=0.1,
            momentum=0.2,
            max_iter=50,
            random_state=seed,
        ),
        "AB": AdaBoostRegressor(loss="square", n_estimators=700, learning_rate=1.5, random_state=seed),
    }
    return {
        name: TransformedTargetRegressor(model, transformer=MinMaxScaler()) for name, model in on_scaled.items()
    } | {
        "SVR": SVR(C=1, epsilon=7.268, gamma=1),
        "XGBR": XGBRegressor(
            n_estimators=400, reg_alpha=0.4, reg_lambda=1.6, learning_rate=0.1, max_depth=4, gamma=0.1
        ),
    }


def plain(split: Split, seed: int) -> dict[str, float]:
    errors = {}
    for name, model in table_2(seed).items():
        fitted = make_pipeline(MinMaxScaler(), model).fit(split.train[list(PROFILE)], split.train["y"])
        fitted.predict(split.train[list(PROFILE)])
        errors[name] = (fitted.predict(split.test[list(PROFILE)]) - split.test["y"]).abs().mean()
    return errors


def ours(split: Split, seed: int) -> dict[str, float]:
    runs = Bench(WQI_PAPER, seed).run([Recipe(model) for model in WQI_PAPER], split)
    return {run.recipe.model: run.scores["test"]["mae"] for run in runs}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    samples = read_samples([shared("data/southern_bug_2000_2021.csv")], Settings(), as_reported=True)
    times, errors = {plain: [], ours: []}, {plain: [], ours: []}
    for seed in range(5):
        for side in (plain, ours):
            started = time.perf_counter()
            errors[side].append(side(random_split(complete_samples(samples, PROFILE), seed), seed))
            times[side].append(time.perf_counter() - started)
    slow, quick = median(times[plain]), median(times[ours])
    report("ten fits, × the plain script's speed", slow / quick, least=4, detail=f"{quick:.1f} s, {slow:.1f} s")
    for model in WQI_PAPER:
        theirs, own = (median(of_seed[model] for of_seed in errors[side]) for side in (plain, ours))
        report(f"{model}: median test MAE, × the script's", own / theirs, most=1.15, detail=f"{own:.3g}, {theirs:.3g}")
