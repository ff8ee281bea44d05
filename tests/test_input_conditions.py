"""Columns that change what a value means: media, sample types, marks, statuses, statistics and depths."""

import io
import random
import tomllib
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
from helpers import ROOT, read, xlsx

from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from riverwq.reading.readings import row_numbers
from schemas.parameters import PARAMETERS
from schemas.sources import Source

WQX = tomllib.loads((ROOT / "tests/fixtures/wqx_lists.toml").read_text(encoding="utf-8"))
LONG = "Analyte,Result,Unit"


def table(header, *rows):
    return "\n".join([f"Station,Date,{header}", *(f"A,2023-05-16,{row}" for row in rows), ""])


def readings_of(content):
    """By the reader alone, which is many times faster than with a store."""
    return read_file(content.encode(), Context(Source(), PARAMETERS)).readings.to_arrow().to_pylist()


def told(reading):
    if reading["outcome"]:
        return reading["outcome"]
    value = "" if reading["value"] is None else f"{reading['value']:.4g}"
    return f"{reading['parameter']}={reading['censoring'] or ''}{value} {reading['flag'] or ''}".strip()


def fates(content):
    return [told(reading) for reading in readings_of(content)]


def standing(content):
    return {code: value for _, _, code, value, _ in read(content).rows}


def test_air_is_not_averaged_into_water():
    content = table(f"MatrixName,{LONG}", "samplewater,Temperature,18,Deg C", "air,Temperature,22,Deg C")
    assert standing(content) == {"water_temp": 18}


@pytest.mark.parametrize(
    ("header", "river", "others"),
    [
        ("SAMPLE_STATE", "Fresh Water", ["Waste Water", "Ground Water", "Sediment"]),
        ("sampleMaterialType", "RIVER / RUNNING SURFACE WATER", ["FINAL SEWAGE EFFLUENT"]),
        ("LbSupport", "Eau", ["Sédiments", "Poissons"]),
        ("TIPO CUERPO DE AGUA", "LÓTICO", ["SUBTERRÁNEO", "COSTERO"]),
        ("Matriz", "Agua superficial", ["Agua residual", "Agua subterránea"]),
    ],
)
def test_only_river_water_passes(header, river, others):
    content = table(f"{header},Cl", *(f"{medium},30" for medium in (river, *others)))
    assert fates(content) == ["cl=30", *["set aside"] * len(others)]


def test_a_medium_that_is_not_known_is_held():
    assert fates(table("Matrix,Cl", "River,30", "XQ7,900")) == ["cl=30", "held"]


@pytest.mark.parametrize("medium", WQX["other_media"])
def test_no_other_medium_of_wqx_is_river_water(medium):
    river, other = fates(table("Activity Media Subdivision Name,Cl", "Surface Water,30", f'"{medium}",900'))
    assert river == "cl=30"
    assert other in ("set aside", "held")


@pytest.mark.parametrize("header", ["Activity Type", "Kind"])
def test_every_activity_type_of_wqx(header):
    kinds = [*WQX["routine"], *WQX["quality_control"]]
    found = dict(zip(kinds, fates(table(f"{header},Cl", *(f'"{kind}",30' for kind in kinds))), strict=True))
    assert found == dict.fromkeys(WQX["routine"], "cl=30") | dict.fromkeys(WQX["quality_control"], "set aside")


def test_a_calibration_check_is_not_the_river():
    check = "Quality Control-Calibration Check"
    rows = [f"{check},Sp Conductance,1413,uS/cm", f"{check},pH,7.0,", "Field Msr/Obs,pH,7.9,"]
    assert standing(table(f"Activity Type,{LONG}", *rows)) == {"ph": 7.9}


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Quality", ["30,mg/L,Good", "31,mg/L,Rejected"], ["cl=30", "rejected"]),
        ("MeasureQualifierCode", ["30,mg/L,", "31,mg/L,R"], ["cl=30", "rejected"]),
        ("RESULT_LETTER", ["1,mg/L,<", "2,mg/L,M", "3,mg/L,"], ["cl=<1", "held", "cl=3"]),
        ("Symbol", ["1,mg/L,Left", "2,mg/L,Right", "3,mg/L,"], ["cl=<1", "cl=>2", "cl=3"]),
        (
            "MeasureQualifierCode",
            ["1,mg/L,BRL", "2,mg/L,DL", "3,mg/L,K", "4,mg/L,E"],
            ["cl=<1", "cl=<2", "cl=<3", "cl=4 estimated"],
        ),
        (
            "Detection Condition,Detection Limit",
            [",mg/L,Not Present,1", ",mg/L,Trace,2", ",mg/L,Above Operating Range,900"],
            ["cl=<1", "cl=<2", "cl=>900"],
        ),
        (
            "Detection Condition,Detection Limit,Limit Type",
            [",mg/L,Not Detected,2000,Upper Quantitation Limit"],
            ["held"],
        ),
        ("Quantitation Limit", ["BDL,mg/L,2", "AQL,mg/L,500"], ["cl=<2", "cl=>500"]),
        ("StatisticalBaseCode", ["1,mg/L,7DADM", "2,mg/L,Delta", "3,mg/L,"], ["set aside", "set aside", "cl=3"]),
        (
            "Libellé",
            ["1,mg/L,Résultat < au seuil de quantification", "2,mg/L,below the reporting limit", "3,mg/L,"],
            ["cl=<1", "cl=<2", "cl=3"],
        ),
        (
            "Detection Condition,Detection Limit",
            [",mg/L,Above Detection/Quantification Limit,900", ",mg/L,Bottle was frozen,", "3,mg/L,,"],
            ["cl=>900", "held", "cl=3"],
        ),
        ("Sampled By", ["1,mg/L,J HUNTER", "2,mg/L,MARY REED"], ["cl=1", "cl=2"]),
    ],
)
def test_marks_and_statuses(header, rows, expected):
    assert fates(table(f"{LONG},{header}", *(f"Chloride,{row}" for row in rows))) == expected


