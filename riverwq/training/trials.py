"""Trying one candidate: the unit of work that is spread over threads or a cluster."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from riverwq.training.cuts import Cut
from riverwq.training.fitting import Recipe, fit, one_thread
from riverwq.training.problem import Problem
from riverwq.training.ranking import rank_order, relative_errors


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    status: str = "ok"  # or failed, or timed_out
    message: str | None = None
    validation: np.ndarray = field(default_factory=lambda: np.empty(0))  # out-of-fold predictions
    holdout: np.ndarray = field(default_factory=lambda: np.empty(0))


# Runs `try_recipes` once for each list of recipes, in any order or at once, and returns them in order.
TrialRunner = Callable[[Problem, list[list[Recipe]]], list[Trial]]


def one_by_one(problem: Problem, jobs: list[list[Recipe]]) -> list[Trial]:
    return [try_recipes(problem, recipes) for recipes in jobs]


def in_rank_order(problem: Problem, trials: Iterable[Trial]) -> list[Trial]:
    """The trials that worked, as the leaderboard lists them."""
    working = [trial for trial in trials if trial.status == "ok"]
    return [working[place] for place in rank_order(problem, [trial.validation for trial in working])] if working else []


def in_error_order(problem: Problem, trials: Iterable[Trial]) -> list[Trial]:
    """The trials that worked, least MAE first. One wrong observation can decide four of the rank's six metrics."""
    working = [trial for trial in trials if trial.status == "ok"]
    return sorted(working, key=lambda trial: round(relative_errors(problem, trial.validation).mean(), 10))


def try_recipes(problem: Problem, recipes: list[Recipe]) -> Trial:
    """The best of one candidate's recipes on the folds. Only then is it scored on the holdout."""
    started, limit = time.monotonic(), problem.settings.time_limit_seconds

    def predict(recipe: Recipe, cut: Cut) -> np.ndarray:
        with one_thread():
            predicted = fit(problem, recipe, cut.fit)[0].predict(problem.cases.iloc[cut.score])
        # A thread cannot be stopped in the middle of a fit, which the caps on rows keep short.
        if time.monotonic() - started > limit:
            raise TimeoutError(f"it took longer than training.time_limit_seconds, {limit:g}")
        if not np.isfinite(predicted).all():
            raise ValueError("it predicted values that are not finite")
        return predicted

    def predict_all(recipe: Recipe, cuts: list[Cut]) -> np.ndarray:
        return np.concatenate([predict(recipe, cut) for cut in cuts])

    try:
        trials = [Trial(recipe, validation=predict_all(recipe, problem.folds)) for recipe in recipes]
        best = in_error_order(problem, trials)[0]
        best = replace(best, holdout=predict_all(best.recipe, problem.holdouts))
    except TimeoutError as error:
        best = Trial(recipes[0], "timed_out", str(error))
    except Exception as error:  # any library's failure costs one row of the leaderboard, and no more
        best = Trial(recipes[0], "failed", f"{type(error).__name__}: {error}"[:500])
    return best
