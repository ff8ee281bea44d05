from datetime import date

import numpy as np
import pandas as pd
import pytest
from helpers import monthly, samples_of

from riverwq.assessment.completeness import completeness
from riverwq.assessment.irrigation import irrigation
from riverwq.assessment.reaches import reach_changes
from riverwq.assessment.sample_checks import sample_checks

BALANCED = {"ec": 414, "tds": 250, "ca": 44.5, "mg": 16.8, "na": 14.5, "hco3": 196, "cl": 17.7, "so4": 23}


def test_irrigation_classes():
    table = irrigation(
        monthly(4, ec=[1000, 699, 3000, 3001], na=[16 * 22.99, 1, np.nan, 2000], ca=4 * 20.039, mg=4 * 12.1525)
    )
    assert table["sar"].iloc[0] == pytest.approx(8)
    assert list(table["ussl_class"]) == ["C3-S2", "C2-S1", "C4", "C4-S4"]
    assert list(table["salinity_restriction"]) == ["slight to moderate", "none", "slight to moderate", "severe"]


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