def test_a_qualifier_code_converts_with_its_value_and_its_limit():
    rows = [f"Ammonia as N,{rest}" for rest in ("0.05,mg/L,<,", ",mg/L,ND,0.05", "0.1,mg/L,DNQ,0.05")]
    expected = ["nh4=<0.06439", "nh4=<0.06439", "nh4=0.1288 estimated"]
    assert fates(table(f"{LONG},ResultQualCode,MDL", *rows)) == expected


def test_a_longer_incubation_and_a_volatile_fraction_are_other_things():
    rows = ["BOD,9,mg/L,20 Day,", "BOD,3,mg/L,5 Day,", "TSS,4,mg/L,,Volatile", "TSS,12,mg/L,,Total"]
    found = standing(table(f"{LONG},Time Basis,Fraction", *rows))
    assert found == {"bod5": 3, "bod_20_day": 9000, "tss": 12, "tss_volatile": 4000}


@pytest.mark.parametrize(
    "content",
    [table("End Depth,Oxygen", "1.52,4.4", "0.3,8.6"), table("Oxygen (1.52 m depth),Oxygen (0.3 m depth)", "4.4,8.6")],
    ids=["column", "header"],
)
def test_the_shallowest_result_stands_and_both_are_readings(content):
    outcome = read(content)
    assert [row[2:4] for row in outcome.rows] == [("o2", 8.6)]
    assert list(outcome.readings["depth_m"]) == [1.52, 0.3]


def test_a_code_beside_a_daily_value_is_its_qualifier():
    (reading,) = readings_of(table("X_00095_00003,X_00095_00003_cd", "139,A"))
    assert (told(reading), reading["qualifiers"]) == ("ec=139", "A")


def test_a_hidden_sheet_gives_way():
    header = ["Station", "Date", "Cl"]
    content = xlsx(final=[header, ["A", "2023-05-16", 12]], draft=[header, ["A", "2023-05-16", 20]])
    book = openpyxl.load_workbook(io.BytesIO(content))
    book["draft"].sheet_state = "hidden"
    book.save(stream := io.BytesIO())
    assert standing(stream.getvalue()) == {"cl": 12}


def test_a_formula_with_no_saved_result_is_held():
    outcome = read(xlsx(results=[["Station", "Date", "Cl", "SO4"], ["A", "2023-05-16", "=6*2", 40]]))
    assert "formula with no saved result" in outcome.held["hold_reason"].item()


def test_a_row_of_comments_in_a_long_table_is_not_held():
    assert fates(table(LONG, "Chloride,30,mg/L", "Comments,2 kayaks seen,")) == ["cl=30", "set aside"]


# Each kind of column: what it says of a sound result, and what puts one in doubt.
DOUBTING = {
    "media": (["River", "Surface Water", "samplewater", ""], ["Groundwater", "Sediment", "Effluent", "Air", "Sewage"]),
    "checks": (["Routine", "Grab", ""], ["Field Blank", "Trip blank", "Matrix Spike", "Calibration check"]),
    "marks": (["", "="], ["<", ">", "ND", "BDL", "<LOQ", "U", "J", "E", "R"]),
    "statuses": (["Accepted", "Final", "Valid", ""], ["Rejected", "Suspect", "Invalid", "Questionable", "Do not use"]),
}


def clean_table(is_long):
    days = [str(date(2023, 1, 5) + timedelta(31 * month)) for month in range(4)]
    samples = [[station, day] for station in "AB" for day in days]
    if not is_long:
        return ["Station", "Date", "Cl (mg/L)", "SO4 (mg/L)", "pH"], [[*one, "31.5", "42", "7.4"] for one in samples]
    results = [["Chloride", "31.5", "mg/L"], ["Sulfate", "42", "mg/L"]]
    return ["Station", "Date", *LONG.split(",")], [[*one, *result] for one in samples for result in results]


