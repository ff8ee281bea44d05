"""The WQI study's report: its result, tables, figures and captions."""

import json
from functools import partial

import pandas as pd

from riverwq.metrics import RANKED_METRICS, final_rank, metric_ranks, rank_sum
from riverwq.report.formats import number
from riverwq.studies import index_figures as figures
from riverwq.studies.outputs import Study, seeds_note
from riverwq.studies.runs import SPLITS, Run, Split, metrics_by_seed, over_seeds, part_table
from riverwq.studies.southern_bug import add_comparison
from riverwq.studies.terms import METRIC_TITLES, PART_TITLES, STATISTIC_TITLES, WQI_TERMS, spelled_out, with_unit
from riverwq.wqi import wqi_class
from schemas.parameters import Catalogue
from schemas.profiles import Profile

REFERENCE = "linear"  # a model that the paper does not have, and that is not ranked
_METRICS = (*RANKED_METRICS, "reliability")
_METRIC_UNITS = "RMSE and MAE are in WQI points; NSE, R², MARE and MXARE have no unit."


def index_report(
    samples: pd.DataFrame,
    profile: Profile,
    profile_name: str,
    catalogue: Catalogue,
    split: Split,
    runs: dict[int, list[Run]],
    tuned: bool,
) -> Study:
    """`split` is that of the first seed."""
    seeds, by_seed = range(min(runs), max(runs) + 1), metrics_by_seed(runs)
    tables = {part: part_table(over_seeds(by_seed), part, _METRICS).drop(REFERENCE) for part in SPLITS}
    ranks, index = _ranks(tables), pd.concat([split.train["y"], split.test["y"]])
    notes = [
        f"{len(index):,} of {len(samples):,} samples have all {len(profile)} parameters of the index's profile "
        f"{profile_name!r}. They are split at random: {len(split.train):,} train and {len(split.test):,} test the "
        f"models. {seeds_note(seeds)}",
        "The index is a weighted sum of its inputs, so ordinary linear regression reproduces it exactly or nearly so. "
        f"The tables show that for reference in the row {REFERENCE!r}, which is not ranked.",
    ]
    result = _result(ranks["rank"], tables["test"]["rmse"], split)
    study = Study("WQI study, after Masood et al. (2023)", result, notes, WQI_TERMS)
    statistics = _statistics(samples, profile, catalogue)
    _add_errors(study, by_seed, ranks)
    if tuned:
        _add_parameters(study, runs)
    if set(samples["source"]) == {"southern_bug"}:
        add_comparison(study, statistics, tables, ranks["rank"])
    _add_predictions(study, split, runs[seeds[0]])
    _add_metric_figures(study, tables)
    _add_samples(study, statistics, catalogue, index)
    return study


def _result(ranks: pd.Series, test_rmse: pd.Series, split: Split) -> str:
    first = test_rmse[ranks == 1].sort_values(kind="stable")
    models = " and ".join(spelled_out(model, WQI_TERMS) for model in first.index)
    errors = " and ".join(number(rmse) if rmse >= 0.001 else "under 0.001" for rmse in first)
    return (
        f"Of ten models, {models} ranked first at estimating the water quality index, with a root mean square error "
        f"of {errors} points on {len(split.test):,} test samples whose mean is "
        f"{number(split.observed('test').mean())} points."
    )


def _add_errors(study: Study, by_seed: pd.DataFrame, ranks: pd.DataFrame) -> None:
    captions = {
        "test": f"This study's errors in the WQI on samples that the models did not see. {_METRIC_UNITS} "
        "Its counterpart in the paper is Table 3.",
        "train": f"This study's errors in the WQI on the samples that the models were fitted to. {_METRIC_UNITS}",
    }
    study.add_metrics(by_seed, _METRICS, captions)
    table = ranks.sort_values("rank", kind="stable").reset_index()
    shown = table.rename(columns={"train": "all six train", "test": "all six test"}).drop(columns="rank")
    shown.insert(1, "final rank", table["rank"])
    study.add_table(
        "ranks",
        "Ranks of the models",
        "This study's rank of each model, where 1 is best, on each of six metrics for the training and the test "
        "samples. “All six” ranks the sum of those ranks, and the final rank combines its two columns. "
        "Its counterpart in the paper is Table 4.",
        table,
        shown.rename(columns=lambda heading: heading.replace("train", "training")),
    )


