"""Cutting cases by date, so that no model is scored on a case earlier than one that it was fitted on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from schemas.settings import TrainingSettings

FIRST_FOLD_START = 0.4  # of the cases before the holdout; the folds share the rest equally
LEAST_FIT_ROWS = 10
_LEAST_KEPT_SHARE = 0.8  # of its own past, for a source to share the fit of a source that is cut earlier


@dataclass(frozen=True)
class Cut:
    fit: np.ndarray  # positions among the cases
    score: np.ndarray


def periods(cases: pd.DataFrame, settings: TrainingSettings) -> np.ndarray:
    """For cases in order of time: -1 before their source's first fold, then the fold's number, and last the holdout."""
    shares = np.linspace(FIRST_FOLD_START, 1, settings.folds + 1) * (1 - settings.holdout)
    days, period = cases["sampled_at"].dt.floor("D").to_numpy(), np.full(len(cases), -1)
    for rows in cases.groupby("source").indices.values():
        starts = days[rows[(shares * len(rows) + 1e-9).astype(int)]]
        period[rows] = np.searchsorted(starts, days[rows], side="right") - 1
    return period


def cuts(cases: pd.DataFrame, sources: list[str], settings: TrainingSettings) -> list[list[Cut]]:
    """For sources that share a model, the cuts of each fold and then those of the holdout.

    A cut is fitted on what any of them observed before its first case was asked, but never on a holdout. So a
    ten-year and a three-year source need a cut each, and sources that cover the same years share one.
    """
    period, days = periods(cases, settings), cases["sampled_at"].dt.floor("D").to_numpy()
    rows_of = {source: (cases["source"] == source).to_numpy() for source in sources}
    is_fittable = cases["source"].isin(sources).to_numpy() & (period < settings.folds)
    is_sound = ~(cases["is_doubtful"] | cases["has_bad_inputs"]).to_numpy()

    def cuts_of(number: int) -> list[Cut]:
        scored = {source: np.flatnonzero(own & (period == number)) for source, own in rows_of.items()}
        starts = {source: cases["asked_at"].to_numpy()[rows].min() for source, rows in scored.items() if len(rows)}
        found: list[Cut] = []
        for source in sorted(starts, key=starts.__getitem__):
            past, own = is_fittable & (days < starts[source]), rows_of[source]
            if found and own[found[-1].fit].sum() >= _LEAST_KEPT_SHARE * own[past].sum():
                found[-1] = Cut(found[-1].fit, np.union1d(found[-1].score, scored[source]))
            elif is_sound[past].sum() >= LEAST_FIT_ROWS:
                found.append(Cut(np.flatnonzero(past), scored[source]))
        return found

    return [cuts_of(number) for number in range(settings.folds + 1)]
