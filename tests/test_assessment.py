from datetime import date

import numpy as np
import pandas as pd
import pymannkendall
import pytest
from helpers import samples_of

from riverwq.assessment.ccme import ccme_wqi
from riverwq.assessment.completeness import completeness
from riverwq.assessment.exceedances import exceedances
from riverwq.assessment.irrigation import irrigation
from riverwq.assessment.reaches import reach_changes
from riverwq.assessment.sample_checks import sample_checks
from riverwq.assessment.trends import trends
from riverwq.wqi import standing, sub_indices, with_wqi, wqi, wqi_class
from schemas.parameters import CODES
from schemas.profiles import PROFILES, Standard
from schemas.settings import WqiSettings

DEFAULT = PROFILES["default"]
WORKED = {
    "nh4": 0.33,
    "bod5": 2.77,
    "tss": 12,
    "o2": 12.3,
    "no3": 9.5,
    "no2": 0.057,
    "so4": 154,
    "po4": 0.454,
    "cl": 289.5,
}
BALANCED = {"ec": 414, "tds": 250, "ca": 44.5, "mg": 16.8, "na": 14.5, "hco3": 196, "cl": 17.7, "so4": 23}


def monthly(count=1, dates=None, **columns):
    dates = pd.date_range("2000-01-15", periods=count, freq=pd.DateOffset(months=1)) if dates is None else dates
    return samples_of(pd.DataFrame({"station": "A", "date": dates, **columns}))


def bit(code):
    return 1 << CODES.index(code)


def test_the_worked_wqi():
    sample = monthly(**WORKED)
    assert sample["wqi"].item() == pytest.approx(52.4288, abs=5e-5)
    assert sub_indices(sample, DEFAULT).sum(axis=1).item() == pytest.approx(sample["wqi"].item())
    assert standing(sample, DEFAULT).values.tolist() == [[1, "cl", 0]]


def test_a_missing_parameter_leaves_no_wqi():
    assert np.isnan(monthly(**WORKED | {"bod5": np.nan})["wqi"].item())


def test_more_oxygen_is_better_except_in_the_papers_profile():
    samples = monthly(2, **WORKED | {"o2": [4, 12]})
    assert wqi(samples, DEFAULT).diff().iloc[1] < 0 < wqi(samples, PROFILES["paper"]).diff().iloc[1]


def test_a_bound_belongs_to_the_better_class():
    assert list(wqi_class(np.array([50, 50.01, 100 + 1e-13, 200, 300, 301]))) == [
        "excellent",
        "good",
        "good",
        "poor",
        "very poor",
        "unsuitable",
    ]


def test_a_station_may_have_its_own_profile():
    samples = samples_of(pd.DataFrame({"station": ["A", "B"], "date": "2020-01-01", **WORKED}))
    settings = WqiSettings(stations={"B": "estuary"}, profiles={"estuary": {"nh4": {"weight": 1, "standard": 1}}})
    assert list(with_wqi(samples, settings)["wqi"]) == pytest.approx([52.4288, 33], abs=1e-4)


def test_exceedances_pass_fail_or_cannot_tell():
    # 0.5; 0.6; <1 and <0.4, at half their limits; >0.5
    samples = monthly(
        5,
        nh4=[0.5, 0.6, 0.5, 0.2, 0.5],
        below=[0, 0, bit("nh4"), bit("nh4"), 0],
        above=[0, 0, 0, 0, bit("nh4")],
        o2=[5, 4, 9, 9, 9],
    )
    found = exceedances(samples, DEFAULT)
    assert list(zip(found.index, found["parameter"], found["outcome"], strict=True)) == [
        (1, "nh4", "fail"), (2, "nh4", "cannot tell"), (4, "nh4", "fail"), (1, "o2", "fail"),
    ]  # fmt: skip


def test_the_ccme_manuals_example():
    """Ten parameters, 103 tests, and four failures in two of them."""
    codes = ["cl", "so4", "ca", "mg", "na", "k", "nh4", "no3", "po4", "no2"]
    profile = dict.fromkeys(codes, Standard(weight=1, standard=1))
    profile |= {"po4": Standard(weight=1, standard=0.05), "no2": Standard(weight=1, standard=0.004)}
    values = {
        code: np.where(np.arange(12) < (11 if place < 3 else 10), 0.001, np.nan) for place, code in enumerate(codes)
    }
    values["po4"][:2], values["no2"][:2] = (0.058, 0.108), (0.0094, 0.0051)
    last = ccme_wqi(monthly(12, **values), profile).iloc[-1]
    assert (last["tests"], round(last["ccme_wqi"], 3), last["ccme_class"]) == (103, 88.128, "good")


