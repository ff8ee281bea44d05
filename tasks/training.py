"""Training the targets that are due, and promoting their champions."""

import json
from collections.abc import Mapping

import pandas as pd
from prefect.states import Failed, State

from riverwq.training.champion import questions_of, unanswered
from riverwq.training.due import Conditions, why_due
from riverwq.training.engine import Training, train
from riverwq.training.fitting import Recipe
from riverwq.training.problem import pose
from riverwq.training.promotion import next_training_id, recipe_of, rolled_back, unpinned
from riverwq.training.ranking import validation_scores
from riverwq.training.scoring import doubted, with_observed
from riverwq.training.tables import training_tables
from riverwq.training.targets import TARGETS
from schemas.errors import TooLittleDataError, UsageError
from schemas.records import Promotion, TrainingRecord
from tasks.fan_out import trial_runner
from tasks.loading import answers_of, live_scores, samples_of, samples_to_learn
from tasks.run import Run, attempt, explain, say, step, stop_if_interrupted
from warehouse.history import History
from warehouse.registry import champion_of, last_trainings, leaderboard, promotions
from warehouse.runs import run_records
from warehouse.standing import Standing
from warehouse.store import Store

ASKED_FOR = "it was asked for"


@step("see what is due")
def find_due(run: Run, standing: Standing, retrain: bool | None) -> dict[str, str]:
    """The reason for each target that is due. `retrain` makes all of them due, or none."""
    if retrain is not None or not run.settings.training.targets:
        return dict.fromkeys(run.settings.training.targets if retrain else (), ASKED_FOR)
    of_all, due = samples_of(standing, run.settings), dict[str, str]()
    with run.history() as history:
        last, revisions = last_trainings(history), history.frame("revisions")
        for name, target in ((name, TARGETS[name]) for name in run.settings.training.targets):
            samples = samples_to_learn(target, standing, run.settings) if target.is_daily else of_all
            champion, live = champion_of(history, name), live_scores(history, target, samples, run.settings)
            live = live[live["training_id"] == (champion and champion.training_id)]
            now = Conditions.now(target, samples, run.settings, run.month)
            if reason := why_due(now, last.get(name), live, run.settings):
                due[name] = reason
            elif champion and _was_revised_since(last[name].commit, revisions):
                due[name] = "an earlier delivery was withdrawn, brought back or read again"
    return due


def _was_revised_since(trained: int, revisions: pd.DataFrame) -> bool:
    """Whether a delivery that was stored before that commit has changed after it."""
    return bool(((revisions["first_stored"] < trained) & (trained < revisions["commit"])).any())


def train_targets(run: Run, standing: Standing, due: Mapping[str, str], pinned: Recipe | None = None) -> list[State]:
    if not due:
        return []
    with run.history() as history:
        last = list(last_trainings(history).values())
    training_id = next_training_id(last, run_records(run.workspace)[:-1], list(due))
    return [attempt(train_target, run, standing, name, due, training_id, pinned) for name in due]


@step("train {target}")
def train_target(
    run: Run, standing: Standing, target: str, due: Mapping[str, str], training_id: int, pinned: Recipe | None
) -> State | str:
    samples, reason = samples_to_learn(TARGETS[target], standing, run.settings), due[target]
    now = Conditions.now(TARGETS[target], samples, run.settings, run.month)
    with run.history() as history:
        incumbent = champion_of(history, target)
        try:
            problem = pose(TARGETS[target], samples, run.settings)
            say(f"Training {target} on {len(problem.cases):,} cases, because {reason}")
            is_pinned = bool(pinned or (incumbent and incumbent.is_pinned))
            with trial_runner(run.settings.training.dask) as trials:
                training = train(problem, pinned or (recipe_of(incumbent) if incumbent else None), is_pinned, trials)
            tables = training_tables(training) | {"issued": _first_answers(run, history, samples, training)}
            model = training.champion.to_bytes()
        except Exception as error:  # one target's failure holds back neither the others nor the lab results
            stop_if_interrupted(error)
            is_skipped = isinstance(error, TooLittleDataError)
            record = now.recorded(training_id, target, "skipped" if is_skipped else "failed", reason, str(error))
            history.store.commit("training", {"trainings": pd.DataFrame([record])})
            if is_skipped:
                return f"Skipped {target}: {error}"
            return Failed(message=f"Training {target} failed: {explain(error)}")

        record = now.recorded(training_id, target, "trained", reason, "; ".join(problem.notes) or None)
        champion = _promotion(training, record, incumbent)
        tables = {name: frame.assign(training_id=training_id, target=target) for name, frame in tables.items()}
        tables |= {"trainings": pd.DataFrame([record]), "models": pd.DataFrame([champion])}
        history.store.commit("training", tables, {champion.model_file: model})
    say(f"Champion of {target}: {champion.model} ({champion.reason})")
    return f"Trained {target} on {len(problem.cases):,} cases: its champion is {champion.model}"


