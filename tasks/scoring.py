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
    issued = []
    for name in run.settings.training.targets:
        target = TARGETS[name]
        answered = run.answers("questions_answered", target)
        frames = [without_ground(answered, run.samples()).assign(split="void")] if target.is_forecast else []
        frames.append(_answers(run, target, answered))
        issued += [target.stamped(frame, run.settings.wqi) for frame in frames if len(frame)]
    if issued:
        run.history.store.commit("scoring", {"issued": pd.concat(issued)})


def _answers(run: Run, target: Target, answered: pd.DataFrame) -> pd.DataFrame:
    if (champion := champion_of(run.history, target.name)) is None:
        return pd.DataFrame()
    if not conditions(run, target.name).can_serve(champion):
        cause = "is of other libraries or another WQI profile, and waits for retraining"
        say(f"The champion of {target.name} {cause}", logging.WARNING)
        return pd.DataFrame()
    questions = questions_of(target, run.samples(), run.settings.wqi)
    if (questions := questions[unanswered(questions, answered)]).empty:
        return pd.DataFrame()
    answers = Champion.from_bytes(model_bytes(run.history, champion)).answer(questions)
    if len(answers):
        say(f"Predicted {len(answers):,} for {target.name}")
    for source, count in questions.drop(answers.index).dropna(subset="y")["source"].value_counts().items():
        say(f"{counted(count, 'sample')} of {source} got no {target.name}: no model is trained on those inputs alone")
    return answers.assign(training_id=champion["training_id"], model=champion["model"])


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
