"""One training of one target: try every candidate, rank them, and fit the champion on everything."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from riverwq.training.candidates import BLEND, EC_INPUTS, Candidate
from riverwq.training.champion import Champion
from riverwq.training.fitting import Recipe, fit, one_thread
from riverwq.training.intervals import Calibration
from riverwq.training.problem import Problem
from riverwq.training.ranking import error_units
from riverwq.training.selection import Choice, choose
from riverwq.training.targets import TARGETS
from riverwq.training.trials import Trial, TrialRunner, in_error_order, in_rank_order, one_by_one
from schemas.errors import RiverwqError

LEADERS = 2  # get a parameter search


@dataclass(frozen=True)
class Training:
    problem: Problem
    trials: list[Trial]  # in rank order, and then those that failed
    choice: Choice
    champion: Champion
    seen: pd.Index  # the cases that the champion was fitted on

    def first_answers(self, questions: pd.DataFrame) -> pd.DataFrame:
        """Where a question was a case of a fold or the holdout, its answer is the one given without having seen it."""
        target, trial = TARGETS[self.problem.target], self.choice.trial
        if target.cases is not target.questions:
            return self.champion.answer(questions)
        parts = {
            "validation": (self.problem.validation, trial.validation),
            "holdout": (self.problem.held_out, trial.holdout),
        }
        answers = []
        for split, (cases, predicted) in parts.items():
            asked = cases.index.isin(questions.index)
            answers.append(
                self.champion.answer(questions.loc[cases.index[asked]], predicted[asked]).assign(split=split)
            )
            questions = questions.drop(cases.index[asked])
        rest = self.champion.answer(questions)
        is_seen = rest.index.isin(self.seen)
        return pd.concat([*answers, rest.assign(split=np.where(is_seen, "fitted", "unseen"), out_of_sample=~is_seen)])


def train(
    problem: Problem, incumbent: Recipe | None = None, is_pinned: bool = False, run: TrialRunner = one_by_one
) -> Training:
    candidates = {
        name: one for name, one in TARGETS[problem.target].candidates.items() if name not in problem.settings.skip
    }
    baselines = run(problem, [[Recipe(name)] for name, one in candidates.items() if one.family == "baseline"])
    units = error_units(problem, [trial.validation for trial in baselines if trial.status == "ok"])
    problem = replace(problem, error_units=units)
    models = {name: one for name, one in candidates.items() if one.family != "baseline" and name != BLEND}
    trials = _try_models(problem, models, run) | {trial.recipe.model: trial for trial in baselines}
    trials |= _search_leaders(problem, trials, run)
    if BLEND in candidates:
        trials |= _blend_leaders(problem, trials)

    defending = None
    if incumbent and all(recipe.model in trials for recipe in (incumbent, *incumbent.members)):
        same = trials[incumbent.model]
        defending = same if same.recipe == incumbent else run(problem, [[incumbent]])[0]
    if not (ranked := in_rank_order(problem, trials.values())):
        causes = {trial.message for trial in trials.values()} or {"training.skip leaves none"}
        raise RiverwqError(f"no candidate could be fitted: {'; '.join(map(str, causes))}")
    if is_pinned and defending and defending.status == "ok":
        choice = Choice(defending, "pinned with `riverwq promote`", is_pinned=True)
    else:
        choice = choose(problem, ranked, defending)

    # The leaderboard shows the recipe that is served.
    trials[choice.trial.recipe.model] = choice.trial
    failed = [trial for trial in trials.values() if trial.status != "ok"]
    with one_thread():
        fitted, seen = fit(problem, choice.trial.recipe, np.arange(len(problem.cases)))
    champion = Champion(fitted, Calibration.of(problem.validation, choice.trial.validation))
    return Training(problem, in_rank_order(problem, trials.values()) + failed, choice, champion, seen)


def _try_models(problem: Problem, candidates: dict[str, Candidate], run: TrialRunner) -> dict[str, Trial]:
    """The base learners try every input combination, and their hybrids take the one that they chose."""
    combinations = range(1, max(len(set(inputs) & set(EC_INPUTS)) for inputs in problem.inputs.values()) + 1)
    first = {
        name: [Recipe(name, n_inputs=count) for count in combinations] if one.inputs_like else [Recipe(name)]
        for name, one in candidates.items()
        if one.inputs_like in (None, name)
    }
    trials = dict(zip(first, run(problem, list(first.values())), strict=True))
    chosen = {name: trial.recipe.n_inputs for name, trial in trials.items() if trial.status == "ok"}
    hybrids = [
        [Recipe(name, n_inputs=chosen.get(one.inputs_like or ""))]
        for name, one in candidates.items()
        if name not in first
    ]
    trials |= {trial.recipe.model: trial for trial in run(problem, hybrids)}
    return {name: trials[name] for name in candidates}


def _search_leaders(problem: Problem, trials: dict[str, Trial], run: TrialRunner) -> dict[str, Trial]:
    """Each of the leaders' parameters is varied by itself."""
    candidates, ranked = TARGETS[problem.target].candidates, in_error_order(problem, trials.values())
    leaders = [trial for trial in ranked if candidates[trial.recipe.model].grid][:LEADERS]
    jobs = [
        [
            replace(leader.recipe, parameters={name: value})
            for name, values in candidates[leader.recipe.model].grid.items()
            for value in values
        ]
        for leader in leaders
    ]
    pairs = zip(leaders, run(problem, jobs), strict=True)
    return {leader.recipe.model: in_error_order(problem, [leader, varied])[0] for leader, varied in pairs}


def _blend_leaders(problem: Problem, trials: dict[str, Trial]) -> dict[str, Trial]:
    """The leader of each kind of model, since those of one kind err alike. Nothing needs fitting again."""
    candidates, by_kind = TARGETS[problem.target].candidates, dict[str, Trial]()
    for trial in in_error_order(problem, trials.values()):
        if kind := candidates[trial.recipe.model].kind:
            by_kind.setdefault(kind, trial)
    leaders = list(by_kind.values())
    if len(leaders) < 2:
        return {}
    members = sorted((asdict(trial.recipe) for trial in leaders), key=lambda member: member["model"])
    validation = np.median([trial.validation for trial in leaders], axis=0)
    holdout = np.median([trial.holdout for trial in leaders], axis=0)
    return {BLEND: Trial(Recipe(BLEND, {"members": members}), validation=validation, holdout=holdout)}
