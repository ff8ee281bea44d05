"""The built wheel, outside the checkout: its demo, `serve`, and prefect.yaml on a real server with a worker."""

import inspect
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import urllib.request
from datetime import UTC, date, datetime
from importlib import import_module

import psutil
import pytest
import yaml
from helpers import NO_TRAINING, RIVERWQ, ROOT, command, deliver, one, rows, wait_for, workspace_at
from prefect import get_client
from prefect.states import Scheduled

from cli.serve import missed_month
from cli.server import free_port
from schemas.settings import Schedule
from warehouse.runs import RunRecord, run_records
from warehouse.workspace import Workspace

SAMPLE = "station,date,cl\nA,2021-03-05,30\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The bin folder of an environment with the wheel, which borrows this one's libraries and not its checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(
        ROOT,
        folder / "source",
        ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "riverwq-demo"),
    )
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source], cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    python, (wheel,) = folder / "env" / "bin" / "python", folder.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", wheel], check=True
    )
    (next((folder / "env").glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert (
        str(folder / "env") in command("-c", "import flows; print(flows.__file__)", cwd=folder, program=python).stdout
    )
    return python.parent


def test_the_demo_runs_from_the_wheel_in_an_empty_folder(installed, tmp_path):
    result = command("demo", cwd=tmp_path, program=installed / "riverwq")
    assert result.returncode == 0 and "Traceback" not in result.stderr and "synthetic" in result.stderr
    workspace = Workspace(tmp_path / "riverwq-demo")
    paper = (
        "SELECT target, count(*) FROM leaderboard WHERE family = 'paper' AND status = 'ok' GROUP BY ALL ORDER BY ALL"
    )
    assert rows(workspace, paper) == [("ec", 10), ("wqi", 10)]
    assert [one(workspace, f"SELECT count(*) FROM {table}") for table in ("quarantine", "restatements")] == [3, 1]
    assert "not real measurements" in workspace.report.read_text()


def test_prefect_yaml_agrees_with_the_flows():
    for deployment in yaml.safe_load((ROOT / "prefect.yaml").read_text())["deployments"]:
        module, name = deployment["entrypoint"].split(":")
        assert set(deployment["parameters"]) <= set(
            inspect.signature(getattr(import_module(module), name).fn).parameters
        )
        assert deployment["concurrency_limit"] == 1


def test_a_worker_completes_a_deployed_run_in_its_scheduled_month(installed, server, tmp_path):
    workspace = workspace_at(tmp_path / "river", f'{NO_TRAINING}[schedule]\ntimezone = "Europe/Kyiv"\n')
    deliver(workspace, "march.csv", SAMPLE)
    shutil.copy(ROOT / "prefect.yaml", tmp_path)
    env = {"PREFECT_API_URL": server, "RIVERWQ_WORKSPACE": str(workspace.root)}

    def prefect(line):
        result = command("-m", "prefect", *line.split(), cwd=tmp_path, env=env, program=installed / "python")
        assert result.returncode == 0, result.stdout + result.stderr

    worker = "worker start --pool riverwq --type process --install-policy never --run-once"
    prefect(worker)  # makes the pool
    prefect("--no-prompt deploy --all")
    with get_client(sync_client=True) as client:
        monthly, *others = (
            client.read_deployment_by_name(f"riverwq-{name}/{name}") for name in ("monthly", "retrain", "backfill")
        )
        assert (monthly.schedules[0].schedule.timezone, [other.schedules for other in others]) == ("UTC", [[], []])
        late = client.create_flow_run_from_deployment(
            monthly.id, state=Scheduled(scheduled_time=datetime(2024, 2, 29, 23, tzinfo=UTC))
        )
        prefect(worker)
        assert client.read_flow_run(late.id).state.is_completed()
    assert rows(workspace, "SELECT month, (SELECT count(*) FROM measurements) FROM runs") == [(date(2024, 3, 1), 1)]


def test_serve_catches_up_a_missed_month_and_stops_cleanly(tmp_path):
    workspace, port = workspace_at(tmp_path / "river", NO_TRAINING), free_port()
    deliver(workspace, "march.csv", SAMPLE)
    env = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    process = subprocess.Popen(
        [RIVERWQ, "serve", "--port", str(port)],
        cwd=workspace.root,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    try:
        wait_for(
            lambda: process.poll() is not None or any(record.status == "completed" for record in run_records(workspace))
        )
        with urllib.request.urlopen(
            urllib.request.Request(f"http://127.0.0.1:{port}/api/health", headers={"Origin": "http://other.example"})
        ) as reply:
            assert "access-control-allow-origin" not in reply.headers
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/") as reply:
            assert b"Prefect" in reply.read()
        children = psutil.Process(process.pid).children(recursive=True)
        listening = {link.laddr.ip for child in children for link in child.net_connections() if link.status == "LISTEN"}
        assert listening == {"127.0.0.1"}
    finally:
        process.send_signal(signal.SIGTERM)
        output = process.communicate(timeout=90)[0]
    assert process.returncode == 0 and "Traceback" not in output, output
    assert not psutil.wait_procs(children, 10)[1]


def test_which_month_was_missed(tmp_path):
    workspace, schedule = workspace_at(tmp_path), Schedule(day=5, hour=6)
    RunRecord(1, "run", "2023-12-01", "", "", None, announced={}).save(workspace)
    assert missed_month(workspace, schedule, datetime(2024, 1, 5, 5, tzinfo=UTC)) is None
    assert missed_month(workspace, schedule, datetime(2024, 1, 5, 6, tzinfo=UTC)) == "2024-01"
