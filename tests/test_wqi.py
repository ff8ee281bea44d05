"""The index: its formula, and the parameters that it is over."""

import numpy as np
import pandas as pd
import pytest
from helpers import monthly, published, river, samples_of, settings_with, shared

from riverwq.training.champion import questions_of
from riverwq.training.problem import pose
from riverwq.training.targets import TARGETS
from riverwq.wqi import sub_indices, with_wqi, wqi, wqi_class
from schemas.errors import UsageError
from schemas.profiles import PROFILES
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
ALL, NO_BOD = ", ".join(DEFAULT), ", ".join(code for code in DEFAULT if code != "bod5")


def with_bod(pattern):
    """A sample a month, with BOD5 where the pattern has a 1."""
    return monthly(len(pattern), **WORKED | {"bod5": [2.77 if mark == "1" else np.nan for mark in pattern]})


def test_the_worked_wqi():
    sample = monthly(**WORKED)
    assert sample["wqi"].item() == pytest.approx(52.4288, abs=5e-5)
    assert sub_indices(sample, DEFAULT).sum(axis=1).item() == pytest.approx(sample["wqi"].item())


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


def test_the_index_is_over_what_a_programme_measures():
    samples = with_bod("000000")
    assert set(samples["wqi_set"]) == {NO_BOD}
    assert samples["wqi"].iloc[0] == pytest.approx((22 * 52.4288 - 3 * 100 * 2.77 / 3) / 19, abs=1e-3)


@pytest.mark.parametrize(
    ("pattern", "counts"),
    [
        ("1111110", "1111111"),  # late
        ("1101001101", "1111111111"),  # missed
        ("11111" + "0" * 12, "1" * 17),
        ("11111" + "0" * 13, "11111" + "0" * 13),  # dropped
        ("0" * 14 + "1111", "0" * 14 + "1111"),  # taken up
        ("0" * 14 + "1" + "0" * 14, "0" * 29),  # a stray result
        ("100" * 6, "0" * 18),  # quarterly among monthly results
    ],
)
def test_the_set_of_parameters_does_not_flicker(pattern, counts):
    samples = with_bod(pattern)
    assert list(samples["wqi_set"]) == [ALL if mark == "1" else NO_BOD for mark in counts]
    assert list(samples["wqi"].isna()) == [pair == ("0", "1") for pair in zip(pattern, counts, strict=True)]


def test_a_seasonal_parameter_never_changes_past_values():
    summers = "000001111000" * 4
    assert {with_bod(summers[:months])["wqi"].iloc[6] for months in range(7, 49)} == {monthly(**WORKED)["wqi"].item()}


def test_a_station_that_falls_to_three_parameters_is_not_estimated_for_ever():
    samples = monthly(
        48,
        **{
            code: [value] * 12 + [value if code in ("nh4", "tss", "o2") else np.nan] * 36
            for code, value in WORKED.items()
        },
    )
    assert samples["wqi_set"].iloc[-1] == "nh4, tss, o2"


def test_a_new_stations_first_result_may_be_late():
    frame = pd.concat([river(), river(months=1).head(1).assign(station="New", bod5=np.nan)], ignore_index=True)
    assert list(questions_of(TARGETS["wqi_partial"], samples_of(frame), WqiSettings())["station_id"]) == ["New"]


def test_an_estimate_needs_half_of_the_weight():
    samples = river()
    samples.loc[100, ["tss", "o2", "nh4"]] = samples.loc[101, ["tss", "o2", "nh4", "cl"]] = np.nan
    assert list(questions_of(TARGETS["wqi_partial"], samples_of(samples), WqiSettings())["station_id"]) == ["SYN-01"]


def test_a_profile_of_ones_own_needs_all_its_parameters_unless_it_is_listed():
    settings = {"profile": "own", "profiles": {"own": DEFAULT}}
    assert with_wqi(with_bod("000"), WqiSettings(**settings))["wqi"].isna().all()
    assert with_wqi(with_bod("000"), WqiSettings(**settings, over_measured=["own"]))["wqi"].notna().all()


def test_a_station_without_an_index_is_told_what_it_lacks():
    sql = published("station,date,o2,tss,nh4\nA,2023-01-05,9,5,0.1\n")
    ((has_wqi, note),) = sql("SELECT has_wqi, note FROM wqi_programmes")
    assert not has_wqi and note.startswith("lacking bod5, no3, no2, so4, po4, cl leaves 3 of the 9")


def test_a_profile_takes_any_parameter_in_any_unit():
    settings = """[wqi]
        profile = "own"
        [wqi.profiles.own]
        tp = { weight = 1, standard = 100, unit = "µg/L" }
        no3 = { weight = 1, standard = 10, unit = "mg/L as N" }
        as = { weight = 2, standard = 10 }"""
    table = "station,date,Total phosphorus (mg/L),Nitrate (mg/L as N),Arsenic (µg/L)\nA,2023-01-05,0.2,10,<5\n"
    sql = published(table, settings=settings)
    assert sql("SELECT round(wqi, 6), breaches, worst_parameter FROM wqi") == [((200 + 100 + 2 * 25) / 4, 1, "tp")]
    with pytest.raises(UsageError, match=r"wqi\.profiles\.own\.tp\.unit: 'NTU' cannot be converted"):
        published(settings=settings.replace("µg/L", "NTU"))


@pytest.mark.parametrize("bod5", [[9] * 72 + [None] * 72, [None] * 130 + [9] * 14], ids=["dropped", "taken up"])
def test_neither_a_change_of_programme_nor_a_lower_detection_limit_is_a_trend(bod5):
    frame = pd.DataFrame({"station": "A", "date": pd.date_range("2010", periods=144, freq="MS"), **WORKED})
    frame["bod5"], frame["nh4"] = bod5, ["<0.2"] * 60 + ["<0.01"] * 84
    sql = published(frame)
    assert sql("SELECT count(DISTINCT parameters_used), count(DISTINCT wqi) FROM wqi") == [(2, 3)]
    assert sql("SELECT trend, first_year FROM trends WHERE parameter = 'wqi'") == [("no trend", 2010)]


def test_sources_with_different_programmes_each_get_a_model_of_the_index():
    other = river(seed=1).assign(source="other", station=lambda frame: "O" + frame["station"], bod5=np.nan)
    samples = samples_of(pd.concat([river().assign(source="full"), other], ignore_index=True))
    inputs = pose(TARGETS["wqi"], samples, settings_with()).inputs
    assert {source: ", ".join(codes) for source, codes in inputs.items()} == {"full": ALL, "other": NO_BOD}


@pytest.mark.parametrize(("name", "least"), [("texas_arroyo.txt", 240), ("uk_ea_2026.csv", 75)])
def test_networks_without_all_nine_parameters_get_an_index(name, least):
    assert published(shared(f"data/{name}").read_bytes())("SELECT count(*) FROM wqi")[0][0] >= least
