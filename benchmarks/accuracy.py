"""Errors and interval coverage on real rivers, at the default settings: python -m benchmarks.accuracy."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks.measure import HERE, REAL_FILES, output, peer_python, reference_split, report, shared
from cli.study import read_samples
from riverwq.metrics import scores
from riverwq.models import IonChemistryRegressor, M5PRegressor
from riverwq.samples import KEYS, month_number
from riverwq.training.backfill import replay
from riverwq.training.engine import Training, train
from riverwq.training.forecast_cases import monthly_means
from riverwq.training.partial_cases import BOD_PENDING
from riverwq.training.problem import pose
from riverwq.training.targets import TARGETS
from riverwq.wqi import with_wqi
from schemas.settings import Settings

SETTINGS = Settings()


def samples_of(*names: str) -> pd.DataFrame:
    return with_wqi(read_samples([shared(f"data/{name}") for name in names], SETTINGS), SETTINGS.wqi)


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


def holdout(training: Training) -> pd.DataFrame:
    """Its cases, with the champion's answers as given without having seen them."""
    cases = training.problem.held_out
    return cases.join(training.champion.calibration.intervals(cases, training.choice.trial.holdout))


def compare(what: str, cases: pd.DataFrame, theirs: pd.Series | np.ndarray, most: float) -> None:
    own, other = ((cases["y"] - predicted).abs() for predicted in (cases["predicted"], theirs))
    gaps = own - other
    by_month = (gaps - gaps.mean()).groupby(month_number(cases["sampled_at"])).sum()  # a month's cases err together
    error = np.sqrt((by_month**2).sum()) / len(gaps)
    detail = f"{own.mean():.2f}, {other.mean():.2f}; the gap's standard error is {error:.2f}; {len(cases):,} cases"
    report(what, own.mean() / other.mean(), most=most, detail=detail)


def auto_ets(samples: pd.DataFrame, cases: pd.DataFrame) -> np.ndarray:
    months = {"issued": month_number(cases["issued_month"]), "month": month_number(cases["sampled_at"])}
    with tempfile.TemporaryDirectory() as folder:
        monthly_means(samples, "wqi").to_csv(past := Path(folder, "means.csv"))
        cases[["station_id"]].assign(**months).to_csv(asked := Path(folder, "cases.csv"))
        answers = output(peer_python("statsforecast==2.1.1"), HERE / "peers" / "auto_ets.py", past, asked)
    return np.array(answers.split(), float)


def southern_bug() -> None:
    samples = samples_of("southern_bug_2000_2021.csv")
    partial, ahead = (
        holdout(train(pose(TARGETS[name], samples, SETTINGS))) for name in ("wqi_partial", "wqi_forecast")
    )
    pending = partial[partial["situation"] == BOD_PENDING]
    compare("Southern Bug, WQI without BOD5: MAE, × rescaling's", pending, pending["b_rescaled"], 0.55)
    compare("Southern Bug, WQI forecasts: MAE, × the last value's", ahead, ahead["b_last"], 0.88)
    ahead = ahead.assign(auto_ets=auto_ets(samples, ahead))
    compare("Southern Bug, WQI forecasts: MAE, × AutoETS's", ahead, ahead["auto_ets"], 1)

    # Above, ours is fitted once and AutoETS at every origin. In use, ours is retrained when due.
    first, last = (month.date() for month in ahead["issued_month"].agg(["min", "max"]))
    issued = pd.concat(answers for _, answers in replay(TARGETS["wqi_forecast"], samples, SETTINGS, first, last))
    replayed = ahead.drop(columns="predicted").merge(issued, on=[*KEYS, "issued_month"])
    compare("    the same, replayed as if live", replayed, replayed["auto_ets"], 1)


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
    coverage()
