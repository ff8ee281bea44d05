"""The salinity study's report: its result, tables, figures and captions."""

import json
from dataclasses import dataclass
from functools import partial

import pandas as pd

from riverwq.models import M5PRegressor
from riverwq.report.formats import day, number
from riverwq.studies import salinity_figures as figures
from riverwq.studies.outputs import Study, seeds_note
from riverwq.studies.runs import SPLITS, Run, Split, metrics_by_seed
from riverwq.studies.terms import EC_TERMS, PART_TITLES, STATISTIC_TITLES, listed, spelled_out, with_unit
from riverwq.studies.tree_figure import tree_figure
from riverwq.training.candidates import EC_INPUTS, EC_PAPER
from riverwq.training.cases import tds_is_computed
from riverwq.training.wrappers import correlations
from schemas.parameters import PARAMETERS

_METRICS = ("rmse", "mae", "r2", "nse", "pbias")
_METRIC_UNITS = "RMSE and MAE are in µS/cm; R² and NSE have no unit."


@dataclass(frozen=True)
class SalinityRuns:
    """Each by seed."""

    every_combination: dict[int, list[Run]]
    chosen_on_test: dict[int, list[Run]]
    chosen_without_test: dict[int, list[Run]]


def salinity_report(split: Split, inputs: list[str], runs: SalinityRuns, seeds: range) -> Study:
    choices, strengths = _choices(runs), _correlations(split, inputs)
    notes = [*_notes(split, inputs), seeds_note(seeds)]
    study = Study("Salinity study, after Melesse et al. (2020)", _result(choices, split), notes, EC_TERMS)
    _add_errors(study, runs, choices)
    first_runs = runs.chosen_on_test[seeds[0]]
    _add_predictions(study, split, first_runs)
    _add_tree(study, split, first_runs[0], list(strengths.index))
    _add_statistics(study, split, inputs)
    _add_inputs(study, strengths)
    return study


def _result(choices: pd.DataFrame, split: Split) -> str:
    best = choices.loc[choices["test RMSE, on test"].idxmin()]
    return (
        f"Of ten models, {spelled_out(best['model'], EC_TERMS)} predicted electrical conductivity best, with a root "
        f"mean square error of {number(best['test RMSE, on test'])} µS/cm on {len(split.test):,} test samples whose "
        f"mean is {number(split.observed('test').mean())} µS/cm. As in the paper, its inputs were chosen on those "
        f"same samples. With inputs chosen without them, its error is {number(best['test RMSE, without test'])} µS/cm."
    )


def _notes(split: Split, inputs: list[str]) -> list[str]:
    train, test = (
        f"{len(rows):,} samples ({day(rows['sampled_at'].min())} to {day(rows['sampled_at'].max())})"
        for rows in (split.train, split.test)
    )
    notes = [
        f"The models were trained on the earliest {train} and tested on the latest {test}. "
        "Only samples with conductivity and every input are used.",
        "Every number here is this study's own. The paper's data, from the Babol-Rood River, is not public, so its "
        "results cannot be compared with these.",
    ]
    if absent := [code for code in EC_INPUTS if code not in inputs]:
        notes.append(f"These inputs of the paper are left out, because too few samples have them: {listed(absent)}.")
    if "tds" in inputs and tds_is_computed(pd.concat([split.train, split.test])):
        notes.append(
            "In these files, total dissolved solids are a fixed multiple of conductivity, so they were probably "
            "calculated from it. A model that uses them only learns that multiple."
        )
    return notes


def _add_errors(study: Study, runs: SalinityRuns, choices: pd.DataFrame) -> None:
    captions = {
        "test": f"This study's errors in EC, with each model on its best combination of inputs. {_METRIC_UNITS} "
        "The combination was chosen on these same samples, so errors on new samples will probably be larger. "
        "Its counterpart in the paper is Table 5.",
        "train": f"This study's errors in EC on the samples that the models were fitted to. {_METRIC_UNITS}",
    }
    study.add_metrics(metrics_by_seed(runs.chosen_on_test), _METRICS, captions)
    study.add_table(
        "choices",
        "Inputs chosen with and without the test samples",
        "This study's RMSE on the test samples, in µS/cm, for two ways to choose each model's combination of inputs. "
        "“On test” is the paper's way. “Without test” chooses on three successive periods of the training samples, "
        "so its RMSE is the better guide to new samples.",
        choices,
    )
    table = _rmse_table(runs.every_combination)
    study.add_table(
        "rmse_by_combination",
        "RMSE by model and combination of inputs",
        "This study's RMSE of EC, in µS/cm. Each numbered column is a combination of inputs; the last table lists "
        "them. Its counterpart in the paper is Table 4.",
        table,
        table.assign(split=table["split"].map(PART_TITLES)).rename(columns={"split": "samples"}),
    )


