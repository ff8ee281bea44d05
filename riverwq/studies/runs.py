"""Fitting a study's models side by side, and searching their parameters."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from riverwq.metrics import scores
from riverwq.training.candidates import Candidate
from riverwq.training.fitting import Recipe, one_thread

LEAST_SAMPLES = 30
SPLITS = ("train", "test")
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Split:
    train: pd.DataFrame  # the inputs, the observed `y`, and perhaps each sample's station and time
    test: pd.DataFrame

    @cached_property
    def inputs(self) -> dict[str, pd.DataFrame]:
        """All that a model may see, by part."""
        hidden = ["y", "station_id", "sampled_at"]
        return {part: getattr(self, part).drop(columns=hidden, errors="ignore") for part in SPLITS}

    def observed(self, part: str) -> np.ndarray:
        return getattr(self, part)["y"].to_numpy()


@dataclass(frozen=True)
class Run:
    """One recipe, fitted on a split's training part."""

    recipe: Recipe
    predicted: dict[str, np.ndarray]  # by part
    scores: dict[str, dict[str, float]]

    @property
    def test_rmse(self) -> float:
        return self.scores["test"]["rmse"]


@dataclass(frozen=True)
class Bench:
    """Fits and scores recipes of these candidates, one on each core."""

    candidates: dict[str, Candidate]
    seed: int
    workers: int = os.cpu_count() or 1

    def run(self, recipes: Sequence[Recipe], split: Split) -> list[Run]:
        # The fits with the most inputs start first, so that no core is left waiting for a long one at the end.
        order = sorted(range(len(recipes)), key=lambda place: -(recipes[place].n_inputs or 0))
        with one_thread(), ThreadPoolExecutor(self.workers) as pool:
            runs = dict(zip(order, pool.map(lambda place: self._run(recipes[place], split), order), strict=True))
        return [runs[place] for place in range(len(recipes))]

    def best_on(self, recipes: Sequence[Recipe], folds: Sequence[Split]) -> dict[str, Recipe]:
        """Each model's recipe with the least squared error over the folds' test parts. A tie goes to the first."""
        errors = np.sum([[run.test_rmse**2 for run in self.run(recipes, fold)] for fold in folds], axis=0)
        best: dict[str, Recipe] = {}
        for place in np.argsort(errors, kind="stable"):
            best.setdefault(recipes[place].model, recipes[place])
        return {recipe.model: best[recipe.model] for recipe in recipes}

    def tuned(self, recipes: Sequence[Recipe], folds: Sequence[Split]) -> list[Recipe]:
        return list(self.best_on([varied for recipe in recipes for varied in self._grid(recipe)], folds).values())

    def _grid(self, recipe: Recipe) -> list[Recipe]:
        """A recipe for each combination of parameter values. The first has the defaults."""
        choices = [
            [{}, *({name: value} for value in values)] for name, values in self.candidates[recipe.model].grid.items()
        ]
        merged: list[dict[str, Any]] = [
            {name: value for part in parts for name, value in part.items()} for parts in product(*choices)
        ]
        return [replace(recipe, parameters=parameters) for parameters in merged]

    def _run(self, recipe: Recipe, split: Split) -> Run:
        estimator = self.candidates[recipe.model].build(self.seed, recipe.parameters, recipe.n_inputs)
        estimator.fit(split.inputs["train"], split.observed("train"))
        predicted = {part: estimator.predict(split.inputs[part]) for part in SPLITS}
        return Run(recipe, predicted, {part: scores(split.observed(part), predicted[part]) for part in SPLITS})


def metrics_by_seed(runs: dict[int, list[Run]]) -> pd.DataFrame:
    rows = [
        (seed, run.recipe.model, split, metric, value)
        for seed, of_seed in runs.items()
        for run in of_seed
        for split in SPLITS
        for metric, value in run.scores[split].items()
    ]
    return pd.DataFrame(rows, columns=["seed", "model", "split", "metric", "value"])


def over_seeds(by_seed: pd.DataFrame, how: str = "median") -> pd.Series:
    return by_seed.groupby(["model", "split", "metric"], sort=False)["value"].agg(how)


def part_table(metrics: pd.Series, split: str, names: Sequence[str]) -> pd.DataFrame:
    """A row for each model and a column for each metric, for the training or the test part."""
    return metrics.xs(split, level="split").unstack(sort=False)[list(names)].rename_axis(columns=None)
