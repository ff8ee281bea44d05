"""Which champion came before, and which number a training takes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from riverwq.training.due import Conditions
from riverwq.training.fitting import Recipe
from schemas.errors import UsageError
from schemas.records import Promotion, RunRecord, TrainingRecord


def recipe_of(row: Promotion) -> Recipe:
    return Recipe(row.model, json.loads(row.parameters), row.n_inputs)


def unpinned(champion: Promotion, month: date) -> Promotion:
    reason = "unpinned: the next training may replace it"
    return replace(champion, promotion=champion.promotion + 1, month=month, is_pinned=False, reason=reason)


def rolled_back(promotions: Sequence[Promotion], now: Conditions) -> Promotion:
    """The stored model before the present one, pinned."""
    present = promotions[-1]
    earlier = [row for row in promotions if row.training_id < present.training_id]
    if not earlier:
        raise UsageError(f"{present.target} has had no champion before its present one.")
    row = max(earlier, key=lambda row: row.training_id)
    if not now.can_serve(row):
        raise UsageError(
            "That model is of other libraries or another WQI profile. "
            f"Refit it: riverwq promote {row.target} '{row.model}'"
        )
    reason = f"rolled back to the model of training {row.training_id}, and pinned"
    return replace(row, promotion=present.promotion + 1, month=now.month, is_pinned=True, reason=reason)


def next_training_id(last: Sequence[TrainingRecord], earlier: Sequence[RunRecord], targets: Sequence[str]) -> int:
    """A training that was interrupted between two targets is finished under its own number."""
    latest = max((row.training_id for row in last), default=0)
    done = [row for row in last if row.training_id == latest]
    ended = max((record.last_commit for record in earlier if record.status != "interrupted"), default=0)
    is_open = bool(done) and all(row.commit > ended and row.target not in targets for row in done)
    return latest if is_open else latest + 1
