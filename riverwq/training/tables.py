"""A training as rows: the leaderboard, metrics overall and in groups, and what drives the champion."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from riverwq.metrics import scores
from riverwq.training.engine import Training
from riverwq.training.fitting import row_cap
from riverwq.training.intervals import Calibration
from riverwq.training.problem import sources_with
from riverwq.training.ranking import validation_scores
from riverwq.training.targets import TARGETS
from riverwq.training.trials import Trial

_DRIVER_ROWS = 300
_HOLDOUT_METRICS = ("mae", "rmse", "nse", "coverage_90", "count")


def interval_scores(observed: np.ndarray, predicted: np.ndarray, *bounds: np.ndarray) -> dict[str, float]:
    """With their coverage, if the lower and upper bounds are given."""
    figures = scores(observed, predicted) | {"count": len(observed)}
    if bounds:
        figures["coverage_90"] = 100 * float(((bounds[0] - 1e-9 <= observed) & (observed <= bounds[1] + 1e-9)).mean())
    return figures


def training_tables(training: Training) -> dict[str, pd.DataFrame]:
    overall, by_group, by_station = [], [], []
    for trial in training.trials:
        for keys, cases, columns in _splits(training, trial):
            overall += _rows(keys, columns, slice(None))
            for (source, situation), rows in cases.groupby(["source", "situation"]).indices.items():
                by_group += _rows(keys | {"source": source, "situation": situation}, columns, rows)
            if trial is training.choice.trial:
                for station, rows in cases.groupby("station_id").indices.items():
                    by_station += _rows(keys | {"station_id": station}, columns, rows)
    metrics = pd.DataFrame(overall)
    return {
        "leaderboard": _leaderboard(training, metrics),
        "metrics": metrics,
        "source_metrics": pd.DataFrame(by_group),
        "station_metrics": pd.DataFrame(by_station),
        "drivers": pd.DataFrame() if TARGETS[training.problem.target].is_daily else _drivers(training),
    }


def _splits(training: Training, trial: Trial) -> Iterator[tuple[dict[str, str], pd.DataFrame, np.ndarray]]:
    if trial.status != "ok":
        return
    validation, holdout = training.problem.validation, training.problem.held_out
    # Intervals are made from the validation errors, so only the holdout can say how often they hold.
    yield (
        {"model": trial.recipe.model, "split": "validation"},
        validation,
        np.array([validation["y"], trial.validation]),
    )
    bounds = Calibration.of(validation, trial.validation).intervals(holdout, trial.holdout)
    columns = np.array([holdout["y"], trial.holdout, bounds["lower_90"], bounds["upper_90"]])
    yield {"model": trial.recipe.model, "split": "holdout"}, holdout, columns


def _rows(keys: dict[str, Any], columns: np.ndarray, rows: np.ndarray | slice) -> list[dict[str, Any]]:
    return [keys | {"metric": metric, "value": value} for metric, value in interval_scores(*columns[:, rows]).items()]


def _leaderboard(training: Training, metrics: pd.DataFrame) -> pd.DataFrame:
    problem = training.problem
    value = metrics.set_index(["model", "split", "metric"])["value"].to_dict()
    sizes = [
        problem.cases["source"].isin(sources_with(problem.inputs, inputs)).sum() for inputs in problem.inputs.values()
    ]
    rows = []
    for rank, trial in enumerate(training.trials, 1):
        model, cap = trial.recipe.model, row_cap(problem, trial.recipe.model)
        validated = validation_scores(problem, trial.validation) if trial.status == "ok" else {}
        rows.append(
            {
                "model": model,
                "family": TARGETS[problem.target].candidates[model].family,
                "rank": rank if trial.status == "ok" else None,
                "status": trial.status,
                "message": trial.message,
                **{f"validation_{name}": validated.get(name) for name in ("mae", "rmse")},
                **{f"holdout_{name}": value.get((model, "holdout", name)) for name in _HOLDOUT_METRICS},
                "n_inputs": trial.recipe.n_inputs,
                "parameters": json.dumps(trial.recipe.parameters),
                "row_cap": cap if cap < max(sizes) else None,
            }
        )
    return pd.DataFrame(rows)


def _drivers(training: Training) -> pd.DataFrame:
    """How far the champion's latest predictions move when one input is shuffled within its source."""
    fitted, rows = training.champion.fitted, []
    rng = np.random.default_rng(training.problem.settings.seed)
    for source, cases in training.problem.cases.groupby("source"):
        cases, inputs = cases.tail(_DRIVER_ROWS), [*fitted.inputs[source], "station_id"]
        shuffled = [cases.assign(**{name: rng.permutation(cases[name])}) for name in inputs]
        predicted = fitted.predict(pd.concat([cases, *shuffled])).reshape(len(inputs) + 1, -1)
        shifts = np.nan_to_num(np.abs(predicted[1:] - predicted[0])).mean(axis=1)
        rows += [
            {
                "source": source,
                "input": name.removeprefix("x_").removeprefix("b_"),
                "mean_shift": shift,
                "share": shift / shifts.sum(),
            }
            for name, shift in zip(inputs, shifts, strict=True)
            if shift > 1e-9
        ]
    drivers = pd.DataFrame(rows, columns=["source", "input", "mean_shift", "share"])
    return drivers.assign(model=training.choice.trial.recipe.model)
