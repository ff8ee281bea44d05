"""`kill -9` in ingestion, training and publishing. `make drill` kills at 36 points, and CI at three of them."""

import os
import random
import shutil
import signal
import sys

import psutil
import pytest
from helpers import ROOT, command, data_tables, deliver, river, rows, run, wait_for, workspace_at

from warehouse.workspace import Workspace

POINTS_A_PHASE = 12
PHASES = ("ingestion", "training", "publishing")
SETTINGS = """[training]
targets = ["ec", "ec_forecast"]
skip = ["BA-RF", "RS-RF", "RC-RF", "AR-RF", "XGBoost + linear", "RF + linear"]
"""
POINTS = [
    (phase, point)
    for phase in PHASES
    for point in (
        range(POINTS_A_PHASE) if os.environ.get("RIVERWQ_DRILL") else [random.Random(phase).randrange(POINTS_A_PHASE)]
    )
]


def killed(workspace, step, delay=0.0):
    return command(
        ROOT / "tests" / "killed_run.py", workspace.root, step, delay, cwd=workspace.root, program=sys.executable
    )


@pytest.fixture(scope="module")
def course(tmp_path_factory, server):
    """A workspace with a month waiting, its tables before and after an undisturbed run, and that run's steps."""
    folder, samples = tmp_path_factory.mktemp("drill"), river()
    waiting = workspace_at(folder / "waiting", SETTINGS)
    deliver(waiting, "past.csv", samples.iloc[:160])
    run(waiting, "2023-06")
    deliver(waiting, "latest.csv", samples.iloc[160:])
    deliver(waiting, "fix.csv", samples.iloc[[3]].assign(cl=1.0, o2=99.0))
    undisturbed = Workspace(shutil.copytree(waiting.root, folder / "undisturbed"))
    steps = killed(undisturbed, 0).stdout.split("steps:\n")[1].splitlines()
    publishing = next(place for place, name in enumerate(steps) if name.startswith("/published"))
    spans = (0, steps.index("trial")), (steps.index("trial"), publishing), (publishing, len(steps))
    return waiting, data_tables(waiting), data_tables(undisturbed), dict(zip(PHASES, spans, strict=True))


@pytest.mark.parametrize(("phase", "point"), POINTS)
def test_a_killed_run_leaves_a_whole_warehouse_and_the_next_finishes_its_work(course, tmp_path, phase, point):
    waiting, old, new, spans = course
    workspace, (first, end) = Workspace(shutil.copytree(waiting.root, tmp_path / "river")), spans[phase]
    step = 1 + first + (end - 1 - first) * point // (POINTS_A_PHASE - 1)
    is_last = step == spans["publishing"][1]
    assert (
        killed(workspace, step, 0 if point % 2 or is_last else 0.1 * random.Random(point).random()).returncode
        == -signal.SIGKILL
    )

    assert data_tables(workspace) in (old, new)
    wait_for(lambda: not [one for one in psutil.process_iter(["cwd"]) if one.info["cwd"] == str(workspace.root)], 30)
    assert run(workspace).is_completed()
    assert data_tables(workspace) == new != old
    assert ("running",) not in rows(workspace, "SELECT status FROM runs")