def _add_parameters(study: Study, runs_by_seed: dict[int, list[Run]]) -> None:
    rows = [
        (seed, run.recipe.model, json.dumps(run.recipe.parameters))
        for seed, runs in runs_by_seed.items()
        for run in runs
    ]
    study.add_table(
        "parameters",
        "Settings chosen by the search",
        "This study's choice of each model's settings, by three-fold cross-validation on the training samples. Only "
        "changes from the defaults are listed, so {} means none. Its counterpart in the paper is Table 2.",
        pd.DataFrame(rows, columns=["seed", "model", "changed"]),
    )


def _add_predictions(study: Study, split: Split, runs: list[Run]) -> None:
    ranked = [run for run in runs if run.recipe.model != REFERENCE]
    predicted = {part: {run.recipe.model: run.predicted[part] for run in ranked} for part in SPLITS}
    for part, in_paper in (("test", "Figure 7"), ("train", "Figure 6")):
        study.add_figure(
            f"scatter_{part}",
            f"Predicted against computed WQI, {PART_TITLES[part]} samples",
            f"This study's prediction for each {PART_TITLES[part]} sample against the WQI computed by formula, in "
            "points, on logarithmic axes. Perfect predictions lie on the grey line, and those beyond the axes are "
            f"drawn at the edge. Its counterpart in the paper is {in_paper}.",
            partial(figures.log_scatter, split.observed(part), predicted[part]),
        )
    samples = split.test[["station_id", "sampled_at"]]
    study.add_csv("test_predictions", samples.assign(observed=split.observed("test"), **predicted["test"]))


def _add_metric_figures(study: Study, tables: dict[str, pd.DataFrame]) -> None:
    study.add_figure(
        "heat_maps",
        "Errors as heat maps",
        f"This study's errors, coloured by rank within each column: blue is best. {_METRIC_UNITS} "
        "Its counterpart in the paper is Figure 8.",
        partial(figures.heat_maps, tables),
    )
    study.add_figure(
        "reliability",
        "Reliability",
        "This study's predictions that are within 20% of the computed WQI, in % of the samples. "
        "Its counterpart in the paper is Figure 9.",
        partial(figures.reliability, tables),
    )


def _add_samples(study: Study, statistics: pd.DataFrame, catalogue: Catalogue, index: pd.Series) -> None:
    names = [with_unit(code, catalogue) for code in statistics["parameter"]]
    shown = statistics.assign(parameter=names).drop(columns="unit")
    study.add_table(
        "statistics",
        "The samples",
        "This study's samples, complete or not, in the unit beside each parameter. The variance is in that unit "
        "squared. Its counterpart in the paper is Table 1.",
        statistics,
        shown.rename(columns=STATISTIC_TITLES),
    )
    classes = _class_shares(index)
    study.add_table(
        "classes",
        "Samples by WQI class",
        "This study's complete samples in each class of the computed WQI, as a count and in %.",
        classes,
    )
    study.add_figure(
        "classes",
        "Share of each WQI class",
        "This study's complete samples in each class, in %, with the count in brackets.",
        partial(figures.class_shares, classes),
    )


def _statistics(samples: pd.DataFrame, profile: Profile, catalogue: Catalogue) -> pd.DataFrame:
    table = samples[list(profile)].agg(["mean", "min", "max", "std", "var"]).T
    table.insert(0, "unit", [catalogue[code].unit for code in profile])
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
