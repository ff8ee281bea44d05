"""Which cases a model is fitted and scored on, and which of them choose the champion."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from helpers import river, samples_of, settings_with

from riverwq.training.candidates import BLEND, EC_PAPER
from riverwq.training.champion import Champion
from riverwq.training.engine import train
from riverwq.training.fitting import Recipe, fit
from riverwq.training.problem import pose
from riverwq.training.ranking import error_units
from riverwq.training.selection import choose
from riverwq.training.tables import training_tables
from riverwq.training.targets import TARGETS
from riverwq.training.trials import Trial, in_rank_order, try_recipes

SETTINGS = settings_with(skip=[*(name for name in EC_PAPER if name not in ("M5P", "RF")), "XGBoost"])
SAMPLES = samples_of(river())


def of_sources(**frames):
    named = [frame.assign(source=name, station=name + frame["station"]) for name, frame in frames.items()]
    return samples_of(pd.concat(named, ignore_index=True))


@pytest.mark.parametrize("target", [name for name, target in TARGETS.items() if not target.is_daily])
def test_no_model_is_scored_on_a_case_earlier_than_one_that_it_was_fitted_on(target):
    samples = of_sources(long=river(2, 120), short=river(4, 36, 1), old=river(2, 48, 2, date(2016, 12, 1)))
    problem = pose(TARGETS[target], samples, SETTINGS)
    for cut in (*problem.folds, *problem.holdouts):
        fitted, scored = problem.cases.iloc[cut.fit], problem.cases.iloc[cut.score]
        assert fitted["sampled_at"].max() < scored["asked_at"].min()
        assert fitted.index.intersection(problem.held_out.index).empty
    shares = problem.held_out["source"].value_counts() / problem.cases["source"].value_counts()
    assert list(shares) == pytest.approx([0.2] * 3, abs=0.04)


def test_sources_of_the_same_years_share_their_fits():
    problem = pose(TARGETS["ec"], of_sources(one=river(), other=river(seed=1)), SETTINGS)
    assert (len(problem.folds), len(problem.holdouts)) == (3, 1)


def test_samples_whose_ions_do_not_balance_choose_nothing_and_are_reported():
    bad = pose(TARGETS["ec"], SAMPLES, SETTINGS).validation.index[[5, 40, 80]]
    tables = [
        training_tables(
            train(pose(TARGETS["ec"], SAMPLES.assign(na=SAMPLES["na"].mask(SAMPLES.index.isin(bad), na)), SETTINGS))
        )
        for na in (400, 4000)
    ]
    chosen = ["model", "rank", "parameters", "validation_mae"]
    pd.testing.assert_frame_equal(*(table["leaderboard"][chosen] for table in tables))
    counts = tables[0]["source_metrics"].query("situation == 'ions do not balance' and metric == 'count'")
    assert set(counts["value"]) == {3}


def test_a_source_whose_ions_mostly_do_not_balance_is_still_learnt():
    problem = pose(TARGETS["ec"], SAMPLES.assign(na=3 * SAMPLES["na"] + 50), SETTINGS)
    assert set(problem.cases["situation"]) == {"ions do not balance"} and problem.is_choosing.all()


def test_the_saltiest_source_does_not_choose_for_all():
    problem = pose(TARGETS["ec"], of_sources(salty=river(), fresh=river(seed=1)), SETTINGS)
    observed, is_salty = problem.validation["y"].to_numpy(), (problem.validation["source"] == "salty").to_numpy()
    baseline, for_salty, for_both = (
        Trial(Recipe(model), validation=observed + np.where(is_salty, *errors))
        for model, errors in (("linear", (100, 4)), ("RF", (70, 6)), ("M5P", (80, 2)))
    )
    problem = replace(problem, error_units=error_units(problem, [baseline.validation]))
    assert problem.error_units == pytest.approx({"salty": 100, "fresh": 4})
    assert choose(problem, [baseline, for_salty, for_both], None).trial is for_both
    assert in_rank_order(problem, [for_salty, for_both])[0] is for_both


def test_a_blend_is_served_unless_one_model_is_clearly_better():
    problem = pose(TARGETS["ec"], SAMPLES, SETTINGS)
    observed = problem.validation["y"].to_numpy()
    errors = np.random.default_rng(0).uniform(0, 10, len(observed))
    blend = Trial(Recipe(BLEND, {"members": [{"model": "M5P"}, {"model": "RF"}]}), validation=observed + errors)
    lucky, better = (Trial(Recipe("M5P"), validation=observed + share * errors[::-1]) for share in (0.99, 0.5))
    assert choose(problem, [lucky, blend], None).trial is blend
    assert choose(problem, [better, blend], None).trial is better


@pytest.fixture(scope="module")
def training():
    return train(pose(TARGETS["ec"], SAMPLES, SETTINGS))


def test_a_blend_is_fitted_and_stored_as_it_was_scored(training):
    (blend,) = (trial for trial in training.trials if trial.recipe.model == BLEND)
    problem = training.problem
    kinds = [TARGETS["ec"].candidates[member.model].kind for member in blend.recipe.members]
    assert sorted(kinds) == ["chemistry", "linear", "trees"]
    np.testing.assert_allclose(try_recipes(problem, [blend.recipe]).validation, blend.validation)
    stored = Champion(fit(problem, blend.recipe, problem.holdouts[0].fit)[0], None).to_bytes()
    np.testing.assert_allclose(Champion.from_bytes(stored).fitted.predict(problem.held_out), blend.holdout)


def test_coverage_is_shown_only_for_cases_that_did_not_make_the_intervals(training):
    tables = training_tables(training)
    for name in ("metrics", "source_metrics", "station_metrics"):
        assert set(tables[name].query("metric == 'coverage_90'")["split"]) == {"holdout"}
