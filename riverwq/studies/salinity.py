"""The salinity study of Melesse et al. (2020): ten models of EC, each on every input combination."""

import json
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from riverwq.models import M5PRegressor
from riverwq.report.formats import day
from riverwq.samples import is_measured
from riverwq.studies import salinity_figures as figures
from riverwq.studies.outputs import Study, seeds_note
from riverwq.studies.runs import LEAST_SAMPLES, SPLITS, Bench, Progress, Run, Split, metrics_by_seed
from riverwq.studies.tree_figure import tree_figure
from riverwq.training.candidates import EC_INPUTS, EC_PAPER
from riverwq.training.cases import tds_is_computed
from riverwq.training.fitting import Recipe
from riverwq.training.wrappers import correlations
from schemas.errors import TooLittleDataError
from schemas.parameters import PARAMETERS

TRAIN_SHARE = 0.7
_FOLD_ENDS = (0.4, 0.6, 0.8, 1.0)  # of the training part
_METRICS = ("rmse", "mae", "r2", "nse", "pbias")


def salinity_study(samples: pd.DataFrame, seeds: range, tune: bool, say: Progress) -> Study:
    rows, inputs = complete_samples(samples)
    cut = int(TRAIN_SHARE * len(rows))
    split = Split(rows.iloc[:cut], rows.iloc[cut:])
    cells, final, blind = {}, {}, {}
    for seed in seeds:
        say(
            f"Seed {seed}: ten models on {len(inputs)} combinations, "
            f"{cut:,} samples to train and {len(rows) - cut:,} to test"
        )
        bench = Bench(EC_PAPER, seed)
        cells[seed] = bench.run(every_combination(len(inputs)), split)
        final[seed] = _chosen_on_test(bench, cells[seed], split, tune)
        blind[seed] = _chosen_without_test(bench, len(inputs), split, tune)

    say("Drawing")
    study = Study("Salinity study, after Melesse et al. (2020)", [*_notes(rows, split, inputs), seeds_note(seeds)])
    ranked = _add_inputs(study, split, inputs)
    study.add_table(
        "rmse_by_combination",
        "RMSE by model and input combination",
        _rmse_table(cells),
        "In µS/cm; the paper's Table 4.",
    )
    about = "The paper's Table 5. As there, each model's inputs were chosen on this part, so these figures flatter it."
    study.add_metrics(metrics_by_seed(final), _METRICS, about)
    about = (
        "The second choice is made on three rolling folds of the training part. "
        "Its RMSE is the one to expect on new samples."
    )
    study.add_table("choices", "Chosen on the test part, and without it", _choices(final, blind), about)
    _add_figures(study, split, final[seeds[0]], ranked)
    return study


