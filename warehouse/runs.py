"""The record of each run. It lies beside the commits, so a run that finds nothing new stores no data."""

import json
from dataclasses import asdict

from schemas.errors import StoreError
from schemas.records import RunRecord
from warehouse.files import write_whole
from warehouse.workspace import Workspace


def save_record(workspace: Workspace, record: RunRecord) -> None:
    write_whole(workspace.store / "runs" / f"{record.run_id:06}.json", json.dumps(asdict(record), indent=1).encode())


def run_records(workspace: Workspace) -> list[RunRecord]:
    records = []
    for path in sorted((workspace.store / "runs").glob("[0-9]*.json")):
        try:
            fields = json.loads(path.read_bytes())
            records.append(RunRecord(**{name: fields[name] for name in RunRecord.__annotations__ if name in fields}))
        except ValueError, TypeError:
            raise StoreError(
                f"{path} is damaged. It records one run and holds no data: restore it, or delete it."
            ) from None
    return records


def last_published_commit(workspace: Workspace) -> int:
    """The commit that the published files were built from. A store that lacks it is empty or has been rolled back."""
    import pyarrow as pa  # `status` starts faster without it
    import pyarrow.parquet as pq

    try:
        with (workspace.parquet / "runs.parquet").open("rb") as file:
            return max(filter(None, pq.read_table(file, columns=["last_commit"])[0].to_pylist()), default=0)
    except OSError, pa.ArrowException:  # the published files are disposable
        return 0
