"""The record of each run. It lies beside the commits, so a run that finds nothing new stores no data."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from schemas.errors import StoreError
from warehouse.files import write_whole
from warehouse.workspace import Workspace


def utc_now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="seconds")


@dataclass
class RunRecord:
    run_id: int
    command: str
    month: str
    settings: str
    libraries: str
    flow_run_id: str | None
    status: str = "running"
    message: str | None = None
    started_at: str = field(default_factory=utc_now)
    finished_at: str | None = None
    inputs: list[dict[str, str]] = field(default_factory=list)
    last_commit: int = 0
    # What has been published and announced, so that the next run tells only what is new.
    announced: dict[str, str] | None = None  # the status of each delivery that it told of, by id
    silent_stations: list[str] = field(default_factory=list)

    def save(self, workspace: Workspace) -> None:
        write_whole(workspace.store / "runs" / f"{self.run_id:06}.json", json.dumps(asdict(self), indent=1).encode())


def run_records(workspace: Workspace) -> list[RunRecord]:
    records = []
    for path in sorted((workspace.store / "runs").glob("[0-9]*.json")):
        try:
            fields = json.loads(path.read_bytes())
            records.append(RunRecord(**{name: fields[name] for name in RunRecord.__annotations__ if name in fields}))
        except (ValueError, TypeError):
            raise StoreError(
                f"{path} is damaged. It records one run and holds no data: restore it, or delete it."
            ) from None
    return records
