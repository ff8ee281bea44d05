"""Which candidate is served. Only validation errors are looked at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.training.problem import Problem
from riverwq.training.targets import TARGETS
from riverwq.training.trials import Trial

LEAST_GAIN = 0.02  # of the champion's MAE, for a challenger to replace it


@dataclass(frozen=True)
class Choice:
    trial: Trial
    reason: str
    is_pinned: bool = False


def choose(problem: Problem, ranked: list[Trial], incumbent: Trial | None) -> Choice:
    cases, candidates = problem.validation, TARGETS[problem.target].candidates

    def errors(trial: Trial) -> pd.Series:
        return (cases["y"] - trial.validation).abs()

    baselines = [trial for trial in ranked if candidates[trial.recipe.model].family == "baseline"]
    baseline = min(baselines, key=lambda trial: errors(trial).mean(), default=None)

    def beats_baseline(trial: Trial) -> bool:
        is_model = candidates[trial.recipe.model].family != "baseline"
        return is_model and (baseline is None or _is_surely_positive(errors(baseline) - errors(trial), cases))

    if model := next(filter(beats_baseline, ranked), None):
        over = f" that beats the best baseline, {baseline.recipe.model}, by over one standard error" if baseline else ""
        challenger = Choice(model, f"the highest-ranked model{over}")
    else:
        challenger = Choice(baseline or ranked[0], "the best baseline: no model beats it by over one standard error")

    if incumbent is None or incumbent.status != "ok":
        return challenger
    if candidates[incumbent.recipe.model].family != "baseline" and not beats_baseline(incumbent):
        return challenger
    if incumbent.recipe == challenger.trial.recipe:
        return Choice(incumbent, f"kept: still {challenger.reason}")
    gain = 1 - errors(challenger.trial).mean() / (errors(incumbent).mean() or np.nan)
    if gain >= LEAST_GAIN:
        return Choice(
            challenger.trial, f"{challenger.reason}; its MAE is {gain:.1%} below that of {incumbent.recipe.model}"
        )
    return Choice(incumbent, f"kept: the MAE of {challenger.trial.recipe.model} is not {LEAST_GAIN:.0%} lower")


def _is_surely_positive(gains: pd.Series, cases: pd.DataFrame) -> bool:
    """Whether the mean gain is over one paired standard error. Cases of one date err together."""
    by_date = (gains - gains.mean()).groupby(cases["sampled_at"].dt.floor("D")).sum()
    variance = (by_date**2).sum() * len(by_date) / max(len(by_date) - 1, 1)
    return bool(gains.mean() > np.sqrt(variance) / len(gains))
