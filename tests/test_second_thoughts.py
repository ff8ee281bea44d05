"""What is published after a file is withdrawn or mended, or the settings change."""

import shutil
from datetime import date

import pandas as pd
import pytest
from helpers import CLEAN, NINE, deliver, one, river, rows, run, workspace_at

from flows.models import backfill, promote
from flows.withdraw import withdraw
from warehouse.workspace import Workspace

SKIPPED = ["RF", "BA-RF", "RS-RF", "RC-RF", "AR-RF", "XGBoost", "XGBoost + linear", "RF + linear"]
SETTINGS = f'[training]\ntargets = ["ec", "wqi_partial", "wqi_forecast"]\nskip = {SKIPPED}\n'
RIVER = river(months=49, last=date(2024, 1, 1))
PAST, JANUARY = RIVER.iloc[:-4], RIVER.iloc[-4:]
FOUL = CLEAN.replace("0.1,", "9,", 1)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, server):
    workspace = workspace_at(tmp_path_factory.mktemp("trained") / "river", SETTINGS)
    deliver(workspace, "past.csv", PAST)
    assert run(workspace).is_completed()
    return workspace


@pytest.fixture
def trained(first_run, tmp_path):
    return Workspace(shutil.copytree(first_run.root, tmp_path / "river"))


def test_a_workspace_with_no_samples_runs_and_replays(tmp_path, server):
    workspace = workspace_at(tmp_path)
    assert run(workspace).is_completed()
    assert backfill("1990-01", "1990-01", str(workspace.root), return_state=True).is_completed()
    assert rows(workspace, "SELECT DISTINCT status FROM trainings") == [("skipped",)]


def test_estimates_and_forecasts_go_with_the_file_that_they_came_from(trained):
    state = "SELECT max(issued_month), (SELECT count(*) FROM wqi WHERE is_estimate) FROM forecasts"
    deliver(trained, "field.csv", JANUARY[["station", "date", "water_temp"]])
    deliver(trained, "lab.csv", JANUARY.drop(columns=["water_temp", "bod5"]))
    deliver(trained, "misdated.csv", JANUARY.assign(date="2024-02-10", nh4=20))
    run(trained, "2024-02")
    assert rows(trained, state) == [(date(2024, 2, 1), 4)]

    for name in ("lab.csv", "misdated.csv"):
        withdraw(name, str(trained.root))
    assert rows(trained, state) == [(date(2024, 1, 1), 0)]
    assert "Report for February 2024" in trained.report.read_text()

    deliver(trained, "february.csv", JANUARY.assign(date="2024-02-12"))
    run(trained, "2024-03")
    anew = "SELECT DISTINCT next_boundary <= 100 FROM forecasts WHERE issued_month = '2024-02-01'"
    assert rows(trained, f"{anew} AND station_id = 'SYN-01'") == [(True,)]


def test_a_model_of_withdrawn_values_is_replaced_and_its_doubts_with_it(tmp_path, server):
    workspace = workspace_at(tmp_path, SETTINGS.replace(', "wqi_partial", "wqi_forecast"', ""))
    deliver(workspace, "wrong.csv", PAST.assign(ec=1.4 * PAST["ec"]))
    run(workspace)
    withdraw("wrong.csv", str(workspace.root))
    deliver(workspace, "right.csv", PAST)
    run(workspace)
    assert "withdrawn" in one(workspace, "SELECT reason FROM trainings WHERE training_id = 2")
    assert one(workspace, "SELECT count(*) FROM measurements WHERE flag = 'doubtful'") == 0


def test_one_stations_new_profile_leaves_the_others_forecasts(trained):
    others = "FROM forecasts WHERE station_id <> 'SYN-01' ORDER BY ALL"
    before = rows(trained, others)
    trained.settings_file.write_text(f'{SETTINGS}[wqi.stations]\nSYN-01 = "paper"')
    run(trained)
    assert rows(trained, others) == before
    assert rows(trained, "SELECT DISTINCT training_id FROM forecasts WHERE station_id = 'SYN-01'") == [(2,)]


