"""What every flow does first and last: lock and check the store, record the run, and send its notices."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from importlib.metadata import version
from uuid import UUID
from zoneinfo import ZoneInfo

from filelock import Timeout
from prefect import get_client
from prefect.exceptions import PrefectException
from prefect.runtime import flow_run
from prefect.states import Completed, Crashed, Failed, State

from riverwq.training.due import library_versions
from riverwq.training.targets import check_skipped
from schemas.errors import RiverwqError, StoreError, UsageError
from schemas.months import parse_month
from schemas.settings import Settings
from schemas.text import printable
from tasks.publishing import send_notices
from tasks.run import Run, explain, say
from tasks.settings import checked_settings
from warehouse.history import History
from warehouse.runs import RunRecord, run_records
from warehouse.store import Store
from warehouse.workspace import Workspace

LONGEST_WAIT = 6 * 3600  # seconds, for another run of the workspace
_RECORDED_LIBRARIES = ("prefect", "great-expectations", "duckdb", "pandas", "pyarrow", "numba")


def month_of_run(month: str | None, settings: Settings) -> date:
    """A scheduled run is of the month that it was scheduled in, however late it starts."""
    if month:
        return parse_month(month)
    scheduled = datetime.fromtimestamp(flow_run.scheduled_start_time.timestamp(), ZoneInfo(settings.schedule.timezone))
    return scheduled.date().replace(day=1)


def run_name() -> str:
    workspace, settings = Workspace(flow_run.parameters["workspace"]), Settings()
    with suppress(RiverwqError, OSError):  # the flow itself reports what is wrong
        settings = workspace.settings()
    return f"{workspace.root.name} {month_of_run(flow_run.parameters.get('month'), settings):%Y-%m}"


@contextmanager
def recorded_run(command: str, root: str, month: str | None = None) -> Iterator[Run]:
    workspace = Workspace(root)
    workspace.require()
    settings = checked_settings(workspace)
    check_skipped(settings.training.skip)
    run = Run(workspace, settings, month_of_run(month, settings))
    try:
        with _locked(workspace), _opened(run, command):
            yield run
    except UsageError:
        run.notices.clear()
        raise
    except Exception as error:
        run.problems.append(explain(error))
        raise
    finally:
        run.attempt(send_notices)


def outcome(run: Run) -> State:
    """Print the summary, and give the flow's final state."""
    places = [f"Published   {run.workspace.database}", f"Report      {run.workspace.report}"]
    if run.summary:
        print("\n".join(map(printable, ["", *run.summary, *places])), flush=True)
    return (
        Failed(message="\n".join(run.problems)) if run.problems else Completed(message=" ".join(run.summary[1].split()))
    )


@contextmanager
def _locked(workspace: Workspace) -> Iterator[None]:
    lock = workspace.lock
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Another run is using this workspace; waiting for it", logging.WARNING)
        try:
            lock.acquire(timeout=LONGEST_WAIT, poll_interval=0.5)
        except Timeout:
            raise StoreError(f"Another run has held {workspace.root} for six hours. End it, and run again.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _opened(run: Run, command: str) -> Iterator[None]:
    store, run.earlier = Store(run.workspace), run_records(run.workspace)
    store.verify(max((record.last_commit for record in run.earlier), default=0))
    store.clear_scratch()
    if command != "run" and run.earlier:  # only the monthly run moves the report on
        run.month = date.fromisoformat(run.earlier[-1].month)
    for record in run.earlier:
        if record.status == "running":  # and yet this run has the lock
            _mark_interrupted(run, record)
    libraries = ", ".join([library_versions(), *(f"{name} {version(name)}" for name in _RECORDED_LIBRARIES)])
    run_id = max((record.run_id for record in run.earlier), default=0) + 1
    run.record = RunRecord(
        run_id, command, run.month.isoformat(), run.settings.model_dump_json(), libraries, flow_run.id
    )
    run.record.save(run.workspace)
    run.history = History(store)
    try:
        yield
    except Exception as error:
        run.close_record()
        run.record.status, run.record.message = "failed", explain(error)
        run.record.save(run.workspace)
        raise
    else:
        run.close_record()
        run.record.save(run.workspace)
    finally:
        run.history.connection.close()
        store.clear_scratch()


def _mark_interrupted(run: Run, record: RunRecord) -> None:
    record.status, record.message = "interrupted", "Its process died. The next run finished its work."
    record.save(run.workspace)
    run.notices.append(f"The run that started at {record.started_at} UTC was interrupted; this one finishes its work")
    # Prefect would show it as running for ever. It may have run against another server.
    with suppress(PrefectException), get_client(sync_client=True) as client:
        if record.flow_run_id and not (client.read_flow_run(UUID(record.flow_run_id)).state or Crashed()).is_final():
            client.set_flow_run_state(record.flow_run_id, Crashed(message=record.message), force=True)
