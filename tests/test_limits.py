"""Limits: the rule language, the built-in sets, and what a non-detect leaves open."""

import csv
import io
import math
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from helpers import CLEAN, NINE, published, shared

from riverwq.limits.ccme import ccme_wqi
from riverwq.limits.formulas import parse_formula
from riverwq.limits.limit import limits_of
from schemas.declarations import declared
from schemas.errors import UsageError
from schemas.settings import Settings, parse_settings

BUILT_IN = {one.rule.name: one for one in limits_of(Settings(limits={"sets": list(declared("limit_sets"))}))}
EPA, CCME = "epa_aquatic_life: ", "ccme_aquatic_life: "


def rules(*blocks):
    return "[limits]\nprofile = false\n" + "".join(
        f"[[limits.rules]]\n{one.replace('; ', chr(10))}\n" for one in blocks
    )


def days(header, *cells, station="A", step=1):
    lines = (f"{station},{date(2023, 1, 1) + timedelta(step * place)},{cell}" for place, cell in enumerate(cells))
    return "\n".join([f"station,date,{header}", *lines])


@pytest.mark.parametrize(
    ("name", "inputs", "printed"),
    [
        *(
            (f"{EPA}{metal}, {kind}", {"hardness": 100}, value)
            for metal, values in {
                "cadmium": (1.79, 0.718), "chromium III": (570, 74.1), "lead": (64.6, 2.52), "nickel": (468, 52.0),
                "zinc": (117, 118), "copper (California)": (13.4, 8.96),
            }.items()
            for kind, value in zip(("acute", "chronic"), values, strict=True)
        ),
        (f"{EPA}zinc, chronic", {"hardness": 900}, 382),  # as at 400
        (f"{EPA}ammonia, chronic", {"ph": 7, "water_temp": 20}, 1.89),
        (f"{EPA}ammonia, acute", {"ph": 7, "water_temp": 20}, 16.8),
        (f"{EPA}ammonia, chronic", {"ph": 8, "water_temp": 25}, 0.563),
        (f"{EPA}ammonia, acute", {"ph": 8, "water_temp": 25}, 2.58),
    ],
)  # fmt: skip
def test_each_of_epas_equations_gives_its_check_value(name, inputs, printed):
    assert float(f"{BUILT_IN[name].maximum(inputs):.3g}") == printed


@pytest.mark.parametrize(
    ("name", "inputs", "printed"),
    [
        *(
            (f"{CCME}{metal}", {"hardness": hardness}, value)
            for metal, values in {
                "cadmium, long term": {5: "0.04", 50: "0.09", 999: "0.37"},
                "cadmium, short term": {1: "0.11", 50: "1.0", 999: "7.7"},
                "copper": {10: "2.00", 200: "4"}, "lead": {60: "1", 200: "7"}, "nickel": {60: "25", 200: "149"},
            }.items()
            for hardness, value in values.items()
        ),
        (f"{CCME}zinc", {"hardness": 50, "ph": 7.5, "doc": 0.5}, "7.0"),
        *((f"{CCME}aluminium", {"ph": ph}, value) for ph, value in ((6.4, "5"), (6.5, "100"))),
        *(
            (f"eu_surface_water: cadmium, {kind}", {"hardness": h}, value)
            for kind, values in {"annual mean": "0.08 0.08 0.09 0.15 0.25", "maximum": "0.45 0.45 0.6 0.9 1.5"}.items()
            for h, value in zip((39, 49, 50, 100, 200), values.split(), strict=True)
        ),
    ],
)  # fmt: skip
def test_the_other_equations_give_the_values_at_the_ends_of_their_ranges(name, inputs, printed):
    assert f"{BUILT_IN[name].maximum(inputs):.{len(printed.partition('.')[2])}f}" == printed


def test_un_ionised_ammonia_is_a_share_of_the_total():
    """At pH 8 and 20 °C it is 3.8%."""
    found = BUILT_IN[f"{CCME}un-ionised ammonia, in mg/L as NH₃"].value(
        {"nh4": 18.0385 / 17.0305, "ph": 8, "water_temp": 20}
    )
    assert found == pytest.approx(0.038, abs=2e-4)


