"""A synthetic river's life in one workspace: training, a routine month, scoring, promotion and replay."""

import shutil
from datetime import date

import pytest
from helpers import deliver, one, river, rows, run, wait_for, workspace_at
from prefect import get_client
from prefect.artifacts import Artifact
from prefect.client.schemas.filters import FlowRunFilter

from flows.models import backfill, promote, retrain
from schemas.tables import PUBLISHED
from tasks.finishing import LAST_TASK
from warehouse.history import History
from warehouse.registry import model_bytes
from warehouse.store import Store
from warehouse.workspace import Workspace

SETTINGS = '[training]\nskip = ["BA-RF", "RS-RF", "RC-RF", "AR-RF", "GBR", "AB", "XGBoost + linear", "RF + linear"]\n'
RIVER = river(months=49, last=date(2024, 1, 1))
PAST, JANUARY = RIVER.iloc[:-4], RIVER.iloc[-4:]
STATIONS = "station,river km\nSYN-01,90\nSYN-02,60\nSYN-03,30\nSYN-04,5\n"
LIVE = (
    "SELECT target, station_id, predicted FROM predictions UNION ALL SELECT target, station_id, "
    "predicted FROM forecasts ORDER BY ALL"
)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, server):
    workspace = workspace_at(tmp_path_factory.mktemp("trained") / "river", SETTINGS)
    deliver(workspace, "stations.csv", STATIONS)
    deliver(workspace, "past.csv", PAST)
    state = run(workspace, "2024-01")
    assert state.is_completed(), state.message
    return workspace, state


@pytest.fixture
def trained(first_run, tmp_path):
    return Workspace(shutil.copytree(first_run[0].root, tmp_path / "river"))


def champion(workspace, target="ec"):
    return rows(
        workspace, f"SELECT model, training_id, is_pinned FROM models WHERE is_champion AND target = '{target}'"
    )[0]


def test_every_target_has_one_champion_and_its_results(first_run):
    workspace, _ = first_run
    assert rows(workspace, "SELECT count(*), count(DISTINCT target) FROM leaderboard WHERE is_champion") == [(5, 5)]
    assert rows(workspace, "SELECT DISTINCT status FROM leaderboard") == [("ok",)]
    for table in ("metrics", "station_metrics", "drivers"):
        assert one(workspace, f"SELECT count(DISTINCT target) FROM {table}") == 5
    assert rows(workspace, "SELECT target, count(*) FROM forecasts GROUP BY ALL ORDER BY ALL") == [
        ("ec_forecast", 12),
        ("wqi_forecast", 12),
    ]
    assert one(workspace, "SELECT bool_and(predicted BETWEEN lower_90 AND upper_90) FROM predictions")
    assert rows(workspace, "SELECT DISTINCT split, out_of_sample FROM predictions ORDER BY ALL") == [
        ("fitted", False),
        ("holdout", True),
        ("validation", True),
    ]


def test_the_dashboard_names_the_run_and_has_its_artifacts(first_run):
    with get_client(sync_client=True) as client:
        assert client.read_flow_run(first_run[1].state_details.flow_run_id).name == "river 2024-01"
    assert "ion chemistry" in Artifact.get(f"riverwq-leaderboard-{first_run[0].key}").data
    assert "past&#46;csv" in Artifact.get(f"riverwq-data-quality-{first_run[0].key}").data
    assert "report&#46;html" in Artifact.get(f"riverwq-summary-{first_run[0].key}").data


