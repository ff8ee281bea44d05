"""A recipe, and the models that fitting it gives: one for each set of inputs that sources have."""

import warnings
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from riverwq.training.candidates import BLEND
from riverwq.training.problem import Problem, sources_with
from riverwq.training.targets import TARGETS
from riverwq.training.wrappers import CONTEXT, Blend


@dataclass(frozen=True)
class Recipe:
    model: str
    parameters: dict[str, Any] = field(default_factory=dict)
    n_inputs: int | None = None

    @property
    def members(self) -> list[Recipe]:
        """The recipes that a blend is made of. Any other recipe is its own only member."""
        return [Recipe(**member) for member in self.parameters["members"]] if self.model == BLEND else [self]


@dataclass
class Fitted:
    target: str
    inputs: dict[str, tuple[str, ...]]  # by source
    estimators: list[tuple[tuple[str, ...], Any]]

    def predict(self, cases: pd.DataFrame) -> np.ndarray:
        """NaN for a source that lacks an input of every model: it is not imputed for a whole source."""
        predicted = np.full(len(cases), np.nan)
        for source, rows in cases.groupby("source").indices.items():
            has = self.inputs.get(source) or TARGETS[self.target].inputs(cases.iloc[rows])
            if fitting := [pair for pair in self.estimators if set(pair[0]) <= set(has)]:
                inputs, estimator = max(fitting, key=lambda pair: len(pair[0]))
                if len(rows := rows[TARGETS[self.target].is_answerable(cases.iloc[rows], inputs)]):
                    predicted[rows] = estimator.predict(cases[[*inputs, *CONTEXT]].iloc[rows])
        return np.maximum(predicted, cases["known"].to_numpy())

    @property
    def inputs_used(self) -> dict[str, list[str]]:
        used = {inputs: list(getattr(estimator, "inputs_", inputs)) for inputs, estimator in self.estimators}
        return {source: used[inputs] for source, inputs in self.inputs.items()}


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """Fits run side by side, and one BLAS thread each gives the same sums on any machine of a cluster.

    The limit is the process's, so whoever starts threads enters this first.
    """
    # A solver that stops at its iteration limit is judged like any other candidate: by its errors.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    return _thread_pools().limit(limits=1)


def row_cap(problem: Problem, model: str) -> int:
    is_costly = TARGETS[problem.target].candidates[model].is_costly
    return problem.settings.max_rows_costly if is_costly else len(problem.cases)


def fit(problem: Problem, recipe: Recipe, rows: np.ndarray) -> tuple[Fitted, pd.Index]:
    """The fitted models, and the cases that they have seen."""
    candidates, cases = TARGETS[problem.target].candidates, problem.cases.iloc[rows]
    cases = cases[~(cases["is_doubtful"] | cases["has_bad_inputs"])]
    estimators, seen = [], cases.index[:0]
    for inputs in dict.fromkeys(problem.inputs.values()):
        if (group := cases[cases["source"].isin(sources_with(problem.inputs, inputs))]).empty:
            continue
        members = []
        for member in recipe.members:
            latest = group.tail(row_cap(problem, member.model))
            estimator = candidates[member.model].build(problem.settings.seed, member.parameters, member.n_inputs)
            members.append(estimator.fit(latest[[*inputs, *CONTEXT]], latest["y"].to_numpy()))
            seen = seen.union(latest.index)
        estimators.append((inputs, Blend(members) if recipe.model == BLEND else members[0]))
    return Fitted(problem.target, problem.inputs, estimators), seen
