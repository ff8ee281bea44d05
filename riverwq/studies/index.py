"""The WQI study of Masood et al. (2023): ten models of the index, ranked on six metrics."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from riverwq.studies.index_report import REFERENCE, index_report
from riverwq.studies.outputs import Study
from riverwq.studies.runs import LEAST_SAMPLES, Bench, Progress, Split
from riverwq.training.candidates import WQI_PAPER, Candidate
from riverwq.training.fitting import Recipe
from riverwq.training.wrappers import Scaled
from riverwq.wqi import wqi
from schemas.errors import TooLittleDataError, UsageError
from schemas.parameters import Catalogue
from schemas.profiles import Profile

TRAIN_SHARE = 0.8
MOST_SAMPLES = 12_000  # the Gaussian process needs a matrix of all pairs of training samples: 0.7 GB at this size
_CANDIDATES = WQI_PAPER | {REFERENCE: Candidate("baseline", lambda: Scaled(LinearRegression()))}


def index_study(
    samples: pd.DataFrame,
    profile: Profile,
    profile_name: str,
    catalogue: Catalogue,
    seeds: range,
    tune: bool,
    say: Progress,
) -> Study:
    rows = complete_samples(samples, profile)
    splits, runs = {seed: random_split(rows, seed) for seed in seeds}, {}
    for seed, split in splits.items():
        say(f"Seed {seed}: ten models, {len(split.train):,} samples to train and {len(split.test):,} to test")
        bench, recipes = Bench(_CANDIDATES, seed), [Recipe(model) for model in _CANDIDATES]
        runs[seed] = bench.run(bench.tuned(recipes, _folds(split.train)) if tune else recipes, split)
    return index_report(samples, profile, profile_name, catalogue, splits[seeds[0]], runs, tune)


def complete_samples(samples: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    rows = samples[["station_id", "sampled_at", *profile]].assign(y=wqi(samples, profile)).dropna(subset="y")
    if len(rows) < LEAST_SAMPLES:
        counts = ", ".join(f"{code} {samples[code].count():,}" for code in profile)
        raise TooLittleDataError(
            f"The WQI study needs {LEAST_SAMPLES} samples with every parameter of the profile, and has {len(rows)}. "
            f"Samples with each: {counts}."
        )
    if len(rows) > MOST_SAMPLES:
        raise UsageError(
            f"The WQI study takes up to {MOST_SAMPLES:,} samples, and has {len(rows):,}. Choose some with --station."
        )
    return rows


def random_split(rows: pd.DataFrame, seed: int) -> Split:
    order, cut = np.random.default_rng(seed).permutation(len(rows)), round(TRAIN_SHARE * len(rows))
    return Split(rows.iloc[order[:cut]], rows.iloc[order[cut:]])


def _folds(train: pd.DataFrame) -> list[Split]:
    return [Split(train.iloc[fit], train.iloc[score]) for fit, score in KFold(3).split(train)]
