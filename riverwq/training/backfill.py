"""Replaying past months as if they were live, with a champion of their own."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from riverwq.training.champion import questions_of
from riverwq.training.due import Conditions, why_due
from riverwq.training.engine import Training, train
from riverwq.training.problem import pose
from riverwq.training.scoring import with_observed
from riverwq.training.targets import Target
from riverwq.training.trials import TrialRunner, one_by_one
from riverwq.wqi import with_wqi
from schemas.errors import TooLittleDataError
from schemas.records import TrainingRecord
from schemas.settings import Settings


def replay(
    target: Target, samples: pd.DataFrame, settings: Settings, first: date, last: date, run: TrialRunner = one_by_one
) -> Iterator[tuple[date, pd.DataFrame]]:
    """Each month's answers, from the samples taken up to its end alone."""
    training: Training | None = None
    record: TrainingRecord | None = None
    live = pd.DataFrame()
    for start in pd.date_range(first, last, freq="MS"):
        # Which parameters a station measures is also judged from what was known then.
        known = with_wqi(samples[samples["sampled_at"] < start + pd.offsets.MonthBegin()], settings.wqi)
        now = Conditions.now(target, known, settings, start.date())
        is_fresh = False
        if why_due(now, record, with_observed(live, target, known).reindex(columns=_SCORED), settings):
            try:
                training = train(
                    pose(target, known, settings), training.choice.trial.recipe if training else None, run=run
                )
                record, live, is_fresh = now.recorded(0, target.name, "trained", "replay"), pd.DataFrame(), True
            except TooLittleDataError:
                record = now.recorded(0, target.name, "skipped", "replay")
        if training is None:
            continue
        questions = questions_of(target, known, settings.wqi)
        questions = questions[questions["issued_month" if target.is_forecast else "sampled_at"] >= start]
        answers = training.first_answers(questions) if is_fresh else training.champion.answer(questions)
        live = pd.concat([live, answers[answers["split"] == "live"]])
        yield (
            start.date(),
            answers.assign(model=training.choice.trial.recipe.model, replayed_month=np.datetime64(start, "us")),
        )


_SCORED = ["station_id", "sampled_at", "observed", "predicted", "typical_error"]
