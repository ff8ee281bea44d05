"""The WQI study of Masood et al. (2023): ten models of the index, ranked on six metrics."""

import json

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from riverwq.metrics import RANKED_METRICS, final_rank, metric_ranks, rank_sum
from riverwq.studies import index_figures as figures
from riverwq.studies.outputs import METRIC_TITLES, Study, seeds_note
from riverwq.studies.runs import (
    LEAST_SAMPLES,
    SPLITS,
    Bench,
    Progress,
    Run,
    Split,
    metrics_by_seed,
    over_seeds,
    part_table,
)
from riverwq.studies.southern_bug import add_comparison
from riverwq.training.candidates import WQI_PAPER, Candidate
from riverwq.training.fitting import Recipe
from riverwq.training.wrappers import Scaled
from riverwq.wqi import wqi, wqi_class
from schemas.errors import TooLittleDataError, UsageError
from schemas.parameters import PARAMETERS
from schemas.profiles import Profile

TRAIN_SHARE = 0.8
REFERENCE = "linear"
MOST_SAMPLES = 12_000  # the exact GP holds a square matrix of the training part: 0.7 GB at this size
_CANDIDATES = WQI_PAPER | {REFERENCE: Candidate("baseline", lambda: Scaled(LinearRegression()))}


def index_study(
    samples: pd.DataFrame, profile: Profile, profile_name: str, seeds: range, tune: bool, say: Progress
) -> Study:
    rows = complete_samples(samples, profile)
    splits, runs = {seed: random_split(rows, seed) for seed in seeds}, {}
    for seed, split in splits.items():
        say(f"Seed {seed}: ten models, {len(split.train):,} samples to train and {len(split.test):,} to test")
        bench, recipes = Bench(_CANDIDATES, seed), [Recipe(model) for model in _CANDIDATES]
        runs[seed] = bench.run(bench.tuned(recipes, _folds(split.train)) if tune else recipes, split)

    say("Drawing")
    first = splits[seeds[0]]
    notes = [
        f"{len(rows):,} of {len(samples):,} samples have all {len(profile)} parameters of the profile "
        f"{profile_name!r}. "
        f"At random, {len(first.train):,} train and {len(first.test):,} test. {seeds_note(seeds)}",
        "The WQI is a weighted sum of its inputs, so plain least squares is exact or nearly so. It is shown as the "
        f"reference row {REFERENCE!r}, and is not ranked.",
    ]
    study, by_seed = Study("WQI study, after Masood et al. (2023)", notes), metrics_by_seed(runs)
    statistics, medians = _statistics(samples, profile), over_seeds(by_seed)
    study.add_table(
        "statistics", "Descriptive statistics", statistics, "Of all samples, complete or not; the paper's Table 1."
    )
    study.add_table("classes", "Samples by WQI class", _class_shares(rows["y"]))
    if tune:
        chosen = pd.DataFrame(
            [(seed, run.recipe.model, json.dumps(run.recipe.parameters)) for seed in seeds for run in runs[seed]],
            columns=["seed", "model", "changed"],
        )
        study.add_table(
            "parameters",
            "The grid search",
            chosen,
            "What three folds of the training part changed in the paper's Table 2.",
        )
    study.add_metrics(by_seed, (*RANKED_METRICS, "reliability"), "The paper's Table 3.")
    tables = {part: part_table(medians, part, (*RANKED_METRICS, "reliability")).drop(REFERENCE) for part in SPLITS}
    ranks = _ranks(tables)
    study.add_table("ranks", "Ranks", ranks.sort_values("rank", kind="stable").reset_index(), "The paper's Table 4.")
    if set(samples["source"]) == {"southern_bug"}:
        add_comparison(study, statistics, tables, ranks["rank"])
    _add_figures(study, first, runs[seeds[0]], tables, rows["y"])
    return study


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


def _statistics(samples: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    table = samples[list(profile)].agg(["mean", "min", "max", "std", "var"]).T
    table.insert(0, "unit", [PARAMETERS[code].unit for code in profile])
    return table.assign(range=table["max"] - table["min"]).reset_index(names="parameter")


def _class_shares(index: pd.Series) -> pd.DataFrame:
    counts = pd.Series(wqi_class(index)).value_counts(sort=False)
    return pd.DataFrame(
        {"class": counts.index, "samples": counts.to_numpy(), "share, %": 100 * counts.to_numpy() / len(index)}
    )


def _ranks(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    ranks = {part: metric_ranks(table) for part, table in tables.items()}
    columns = {f"{METRIC_TITLES[metric]} {part}": ranks[part][metric] for metric in RANKED_METRICS for part in SPLITS}
    return pd.DataFrame(
        columns | {part: rank_sum(ranks[part]) for part in SPLITS} | {"rank": final_rank(*ranks.values())}
    )


def _add_figures(
    study: Study, split: Split, runs: list[Run], tables: dict[str, pd.DataFrame], index: pd.Series
) -> None:
    study.add_figure("classes", "Share of each class", figures.class_shares(_class_shares(index)))
    for part, title, number in (("train", "training", 6), ("test", "test", 7)):
        predicted = {run.recipe.model: run.predicted[part] for run in runs if run.recipe.model != REFERENCE}
        figure = figures.log_scatter(split.observed(part), predicted)
        study.add_figure(
            f"scatter_{part}", f"Predicted against computed WQI, {title} part", figure, f"The paper's Figure {number}."
        )
    study.add_figure(
        "heat_maps",
        "Metrics as heat maps",
        figures.heat_maps(tables),
        "Blue is better, within each column; the paper's Figure 8.",
    )
    study.add_figure("reliability", "Reliability", figures.reliability(tables), "The paper's Figure 9.")
    study.add_csv(
        "test_predictions",
        split.test[["station_id", "sampled_at"]].assign(observed=split.observed("test"), **predicted),
    )
