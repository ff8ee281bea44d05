"""Predictions and forecasts from the stored champions, and the replay of past months."""

import logging
from datetime import date

import pandas as pd

from riverwq.training.backfill import replay
from riverwq.training.champion import Champion, questions_of, unanswered
from riverwq.training.targets import TARGETS
from tasks.fan_out import trial_runner
from tasks.run import Run, say, step
from tasks.training import conditions
from warehouse.registry import champion_of, model_bytes


@step("score")
def score_targets(run: Run) -> None:
    """Answers every question that has none yet, in one commit."""
    answers = [_answers(run, name) for name in run.settings.training.targets]
    if answers := [frame for frame in answers if len(frame)]:
        run.history.store.commit("scoring", {"issued": pd.concat(answers)})
        say("Predicted " + ", ".join(f"{len(frame):,} for {frame['target'].iloc[0]}" for frame in answers))


def _answers(run: Run, target: str) -> pd.DataFrame:
    if (champion := champion_of(run.history, target)) is None:
        return pd.DataFrame()
    if not conditions(run, target).can_serve(champion):
        say(
            f"The champion of {target} is of other libraries or another WQI profile, and waits for retraining",
            logging.WARNING,
        )
        return pd.DataFrame()
    questions = questions_of(TARGETS[target], run.samples(), run.settings.wqi)
    answered = run.history.frame("questions_answered", target=target, definition=champion["definition"])
    if (questions := questions[unanswered(questions, answered)]).empty:
        return pd.DataFrame()
    answers = Champion.from_bytes(model_bytes(run.history, champion)).answer(questions)
    return answers.assign(**{name: champion[name] for name in ("target", "training_id", "model", "definition")})


@step("replay {target}")
def replay_target(run: Run, target: str, first: date, last: date) -> None:
    answers = []
    with trial_runner(run.settings.training.dask) as trials:
        for month, frame in replay(TARGETS[target], run.samples(), run.settings, first, last, trials):
            say(f"Replayed {month:%Y-%m} for {target}: {len(frame):,} predictions")
            answers += [frame] if len(frame) else []
    if answers:
        replayed = pd.concat(answers).assign(target=target, definition=conditions(run, target).definition)
        run.history.store.commit("backfill", {"backfill": replayed})
