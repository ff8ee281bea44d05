"""What a forecast knows, what moves it, and when it is issued again."""

import numpy as np
import pandas as pd
import pytest
from helpers import river, samples_of, settings_with

from riverwq.training.champion import questions_of, unanswered
from riverwq.training.engine import train
from riverwq.training.fitting import Recipe, fit
from riverwq.training.problem import pose
from riverwq.training.scoring import without_ground
from riverwq.training.targets import TARGETS

SETTINGS = settings_with(skip=["XGBoost", "RF", "XGBoost + linear", "RF + linear"])
RIVER = river().assign(river_km=lambda rows: 100.0 - rows["station"].str[-2:].astype(int))
SAMPLES = samples_of(RIVER)
EC = TARGETS["ec_forecast"]


def ec_times(factor, months):
    """SYN-01's last few EC values are multiplied."""
    rows = SAMPLES.index[SAMPLES["station_id"] == "SYN-01"][-months:]
    return SAMPLES.assign(ec=SAMPLES["ec"].mask(SAMPLES.index.isin(rows), SAMPLES["ec"] * factor))


def asked(samples, answered=None):
    return questions_of(EC, samples, SETTINGS.wqi, answered)


@pytest.mark.parametrize("name", ["ec_forecast", "wqi_forecast"])
def test_a_forecast_knows_nothing_after_its_month_of_issue(name):
    cases = TARGETS[name].cases(SAMPLES, SETTINGS.wqi).loc[lambda cases: cases["issued_month"] == "2022-06-01"]
    known = samples_of(RIVER[pd.to_datetime(RIVER["date"]) < "2022-07-01"])
    questions = questions_of(TARGETS[name], known, SETTINGS.wqi)
    assert len(cases) == 12 and cases["x_upstream"].any() and cases["x_discharge"].any()
    cases = cases.drop(columns="y").reset_index(drop=True)
    pd.testing.assert_frame_equal(cases, questions[cases.columns].reset_index(drop=True))


def test_stations_are_forecast_within_three_of_their_own_intervals():
    month, station = SAMPLES["sampled_at"].dt.month, SAMPLES["station_id"]
    has_stopped = SAMPLES["sampled_at"] >= "2023-08-01"
    kept = SAMPLES[~((station == "SYN-01") & ((month % 3 != 1) | has_stopped)) & ~((station == "SYN-02") & has_stopped)]
    assert asked(kept)["station_id"].value_counts().to_dict() == {"SYN-01": 3, "SYN-03": 3, "SYN-04": 3}


@pytest.mark.parametrize("model", EC.candidates)
def test_one_spike_moves_no_candidate_far(model):
    problem = pose(EC, SAMPLES, SETTINGS)
    fitted = fit(problem, Recipe(model), np.arange(len(problem.cases)))[0]
    usual = fitted.predict(asked(SAMPLES))
    for factor in (10, 0.1):
        assert fitted.predict(asked(ec_times(factor, 1))) == pytest.approx(usual, rel=0.15)


def test_a_change_is_followed_as_later_values_confirm_it():
    usual, once, twice, lasting = (
        asked(ec_times(*change))["level"].iloc[0] for change in ((1, 1), (3, 1), (3, 2), (3, 4))
    )
    assert once < 1.1 * usual and twice > 1.3 * usual and lasting > 2.2 * usual


@pytest.mark.parametrize(("leader", "driver"), [("upstream", "x_upstream"), ("discharge", "x_discharge")])
def test_what_leads_a_station_by_a_month_improves_its_forecast(leader, driver):
    rng, dates = np.random.default_rng(0), pd.date_range("2004-01-15", periods=200, freq="MS")
    lead = np.exp(rng.normal(0, 0.2, 201))
    below = pd.DataFrame({"station": "below", "date": dates, "ec": 500 * lead[:-1], "river_km": 1.0})
    above = below.assign(station="above", ec=50 * lead[1:], river_km=9.0)
    frame = pd.concat([below, above], ignore_index=True) if leader == "upstream" else below.assign(discharge=lead[1:])
    training = train(pose(EC, samples_of(frame), SETTINGS))
    cases = training.problem.held_out.assign(predicted=training.choice.trial.holdout)
    cases = cases[(cases["station_id"] == "below") & (cases["situation"] == "1 month ahead")]
    assert (cases["y"] - cases["predicted"]).abs().mean() < 0.75 * (cases["y"] - cases["level"]).abs().mean()
    assert cases["predicted"].corr(cases[driver]) > 0.5


def test_a_wqi_forecast_uses_the_results_that_came_before_bod5():
    pending = RIVER.assign(bod5=RIVER["bod5"].mask(RIVER.index >= len(RIVER) - 8))
    foul = pending.assign(nh4=pending["nh4"].mask(pending["bod5"].isna(), 5 * pending["nh4"]))
    usual, worse = (
        questions_of(TARGETS["wqi_forecast"], samples_of(frame), SETTINGS.wqi)["level"] for frame in (pending, foul)
    )
    assert (worse > usual).all()


def test_a_wqi_over_another_set_of_parameters_is_not_learnt_from():
    samples = SAMPLES.assign(is_present_set=SAMPLES["sampled_at"] >= "2022-01-01")
    assert TARGETS["wqi_forecast"].cases(samples, SETTINGS.wqi)["issued_month"].min() == pd.Timestamp("2022-01-01")


def test_only_a_change_in_its_inputs_issues_a_forecast_again():
    answered = asked(SAMPLES)
    assert not unanswered(asked(SAMPLES.assign(water_temp=1.0), answered), answered).any()
    assert unanswered(asked(ec_times(1.1, 1), answered), answered).all()


def test_a_late_result_revises_an_earlier_months_forecasts_until_they_are_observed():
    november, december = (SAMPLES["sampled_at"].dt.to_period("M") == month for month in ("2023-11", "2023-12"))
    answered = asked(SAMPLES.assign(ec=SAMPLES["ec"].mask(november))[~december])
    questions = asked(SAMPLES.assign(ec=SAMPLES["ec"].mask(december & (SAMPLES["station_id"] != "SYN-01"))), answered)
    revised = questions[unanswered(questions, answered) & questions["is_revision"]]
    assert set(revised["issued_month"]) == {pd.Timestamp("2023-11-01")}
    assert revised["station_id"].value_counts().to_dict() == {"SYN-01": 2, "SYN-02": 3, "SYN-03": 3, "SYN-04": 3}


def test_a_forecast_is_void_once_its_station_has_no_values_left():
    left = SAMPLES.assign(ec=SAMPLES["ec"].mask(SAMPLES["station_id"] == "SYN-02"))
    assert list(without_ground(asked(SAMPLES), EC, left)["station_id"]) == ["SYN-02"] * 3