def _first_answers(run: Run, history: History, samples: pd.DataFrame, training: Training) -> pd.DataFrame:
    """They are stored with the training, which alone knows what it has seen.

    A sample that an earlier champion doubted is asked again, since that champion may have been the one at fault.
    """
    if (target := TARGETS[training.problem.target]).is_daily:
        return pd.DataFrame()
    answered = answers_of(history, "questions_answered", target, run.settings)
    questions = questions_of(target, samples, run.settings.wqi, answered)
    is_open = unanswered(questions, answered)
    if target.is_of_a_measurement:
        doubtful = doubted(with_observed(answers_of(history, "issued", target, run.settings), target, samples))
        is_open = is_open | ~unanswered(questions, doubtful)
    answers = training.first_answers(questions[is_open])
    return target.stamped(answers.assign(model=training.choice.trial.recipe.model), run.settings.wqi)


def _promotion(training: Training, record: TrainingRecord, incumbent: Promotion | None) -> Promotion:
    trial = training.choice.trial
    return Promotion(
        target=record.target,
        promotion=incumbent.promotion + 1 if incumbent else 1,
        training_id=record.training_id,
        model=trial.recipe.model,
        reason=training.choice.reason,
        is_pinned=training.choice.is_pinned,
        month=record.month,
        parameters=json.dumps(trial.recipe.parameters),
        n_inputs=trial.recipe.n_inputs,
        inputs=json.dumps(training.champion.fitted.inputs_used),
        data_cutoff=training.problem.cases["sampled_at"].max(),
        validation_mae=validation_scores(training.problem, trial.validation)["mae"],
        settings_hash=record.settings_hash,
        definition=record.definition,
        libraries=record.libraries,
        model_file=f"{record.target}_{record.training_id}.skops",
    )


def listed_recipe(run: Run, target: str, model: str) -> Recipe:
    with run.history() as history:
        working = [row for row in leaderboard(history, target) if row.status == "ok"]
    if row := next((row for row in working if row.model.casefold() == model.casefold()), None):
        return Recipe(row.model, json.loads(row.parameters), row.n_inputs)
    listed = ", ".join(row.model for row in working) or "nothing yet"
    raise UsageError(f"The leaderboard of {target} has no {model}. It has: {listed}.")


def earlier_champion(run: Run, standing: Standing, target: str, is_rollback: bool) -> Promotion:
    with run.history() as history:
        rows = promotions(history, target)
    if not rows:
        raise UsageError(f"{target} has no champion yet.")
    samples = samples_to_learn(TARGETS[target], standing, run.settings)
    now = Conditions.now(TARGETS[target], samples, run.settings, run.month)
    return rolled_back(rows, now) if is_rollback else unpinned(rows[-1], run.month)


@step("promote {champion.model} for {champion.target}")
def promote_stored(run: Run, champion: Promotion) -> str:
    Store(run.workspace).commit("promotion", {"models": pd.DataFrame([champion])})
    return f"Champion of {champion.target}: {champion.model} ({champion.reason})"
