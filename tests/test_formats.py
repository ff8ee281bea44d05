"""Workspaces that earlier releases stored. The fixtures are frozen: never make one again."""

import json
import os
import re
import shutil
import signal
import sys

import pytest
from helpers import ROOT, command, data_tables, deliver, one, rows, run

from flows.withdraw import withdraw
from schemas.tables import PUBLISHED
from warehouse.store import Store
from warehouse.workspace import Workspace

FIXTURES = ROOT / "tests" / "fixtures"


def copy_of(name, folder):
    return Workspace(shutil.copytree(FIXTURES / name, folder))


def assert_whole(workspace):
    expected = json.loads((workspace.root / "expected.json").read_text())
    assert {sql: json.loads(json.dumps(rows(workspace, sql))) for sql in expected} == expected


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, server):
    workspace = copy_of("workspace_v1", tmp_path_factory.mktemp("upgraded") / "river")
    state = run(workspace, retrain=False)
    assert state.is_completed(), state.message
    return workspace


def test_a_format_1_workspace_upgrades_whole(upgraded, tmp_path):
    assert_whole(upgraded)
    assert one(upgraded, "SELECT count(raw_value) FROM readings") == 1501 + 38 + 1
    for path in (FIXTURES / "workspace_v1" / "store").glob("[cr][oa]*/**/*"):
        assert (
            path.is_dir()
            or path.read_bytes() == (upgraded.root / path.relative_to(FIXTURES / "workspace_v1")).read_bytes()
        )

    workspace = Workspace(shutil.copytree(upgraded.root, tmp_path / "river"))
    withdraw("mistake.csv", str(workspace.root), undo=True)
    assert one(workspace, "SELECT new_value FROM restatements WHERE cause = 'withdrawal'") == 99.5
    assert run(workspace, retrain=True).is_completed()


def test_every_table_column_type_and_key_of_release_1_stays(upgraded):
    sections = (FIXTURES / "data-dictionary-1.0.0.md").read_text().split("\n## ")[1:]
    assert len(sections) == 29
    for section in sections:
        name, columns = section.split()[0], re.findall(r"(?m)^\| (\**)`(\w+)`\** \| (\w+) \|", section)
        found = [row[:2] for row in rows(upgraded, f"DESCRIBE {name}")]
        assert found[: len(columns)] == [(column, kind) for _, column, kind in columns]
        assert PUBLISHED[name].key == tuple(column for is_key, column, _ in columns if is_key)


def test_what_release_1_assumed_stays_and_old_files_give_their_other_parameters(tmp_path, server):
    workspace = copy_of("workspace_v1_wide", tmp_path / "river")
    settings = workspace.settings_file.read_text()
    workspace.settings_file.write_text(settings.replace("sources.lab", "sources.lba"))
    assert "[sources.lab.columns], for lab.csv" in run(workspace).message
    workspace.settings_file.write_text(settings)
    assert run(workspace).is_completed()
    assert_whole(workspace)
    assert "as release 1.0.0 read it" in one(
        workspace, "SELECT message FROM deliveries WHERE source_file = 'words.csv'"
    )
    assert {"tp", "zn", "ecoli"} <= {code for (code,) in rows(workspace, "SELECT parameter FROM measurements")}
    deliver(workspace, "later.csv", "Station,Date,Nitrate (mg/L)\nB,2023-07-16,2\n")
    run(workspace)
    assert one(workspace, "SELECT rule FROM quarantine WHERE NOT is_resolved") == "unclear_basis"


def test_a_delivery_whose_archive_is_lost_keeps_its_values(tmp_path, server):
    workspace = copy_of("workspace_v1", tmp_path / "river")
    max((workspace.store / "raw").iterdir(), key=lambda path: path.stat().st_size).unlink()
    assert "its earlier reading stands" in run(workspace, retrain=False).message
    assert_whole(workspace)


@pytest.mark.parametrize("step", [4, 9, 18] if os.environ.get("RIVERWQ_DRILL") else [9])
def test_a_kill_during_the_upgrade_loses_nothing(upgraded, tmp_path, step):
    workspace = copy_of("workspace_v1", tmp_path / "river")
    killed = command(
        ROOT / "tests" / "killed_run.py", workspace.root, step, 0, cwd=workspace.root, program=sys.executable
    )
    assert killed.returncode == -signal.SIGKILL and len(Store(workspace).commits) < len(Store(upgraded).commits)
    assert run(workspace, retrain=False).is_completed()
    assert data_tables(workspace) == data_tables(upgraded)


def test_a_format_2_workspace_opens_whole(tmp_path, server):
    workspace = copy_of("workspace_v2", tmp_path / "river")
    assert run(workspace, retrain=False).is_completed()
    assert_whole(workspace)
