"""Predictions and forecasts from the stored champions, and the replay of past months."""

import logging
from collections.abc import Sequence
from datetime import date

import pandas as pd
from prefect.states import Failed, State

from riverwq.report.formats import counted
from riverwq.training.backfill import replay
from riverwq.training.champion import Champion, questions_of, unanswered
from riverwq.training.due import Conditions
from riverwq.training.scoring import without_ground
from riverwq.training.targets import TARGETS, Target
from tasks.daily import estimate_days
from tasks.fan_out import trial_runner
from tasks.loading import answers_of, samples_of
from tasks.run import Run, attempt, explain, say, step, stop_if_interrupted
from warehouse.history import History
from warehouse.registry import champion_of, model_bytes
from warehouse.standing import Standing
from warehouse.store import Store


@step("score")
def score_targets(run: Run, standing: Standing) -> State | None:
    """Answers every question that has none yet, in one commit. A target that fails holds back no other."""
    issued, problems = [], []
    with run.history() as history:
        # Only a target that has had a champion can have anything to answer or to take back.
        names = [name for name in run.settings.training.targets if champion_of(history, name)]
        samples = samples_of(standing, run.settings) if names else pd.DataFrame()
        for target in (TARGETS[name] for name in names if not TARGETS[name].is_daily):
            frames = []
            try:
                answered = answers_of(history, "questions_answered", target, run.settings)
                if target.is_forecast:
                    frames.append(without_ground(answered, target, samples).assign(split="void"))
                frames.append(_answers(run, history, samples, target, answered))
            except Exception as error:
                stop_if_interrupted(error)
                problems.append(f"Scoring {target.name} failed: {explain(error)}")
            issued += [target.stamped(frame, run.settings.wqi) for frame in frames if len(frame)]
        if issued:
            history.store.commit("scoring", {"issued": pd.concat(issued)})
        problems += estimate_days(run, standing, history)
    return Failed(message="\n".join(problems)) if problems else None


def _answers(run: Run, history: History, samples: pd.DataFrame, target: Target, answered: pd.DataFrame) -> pd.DataFrame:
    if (champion := champion_of(history, target.name)) is None:
        return pd.DataFrame()
    if not Conditions.now(target, samples, run.settings, run.month).can_serve(champion):
        cause = "is of other libraries or another WQI profile, and waits for retraining"
        say(f"The champion of {target.name} {cause}", logging.WARNING)
        return pd.DataFrame()
    questions = questions_of(target, samples, run.settings.wqi, answered)
    if (questions := questions[unanswered(questions, answered)]).empty:
        return pd.DataFrame()
    answers = Champion.from_bytes(model_bytes(history, champion)).answer(questions)
    if len(answers):
        say(f"Predicted {len(answers):,} for {target.name}")
    for source, count in questions.drop(answers.index).dropna(subset="y")["source"].value_counts().items():
        say(f"{counted(count, 'sample')} of {source} got no {target.name}: no model is trained on those inputs alone")
    return answers.assign(training_id=champion.training_id, model=champion.model)


def replay_targets(run: Run, standing: Standing, targets: Sequence[str] | None, first: date, last: date) -> list[State]:
    return [
        attempt(replay_target, run, standing, target, first, last)
        for target in targets or [name for name in run.settings.training.targets if not TARGETS[name].is_daily]
    ]


@step("replay {target}")
def replay_target(run: Run, standing: Standing, target: str, first: date, last: date) -> str:
    if TARGETS[target].is_daily:
        return "Daily estimates are not replayed: their holdout scores after the last sample are as if live"
    samples, answers = samples_of(standing, run.settings), []
    with trial_runner(run.settings.training.dask) as trials:
        for month, frame in replay(TARGETS[target], samples, run.settings, first, last, trials):
            say(f"Replayed {month:%Y-%m} for {target}: {len(frame):,} predictions")
            answers += [frame] if len(frame) else []
    if not answers:
        return f"Nothing was replayed for {target}: those months, or the ones before them, have too few samples"
    replayed = TARGETS[target].stamped(pd.concat(answers), run.settings.wqi)
    Store(run.workspace).commit("backfill", {"backfill": replayed})
    return f"Replayed {counted(len(answers), 'month')} for {target}: {counted(len(replayed), 'prediction')}"