@pytest.mark.parametrize(
    ("text", "value"),
    [("2 + 3 * 4 ^ 2", 50), ("-2^2", -4), ("2^-1", 0.5), ("2 ** 3 ** 2", 512), ("8 / 4 / 2 − 1e-1", 0.9),
     ("-" * 900 + "1", 1), ("IF(pH ≥ 7, 2 × pH, 0)", 14), ("max(1, temperature, 3)", 20)],
)  # fmt: skip
def test_formulas_are_read_as_a_scientist_writes_them(text, value):
    assert parse_formula(text)({"ph": 7.0, "water_temp": 20.0}) == pytest.approx(value)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("max = \"__import__('os').getcwd()\"", "max: the formula cannot be read"),
        ('max = "2 hardness"', "max: the formula cannot be read from 'hardness'"),
        ('max = "exp(hardness"', "lacks a closing bracket"),
        ('max = "log(hardness)"', r"log\(\) is none of the functions exp, ln, log10"),
        ('max = "exp(0,5)"', "Write a point for decimals"),
        ('max = "hardnes / 2"', "'hardnes' is no parameter of the catalogue. Did you mean hardness"),
        ('max = "1 / 0"', "does not give a number"),
        ("max = true", "write a number"),
        ("months = [1]", "it needs min, max or both"),
        ("min = 2; max = 1", "min is above max"),
        ('max = 1; unit = "NTU"', "unit: 'NTU' cannot be converted to mg/L"),
        ('max = 1; statistic = "average"', "statistic 'average' is none of"),
        ('max = 1; period = "fortnight"', "period 'fortnight' is none of"),
        ('max = 1; statistic = "mean"; allowed_share = 0.1', "allowed_share counts single results"),
        ("max = 1; allowed_share = 10", "allowed_share"),
        ("max = 1; months = [13]", "months"),
        ('value = "cl + so4"; max = 1; unit = "meq/L"', "unit: the formula in `value` works in the stored units"),
        ("maximum = 1", "there is no such key"),
        ("max = 1; defaults = { ph = 7 }", "defaults: 'ph' is no parameter of the formulas"),
    ],
)
def test_a_wrong_rule_stops_with_its_name_and_cause(keys, cause):
    with pytest.raises(UsageError, match=f'limits.rules."Mine".*{cause}'):
        limits_of(parse_settings(rules(f'name = "Mine"; parameter = "cl"; {keys}').encode()))


def test_with_no_settings_the_profiles_standards_are_the_limits():
    sql = published(days("nh4,o2", "0.5,5", "0.6,4", "<1,9", "<0.5,9", ">0.5,9", "ND,<6"))
    assert sql("SELECT day(sampled_at), parameter, value, censoring, outcome FROM exceedances ORDER BY ALL") == [
        (2, "nh4", 0.6, None, "fail"), (2, "o2", 4, None, "fail"), (3, "nh4", 1, "<", "cannot tell"),
        (5, "nh4", 0.5, ">", "fail"), (6, "nh4", None, "<", "cannot tell"), (6, "o2", 6, "<", "cannot tell"),
    ]  # fmt: skip
    assert sql("SELECT limit_name, value, samples, failures, outcome FROM compliance ORDER BY ALL") == [
        ("default profile: nh4", 0.6, 6, 2, "fail"), ("default profile: o2", 4, 6, 1, "fail"),
    ]  # fmt: skip


def test_a_limit_holds_by_station_group_season_and_date_and_the_profile_takes_the_rest():
    low_oxygen = CLEAN.replace(",11,", ",4.5,")
    files = [days(NINE, *[low_oxygen] * 4, station=name, step=100) for name in ("A", "Old", "C")]
    settings = rules(
        'name = "Spawning"; parameter = "o2"; min = 9; groups = ["Upland"]; months = [1, 4]',
        'name = "Estuary"; parameter = "o2"; min = 4; stations = ["Old"]; from = 2023-04-11; until = 2023-07-20',
    ).replace("profile = false", "")
    sql = published("station,group,former id\nA,upland,\nB,,Old\n", *files, settings=settings)
    months = "list(month(sampled_at) ORDER BY sampled_at)"
    assert sql(f"SELECT station_id, limit_name, {months} FROM exceedances GROUP BY ALL ORDER BY ALL") == [
        ("A", "Spawning", [1, 4]), ("A", "default profile: o2", [7, 10]), ("B", "default profile: o2", [1, 10]),
        ("C", "default profile: o2", [1, 4, 7, 10]),
    ]  # fmt: skip
    assert sql("SELECT list(breaches ORDER BY sampled_at), min(wqi_class) FROM wqi WHERE station_id = 'B'") == [
        ([1, 0, 0, 1], "excellent")
    ]


