"""Which candidate is served. Only validation errors are looked at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.training.candidates import BLEND
from riverwq.training.problem import Problem
from riverwq.training.ranking import relative_errors
from riverwq.training.targets import TARGETS
from riverwq.training.trials import Trial, in_error_order

LEAST_GAIN = 0.02  # of the champion's MAE, for a challenger to replace it


@dataclass(frozen=True)
class Choice:
    trial: Trial
    reason: str
    is_pinned: bool = False


def choose(problem: Problem, trials: list[Trial], incumbent: Trial | None) -> Choice:
    cases, candidates = problem.validation[problem.is_choosing], TARGETS[problem.target].candidates
    ranked = in_error_order(problem, trials)

    def errors(trial: Trial) -> pd.Series:
        return relative_errors(problem, trial.validation)

    baselines = [trial for trial in ranked if candidates[trial.recipe.model].family == "baseline"]
    baseline = next(iter(baselines), None)
    rule_of_thumb = next((trial for trial in baselines if not candidates[trial.recipe.model].kind), None)

    def is_surely_better(trial: Trial, other: Trial) -> bool:
        return _is_surely_positive(errors(other) - errors(trial), cases)

    def beats_baseline(trial: Trial) -> bool:
        """Clearly, where it is a rule of thumb. A fitted line can go as wrong as any model, so it gets no margin."""
        return (
            candidates[trial.recipe.model].family != "baseline"
            and (baseline is None or errors(trial).mean() < errors(baseline).mean())
            and (rule_of_thumb is None or is_surely_better(trial, rule_of_thumb))
        )

    models = list(filter(beats_baseline, ranked))
    blend = next((trial for trial in models if trial.recipe.model == BLEND), None)
    over = f", and it beats the best baseline, {baseline.recipe.model}" if baseline else ""
    if blend and not is_surely_better(models[0], blend):
        # Which of several close models leads is mostly luck, and their blend does not depend on it.
        challenger = Choice(blend, f"no single model is clearly better{over}")
    elif models:
        challenger = Choice(models[0], f"it has the least validation error of the models{over}")
    else:
        challenger = Choice(baseline or ranked[0], "it is the best baseline, and no model is clearly better")

    if incumbent is None or incumbent.status != "ok":
        return challenger
    if candidates[incumbent.recipe.model].family != "baseline" and not beats_baseline(incumbent):
        return challenger
    if incumbent.recipe == challenger.trial.recipe:
        return Choice(incumbent, f"it stays champion: {challenger.reason}")
    gain = 1 - errors(challenger.trial).mean() / (errors(incumbent).mean() or np.nan)
    if gain >= LEAST_GAIN:
        return Choice(
            challenger.trial, f"{challenger.reason}; its MAE is {gain:.1%} below that of {incumbent.recipe.model}"
        )
    return Choice(incumbent, f"it stays champion: no challenger had an error at least {LEAST_GAIN:.0%} lower")


def _is_surely_positive(gains: pd.Series, cases: pd.DataFrame) -> bool:
    """Whether the mean gain is over one paired standard error. Cases of one date err together."""
    by_date = (gains - gains.mean()).groupby(cases["sampled_at"].dt.floor("D").to_numpy()).sum()
    variance = (by_date**2).sum() * len(by_date) / max(len(by_date) - 1, 1)
    return bool(gains.mean() > np.sqrt(variance) / len(gains))
