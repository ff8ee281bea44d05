"""The training engine's protocol, without Prefect or storage."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import skops.io
from helpers import river, samples_of, settings_with

from riverwq.training.backfill import replay
from riverwq.training.candidates import BLEND, EC_PAPER, WQI_PAPER, Candidate
from riverwq.training.champion import Champion, questions_of, unanswered
from riverwq.training.due import Conditions, why_due
from riverwq.training.engine import train
from riverwq.training.fitting import Recipe, fit
from riverwq.training.problem import pose
from riverwq.training.selection import choose
from riverwq.training.tables import training_tables
from riverwq.training.targets import TARGETS
from riverwq.training.trials import Trial
from riverwq.wqi import with_wqi
from schemas.errors import StoreError, TooLittleDataError
from schemas.parameters import CODES
from schemas.settings import Settings

SAMPLES = samples_of(river())
SETTINGS = settings_with()
QUICK = settings_with(
    skip=["BA-RF", "RS-RF", "RC-RF", "AR-RF", "GBR", "AB", "XGBoost + linear", "RF + linear", "XGBoost"]
)
ON_SAMPLES = [name for name, target in TARGETS.items() if not target.is_daily]
CHOSEN = ["model", "rank", "n_inputs", "parameters", "validation_mae"]


def leaderboard(training):
    return training_tables(training)["leaderboard"]


def changed_from(samples, start):
    noise = np.random.default_rng(0).uniform(0.3, 3, (len(samples), len(CODES)))
    changed = samples[list(CODES)] * np.where((samples["sampled_at"] >= start).to_numpy()[:, None], noise, 1)
    return samples_of(changed.assign(station=samples["station_id"], date=samples["sampled_at"]))


@pytest.mark.parametrize("target", ON_SAMPLES)
def test_changing_the_holdout_changes_no_selection(target):
    before = train(pose(TARGETS[target], SAMPLES, QUICK))
    start = before.problem.held_out["sampled_at"].min()
    after = train(pose(TARGETS[target], changed_from(SAMPLES, start), QUICK))
    assert (after.choice.trial.recipe, after.choice.reason) == (before.choice.trial.recipe, before.choice.reason)
    pd.testing.assert_frame_equal(leaderboard(after)[CHOSEN], leaderboard(before)[CHOSEN])
    assert (leaderboard(after)["holdout_mae"] != leaderboard(before)["holdout_mae"]).all()


@pytest.mark.parametrize("target", ["ec", "ec_forecast"])
def test_on_pure_noise_a_baseline_is_served_for_most_seeds(target):
    served = []
    for seed in range(7):
        frame = river(months=36, seed=seed)
        frame["ec"] = 500 + np.random.default_rng(seed).normal(0, 30, len(frame))
        frame["hco3"] = np.nan  # or the chemistry would mark these samples as doubtful
        served.append(
            TARGETS[target]
            .candidates[train(pose(TARGETS[target], samples_of(frame), QUICK)).choice.trial.recipe.model]
            .family
        )
    assert served.count("baseline") > len(served) / 2


def test_a_challenger_needs_two_percent_less_error():
    problem = pose(TARGETS["wqi"], SAMPLES, SETTINGS)
    incumbent, near, better = (
        Trial(Recipe(model), validation=problem.validation["y"].to_numpy() + error)
        for model, error in (("GP", 1), ("SVR", 0.99), ("SVR", 0.97))
    )
    assert choose(problem, [near, incumbent], incumbent).trial is incumbent
    assert choose(problem, [better, incumbent], incumbent).trial is better


def test_a_candidate_that_fails_keeps_its_row(monkeypatch):
    monkeypatch.setitem(TARGETS["ec"].candidates, "ion chemistry", Candidate("extended", lambda: 1 / 0))
    board = leaderboard(train(pose(TARGETS["ec"], SAMPLES, QUICK))).set_index("model")
    assert list(board.loc["ion chemistry", ["status", "message"]]) == ["failed", "ZeroDivisionError: division by zero"]
    assert list(board["rank"].dropna()) == list(range(1, len(board)))


def test_a_candidate_out_of_time_keeps_its_row():
    def hurried(problem, jobs):
        from riverwq.training.trials import try_recipes

        rushed = replace(problem, settings=settings_with(time_limit_seconds=1e-9).training)
        return [try_recipes(rushed if recipes[0].model == "SVR" else problem, recipes) for recipes in jobs]

    board = leaderboard(train(pose(TARGETS["wqi"], SAMPLES, QUICK), run=hurried)).set_index("model")
    assert board.loc["SVR", "status"] == "timed_out"


def test_the_cap_on_rows_is_recorded():
    board = leaderboard(train(pose(TARGETS["wqi"], SAMPLES, settings_with(max_rows_costly=50, skip=["GBR", "AB"]))))
    assert dict(board[["model", "row_cap"]].dropna().values) == {"GP": 50, "SVR": 50, "ANN": 50}


def test_a_network_past_the_cap_on_cases_still_trains_on_every_season():
    problem = pose(TARGETS["ec_forecast"], samples_of(river(stations=40)), settings_with(max_rows=300))
    assert 290 <= len(problem.cases) <= 300
    assert problem.cases["sampled_at"].iloc[problem.holdouts[0].fit].dt.month.nunique() == 12


def test_too_little_data_is_told():
    with pytest.raises(TooLittleDataError, match="20 usable samples, where 60 are needed"):
        pose(TARGETS["ec"], samples_of(river(months=5)), SETTINGS)


def test_tds_that_was_computed_from_ec_is_no_input():
    problem = pose(TARGETS["ec"], SAMPLES.assign(tds=(0.64 * SAMPLES["ec"]).round()), SETTINGS)
    assert "tds" not in problem.inputs["test"] and "TDS is a fixed multiple" in problem.notes[0]
    assert "tds" in pose(TARGETS["ec"], SAMPLES, SETTINGS).inputs["test"]


def test_tds_that_only_some_stations_compute_is_no_input_and_alone_is_no_case():
    samples = SAMPLES.assign(tds=SAMPLES["tds"].mask(SAMPLES["station_id"] < "SYN-03", (0.65 * SAMPLES["ec"]).round()))
    samples.loc[:9, ["ca", "mg", "na", "hco3", "cl", "so4"]] = np.nan
    problem = pose(TARGETS["ec"], samples, SETTINGS)
    assert "tds" not in problem.inputs["test"] and len(problem.cases) == len(samples) - 10


def test_the_holdouts_gaps_shape_no_earlier_case():
    def earlier_cases(code):
        samples = samples_of(river().assign(**{code: lambda rows: rows[code].mask(rows.index >= len(rows) - 12)}))
        return pose(TARGETS["wqi_partial"], samples, SETTINGS).validation

    pd.testing.assert_frame_equal(earlier_cases("tss"), earlier_cases("cl"))


def test_a_sample_far_from_its_chemistry_is_scored_and_not_fitted():
    problem = pose(TARGETS["ec"], SAMPLES.assign(ec=SAMPLES["ec"].mask(SAMPLES.index == 30, 9000)), SETTINGS)
    assert 30 in problem.validation.index
    assert 30 not in fit(problem, Recipe("linear"), np.arange(len(problem.cases)))[1]


@pytest.mark.parametrize(
    ("target", "model"),
    [
        (name, model)
        for name, target in TARGETS.items()
        if name not in ("wqi_forecast", "daily")
        for model in target.candidates
        if model != BLEND
    ],
)
def test_every_candidate_survives_storage(target, model):
    problem = pose(TARGETS[target], SAMPLES, SETTINGS)
    fitted = fit(problem, Recipe(model), problem.folds[0].fit)[0]
    loaded = Champion.from_bytes(Champion(fitted, None).to_bytes()).fitted
    np.testing.assert_array_equal(loaded.predict(problem.held_out), fitted.predict(problem.held_out))


def test_a_parameter_outside_the_built_in_columns_is_an_input_and_part_of_the_question():
    profile = {"zn": {"weight": 1, "standard": 10}, "cl": {"weight": 1, "standard": 250}}
    settings = Settings.model_validate({"wqi": {"profile": "own", "profiles": {"own": profile}}})
    samples, changed = (with_wqi(SAMPLES.assign(zn=factor * SAMPLES["so4"]), settings.wqi) for factor in (1, 2))
    problem = pose(TARGETS["wqi"], samples, settings)
    assert set(fit(problem, Recipe("SVR"), problem.folds[0].fit)[0].inputs_used["test"]) == {"zn", "cl"}
    assert unanswered(*(questions_of(TARGETS["wqi"], frame, settings.wqi) for frame in (samples, changed))).all()


def test_a_stored_model_may_hold_nothing_foreign():
    with pytest.raises(StoreError, match="is not loaded"):
        Champion.from_bytes(skops.io.dumps(print))


def test_both_papers_ten_models_compete():
    assert list(EC_PAPER) == [
        f"{hybrid}{base}" for hybrid in ("", "BA-", "RS-", "RC-", "AR-") for base in ("M5P", "RF")
    ]
    assert set(WQI_PAPER) == {"ANN", "SVR", "ELM", "DTR", "RF", "AB", "GBR", "XGBR", "GP", "KNN"}


def test_intervals_cover_about_nine_in_ten_and_chances_are_chances():
    training = train(pose(TARGETS["wqi_forecast"], samples := samples_of(river(12, 96)), QUICK))
    assert (
        84
        < leaderboard(training).set_index("model").loc[training.choice.trial.recipe.model, "holdout_coverage_90"]
        < 96
    )
    answers = training.champion.answer(questions_of(TARGETS["wqi_forecast"], samples, QUICK.wqi))
    assert (answers.loc[answers["upper_90"] < answers["next_boundary"], "chance_above"] < 0.11).all()
    assert (answers.loc[answers["lower_90"] > answers["next_boundary"], "chance_above"] > 0.89).all()


@pytest.mark.parametrize("target", ["ec", "wqi_partial", "wqi_forecast"])
def test_later_data_leaves_a_past_backfill_unchanged(target):
    frame = river()
    samples = samples_of(frame.assign(bod5=frame["bod5"].mask(frame.index % 5 == 0)))

    def replayed(known):
        return pd.concat(
            answers for _, answers in replay(TARGETS[target], known, QUICK, date(2022, 9, 1), date(2022, 12, 1))
        ).reset_index(drop=True)

    early = replayed(samples[samples["sampled_at"] < "2023-01-01"].reset_index(drop=True))
    assert early["replayed_month"].nunique() >= 3
    pd.testing.assert_frame_equal(replayed(changed_from(samples, "2023-01-01")), early)


NOW = Conditions.now(TARGETS["ec"], SAMPLES, SETTINGS, date(2024, 3, 1))
TRAINED = NOW.recorded(1, "ec", "trained", "it was asked for")
NO_LIVE = pd.DataFrame(columns=["station_id", "sampled_at", "observed", "predicted", "typical_error"])


@pytest.mark.parametrize(
    ("then", "reason"),
    [
        ({"month": date(2024, 1, 1), "samples": 180}, None),
        ({"month": date(2023, 12, 1)}, "3 months have passed"),
        ({"samples": 174}, "there is 10% more data"),
        ({"settings_hash": "other"}, "settings changed"),
        ({"libraries": "scikit-learn 1.0"}, "libraries changed"),
        ({"status": "failed"}, "its last training failed"),
    ],
)
def test_when_training_is_due(then, reason):
    assert why_due(NOW, replace(TRAINED, **then), NO_LIVE, SETTINGS) == reason


@pytest.mark.parametrize(("error", "reason"), [(8, None), (20, "its live error is 4.0 times the validated one")])
def test_live_error_makes_training_due(error, reason):
    live = SAMPLES.head(12).assign(observed=500 + error, predicted=500, typical_error=5)
    assert why_due(NOW, TRAINED, live, SETTINGS) == reason