def complete_samples(samples: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """In order of time: the samples with EC and every input that the sources share."""
    rows = samples[samples["ec"].notna()]
    present = rows[list(EC_INPUTS)].notna()
    measured = present.groupby(rows["source"]).agg(is_measured)
    # A source with few of the inputs gives way, and not the inputs.
    shared = measured[2 * measured.sum(axis=1) > measured.sum(axis=1).max()].all()
    inputs = [code for code in EC_INPUTS if shared[code] and present[code].any()]
    while inputs and present[inputs].all(axis=1).sum() < LEAST_SAMPLES:
        inputs.remove(present[inputs].sum().idxmin())
    if not inputs:
        raise TooLittleDataError(
            f"The EC study needs {LEAST_SAMPLES} samples with EC and any of {', '.join(EC_INPUTS)}. "
            f"These files have {present.any(axis=1).sum()}; `riverwq check FILE` shows how each is read."
        )
    rows = rows[present[inputs].all(axis=1)].sort_values("sampled_at", kind="stable")
    return rows[["station_id", "sampled_at", *inputs]].assign(y=rows["ec"]), inputs


def every_combination(inputs: int, models: Sequence[str] = tuple(EC_PAPER)) -> list[Recipe]:
    return [Recipe(model, n_inputs=count) for model in models for count in range(1, inputs + 1)]


def _chosen_on_test(bench: Bench, cells: list[Run], split: Split, tune: bool) -> list[Run]:
    best = [
        min((run for run in cells if run.recipe.model == model), key=lambda run: run.test_rmse) for model in EC_PAPER
    ]
    return bench.run(bench.tuned([run.recipe for run in best], [split]), split) if tune else best


def _chosen_without_test(bench: Bench, inputs: int, split: Split, tune: bool) -> list[Run]:
    """As in the pipeline, the two base learners choose the combination for their hybrids."""
    ends = [round(share * len(split.train)) for share in _FOLD_ENDS]
    folds = [Split(split.train.iloc[:start], split.train.iloc[start:end]) for start, end in pairwise(ends)]
    base = bench.best_on(every_combination(inputs, ("M5P", "RF")), folds)
    recipes = [Recipe(model, n_inputs=base[one.inputs_like or model].n_inputs) for model, one in EC_PAPER.items()]
    return bench.run(bench.tuned(recipes, folds) if tune else recipes, split)


def _notes(rows: pd.DataFrame, split: Split, inputs: list[str]) -> list[str]:
    spans = {
        part: f"{len(frame):,} samples, {day(frame['sampled_at'].min())} to {day(frame['sampled_at'].max())}"
        for part, frame in vars(split).items()
    }
    notes = [
        f"Training part: {spans['train']}. Test part: {spans['test']}. Only samples with EC and every input are used.",
        "The paper's own record, of the Babol-Rood, is not public, so its figures cannot be set beside these.",
    ]
    if absent := [code for code in EC_INPUTS if code not in inputs]:
        notes.append(f"Too few samples have {', '.join(absent)}, so the combinations do without.")
    if "tds" in inputs and tds_is_computed(rows):
        notes.append("TDS is a fixed multiple of EC here. A model that uses it only recovers that factor.")
    return notes


def _add_inputs(study: Study, split: Split, inputs: list[str]) -> list[str]:
    """The inputs, by the strength of their correlation with EC."""
    parts = [
        getattr(split, part)[[*inputs, "y"]]
        .rename(columns={"y": "ec"})
        .agg(["min", "max", "mean", "std"])
        .T.add_prefix(f"{part} ")
        for part in SPLITS
    ]
    statistics = pd.concat(parts, axis=1).reset_index(names="parameter")
    statistics.insert(1, "unit", [PARAMETERS[code].unit for code in statistics["parameter"]])
    study.add_table("statistics", "Descriptive statistics", statistics, "The paper's Table 1.")

    r = pd.Series(correlations(split.train[inputs].to_numpy(), split.observed("train")), inputs)
    ranked = r.sort_values(key=lambda r: -r.abs(), kind="stable")
    table = ranked.rename("pearson r").reset_index(name="pearson r").rename(columns={"index": "input"})
    study.add_table("correlations", "Correlation with EC", table, "On the training part; the paper's Table 2.")
    combinations = [(count, ", ".join(ranked.index[:count])) for count in range(1, len(inputs) + 1)]
    study.add_table(
        "combinations",
        "Input combinations",
        pd.DataFrame(combinations, columns=["combination", "inputs"]),
        "The paper's Table 3.",
    )
    return list(ranked.index)


def _rmse_table(cells: dict[int, list[Run]]) -> pd.DataFrame:
    rows = [
        (run.recipe.model, part, run.recipe.n_inputs, run.scores[part]["rmse"])
        for runs in cells.values()
        for run in runs
        for part in SPLITS
    ]
    frame = pd.DataFrame(rows, columns=["model", "split", "combination", "rmse"])
    return frame.pivot_table("rmse", ["model", "split"], "combination", "median", sort=False).reset_index()


def _choices(final: dict[int, list[Run]], blind: dict[int, list[Run]]) -> pd.DataFrame:
    """Combinations and parameters are those of the first seed."""
    table = pd.DataFrame({"model": list(EC_PAPER)})
    for name, runs in (("on test", final), ("without test", blind)):
        first = next(iter(runs.values()))
        table[f"combination, {name}"] = [run.recipe.n_inputs for run in first]
        if any(run.recipe.parameters for run in first):
            table[f"parameters, {name}"] = [json.dumps(run.recipe.parameters) for run in first]
        table[f"test RMSE, {name}"] = pd.DataFrame(
            [[run.test_rmse for run in of_seed] for of_seed in runs.values()]
        ).median()
    return table


def _add_figures(study: Study, split: Split, runs: list[Run], ranked: list[str]) -> None:
    observed, predicted = split.observed("test"), {run.recipe.model: run.predicted["test"] for run in runs}
    study.add_figure(
        "time_series",
        "Measured and predicted EC",
        figures.time_series(split.test, predicted),
        "The test part; the paper's Figure 4.",
    )
    study.add_figure(
        "scatter",
        "Predicted against measured EC",
        figures.scatter(observed, predicted),
        "The test part; the paper's Figure 4.",
    )
    study.add_figure(
        "box_plot",
        "Spread of the predictions",
        figures.box_plot(observed, predicted),
        "The test part; the paper's Figure 5.",
    )
    study.add_figure(
        "taylor", "Taylor diagram", figures.taylor_diagram(observed, predicted), "The test part; the paper's Figure 6."
    )
    # Min-max scaling changes no split and no prediction, so the tree is shown in the inputs' own units.
    recipe = runs[0].recipe
    tree = M5PRegressor(**recipe.parameters).fit(split.train[ranked[: recipe.n_inputs]], split.observed("train"))
    study.add_figure(
        "m5p_tree", "The M5P tree", tree_figure(tree, "ec"), "On its chosen combination; the paper's Figure 2."
    )
    study.add_text(
        "m5p_tree", "The M5P tree's equations", tree.describe(target="ec"), "After smoothing, in stored units."
    )
    predictions = split.test[["station_id", "sampled_at"]].assign(observed=observed, **predicted)
    study.add_csv("test_predictions", predictions)
