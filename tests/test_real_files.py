"""Agencies' own files, each compared with a plain reading of the file itself."""

import csv
import io
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import one, read, rows, run, shared, workspace_at

from riverwq.reading.plan import Context
from riverwq.reading.reader import read_file
from riverwq.reading.readings import row_numbers
from schemas.errors import FileRejectedError
from schemas.parameters import PARAMETERS
from schemas.sources import Source

WQP = ("ResultMeasureValue", "MonitoringLocationIdentifier")
WQX3 = ("Result_Measure", "Location_Identifier")
# File: its separator; one parameter and the factor to its stored unit; and the columns of its values and stations.
FILES = {
    "southern_bug_2000_2021.csv": (";", "bod5", 1, "BSK5", "id"),
    "ukraine_2016_2018.csv": (";", "o2", 1, "Kisen", "Post_ID"),
    "ukraine_2020_q3.csv": (";", "so4", 1, "Sulfat", "Post_ID"),
    "eccc_missouri_basin.csv": (",", "nh4", 1.2879, "VALUE_VALEUR", "SITE_NO"),
    "usgs_choptank.rdb": ("\t", "cl", 1, "p00940", "site_no"),
    "usgs_samples_api.csv": (",", "discharge", 0.0283168, *WQX3),
    "wqp_wqx3.csv": (",", "ec", 1, *WQX3),
    "wqp_legacy_nutrients.csv": (",", "no2", 3.2845, *WQP),
    "wqp_legacy_conductivity.csv": (",", "ec", 1, *WQP),
    "uk_ea_2024.csv": (",", "po4", 3.0662, "result", "sample.samplingPoint.notation"),
    "uk_ea_2026.csv": (",", "no3", 4.4268, "result", "samplingPoint.notation"),
    "flanders_vmm.tsv": ("\t", "no3", 4.4268, "Resultaat", "Sample Point"),
    "jemez_2011.csv": (",", "ca", 1, "Ca", "SiteCode"),
    "ceden_sonoma.txt": ("|", "tds", 1, "Result", "StationCode"),
    "texas_arroyo.txt": ("|", "nh4", 1.2879, "Value", "Station ID"),
    "florida_s65e.csv": (",", "tp", 1, "value", "station_id"),
    "cauca.csv": (";", "fe_total", 1000, "HIERRO TOTAL (mg Fe/l)", "ESTACIONES"),
    "masswater_qc.csv": (",", "tp", 1, "Result Value", "Monitoring Location ID"),
    "usgs_daily_roanoke.csv": (",", "stage", 0.3048, "X_00065_00003", "site_no"),
    "usgs_daily_trenton_discharge.csv": (",", "discharge", 0.0283168, "q_cfs", "site_no"),
}
# The long files, each with the column that marks a non-detect whose value is empty.
LONG = {
    "eccc_missouri_basin.csv": None,
    "usgs_samples_api.csv": "Result_ResultDetectionCondition",
    "wqp_wqx3.csv": "Result_ResultDetectionCondition",
    "wqp_legacy_nutrients.csv": "ResultDetectionConditionText",
    "wqp_legacy_conductivity.csv": "ResultDetectionConditionText",
    "uk_ea_2024.csv": None,
    "uk_ea_2026.csv": None,
    "flanders_vmm.tsv": None,
    "ceden_sonoma.txt": "ResultQualCode",
    "texas_arroyo.txt": None,
    "florida_s65e.csv": None,
    "masswater_qc.csv": None,
}
BLOCKS = {"jemez_2011.csv": {"columns": {"8": "ph, choice 2"}}}


def content_of(name):
    return shared(f"data/{name}").read_bytes()


@cache
def contents_of(name):
    """By the reader alone."""
    return read_file(content_of(name), Context(Source(**BLOCKS.get(name, {})), PARAMETERS))


def readings_of(name):
    readings = contents_of(name).readings.to_arrow().to_pandas()
    return readings.assign(source_row=row_numbers(readings["cell"].to_numpy()))


def plain_rows(name):
    """By the standard library alone: the rows under the header, by their numbers."""
    text = content_of(name).removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    numbered = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=FILES[name][0]), 1)
    (_, header), *body = ((number, row) for number, row in numbered if row and not row[0].startswith("#"))
    return pd.DataFrame.from_dict({number: dict(zip(header, row, strict=False)) for number, row in body}, "index")


@pytest.mark.parametrize("name", FILES)
def test_values_are_those_of_the_file(name):
    _, code, factor, column, station = FILES[name]
    readings = readings_of(name)
    ours = readings[(readings["parameter"] == code) & readings["outcome"].isna() & readings["censoring"].isna()]
    ours = ours[ours["preference"] == ours["preference"].min()]  # the others are the same results on another basis
    theirs = plain_rows(name).loc[ours["source_row"]]
    assert len(ours) >= 3
    stations = zip(ours["station_id"], theirs[station].str.split().str.join(" "), strict=True)
    assert all(mine.endswith(written) for mine, written in stations if written.isascii())
    written = theirs[column].str.replace(",", ".").astype(float).to_numpy()
    in_other_units = {"g/L": 1000, "mS/cm": 1000}
    scale = ours["raw_unit"].astype(object).map(in_other_units).fillna(factor).astype(float)
    assert np.allclose(ours["value"], written * scale, rtol=1e-3)


