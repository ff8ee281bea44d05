"""A target's cases, cut by date within each source into rolling folds and a holdout."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from riverwq.samples import KEYS
from riverwq.training.cuts import Cut, cuts, periods
from riverwq.training.targets import Target
from schemas.errors import TooLittleDataError
from schemas.settings import Settings, TrainingSettings

_MOST_BAD_SHARE = 0.5  # of a source's cases: past it, bad inputs are what its model must learn to live with
_SAMPLES_POSED = 4  # times max_rows: the latest samples that are turned into cases at all


@dataclass(frozen=True)
class Problem:
    target: str
    cases: pd.DataFrame  # in order of time
    inputs: dict[str, tuple[str, ...]]  # by source; sources with the same inputs share a model
    folds: list[Cut]
    holdouts: list[Cut]
    settings: TrainingSettings
    notes: list[str]
    error_units: dict[str, float] = field(default_factory=dict)  # by source, once the baselines have been tried

    @cached_property
    def validation(self) -> pd.DataFrame:
        return self.cases.iloc[np.concatenate([cut.score for cut in self.folds])]

    @cached_property
    def held_out(self) -> pd.DataFrame:
        return self.cases.iloc[np.concatenate([cut.score for cut in self.holdouts])]

    @property
    def is_choosing(self) -> np.ndarray:
        """Which of the validation cases have a say in the choice of a model."""
        return ~self.validation["has_bad_inputs"].to_numpy()


def pose(target: Target, samples: pd.DataFrame, settings: Settings) -> Problem:
    training = settings.training
    samples = _latest(samples, target.quantity, _SAMPLES_POSED * training.max_rows)
    cases = target.cases(samples, settings.wqi)
    cases = cases[cases["y"].notna()].sort_values("sampled_at", kind="stable")
    if not (found := len(cases.drop_duplicates(KEYS))):
        raise TooLittleDataError("no sample has the results that it learns from")
    cases = _thinned(cases, training.max_rows)

    earlier = cases[periods(cases, training) < training.folds]
    bad_shares = cases["source"].map(earlier.groupby("source")["has_bad_inputs"].mean())
    cases = cases.assign(has_bad_inputs=cases["has_bad_inputs"] & (bad_shares <= _MOST_BAD_SHARE))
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
        if names and _is_enough(cases, sources_with(inputs, names), training)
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
    groups = [cuts(cases, sources_with(usable, names), training) for names in dict.fromkeys(usable.values())]
    folds = [cut for group in groups for fold in group[:-1] for cut in fold]
    return Problem(target.name, cases, usable, folds, [cut for group in groups for cut in group[-1]], training, notes)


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


def _is_enough(cases: pd.DataFrame, sources: list[str], settings: TrainingSettings) -> bool:
    cases = cases[cases["source"].isin(sources)]
    return len(cases.drop_duplicates(KEYS)) >= settings.min_samples and all(cuts(cases, sources, settings))
