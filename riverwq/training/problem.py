"""A target's cases, cut by date within each source into rolling folds and a holdout."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.samples import KEYS
from riverwq.training.targets import Target
from schemas.errors import TooLittleDataError
from schemas.settings import Settings, TrainingSettings

FIRST_FOLD_START = 0.4  # of the cases before the holdout; the folds share the rest equally
LEAST_FIT_ROWS = 10
_SAMPLES_POSED = 4  # times max_rows: the latest samples that are turned into cases at all


@dataclass(frozen=True)
class Cut:
    fit: np.ndarray  # positions among the cases
    score: np.ndarray


@dataclass(frozen=True)
class Problem:
    target: str
    cases: pd.DataFrame  # in order of time
    inputs: dict[str, tuple[str, ...]]  # by source; sources with the same inputs share a model
    folds: list[Cut]
    holdout: Cut
    settings: TrainingSettings
    notes: list[str]

    @property
    def validation(self) -> pd.DataFrame:
        return self.cases.iloc[np.concatenate([fold.score for fold in self.folds])]

    @property
    def held_out(self) -> pd.DataFrame:
        return self.cases.iloc[self.holdout.score]


def pose(target: Target, samples: pd.DataFrame, settings: Settings) -> Problem:
    training = settings.training
    samples = _latest(samples, target.quantity, _SAMPLES_POSED * training.max_rows)
    cases = target.cases(samples, settings.wqi)
    cases = cases[cases["y"].notna()].sort_values("sampled_at", kind="stable")
    if not (found := len(cases.drop_duplicates(KEYS))):
        raise TooLittleDataError("no sample has the results that it learns from")
    cases = _thinned(cases, training.max_rows)

    earlier = cases.iloc[_cuts(cases, training)[-1].fit]
    inputs = {str(source): target.inputs(rows) for source, rows in earlier.groupby("source")}
    answerable = [
        rows.index[target.is_answerable(rows, inputs[source])]
        for source, rows in cases.groupby("source")
        if source in inputs
    ]
    cases = cases[cases.index.isin(np.concatenate([[], *answerable]))]
    usable = {
        source: names
        for source, names in inputs.items()
        if names and _is_enough(cases[cases["source"].isin(sources_with(inputs, names))], training)
    }
    if not usable:
        raise TooLittleDataError(
            f"{found} usable samples, where {training.min_samples} are needed"
            if found < training.min_samples
            else f"its {found:,} samples are on too few dates for {training.folds} folds and a holdout, "
            "or are of small sources with different inputs"
        )
    notes = target.notes(earlier) + [
        f"{source}: too few samples to learn from" for source in inputs if source not in usable
    ]
    cases = cases[cases["source"].isin(list(usable))]
    *folds, holdout = _cuts(cases, training)
    return Problem(target.name, cases, usable, folds, holdout, training, notes)


def sources_with(inputs: dict[str, tuple[str, ...]], names: tuple[str, ...]) -> list[str]:
    return [source for source, own in inputs.items() if own == names]


def _quota(rows: pd.DataFrame, limit: int) -> int:
    """The most rows that one source keeps. The largest sources give way first, until about `limit` are left."""
    sizes = np.sort(rows["source"].value_counts().to_numpy())
    return int(max((limit - np.cumsum(sizes) + sizes) / np.arange(len(sizes), 0, -1)))


def _latest(samples: pd.DataFrame, quantity: str, limit: int) -> pd.DataFrame:
    counted = samples.loc[samples[quantity].notna(), ["source", "sampled_at"]]
    if len(counted) <= limit:
        return samples
    latest = counted.sort_values("sampled_at").groupby("source").tail(_quota(counted, limit))
    starts = latest.groupby("source")["sampled_at"].min()
    return samples[samples["sampled_at"].to_numpy() >= starts.reindex(samples["source"]).to_numpy()]


def _thinned(cases: pd.DataFrame, limit: int) -> pd.DataFrame:
    """Drawn evenly over time: a large network's latest cases would span too few months for seasons, or for folds."""
    if len(cases) <= limit:
        return cases
    draws = pd.util.hash_pandas_object(cases[KEYS], index=False).groupby(cases["source"]).rank(method="max")
    return cases[draws <= _quota(cases, limit)]


def _cuts(cases: pd.DataFrame, settings: TrainingSettings) -> list[Cut]:
    """The folds and then the holdout. Each is fitted on what was observed before its first case was asked."""
    shares = np.linspace(FIRST_FOLD_START, 1, settings.folds + 1) * (1 - settings.holdout)
    days, asked = cases["sampled_at"].dt.floor("D").to_numpy(), cases["asked_at"].to_numpy()
    fit, block = np.zeros((len(shares), len(cases)), bool), np.full(len(cases), -1)
    for rows in cases.groupby("source").indices.values():
        starts = days[rows[(shares * len(rows) + 1e-9).astype(int)]]
        block[rows] = np.searchsorted(starts, days[rows], side="right") - 1
        for number, start in enumerate(starts):
            fit[number, rows] = days[rows] < asked[rows[block[rows] == number]].min(initial=start)
    return [Cut(np.flatnonzero(fit[number]), np.flatnonzero(block == number)) for number in range(len(shares))]


def _is_enough(cases: pd.DataFrame, settings: TrainingSettings) -> bool:
    if len(cases.drop_duplicates(KEYS)) < settings.min_samples:
        return False
    sound = ~cases["is_doubtful"].to_numpy()
    return all(sound[cut.fit].sum() >= LEAST_FIT_ROWS and len(cut.score) for cut in _cuts(cases, settings))