@pytest.mark.parametrize("name", LONG)
def test_every_row_with_a_result_is_one_reading(name):
    theirs = plain_rows(name)[list(filter(None, [FILES[name][3], LONG[name]]))].fillna("")
    has_result = ~theirs.isin(["", "NA", "Not Reported", "Not reported"]).all(axis=1)
    assert sorted(readings_of(name)["source_row"]) == list(theirs.index[has_result])


def test_every_result_of_an_esdat_delivery_is_one_reading():
    content = content_of("esdat_delivery.zip")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        (chemistry,) = (archive.read(name) for name in archive.namelist() if "Chemistry" in name)
    assert len(read(content).readings) == pd.read_csv(io.BytesIO(chemistry), encoding="latin-1")["Result"].count()


def test_an_als_certificate_keeps_its_own_checks_apart():
    outcome = read(content_of("als_certificate.csv"))
    assert outcome.held.empty
    assert outcome.standing.groupby(["station_id", "sampled_at"]).ngroups == 7


def test_ceden_sets_aside_just_what_is_not_sample_water():
    name = "ceden_sonoma.txt"
    theirs, ours = plain_rows(name), readings_of(name)
    assert set(ours["source_row"][ours["outcome"] == "set aside"]) == set(
        theirs.query("MatrixName != 'samplewater'").index
    )


def test_the_environment_agencys_points_have_their_coordinates():
    stations = contents_of("uk_ea_2026.csv").stations
    assert stations and all(49 < station.latitude < 56 and -7 < station.longitude < 2 for station in stations)


def test_nine_tenths_of_ecccs_results_stand():
    name = "eccc_missouri_basin.csv"
    assert len(read(content_of(name)).standing) >= 0.9 * len(plain_rows(name))


def test_one_line_settles_the_two_ph_columns_of_jemez():
    with pytest.raises(FileRejectedError, match="both 'pH'") as refusal:
        read(content_of("jemez_2011.csv"))
    assert [line[:4] for line in refusal.value.suggestions] == [("columns", "8", "ph, choice 2", True)]


def test_one_line_settles_the_negatives_of_florida():
    ((_, plan),) = contents_of("florida_s65e.csv").plans
    assert [line[:4] for doubt in plan.doubts for line in doubt.suggestions] == [("", "negative_means", "<", True)]
    readings = read_file(content_of("florida_s65e.csv"), Context(Source(negative_means="<"), PARAMETERS)).readings
    is_phosphorus = readings.texts["parameter"].map("tp".__eq__)
    assert readings.numbers["value"][is_phosphorus].min() >= 0
    assert readings.texts["censoring"].filled > 3000


def test_southern_bug_has_six_impossible_values():
    outcome = read(content_of("southern_bug_2000_2021.csv"))
    assert outcome.delivery.values_read == 25_596
    assert list(outcome.held["parameter"]) == ["o2"] * 6


def test_southern_bug_stations_keep_their_cyrillic_names():
    stations = read(content_of("southern_bug_stations.csv")).contents.stations
    assert len(stations) == sum(station.river_km is not None for station in stations) == 22
    assert any("Південний Буг" in station.name for station in stations)


@pytest.fixture(scope="module")
def three_rivers(tmp_path_factory, server):
    names = ("southern_bug_2000_2021.csv", "southern_bug_stations.csv", "eccc_missouri_basin.csv", "usgs_choptank.rdb")
    files, workspace = [str(shared(f"data/{name}")) for name in names], workspace_at(tmp_path_factory.mktemp("real"))
    assert run(workspace, files=files).is_completed()
    return workspace


def test_southern_bugs_index(three_rivers):
    computed = "FROM wqi JOIN stations USING (station_id) WHERE source = 'southern_bug' AND NOT is_estimate"
    assert one(three_rivers, f"SELECT avg(wqi) {computed}") == pytest.approx(67.5892, abs=5e-5)
    assert one(three_rivers, f"SELECT count(*) {computed.replace('NOT ', '')}") == 84
    classes = rows(three_rivers, f"SELECT count(*) {computed} GROUP BY wqi_class ORDER BY min(wqi)")
    assert classes == [(1192,), (1275,), (220,), (43,), (40,)]


def test_all_twenty_models_are_ranked_on_real_rivers(three_rivers):
    counts = "count(*) FILTER (family = 'paper' AND status = 'ok'), count(*) FILTER (is_champion)"
    board = rows(three_rivers, f"SELECT {counts} FROM leaderboard WHERE target IN ('ec', 'wqi') GROUP BY target")
    assert board == [(10, 1), (10, 1)]
    assert one(three_rivers, "SELECT count(DISTINCT target) FROM predictions SEMI JOIN metrics USING (target)") == 3


def test_the_ammonium_source_lies_between_stations_20_and_19(three_rivers):
    reach = "SELECT upstream_station_id, station_id FROM reach_changes WHERE parameter = 'nh4' AND is_notable"
    assert rows(three_rivers, f"{reach} ORDER BY change DESC")[0] == ("20", "19")
    assert "Reaches where something enters" in three_rivers.report.read_text()
