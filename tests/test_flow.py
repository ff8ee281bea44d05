"""Discharge as gauges give it, daily estimates' outcomes, and loads."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from gauges import generated, sampled
from helpers import ROOT
from numpy.testing import assert_allclose

from riverwq.flow.discharge import gauged_samples, hydrograph
from riverwq.flow.estimates import daily_estimates
from riverwq.flow.loads import loads
from riverwq.models import WRTDS, FlowProcess, WRTDSKalman
from schemas.errors import TooLittleDataError

DISCHARGE, TRUTH = generated()
SAMPLES = sampled(DISCHARGE, TRUTH)


@pytest.mark.parametrize("kind", [WRTDS, WRTDSKalman, FlowProcess])
def test_every_day_has_a_stated_outcome(kind):
    discharge = DISCHARGE.copy()
    discharge.iloc[[100, 101, 102, 200, 201, 202, 203]] = np.nan
    discharge.iloc[[300, 301, 302, 400]] = 0, -2, 5000, np.inf
    samples = sampled(discharge, TRUTH[:-500])
    rows = daily_estimates(kind().fit(samples), samples)
    expected = {
        14: "sampled",
        15: "estimated",
        101: "discharge filled in",
        200: "no discharge",
        300: "no flow",
        301: "reversed flow",
        302: "flow far outside those sampled",
        400: "discharge filled in",
        len(discharge) - 1: "over a year from any sample",
    }
    assert dict(rows["outcome"][list(expected)]) == expected
    assert list(rows.index[rows["estimate"].isna()]) == [200, 201, 202, 203, 300, 301]
    assert np.isfinite(rows.dropna(subset="estimate")[["estimate", "lower_90", "upper_90"]]).all(axis=None)


def test_a_season_without_samples_is_marked_in_estimates_and_loads():
    samples = sampled(DISCHARGE, TRUTH[TRUTH.index.month.isin(range(5, 10))], every=14)
    outcomes = daily_estimates(FlowProcess().fit(samples), samples).set_index("date")["outcome"]
    assert set(outcomes["2005-12-15":"2006-02-15"]) == {"season never sampled"}
    assert "season never sampled" not in set(outcomes["2006-04-01":"2006-10-31"])
    assert loads(samples, replicates=0).years["share_extrapolated"].min() > 0.15


def test_estimates_start_a_year_before_the_first_sample_or_when_asked():
    samples = SAMPLES.take(slice(100, None))
    model = FlowProcess().fit(samples)
    assert daily_estimates(model, samples)["date"][0] == samples.dates[0] - pd.Timedelta(days=365)
    assert list(daily_estimates(model, samples, date(2012, 9, 29))["date"]) == list(DISCHARGE.index[-2:])
    assert daily_estimates(model, samples, date(2013, 1, 1)).empty
    with pytest.raises(TooLittleDataError, match="no sample"):
        daily_estimates(model, samples.take(slice(0)))


def test_discharge_is_ordered_averaged_by_day_and_filled_geometrically():
    discharge = DISCHARGE.copy()
    discharge.iloc[:3] = 1, np.nan, 9
    later = pd.Series([3.0], [discharge.index[0] + pd.Timedelta(hours=6)])
    assert_allclose(hydrograph(pd.concat([discharge[::-1], later])).discharge[:3], [2, 18**0.5, 9])


def test_a_zero_flow_shifts_every_day():
    discharge = DISCHARGE.mask(DISCHARGE < 5, 0)
    assert_allclose(hydrograph(discharge).discharge, discharge + 0.001 * discharge.mean())


@pytest.mark.parametrize("discharge", [DISCHARGE[:364], DISCHARGE[:0], DISCHARGE * 0, -DISCHARGE, DISCHARGE * np.nan])
def test_a_gauge_without_a_year_of_flow_is_refused(discharge):
    with pytest.raises(TooLittleDataError, match="where 365 are needed"):
        hydrograph(discharge)


def test_samples_without_discharge_or_a_positive_value_are_left_out():
    measurements = pd.DataFrame(
        [
            ("2001-01-02 10:30", 8, None),
            ("2001-01-02 15:00", 2, None),
            ("2001-01-02 16:00", 1, "<"),
            ("2000-10-01 09:00", 3, ">"),
            ("1999-01-01 09:00", 4, None),
            ("2001-02-01 09:00", 0, None),
            ("2001-03-01 09:00", None, "<"),
        ],
        columns=["sampled_at", "value", "censoring"],
    )
    samples = gauged_samples(SAMPLES.flow, measurements)
    assert (list(samples.day), list(samples.side)) == ([0, 93, 93, 93], [1, 0, 0, -1])
    assert_allclose(samples.one_a_day().value, [3, 4])


def test_the_bootstrap_tells_a_trend_from_none_and_is_seeded():
    rising, steady = loads(sampled(*generated(trend=0.03))), loads(SAMPLES)
    true_change = TRUTH.mean() * (np.exp(0.03 * 11.5) - np.exp(0.03 * 0.5))
    assert 0 < rising.concentration_change.lower_90 < true_change < rising.concentration_change.upper_90
    assert rising.load_change.chance_of_rise > 0.99
    assert steady.concentration_change.lower_90 < 0 < steady.concentration_change.upper_90
    assert loads(SAMPLES).load_change == steady.load_change != loads(SAMPLES, seed=1).load_change


def test_loads_follow_the_unit():
    samples = sampled(DISCHARGE, TRUTH * 0 + 1000)
    years = loads(samples, mg_per_litre=0.001, replicates=0).years
    assert years["load_kg_per_day"][0] == pytest.approx(86.4 * DISCHARGE[:365].mean())
    massless = loads(samples, mg_per_litre=np.nan, replicates=0)
    assert massless.load_change is None
    assert massless.years.filter(like="load").isna().all(axis=None)
    assert_allclose(massless.years["normalised_concentration"], 1000)


def test_only_whole_gauged_and_sampled_water_years_have_loads():
    discharge = DISCHARGE[5:].drop(pd.date_range("2004-01-01", periods=40))
    discharge["2006-01-01"] = 5000
    years = loads(sampled(discharge, TRUTH[:"2011-09-30"]), replicates=0).years.set_index("water_year")
    assert list(years.index) == [2002, 2003, *range(2005, 2012)]
    assert years["share_extrapolated"][2006] > 0.4


def test_loads_give_a_reason_where_there_are_none():
    with pytest.raises(TooLittleDataError, match="over 100 samples"):
        loads(SAMPLES.take(slice(36)))
    with pytest.raises(TooLittleDataError, match="no whole water year"):
        loads(sampled(DISCHARGE[DISCHARGE.index.month > 2], TRUTH))


def test_the_manuals_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    DISCHARGE.rename_axis("date").rename("discharge").to_csv("discharge.csv")
    TRUTH[::30].rename_axis("sampled_at").rename("value").to_csv("chloride.csv")
    exec((ROOT / "docs" / "flow.md").read_text(encoding="utf-8").split("```py\n")[1].split("```")[0], {})
    assert "chance_of_rise" in capsys.readouterr().out