def test_a_formula_takes_the_same_samples_inputs_and_another_fraction_only_bounds_a_result():
    header = "Zinc dissolved (µg/L),Zinc total (µg/L),Hardness (mg/L as CaCO3),Ca,Mg"
    cells = ("117,,100,,", "119,,100,,", "119,,,30,6.09", "1,,,,", ",100,100,,", ",500,100,,", "119,,<200,,")
    sql = published(days(header, *cells), settings='limits.sets = ["epa_aquatic_life"]')
    found = (
        "SELECT day(sampled_at), parameter, round(standard), outcome FROM exceedances WHERE limit_name LIKE '%zinc, c%'"
    )
    assert sql(f"{found} ORDER BY ALL") == [
        (2, "zn_dissolved", 118, "fail"), (3, "zn_dissolved", 118, "fail"), (4, "zn_dissolved", None, "cannot tell"),
        (6, "zn_total", 118, "cannot tell"), (7, "zn_dissolved", 118, "cannot tell"),
    ]  # fmt: skip


def test_a_limit_that_can_never_apply_is_told_and_never_passes():
    settings = rules(
        'name = "No input"; parameter = "cl"; max = "hardness"',
        'name = "No mean"; parameter = "cl"; max = "hardness"; statistic = "mean"',
        'name = "No parameter"; parameter = "ecoli"; max = 1',
        'name = "No group"; parameter = "cl"; max = 1; groups = ["upland"]',
        'name = "A default"; parameter = "cl"; max = "hardness"; defaults = { hardness = 50 }',
    )
    sql = published(days("cl", 10, 20), settings=settings)
    assert dict(sql("SELECT limit_name, note FROM limits WHERE NOT is_applied")) == {
        "No input": "2 of 2 samples with cl lack hardness",
        "No mean": "no sample with cl has hardness",
        "No parameter": "no sample has ecoli",
        "No group": "no station is in the group upland",
    }
    assert dict(sql("SELECT limit_name, outcome FROM compliance")) == {
        "No input": "cannot tell", "No mean": "cannot tell", "A default": "pass",
    }  # fmt: skip


def test_statistics_shares_and_least_numbers():
    cases = {
        'statistic = "mean"; max = 4': (4, "cannot tell"),  # from 3.6 to 4.4
        'statistic = "mean"; max = 4.4': (4, "pass"),
        'statistic = "mean"; max = 3.5': (4, "fail"),
        'statistic = "mean"; max = 4; non_detects = "half"': (4, "pass"),
        'statistic = "median"; min = 3': (3, "pass"),
        'statistic = "p90"; max = 7': (7.4, "fail"),
        'statistic = "p90"; max = 7; min_samples = 6': (7.4, "too few samples"),
        "max = 5; allowed_share = 0.2": (9, "pass"),
        "max = 3; allowed_share = 0.4": (9, "cannot tell"),
        "max = 3; allowed_share = 0.2": (9, "fail"),
        "min = 0; max = 9": (9, "pass"),
        'max = 0.25; unit = "meq/L"': (9, "fail"),
    }
    settings = rules(*(f'name = "{place:02}"; parameter = "cl"; {keys}' for place, keys in enumerate(cases)))
    sql = published(days("cl", 1, "<4", 3, 5, 9), settings=settings)
    assert sql("SELECT round(value, 6), outcome FROM compliance ORDER BY limit_name") == list(cases.values())


def test_periods():
    names = ("month", "quarter", "water year", "2 years", "200 days")
    settings = rules(*(f'name = "{name}"; parameter = "cl"; max = 1; period = "{name}"' for name in names))
    sql = published(days("cl", 1, 1, 1, 1, step=150), settings=settings)  # 1 January, 31 May, 28 October, 26 March
    found = "SELECT limit_name, string_agg(strftime(period_start, '%y-%m ') || samples, ', ' ORDER BY period_start)"
    assert dict(sql(f"{found} FROM compliance GROUP BY ALL")) == {
        "month": "23-01 1, 23-05 1, 23-10 1, 24-03 1",
        "quarter": "23-01 1, 23-04 1, 23-10 1, 24-01 1",
        "water year": "22-10 2, 23-10 2",
        "2 years": "22-01 3, 23-01 4",
        "200 days": "23-01 2, 23-05 2, 23-10 2",
    }


def test_a_winter_is_one_period():
    settings = rules('name = "Winter"; parameter = "cl"; max = 1; months = [11, 12, 1]')
    found = published(days("cl", 1, 1, 1, 1, step=122), settings=settings)(
        "SELECT period_start, period_end FROM compliance"
    )
    assert found == [(date(2022, 11, 1), date(2023, 10, 31)), (date(2023, 11, 1), date(2024, 10, 31))]