def test_ccme_needs_four_parameters_four_times_and_forgets_after_a_year():
    index = ccme_wqi(monthly(14, **WORKED | {"cl": 10, "o2": [0] + [9] * 13}), DEFAULT)
    assert index["month"].min() == pd.Timestamp("2000-04-01")
    assert list(index["tests_failed"])[-3:] == [1, 0, 0]
    assert np.isfinite(index["ccme_wqi"]).all()


def test_irrigation_classes():
    table = irrigation(
        monthly(4, ec=[1000, 699, 3000, 3001], na=[16 * 22.99, 1, np.nan, 2000], ca=4 * 20.039, mg=4 * 12.1525)
    )
    assert table["sar"].iloc[0] == pytest.approx(8)
    assert list(table["ussl_class"]) == ["C3-S2", "C2-S1", "C4", "C4-S4"]
    assert list(table["salinity_restriction"]) == ["slight to moderate", "none", "slight to moderate", "severe"]


def test_sens_slope_is_per_year_of_real_time():
    samples = monthly(dates=[f"{2000 + year}-06-15" for year in (0, 1, 2, 10, 11)], cl=[10, 11, 12, 20, 21])
    assert trends(samples, WqiSettings())["slope_per_year"].item() == pytest.approx(1.0)


def test_a_better_detection_limit_is_no_trend():
    results = dict.fromkeys(PROFILES["default"], 5.0) | {"nh4": [0.05] * 12 + [0.005] * 12}
    found = trends(monthly(24, **results, below=bit("nh4")), WqiSettings()).set_index("parameter")
    assert list(found.loc[["nh4", "wqi"], "trend"]) == ["no trend"] * 2


@pytest.mark.parametrize("slope", [0, 0.004, -0.02])
def test_trends_agree_with_pymannkendall(slope):
    months = np.arange(120)
    values = np.round(
        20 + slope * months + 3 * np.sin(months * np.pi / 6) + np.random.default_rng(1).normal(size=120), 1
    )
    ours, theirs = (
        trends(monthly(120, cl=values), WqiSettings()).iloc[0],
        pymannkendall.seasonal_test(values, period=12),
    )
    assert list(ours[["p_value", "slope_per_year", "kendall_tau"]]) == pytest.approx(
        [theirs.p, theirs.slope, theirs.Tau], abs=1e-9
    )


def test_a_reach_runs_by_kilometres_and_not_by_id():
    frames = [
        pd.DataFrame({"station": name, "date": pd.date_range("2020", periods=12, freq="MS"), "nh4": nh4})
        for name, nh4 in (("1", 0.2), ("2", 1.5), ("3", 2.0))
    ]
    stations = pd.DataFrame({"station_id": ["1", "2", "3"], "river": "R", "source": "test", "river_km": [90, 10, 50]})
    lab_visits = [frame.assign(date=frame["date"] + pd.Timedelta(days=14)) for frame in frames]
    field_visits = [frame.drop(columns="nh4") for frame in frames]
    reaches = reach_changes(samples_of(pd.concat(field_visits + lab_visits, ignore_index=True)), stations)
    assert reaches[["upstream_station_id", "station_id", "ratio", "is_notable"]].values.tolist() == [
        ["3", "2", 0.75, False],
        ["1", "3", 10, True],
    ]


def test_completeness_follows_a_stations_own_rhythm():
    quarterly = monthly(dates=pd.date_range("2018-01-01", periods=13, freq="QS").delete(5), cl=1)
    assert completeness(quarterly, date(2021, 6, 1))[["visits_missed", "is_silent"]].values.tolist() == [[1, False]]
    assert completeness(quarterly, date(2021, 11, 1))["is_silent"].item()


@pytest.mark.parametrize(
    ("change", "check", "cause"),
    [
        ({"ec": 41.4}, "ec_vs_ions", "mS/m"),
        ({"ca": 445}, "ion_balance", "ca may be ten times too high"),
        ({"tds": 500}, "tds_ec_ratio", "suspect TDS"),
    ],
)
def test_sample_checks_suggest_a_cause(change, check, cause):
    assert sample_checks(monthly(**BALANCED)).empty
    assert cause in sample_checks(monthly(**BALANCED | change)).set_index("check_name").loc[check, "suggested_cause"]
