"""A past month, rebuilt as it was published."""

import json
import shutil

from helpers import NO_TRAINING, ROOT, data_tables, deliver, one, river, rows, run

from cli.main import main
from flows.review import review
from warehouse.workspace import Workspace


def edition(workspace, month, folder):
    """As a workspace of which it is the published folder."""
    built = Workspace(folder)
    assert main(["-w", str(workspace.root), "edition", month, "--out", str(built.published)]) == 0
    return built


def all_of(workspace):
    whole = [rows(workspace, f"FROM {name} ORDER BY ALL") for name in ("runs", "deliveries")]
    return data_tables(workspace), whole, workspace.report.read_text(), workspace.held_values.read_text()


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_an_edition_is_what_was_published_whatever_came_later(workspace, tmp_path):
    workspace.settings_file.write_text('[training]\ntargets = ["ec_forecast"]\nskip = ["XGBoost", "XGBoost + linear"]')
    samples = river(stations=3, months=36)
    samples.loc[1, "o2"] = 31
    deliver(workspace, "past.csv", samples)
    assert run(workspace, "2024-01").is_completed()
    january = all_of(workspace)

    held = one(workspace, "SELECT reading_id FROM readings WHERE outcome = 'held'")
    assert review("accept", [held], "checked", "Duty scientist", str(workspace.root), return_state=True).is_completed()
    deliver(workspace, "fix.csv", samples.tail(3).assign(cl=1.0))
    workspace.settings_file.write_text(f'title = "Renamed"\n{NO_TRAINING}[wqi]\nprofile = "paper"\n')
    assert run(workspace, "2024-02").is_completed()
    february, before = all_of(workspace), files_in(workspace.root)

    assert all(january[0][name] != february[0][name] for name in ("measurements", "wqi", "decisions"))
    assert all_of(edition(workspace, "2024-01", tmp_path / "january")) == january
    assert all_of(edition(workspace, "2024-02", tmp_path / "february")) == february
    assert files_in(workspace.root) == before
    for month, folder in (("2023-12", tmp_path / "none"), ("2024-01", workspace.published)):
        assert main(["-w", str(workspace.root), "edition", month, "--out", str(folder)]) == 2


def test_a_month_of_format_1_has_its_edition_before_and_after_the_upgrade(server, tmp_path):
    workspace = Workspace(shutil.copytree(ROOT / "tests" / "fixtures" / "workspace_v1", tmp_path / "river"))
    december = edition(workspace, "2023-12", tmp_path / "before")
    as_published = next(iter(json.loads((workspace.root / "expected.json").read_text()).items()))
    assert [list(row) for row in rows(december, as_published[0])] == as_published[1][:3]
    assert one(december, "SELECT count(*) FROM measurements") == 1481
    assert one(december, "SELECT count(*) FROM models WHERE is_champion") == 2

    assert run(workspace, "2024-02", retrain=False).is_completed()
    assert all_of(edition(workspace, "2023-12", tmp_path / "after")) == all_of(december)