def test_a_champion_of_another_profile_is_not_shown_as_served(trained):
    profile = '[wqi]\nprofile = "one"\n[wqi.profiles.one]\nph = { weight = 1, standard = 8.5 }'
    trained.settings_file.write_text(SETTINGS + profile)
    run(trained)
    for table in ("models", "leaderboard"):
        assert ("wqi_partial",) not in rows(trained, f"SELECT target FROM {table} WHERE is_champion")


def test_a_pin_does_not_pass_to_another_model(trained):
    promote("ec", str(trained.root), "M5P")
    trained.settings_file.write_text(SETTINGS.replace("['RF'", "['M5P', 'RF'"))
    run(trained)
    assert one(trained, "SELECT is_pinned OR model = 'M5P' FROM models WHERE is_champion AND target = 'ec'") is False


def test_a_months_news_adds_up_and_a_value_sent_again_is_none(workspace):
    def tiles(month):
        run(workspace, month)
        return [f"<b>{count}</b>New exceedances" in workspace.report.read_text() for count in range(4)].index(True)

    quarter = f"station,date,{NINE}\nA,2023-10-05,{FOUL}\nA,2023-11-05,{FOUL}\nA,2023-12-05,{CLEAN}\n"
    deliver(workspace, "quarter.csv", quarter)
    assert tiles("2024-01") == 2
    deliver(workspace, "fix.csv", "station,date,cl\nA,2023-12-05,900\n")
    assert tiles("2024-01") == 3
    deliver(workspace, "year.csv", f"{quarter}A,2024-01-05,{FOUL}\n")
    assert tiles("2024-02") == 1


def test_a_rejected_file_is_news_once_it_loads(workspace):
    deliver(workspace, "lab/odd.csv", f"Wo,date,{NINE}\nA,2023-12-05,{CLEAN}\n")
    assert run(workspace).is_failed()
    workspace.settings_file.write_text('[training]\ntargets = []\n[sources.lab.columns]\nWo = "station"')
    assert "1 file: 9 values accepted" in run(workspace).message


def test_the_labs_answer_to_the_held_values_is_read_in_its_own_units(workspace):
    header = "Station,Date,EC (mS/cm),NO3-N (mg/L),NH4-N (µg/L)"
    deliver(workspace, "april.csv", f"{header}\nMill,2023-04-18,0.6l,-1.5,-130\nMill,2203-05-18,0.5,1,100\n")
    run(workspace)
    held = pd.read_csv(workspace.held_values, dtype=str).replace({"2203-05-18 00:00:00": "2023-05-18"})
    deliver(
        workspace, "answer.csv", held.assign(corrected_value=held["raw_value"].str.strip("-").str.replace("l", "1"))
    )
    assert run(workspace).is_completed()
    april = rows(workspace, "SELECT ec, round(no3, 2), round(nh4, 3) FROM samples ORDER BY sampled_at")[0]
    assert april == (610, 6.64, 0.167)
    assert rows(workspace, "SELECT count(*), bool_and(is_resolved) FROM quarantine") == [(6, True)]


def test_a_station_worsens_once_however_often_its_values_are_sent(workspace):
    history = f"station,date,{NINE}\nA,2023-11-05,{CLEAN}\nA,2023-12-05,{FOUL}\nNew,2023-12-05,{CLEAN}\n"
    for month, added, count in (("2024-01", "", 1), ("2024-02", f"New,2024-01-05,{CLEAN}", 0)):
        deliver(workspace, f"{month}.csv", history + added)
        assert run(workspace, month).is_completed()
        assert f"<b>{count}</b>Worsening stations" in workspace.report.read_text()


def test_next_months_equal_value_releases_no_undated_one(workspace):
    deliver(workspace, "december.csv", "station,date,parameter,value\nC,2023-12-05,cl,30\nC,,nh4,<0.05\n")
    deliver(workspace, "january.csv", "station,date,parameter,value\nC,2024-01-05,nh4,<0.05\n")
    run(workspace)
    assert one(workspace, "SELECT is_resolved FROM quarantine") is False
