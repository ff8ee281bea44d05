"""The built wheel, outside the checkout: its demo, and prefect.yaml on a real server with a worker."""

import inspect
import shutil
import subprocess
import sys
import sysconfig
from datetime import UTC, date, datetime
from importlib import import_module

import pytest
import yaml
from helpers import NO_TRAINING, ROOT, command, deliver, one, rows, workspace_at
from prefect import get_client
from prefect.settings import get_current_settings
from prefect.states import Scheduled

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
    assert rows(workspace, paper) == [("daily", 2), ("ec", 10), ("wqi", 10)]
    assert [one(workspace, f"SELECT count(*) FROM {table}") for table in ("quarantine", "restatements")] == [3, 1]
    assert "not real measurements" in workspace.report.read_text()


def test_prefect_yaml_agrees_with_the_flows():
    for deployment in yaml.safe_load((ROOT / "prefect.yaml").read_text())["deployments"]:
        module, name = deployment["entrypoint"].split(":")
        assert set(deployment["parameters"]) <= set(
            inspect.signature(getattr(import_module(module), name).fn).parameters
        )
        assert "concurrency_limit" not in deployment  # a server that is killed would never free the slot


@pytest.mark.parametrize("entrypoint", ["flows.monthly:monthly", "flows.models:retrain", "flows.models:backfill"])
def test_each_field_of_a_form_has_help(entrypoint):
    module, name = entrypoint.split(":")
    assert all(
        field.get("description") for field in getattr(import_module(module), name).parameters.properties.values()
    )


def test_a_worker_completes_a_deployed_run_in_its_scheduled_month(installed, server, tmp_path):
    workspace = workspace_at(tmp_path / "river", f'{NO_TRAINING}[schedule]\ntimezone = "Europe/Kyiv"\n')
    deliver(workspace, "march.csv", SAMPLE)
    shutil.copy(ROOT / "prefect.yaml", tmp_path)
    password = get_current_settings().api.auth_string.get_secret_value()
    env = {"PREFECT_API_URL": server, "PREFECT_API_AUTH_STRING": password, "RIVERWQ_WORKSPACE": str(workspace.root)}

    def prefect(line, **more):
        result = command("-m", "prefect", *line.split(), cwd=tmp_path, env=env | more, program=installed / "python")
        assert result.returncode == 0, result.stdout + result.stderr

    worker = "worker start --pool riverwq --type process --install-policy never --run-once"
    prefect(worker)  # makes the pool
    with get_client(sync_client=True) as client:
        client.create_deployment(client.create_flow_from_name("riverwq-monthly"), "monthly", concurrency_limit=1)
        prefect("--no-prompt deploy --all")
        prefect("--no-prompt deploy --all", RIVERWQ_SUFFIX="-upland", RIVERWQ_WORKSPACE=str(tmp_path / "upland"))
        upland = client.read_deployment_by_name("riverwq-monthly/monthly-upland")
        monthly, *others = (
            client.read_deployment_by_name(f"riverwq-{name}/{name}") for name in ("monthly", "retrain", "backfill")
        )
        assert (monthly.schedules[0].schedule.timezone, [other.schedules for other in others]) == ("UTC", [[], []])
        assert monthly.global_concurrency_limit is None  # deploying again removes that of release 1.0
        assert upland.parameters != monthly.parameters
        late = client.create_flow_run_from_deployment(
            monthly.id, state=Scheduled(scheduled_time=datetime(2024, 2, 29, 23, tzinfo=UTC))
        )
        prefect(worker)
        assert client.read_flow_run(late.id).state.is_completed()
    assert rows(workspace, "SELECT month, (SELECT count(*) FROM measurements) FROM runs") == [(date(2024, 3, 1), 1)]