def _add_predictions(study: Study, split: Split, runs: list[Run]) -> None:
    observed, predicted = split.observed("test"), {run.recipe.model: run.predicted["test"] for run in runs}
    study.add_figure(
        "time_series",
        "Measured and predicted EC over time",
        "The measured EC of the test samples and this study's predictions, in µS/cm. A line joins the samples of one "
        "station. Its counterpart in the paper is Figure 4.",
        partial(figures.time_series, split.test, predicted),
    )
    study.add_figure(
        "scatter",
        "Predicted against measured EC",
        "This study's prediction for each test sample against its measured EC, in µS/cm. Perfect predictions lie on "
        "the grey line. Its counterpart in the paper is Figure 4.",
        partial(figures.scatter, observed, predicted),
    )
    study.add_figure(
        "box_plot",
        "Spread of the predictions",
        "The measured EC of the test samples beside this study's predictions, in µS/cm. A box holds the middle half "
        "of the values, and the dashed line is the measured median. Its counterpart in the paper is Figure 5.",
        partial(figures.box_plot, observed, predicted),
    )
    study.add_figure(
        "taylor",
        "Taylor diagram",
        "The standard deviation of this study's predictions of the test samples, in µS/cm, and their correlation with "
        "the measured EC. The nearer a model is to the star, the better. Its counterpart in the paper is Figure 6.",
        partial(figures.taylor_diagram, observed, predicted),
    )
    study.add_csv("test_predictions", split.test[["station_id", "sampled_at"]].assign(observed=observed, **predicted))


def _add_tree(study: Study, split: Split, m5p: Run, ranked: list[str]) -> None:
    # Min-max scaling changes no split and no prediction, so the tree is shown in the inputs' own units.
    inputs = ranked[: m5p.recipe.n_inputs]
    tree = M5PRegressor(**m5p.recipe.parameters).fit(split.train[inputs], split.observed("train"))
    key = "; ".join(f"{code} = {with_unit(code)}" for code in inputs)
    study.add_figure(
        "m5p_tree",
        "The M5P tree",
        "This study's tree, on its best combination of inputs. Each leaf gives EC in µS/cm, and counts its training "
        f"samples as rows. Inputs: {key}. Its counterpart in the paper is Figure 2.",
        partial(tree_figure, tree, "ec"),
    )
    study.add_text(
        "m5p_tree",
        "The M5P tree's equations",
        "This study's whole tree as rules, with each leaf's smoothed equation for EC in µS/cm. The inputs and their "
        "units are those of the figure above.",
        tree.describe(target="ec"),
    )


def _add_statistics(study: Study, split: Split, inputs: list[str]) -> None:
    names, codes = ["min", "max", "mean", "std"], [*inputs, "ec"]
    table = pd.DataFrame({"parameter": codes, "unit": [PARAMETERS[code].unit for code in codes]})
    shown = pd.DataFrame({"parameter": map(with_unit, codes)})
    for part in SPLITS:
        statistics = getattr(split, part)[[*inputs, "y"]].agg(names)
        for name in names:
            values = statistics.loc[name].to_numpy()
            table[f"{part} {name}"] = shown[f"{PART_TITLES[part]}: {STATISTIC_TITLES[name]}"] = values
    study.add_table(
        "statistics",
        "The samples",
        "This study's training and test samples, in the unit beside each parameter. "
        "Its counterpart in the paper is Table 1.",
        table,
        shown,
    )


def _add_inputs(study: Study, strengths: pd.Series) -> None:
    ranked = list(strengths.index)
    study.add_table(
        "correlations",
        "Correlation with EC",
        "Pearson's correlation of each input with EC in this study's training samples, strongest first. It has no "
        "unit, and runs from −1 to 1. Its counterpart in the paper is Table 2.",
        pd.DataFrame({"input": ranked, "pearson r": strengths.to_numpy()}),
        pd.DataFrame({"input": map(with_unit, ranked), "correlation": strengths.to_numpy()}),
    )
    counts = range(1, len(ranked) + 1)
    study.add_table(
        "combinations",
        "Combinations of inputs",
        "This study's combinations. Each adds the input with the next strongest correlation. "
        "Its counterpart in the paper is Table 3.",
        pd.DataFrame({"combination": counts, "inputs": [", ".join(ranked[:count]) for count in counts]}),
        pd.DataFrame({"combination": counts, "inputs": [listed(ranked[:count]) for count in counts]}),
    )


def _correlations(split: Split, inputs: list[str]) -> pd.Series:
    """Of each input with EC, strongest first."""
    strengths = pd.Series(correlations(split.train[inputs].to_numpy(), split.observed("train")), inputs)
    return strengths.sort_values(key=lambda r: -r.abs(), kind="stable")


def _rmse_table(runs_by_seed: dict[int, list[Run]]) -> pd.DataFrame:
    rows = [
        (run.recipe.model, part, run.recipe.n_inputs, run.scores[part]["rmse"])
        for runs in runs_by_seed.values()
        for run in runs
        for part in SPLITS
    ]
    frame = pd.DataFrame(rows, columns=["model", "split", "combination", "rmse"])
    return frame.pivot_table("rmse", ["model", "split"], "combination", "median", sort=False).reset_index()


def _choices(runs: SalinityRuns) -> pd.DataFrame:
    """Combinations and parameters are those of the first seed."""
    table = pd.DataFrame({"model": list(EC_PAPER)})
    for name, by_seed in (("on test", runs.chosen_on_test), ("without test", runs.chosen_without_test)):
        first = next(iter(by_seed.values()))
        table[f"combination, {name}"] = [run.recipe.n_inputs for run in first]
        if any(run.recipe.parameters for run in first):
            table[f"parameters, {name}"] = [json.dumps(run.recipe.parameters) for run in first]
        errors = pd.DataFrame([[run.test_rmse for run in of_seed] for of_seed in by_seed.values()])
        table[f"test RMSE, {name}"] = errors.median()
    return table
