"""Predictions and forecasts from the stored champions, and the replay of past months."""

import logging
from datetime import date

import pandas as pd

from riverwq.report.formats import counted
from riverwq.training.backfill import replay
from riverwq.training.champion import Champion, questions_of, unanswered
from riverwq.training.scoring import without_ground
from riverwq.training.targets import TARGETS, Target
from tasks.fan_out import trial_runner
from tasks.run import Run, say, step
from tasks.training import conditions
from warehouse.registry import champion_of, model_bytes


@step("score")
def score_targets(run: Run) -> None:
    """Answers every question that has none yet, in one commit."""
    targets = [TARGETS[name] for name in run.settings.training.targets]
    if answers := [
        frame for target in targets for frame in (_voided(run, target), _answers(run, target)) if len(frame)
    ]:
        run.history.store.commit("scoring", {"issued": pd.concat(answers)})


def _voided(run: Run, target: Target) -> pd.DataFrame:
    if not target.is_forecast:
        return pd.DataFrame()
    groundless = without_ground(run.answers("questions_answered", target), run.samples())
    return target.stamped(groundless.assign(split="void"), run.settings.wqi)


def _answers(run: Run, target: Target) -> pd.DataFrame:
    if (champion := champion_of(run.history, target.name)) is None:
        return pd.DataFrame()
    if not conditions(run, target.name).can_serve(champion):
        cause = "is of other libraries or another WQI profile, and waits for retraining"
        say(f"The champion of {target.name} {cause}", logging.WARNING)
        return pd.DataFrame()
    questions = questions_of(target, run.samples(), run.settings.wqi)
    if (questions := questions[unanswered(questions, run.answers("questions_answered", target))]).empty:
        return pd.DataFrame()
    answers = Champion.from_bytes(model_bytes(run.history, champion)).answer(questions)
    if len(answers):
        say(f"Predicted {len(answers):,} for {target.name}")
    for source, count in questions.drop(answers.index).dropna(subset="y")["source"].value_counts().items():
        say(f"{counted(count, 'sample')} of {source} got no {target.name}: no model is trained on those inputs alone")
    return target.stamped(
        answers.assign(training_id=champion["training_id"], model=champion["model"]), run.settings.wqi
    )


@step("replay {target}")
def replay_target(run: Run, target: str, first: date, last: date) -> None:
    answers = []
    with trial_runner(run.settings.training.dask) as trials:
        for month, frame in replay(TARGETS[target], run.samples(), run.settings, first, last, trials):
            say(f"Replayed {month:%Y-%m} for {target}: {len(frame):,} predictions")
            answers += [frame] if len(frame) else []
    if answers:
        run.history.store.commit(
            "backfill", {"backfill": TARGETS[target].stamped(pd.concat(answers), run.settings.wqi)}
        )
    else:
        say(f"Nothing was replayed for {target}: those months, or the ones before them, have too few samples")