def test_tasks_show_what_they_waited_for_and_tables_are_assets(first_run):
    workspace, state = first_run
    of_run = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})
    with get_client(sync_client=True) as client:

        def upstream():
            tasks = {task.id: task for task in client.read_task_runs(flow_run_filter=of_run)}
            return {
                task.name: {
                    tasks[one.id].name for inputs in task.task_inputs.values() for one in inputs if one.id in tasks
                }
                for task in tasks.values()
            }

        def assets():
            wanted = {"event": {"name": ["prefect.asset.materialization.succeeded"]}}
            wanted["resource"] = {"id_prefix": [f"riverwq://{workspace.key}/"]}
            return client.request("POST", "/events/filter", json={"filter": wanted}).json()["total"]

        wait_for(lambda: LAST_TASK in upstream() and assets() == len(PUBLISHED), 30)
        edges = upstream()
    assert "find deliveries" in edges["ingest stations.csv"] and "ingest stations.csv" in edges["ingest past.csv"]
    assert "ingest past.csv" in edges["apply the standing rules"] and "see what is due" in edges["train ec"]
    assert "train ec" in edges["score"] and "score" in edges["publish the warehouse and the report"]


def test_running_again_stores_nothing(trained):
    commits = len(Store(trained).commits)
    assert run(trained, "2024-01").is_completed()
    assert len(Store(trained).commits) == commits


def test_a_routine_month_is_scored_by_the_stored_champions(trained):
    before = rows(trained, LIVE)
    january = JANUARY.assign(ec=JANUARY["ec"] * [1, 1, float("nan"), 3], bod5=JANUARY["bod5"] * [float("nan"), 1, 1, 1])
    deliver(trained, "january.csv", january)
    assert run(trained, "2024-02").is_completed()
    assert one(trained, "SELECT max(training_id) FROM trainings") == 1
    assert set(before) < set(rows(trained, LIVE))
    scored = rows(
        trained,
        "SELECT observed IS NULL, is_doubtful FROM predictions WHERE split = 'live' AND target = 'ec' ORDER BY "
        "station_id",
    )
    assert scored == [(False, False), (False, False), (True, False), (False, True)]
    assert rows(trained, "SELECT station_id FROM measurements WHERE flag = 'doubtful'") == [("SYN-04",)]
    assert rows(
        trained,
        "SELECT target, value FROM metrics WHERE split = 'live' AND metric = 'count' AND target LIKE 'ec%' ORDER BY "
        "ALL",
    ) == [("ec", 3), ("ec_forecast", 3)]

    ((estimate, lower, upper),) = rows(trained, "SELECT wqi, lower_90, upper_90 FROM wqi WHERE is_estimate")
    deliver(trained, "bod.csv", JANUARY[["station", "date", "bod5"]].head(1))
    run(trained, "2024-02")
    assert one(trained, "SELECT count(*) FROM wqi WHERE is_estimate") == 0
    ((predicted, observed),) = rows(trained, "SELECT predicted, observed FROM predictions WHERE target = 'wqi_partial'")
    assert predicted == estimate and lower < estimate < upper and observed == pytest.approx(estimate, rel=0.2)


def test_a_forecast_follows_its_inputs_and_its_last_issue_is_scored(trained):
    trained.settings_file.write_text(f'{SETTINGS}targets = ["ec_forecast"]\n')
    february = "FROM forecasts WHERE target = 'ec_forecast' AND issued_month = '2024-01-01' AND month = '2024-02-01'"

    def issued_after(name, frame):
        deliver(trained, name, frame)
        assert run(trained, "2024-02").is_completed()
        return one(trained, f"SELECT predicted {february} AND station_id = 'SYN-01'")

    early = issued_after("field.csv", JANUARY[["station", "date", "water_temp"]].head(1))
    revised = issued_after("lab.csv", JANUARY[["station", "date", "ec"]])
    assert revised != early
    assert issued_after("february.csv", JANUARY[["station", "ec"]].assign(date="2024-02-10")) == revised
    live = "SELECT value FROM metrics WHERE target = 'ec_forecast' AND split = 'live' AND metric = 'mae'"
    published = "SELECT avg(abs(observed - predicted)) FROM forecasts WHERE target = 'ec_forecast'"
    assert one(trained, live) == pytest.approx(one(trained, published))
    with History(Store(trained)) as history:
        assert {early, revised} < set(history.table("SELECT predicted FROM stored.issued")["predicted"].to_pylist())


