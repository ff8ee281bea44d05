"""Agencies' own files, each compared with a plain reading of the file itself."""

import numpy as np
import pandas as pd
import pytest
from helpers import one, read, rows, run, shared, workspace_at

JEMEZ = {"missing": ["-9999"], "columns": {"8": "ph, choice 2", "PO4": "po4, choice 2"}}
WQP = {"column": "ResultMeasureValue", "station": "MonitoringLocationIdentifier"}
WQX3 = {"column": "Result_Measure", "station": "Location_Identifier"}
# File: how pandas reads it; and for one parameter, its code, the factor to the stored unit, and where it stands.
FILES = {
    "southern_bug_2000_2021.csv": ({"sep": ";"}, "bod5", 1, {"column": "BSK5", "station": "id"}),
    "ukraine_2016_2018.csv": ({"sep": ";"}, "o2", 1, {"column": "Kisen", "station": "Post_ID"}),
    "ukraine_2020_q3.csv": ({"sep": ";", "usecols": range(20)}, "so4", 1, {"column": "Sulfat", "station": "Post_ID"}),
    "eccc_missouri_basin.csv": (
        {"encoding": "latin-1"},
        "nh4",
        1.2879,
        {"column": "VALUE_VALEUR", "station": "SITE_NO"},
    ),
    "usgs_choptank.rdb": ({"sep": "\t", "comment": "#"}, "cl", 1, {"column": "p00940", "station": "site_no"}),
    "usgs_samples_api.csv": ({}, "discharge", 0.0283168, WQX3),
    "wqp_wqx3.csv": ({}, "ec", 1, WQX3),
    "wqp_legacy_nutrients.csv": ({}, "no2", 3.2845, WQP),
    "wqp_legacy_conductivity.csv": ({}, "ec", 1, WQP),
    "uk_ea_2024.csv": ({}, "po4", 3.0662, {"column": "result", "station": "sample.samplingPoint.notation"}),
    "flanders_vmm.tsv": ({"sep": "\t"}, "no3", 4.4266, {"column": "Resultaat", "station": "Sample Point"}),
    "jemez_2011.csv": ({"encoding": "latin-1"}, "ca", 1, {"column": "Ca", "station": "SiteCode"}),
}


@pytest.mark.parametrize("name", FILES)
def test_values_are_those_of_the_file(name):
    how, code, factor, where = FILES[name]
    path = shared(f"data/{name}")
    intake = read(path.read_bytes(), **(JEMEZ if "jemez" in name else {}))
    total, *parts = intake.counts.values()
    assert total == sum(parts)

    ours = intake.accepted[(intake.accepted["parameter"] == code) & intake.accepted["censoring"].isna()]
    comments = sum(line.startswith(b"#") for line in path.read_bytes().splitlines())
    theirs = pd.read_csv(path, dtype=str, **how).iloc[ours["source_row"] - 2 - comments]
    assert all(
        mine.endswith(written) for mine, written in zip(ours["station_id"], theirs[where["station"]], strict=True)
    )
    agree = np.isclose(ours["value"], theirs[where["column"]].str.replace(",", ".").astype(float) * factor, rtol=1e-3)
    # The rest are means of replicates.
    assert len(ours) >= 3 and (~agree).sum() <= intake.reading.ledger.aside["averaged with its replicate"]


def test_southern_bug_has_six_impossible_values():
    intake = read(shared("data/southern_bug_2000_2021.csv").read_bytes())
    assert intake.counts["values_read"] == 25_596
    assert list(intake.quarantined["parameter"]) == ["o2"] * 6


def test_southern_bug_stations_keep_their_cyrillic_names():
    stations = read(shared("data/southern_bug_stations.csv").read_bytes()).reading.stations
    assert len(stations) == stations["river_km"].count() == 22
    assert stations["name"].str.contains("Південний Буг").any()


@pytest.fixture(scope="module")
def three_rivers(tmp_path_factory, server):
    names = ("southern_bug_2000_2021.csv", "southern_bug_stations.csv", "eccc_missouri_basin.csv", "usgs_choptank.rdb")
    files, workspace = [str(shared(f"data/{name}")) for name in names], workspace_at(tmp_path_factory.mktemp("real"))
    assert run(workspace, files=files).is_completed()
    return workspace


def test_southern_bugs_index(three_rivers):
    computed = "FROM wqi JOIN stations USING (station_id) WHERE source = 'southern_bug' AND NOT is_estimate"
    assert one(three_rivers, f"SELECT avg(wqi) {computed}") == pytest.approx(67.5892, abs=5e-5)
    assert one(three_rivers, "SELECT count(*) FROM wqi WHERE is_estimate") == 85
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
    assert "Station 20 → 19" in three_rivers.report.read_text()