def test_a_limit_that_cannot_decide_or_bounds_the_other_end_hides_no_breach():
    settings = 'limits.sets = ["epa_aquatic_life"]\nlimits.rules = [{ name = "Gas", parameter = "o2", max = 14 }]'
    sql = published(days(NINE, CLEAN.replace("0.1,", "12,", 1).replace(",11,", ",1.9,")), settings=settings)
    assert sql("SELECT breaches FROM wqi") == [(2,)]


def test_a_zero_or_one_high_detection_limit_hides_no_failure():
    settings = rules(
        'name = "Zero"; parameter = "cl"; max = 1; statistic = "geomean"',
        'name = "Half"; parameter = "so4"; max = 1; statistic = "mean"; non_detects = "half"',
    )
    found = published(days("cl,so4", "3,3", "3,3", "0,<5"), settings=settings)(
        "SELECT limit_name, outcome FROM compliance"
    )
    assert dict(found) == {"Zero": "cannot tell", "Half": "fail"}


def test_the_eus_mean_is_not_judged_under_a_detection_limit_above_the_standard():
    sql = published(
        days("Atrazine (µg/L),E. coli (CFU/100mL)", "<1,<1", "<1,<1"),
        settings='limits.sets = ["eu_surface_water", "eu_drinking_water"]',
    )
    found = dict(sql("SELECT limit_name, outcome FROM compliance"))
    assert found["eu_surface_water: atrazine, annual mean"] == "cannot tell"
    assert found["eu_surface_water: atrazine, maximum"] == found["eu_drinking_water: E. coli"] == "pass"


def test_epas_rule_for_e_coli_on_a_real_station():
    content = shared("data/ceden_sonoma.txt").read_bytes()
    settings = rules(
        'name = "Mean"; parameter = "ecoli"; max = 126; statistic = "geomean"; period = "30 days"; min_samples = 4',
        'name = "Share"; parameter = "ecoli"; max = 410; allowed_share = 0.1; period = "30 days"; min_samples = 4',
    )
    sql = published(content, settings=settings)
    rows = [
        row
        for row in csv.DictReader(io.StringIO(content.decode("latin-1")), delimiter="|")
        if row["Analyte"] == "E. coli"
    ]
    found = sql(
        "SELECT station_id, period_start, limit_name, value, samples, outcome FROM compliance WHERE samples > 3"
    )
    assert {outcome for *_, outcome in found} >= {"pass", "fail"}
    for station, start, name, value, samples, outcome in found:
        own = [row for row in rows if row["StationCode"] == station and row["MatrixName"] == "samplewater"]
        own = [row for row in own if 0 <= (pd.Timestamp(row["SampleDate"]).date() - start).days < 30]
        if len(own) == samples and {row["ResultQualCode"] for row in own} == {"="}:
            counts = [float(row["Result"]) for row in own]
            mean = math.prod(counts) ** (1 / samples)
            by_hand = (
                (mean, mean > 126) if name == "Mean" else (max(counts), sum(np.array(counts) > 410) > samples / 10)
            )
            assert (value, outcome == "fail") == (pytest.approx(by_hand[0]), by_hand[1])
            checked = True
    assert checked


def test_the_ccme_manuals_example():
    """Ten parameters, 103 tests, and four failures in two of them."""
    samples = pd.DataFrame({"station_id": "A", "sampled_at": pd.date_range("2000", periods=12, freq="MS")})
    judged = [(np.where(np.arange(12) < (11 if place < 3 else 10), 0, -1), np.zeros(12)) for place in range(10)]
    for (outcomes, excursions), times in zip(judged, [(0.058 / 0.05, 0.108 / 0.05), (9.4 / 4, 5.1 / 4)], strict=False):
        outcomes[:2], excursions[:2] = 2, np.array(times) - 1
    last = ccme_wqi(samples, judged).iloc[-1]
    assert (last["tests"], round(last["ccme_wqi"], 3), last["ccme_class"]) == (103, 88.128, "good")


def test_ccme_needs_four_parameters_four_times_and_counts_a_result_once_for_a_year():
    table = days(NINE, CLEAN.replace(",30", ",900"), *[CLEAN] * 13, step=31)
    found = published(table, settings='limits.sets = ["epa_aquatic_life"]')(
        "SELECT month, tests_failed FROM ccme_wqi ORDER BY ALL"
    )
    assert found[0] == (date(2023, 4, 1), 1) and [failed for _, failed in found[-3:]] == [1, 0, 0]
