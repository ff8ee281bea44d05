"""The salinity study of Melesse et al. (2020): ten models of EC, each on every input combination."""

from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from riverwq.samples import is_measured
from riverwq.studies.outputs import Study
from riverwq.studies.runs import LEAST_SAMPLES, Bench, Progress, Run, Split
from riverwq.studies.salinity_report import SalinityRuns, salinity_report
from riverwq.training.candidates import EC_INPUTS, EC_PAPER
from riverwq.training.fitting import Recipe
from schemas.errors import TooLittleDataError

TRAIN_SHARE = 0.7
_FOLD_ENDS = (0.4, 0.6, 0.8, 1.0)  # shares of the training part


def salinity_study(samples: pd.DataFrame, seeds: range, tune: bool, say: Progress) -> Study:
    rows, inputs = complete_samples(samples)
    cut = int(TRAIN_SHARE * len(rows))
    split = Split(rows.iloc[:cut], rows.iloc[cut:])
    every, on_test, without_test = {}, {}, {}
    for seed in seeds:
        say(
            f"Seed {seed}: ten models on {len(inputs)} combinations, "
            f"{cut:,} samples to train and {len(rows) - cut:,} to test"
        )
        bench = Bench(EC_PAPER, seed)
        every[seed] = bench.run(every_combination(len(inputs)), split)
        on_test[seed] = _chosen_on_test(bench, every[seed], split, tune)
        without_test[seed] = _chosen_without_test(bench, every[seed], len(inputs), split, tune)
    return salinity_report(split, inputs, SalinityRuns(every, on_test, without_test), seeds)


def complete_samples(samples: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The samples that have EC and every input that the sources share, oldest first, and those inputs."""
    rows = samples[samples["ec"].notna()]
    present = rows[list(EC_INPUTS)].notna()
    measured = present.groupby(rows["source"]).agg(is_measured)
    # A source with at most half as many inputs as the fullest one is ignored here, so that it removes no input.
    counts = measured.sum(axis=1)
    shared = measured[2 * counts > counts.max()].all()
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


def _chosen_on_test(bench: Bench, runs: list[Run], split: Split, tune: bool) -> list[Run]:
    best = [
        min((run for run in runs if run.recipe.model == model), key=lambda run: run.test_rmse) for model in EC_PAPER
    ]
    return bench.run(bench.tuned([run.recipe for run in best], [split]), split) if tune else best


def _chosen_without_test(bench: Bench, runs: list[Run], inputs: int, split: Split, tune: bool) -> list[Run]:
    """As in the pipeline, a combination is chosen for M5P and for RF, and their hybrids use the same one."""
    ends = [round(share * len(split.train)) for share in _FOLD_ENDS]
    folds = [Split(split.train.iloc[:start], split.train.iloc[start:end]) for start, end in pairwise(ends)]
    base = bench.best_on(every_combination(inputs, ("M5P", "RF")), folds)
    recipes = [Recipe(model, n_inputs=base[one.inputs_like or model].n_inputs) for model, one in EC_PAPER.items()]
    if tune:
        return bench.run(bench.tuned(recipes, folds), split)
    return [run for run in runs if run.recipe in recipes]  # these are already fitted
