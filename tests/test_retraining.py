"""Models, estimates and forecasts after a file is withdrawn or the settings change."""

import shutil
from datetime import date

import pytest
from helpers import deliver, one, river, rows, run, workspace_at

from flows.models import backfill, promote
from flows.withdraw import withdraw
from warehouse.workspace import Workspace

SKIPPED = ["RF", "BA-RF", "RS-RF", "RC-RF", "AR-RF", "XGBoost", "XGBoost + linear", "RF + linear"]
SETTINGS = f'[training]\ntargets = ["ec", "wqi_partial", "wqi_forecast"]\nskip = {SKIPPED}\n'
RIVER = river(months=49, last=date(2024, 1, 1))
PAST, JANUARY = RIVER.iloc[:-4], RIVER.iloc[-4:]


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
