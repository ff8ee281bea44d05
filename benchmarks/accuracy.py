"""Errors and interval coverage on real rivers, at the default settings: python -m benchmarks.accuracy."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks.measure import REAL_FILES, reference_split, report, shared
from benchmarks.networks import NETWORKS, SETTINGS, holdout, samples_of
from riverwq.metrics import scores
from riverwq.models import IonChemistryRegressor, M5PRegressor
from riverwq.samples import month_number
from riverwq.training.engine import train
from riverwq.training.partial_cases import BOD_PENDING
from riverwq.training.problem import pose
from riverwq.training.targets import TARGETS
from schemas.errors import TooLittleDataError


def rmse(predicted: np.ndarray, observed: pd.Series) -> float:
    return scores(observed.to_numpy(), predicted)["rmse"]


def estimators() -> None:
    for name, most in (("missouri", 28), ("choptank", 15), ("friedman", None)):
        split = reference_split(name)
        X, y, unseen = split.train.drop(columns="y"), split.train["y"], split.test.drop(columns="y")
        ours = rmse(M5PRegressor().fit(X, y).predict(unseen), split.test["y"])
        theirs = rmse(pd.read_csv(shared(f"reference/weka_m5p_{name}.csv"))["m5p"].to_numpy(), split.test["y"])
        report(f"{name}: M5P's test RMSE, × Weka's", ours / theirs, most=1.05, detail=f"{ours:.2f}, {theirs:.2f}")
        if most:
            predicted = IonChemistryRegressor().fit(X, y).predict(unseen)
            squares = (predicted - split.test["y"]) ** 2
            detail = f"3 of {len(squares)} samples make {squares.nlargest(3).sum() / squares.sum():.0%} of its square"
            report(
                f"{name}: the chemistry model's test RMSE", rmse(predicted, split.test["y"]), most=most, detail=detail
            )


def compare(what: str, cases: pd.DataFrame, theirs: pd.Series | np.ndarray, most: float) -> None:
    own, other = ((cases["y"] - predicted).abs() for predicted in (cases["predicted"], theirs))
    gaps = own - other
    by_month = (gaps - gaps.mean()).groupby(month_number(cases["sampled_at"])).sum()  # a month's cases err together
    error = np.sqrt((by_month**2).sum()) / len(gaps)
    detail = f"{own.mean():.2f}, {other.mean():.2f}; the gap's standard error is {error:.2f}; {len(cases):,} cases"
    report(what, own.mean() / other.mean(), most=most, detail=detail)


def southern_bug() -> None:
    samples = samples_of(*NETWORKS["Southern Bug"])
    partial, ahead = (
        holdout(train(pose(TARGETS[name], samples, SETTINGS))) for name in ("wqi_partial", "wqi_forecast")
    )
    pending = partial[partial["situation"] == BOD_PENDING]
    compare("Southern Bug, WQI without BOD5: MAE, × rescaling's", pending, pending["b_rescaled"], 0.55)
    compare("Southern Bug, WQI forecasts: MAE, × the last value's", ahead, ahead["last_value"], 0.88)


def served_ec() -> None:
    """The best candidate is known only afterwards: the champion was chosen without the holdout."""
    for network, files in (NETWORKS | {"Missouri and Choptank": REAL_FILES}).items():
        with suppress(TooLittleDataError):
            training = train(pose(TARGETS["ec"], samples_of(*files), SETTINGS))
            observed, served = training.problem.held_out["y"], training.choice.trial.recipe.model
            working = [trial for trial in training.trials if trial.status == "ok"]
            mae = pd.Series({trial.recipe.model: (observed - trial.holdout).abs().mean() for trial in working})
            detail = f"{served} {mae[served]:.2f}, {mae.idxmin()} {mae.min():.2f}; {len(observed):,} cases"
            report(f"{network}: served EC model's MAE, × the best's", mae[served] / mae.min(), most=1.15, detail=detail)


def coverage() -> None:
    samples = samples_of(*REAL_FILES)
    for name in ("ec", "wqi_partial", "ec_forecast", "wqi_forecast"):
        training = train(pose(TARGETS[name], samples, SETTINGS))
        cases = holdout(training)
        print(f"{name}: {training.choice.trial.recipe.model}, MAE {(cases['y'] - cases['predicted']).abs().mean():.3g}")
        groups = list(cases.groupby("source"))
        for source, rows in [("all", cases), *(groups if len(groups) > 1 else [])]:
            covered = rows["y"].between(rows["lower_90"], rows["upper_90"])
            p_value = binomtest(int(covered.sum()), len(rows), 0.9, alternative="less").pvalue
            bounds = {"least": 85, "most": 95} if len(rows) >= 300 else {}
            detail = f"of {len(rows):,}; p = {p_value:.2f} for being under 90%"
            report(f"    {source}: holdout inside its interval, %", 100 * covered.mean(), **bounds, detail=detail)


if __name__ == "__main__":
    estimators()
    southern_bug()
    served_ec()
    coverage()