def test_a_champion_that_cannot_be_loaded_holds_back_no_other_target(trained, monkeypatch):
    monkeypatch.setattr(
        "tasks.scoring.model_bytes", lambda history, row: b"" if row.target == "ec" else model_bytes(history, row)
    )
    deliver(trained, "january.csv", JANUARY)
    state = run(trained, "2024-02")
    assert state.is_failed() and "Scoring ec failed" in state.message
    assert one(trained, "SELECT count(*) FROM forecasts WHERE issued_month = '2024-01-01'") == 24


def test_keys_are_unique_and_columns_are_commented(trained):
    deliver(trained, "fix.csv", PAST.tail(8).assign(cl=1.0, ec=9.0))
    run(trained, "2024-01")
    retrain(str(trained.root), ["ec"])
    for name, table in PUBLISHED.items():
        assert (
            not table.key
            or rows(trained, f"SELECT {', '.join(table.key)} FROM {name} GROUP BY ALL HAVING count(*) > 1") == []
        )
        assert one(trained, f"SELECT count(*) FROM '{trained.parquet / name}.parquet'") == one(
            trained, f"SELECT count(*) FROM {name}"
        )
    assert rows(trained, "SELECT column_name FROM duckdb_columns() WHERE NOT internal AND comment IS NULL") == []


def test_training_is_due_after_three_months_unless_it_is_declined(trained):
    trained.settings_file.write_text(f'{SETTINGS}targets = ["ec"]\n')
    run(trained, "2024-04", retrain=False)
    assert champion(trained)[1] == 1
    run(trained, "2024-04")
    assert rows(trained, "SELECT target, reason FROM trainings WHERE training_id = 2") == [
        ("ec", "3 months have passed")
    ]


def test_a_pinned_champion_outlasts_training_and_can_be_rolled_back(trained):
    root, (first, _, _) = str(trained.root), champion(trained)
    promote("ec", root, "m5p")
    assert champion(trained) == ("M5P", 2, True)
    promote("ec", root, rollback=True)
    assert champion(trained) == (first, 1, True)
    promote("ec", root, "station median")
    retrain(root, ["ec"])
    assert champion(trained) == ("station median", 4, True)
    promote("ec", root)
    retrain(root, ["ec"])
    assert champion(trained) == (first, 5, False)


def test_a_backfill_leaves_what_is_live_alone(trained):
    before = rows(trained, LIVE), rows(trained, "FROM models")
    state = backfill("2023-10", "2023-11", str(trained.root), ["ec", "ec_forecast"], return_state=True)
    assert state.is_completed() and "Replayed 2 months for ec: 8 predictions" in state.message
    assert (rows(trained, LIVE), rows(trained, "FROM models")) == before
    assert rows(trained, "SELECT count(*), count(observed) FROM backfill_forecasts") == [(24, 12)]
    assert one(trained, "SELECT count(observed) FROM backfill_predictions") == 8


def test_another_profile_retrains_the_wqi_targets(trained):
    trained.settings_file.write_text(f'{SETTINGS}[wqi]\nprofile = "paper"\n')
    assert run(trained, "2024-01").is_completed()
    assert [target for (target,) in rows(trained, "SELECT target FROM trainings WHERE training_id = 2")] == [
        "wqi",
        "wqi_forecast",
        "wqi_partial",
    ]
    assert one(trained, "SELECT max(abs(predicted - observed)) FROM predictions WHERE target = 'wqi'") < 1


def test_dask_gives_the_leaderboard_that_threads_give(first_run, tmp_path):
    workspace = workspace_at(tmp_path, f'{SETTINGS}dask = "local"\ntargets = ["ec_forecast"]')
    deliver(workspace, "stations.csv", STATIONS)
    deliver(workspace, "past.csv", PAST)
    state = run(workspace, "2024-01")
    assert state.is_completed(), state.message
    board = "FROM leaderboard WHERE target = 'ec_forecast'"
    assert rows(workspace, board) == rows(first_run[0], board) != []
