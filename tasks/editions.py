"""A past month, built again from the commits and the settings that its last run had."""

import json
import tempfile
from contextlib import ExitStack
from datetime import date
from pathlib import Path

from schemas.errors import UsageError
from schemas.months import run_of_edition
from schemas.records import RunRecord
from schemas.settings import Settings
from tasks.tables import publish_tables, write_pages
from warehouse.history import History
from warehouse.migration import draft_migration
from warehouse.runs import run_records
from warehouse.standing import save_standing
from warehouse.store import Store
from warehouse.workspace import Workspace

_MARK = "edition.txt"


def build_edition(workspace: Workspace, month: date, folder: Path) -> RunRecord:
    """Commits never change, so this needs no lock, and writes nothing in the workspace."""
    records = run_records(workspace)
    last = run_of_edition(records, month)
    _refuse_overwriting(workspace, folder)
    settings = Settings.model_validate(_without_nulls(json.loads(last.settings)))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).write_text(f"{month:%Y-%m}, as run {last.run_id} published it at {last.finished_at} UTC\n")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=folder)))
        store = Store(workspace, last.last_commit, scratch)
        store.verify(0)
        history = stack.enter_context(History(store))
        if store.needs_migration:
            stack.enter_context(store.drafting())
            draft_migration(history, {})
        until = [record for record in records if record.run_id <= last.run_id]
        digest = publish_tables(history, save_standing(history, settings.wqi.codes), settings, until, folder)
        write_pages(digest, settings, month, folder)
    return last


def _without_nulls(settings: object) -> object:
    """A key that was not set is recorded as null."""
    if not isinstance(settings, dict):
        return settings
    return {key: _without_nulls(value) for key, value in settings.items() if value is not None}


def _refuse_overwriting(workspace: Workspace, folder: Path) -> None:
    workspace.refuse_as_output(folder)
    names = ("river.duckdb", "report.html", "held_values.csv", "parquet")
    if not (folder / _MARK).exists() and any((folder / name).exists() for name in names):
        raise UsageError(f"{folder} has files that the edition would replace. Name another folder with --out.")