@pytest.mark.parametrize("is_long", [False, True], ids=["wide", "long"])
@pytest.mark.parametrize("kind", DOUBTING)
def test_a_column_under_an_unknown_header_never_leaves_a_doubtful_value_plain(kind, is_long):
    for seed in range(40):
        chance, (header, rows) = random.Random(seed), clean_table(is_long)
        sound, doubting = chance.choice(DOUBTING[kind][0]), chance.sample(DOUBTING[kind][1], chance.randint(1, 3))
        in_doubt = chance.sample(range(len(rows)), chance.randint(1, len(rows) - 1))
        place = chance.randint(0, len(header))
        header.insert(place, "".join(chance.choices("bcdfgjkqwxz", k=7)))
        for number, row in enumerate(rows):
            row.insert(place, chance.choice(doubting) if number in in_doubt else sound)
        content = "\n".join(",".join(row) for row in (header, *rows)) + "\n"

        readings = readings_of(content)
        plain = [one["cell"] for one in readings if not (one["outcome"] or one["censoring"] or one["flag"])]
        plain_rows = set((row_numbers(np.array(plain, np.int64)) - 2).tolist())
        assert len(readings) == len(rows) * (1 if is_long else 3), content
        assert plain_rows == set(range(len(rows))) - set(in_doubt), content


def test_a_column_that_only_says_reservoir_is_the_medium():
    outcome = read("Station,Date,Tipo de Sistema,pH\nA,2021-01-06,Reservatório (Lêntico),7\n")
    assert list(outcome.readings["rule"]) == ["other_medium"]


@pytest.mark.parametrize(
    ("header", "answers", "first"),
    [
        ("Less than detection limit?", ("Yes", "No"), "cl=<3"),
        ("IsBelowLOD", ("1", "0"), "cl=<3"),
        ("ND", ("TRUE", "FALSE"), "cl=<3"),
        ("Rejected", ("Y", "N"), "rejected"),
        ("Exclude", ("1", "0"), "held"),
        ("Valid", ("N", "Y"), "held"),
        ("Odour detected", ("No", "Yes"), "cl=3"),
    ],
)
def test_a_column_of_yes_and_no_answers_its_header(header, answers, first):
    assert fates(table(f"{LONG},{header}", *(f"Chloride,3,mg/L,{answer}" for answer in answers))) == [first, "cl=3"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("Cl_BDL,SO4_BDL", "TRUE,FALSE"), ("Cl_cens,SO4_censored", "1,0"), ("SulfateCode,ChlorideCode", ",BDL")],
)
def test_marks_belong_to_the_parameter_that_their_header_names(header, row):
    assert fates(table(f"Cl,SO4,pH,{header}", f"3,4,7,{row}")) == ["cl=<3", "so4=4", "ph=7"]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("As reported", ("<1", "3"), ["cl=<1", "cl=3"]),
        ("As reported", ("<1", ""), ["held", "cl=3"]),
        ("Target", ("<250", "<250"), ["cl=0.5", "cl=3"]),
    ],
)
def test_a_copy_of_the_results_may_keep_the_signs_that_they_lost(header, cells, expected):
    rows = (f"Chloride,{value},mg/L,{cell}" for value, cell in zip((0.5, 3), cells, strict=True))
    assert fates(table(f"{LONG},{header}", *rows)) == expected


def test_fractions_and_bases_are_known_under_any_header():
    rows = ("Zinc,3,µg/L,Dissolved,", "Zinc,4,µg/L,Total,", "Nitrate,1,mg/L,,as N")
    assert fates(table(f"{LONG},Xyz,Abc", *rows)) == ["zn_dissolved=3", "zn_total=4", "no3=4.427"]


def test_a_limit_may_have_its_own_unit_under_an_unknown_header():
    assert fates(table(f"{LONG},SDL,SDL units", "Zinc,ND,mg/L,2,µg/L")) == ["zn=<2"]


def test_a_blank_in_the_place_of_a_station_is_set_aside():
    rows = (f"{name},2023-05-16,7" for name in ("Mill-BLANK", "Field blank 2", "DI water", "Blank Creek", "Blanco"))
    assert fates("\n".join(["Station,Date,pH", *rows])) == [*["set aside"] * 3, "ph=7", "ph=7"]


@pytest.mark.parametrize(
    ("header", "last"), [("Location type", "held"), ("Xyz", "held"), ("Type", "set aside"), ("Water source", "ph=7")]
)
def test_a_reservoir_among_other_kinds_of_site_is_not_river_water(header, last):
    kinds = ("Mainstem", "Inflow", "Outflow", "Stream", "Reservoir")
    assert fates(table(f"{header},pH", *(f"{kind},7" for kind in kinds))) == [*["ph=7"] * 4, last]


@pytest.mark.parametrize(("header", "limit"), [("REC_LIMIT_LOW", 90), ("Guideline limit", 250), ("LOD", 9999999)])
def test_a_non_detect_takes_no_other_number_for_its_limit(header, limit):
    assert fates(table(f"{LONG},{header}", f"Chloride,ND,mg/L,{limit}")) == ["cl=<"]


def test_a_fraction_may_be_described_at_length():
    rows = ("Zinc,3,µg/L,Dissolved - 0.45 µm filter", "Zinc,4,µg/L,Dissolved volatile")
    assert fates(table(f"{LONG},Fraction", *rows)) == ["zn_dissolved=3", "zinc_dissolved_volatile=4"]
