"""What every flow does first: lock the workspace, check its store and settings, and record the run."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import date, datetime
from importlib.metadata import version
from uuid import UUID
from zoneinfo import ZoneInfo

from filelock import Timeout
from prefect import get_client
from prefect.exceptions import PrefectException
from prefect.runtime import flow_run
from prefect.states import Crashed

from riverwq.intake.rules import refuse_vanished_rules, source_blocks
from riverwq.report.news import published
from riverwq.training.due import library_versions
from schemas.errors import RiverwqError, StoreError, UsageError
from schemas.months import last_month, month_of_run
from schemas.records import RunRecord, utc_now
from schemas.settings import Settings
from tasks.finishing import finish_failed
from tasks.run import Run, say
from tasks.settings import checked_settings
from warehouse.changes import known_deliveries
from warehouse.history import History
from warehouse.migration import draft_migration
from warehouse.runs import last_published_commit, run_records, save_record
from warehouse.store import Store
from warehouse.workspace import Workspace

LONGEST_WAIT = 6 * 3600  # seconds, for another run of the workspace
_RECORDED_LIBRARIES = ("prefect", "great-expectations", "duckdb", "pandas", "pyarrow", "numba")
# The monthly run does all that is waiting. Any other command does only what it was asked to.
_AFTER_INTERRUPTION = {"run": "The next run finishes its work."}


def today(settings: Settings) -> date:
    return datetime.now(ZoneInfo(settings.schedule.timezone)).date()


def _scheduled_day(settings: Settings) -> date:
    return datetime.fromtimestamp(
        flow_run.scheduled_start_time.timestamp(), ZoneInfo(settings.schedule.timezone)
    ).date()


def run_name() -> str:
    workspace, settings = Workspace(flow_run.parameters["workspace"]), Settings()
    with suppress(RiverwqError, OSError):  # the flow itself reports what is wrong
        settings = workspace.settings()
    return f"{workspace.root.name} {flow_run.parameters.get('month') or f'{_scheduled_day(settings):%Y-%m}'}"


@contextmanager
def recorded_run(
    command: str,
    root: str,
    month: str | None = None,
    check: Callable[[Settings], object] = bool,
    confirm_rules: bool = False,
) -> Iterator[Run]:
    """`check` refuses the flow's own arguments. Wrong arguments are no run: they are not recorded, and send no notice."""
    workspace = Workspace(root)
    workspace.require()
    with ExitStack() as stack:
        record, settings = None, None
        try:
            stack.enter_context(_locked(workspace))
            earlier = run_records(workspace)
            store = _checked_store(workspace, earlier)
            stack.callback(store.clear_scratch)
            record = _new_record(command, earlier, store)
            settings = checked_settings(workspace)
            _migrate(store, earlier)
            if not confirm_rules:
                with History(store) as history:
                    refuse_vanished_rules(known_deliveries(history), settings)
        except Exception as error:
            finish_failed(workspace, settings, record, error)
            raise
        check(settings)
        now = today(settings)
        # Only the monthly run moves the report on.
        its_month = (
            month_of_run(month, _scheduled_day(settings), now, earlier)
            if command == "run"
            else last_month(earlier, now)
        )
        run = Run(str(workspace.root), settings, its_month or now.replace(day=1), record.run_id, store.next_number)
        record = replace(record, month=run.month.isoformat(), settings=settings.model_dump_json())
        record = replace(record, unsent=_mark_interrupted(workspace, earlier))
        save_record(workspace, record)
        try:
            yield run
        except Exception as error:
            finish_failed(workspace, settings, record, error, is_told=not isinstance(error, UsageError))
            raise
        except BaseException:
            save_record(workspace, _interrupted(record, "It was stopped."))
            raise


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


def _checked_store(workspace: Workspace, earlier: Sequence[RunRecord]) -> Store:
    store = Store(workspace)
    store.verify(max((record.last_commit for record in earlier), default=0))
    if (needed := last_published_commit(workspace)) > len(store.commits):
        raise StoreError(
            f"The published warehouse was built from {needed:,} commits, and {workspace.store} has {len(store.commits):,}. "
            "Nothing was changed. If that folder is on a disk that is not mounted, mount it. If you have restored "
            f"an older store on purpose, move {workspace.published} away, and run again."
        )
    store.clear_scratch()
    return store


def _new_record(command: str, earlier: Sequence[RunRecord], store: Store) -> RunRecord:
    """It has the last run's month and settings until its own are known."""
    libraries = ", ".join([library_versions(), *(f"{name} {version(name)}" for name in _RECORDED_LIBRARIES)])
    run_id = max((record.run_id for record in earlier), default=0) + 1
    month, settings = (earlier[-1].month, earlier[-1].settings) if earlier else (f"{date.today():%Y-%m}-01", "{}")
    return RunRecord(run_id, command, month, settings, libraries, flow_run.id, last_commit=len(store.commits))


def _migrate(store: Store, earlier: Sequence[RunRecord]) -> None:
    if not store.needs_migration:
        return
    say("Upgrading the store to format 2")
    runs = [record for record in published(earlier) if record.command == "run"]
    sources = json.loads(runs[-1].settings).get("sources", {}) if runs else {}
    with History(store) as history, store.drafting():
        draft_migration(history, {name: source_blocks(name, keys) for name, keys in sources.items()})
        store.land("migration")


def _interrupted(record: RunRecord, how: str) -> RunRecord:
    advice = _AFTER_INTERRUPTION.get(record.command, f"It did not finish: start `{record.command}` again.")
    return replace(
        record, status="interrupted", message=f"{how} {advice}", finished_at=record.finished_at or utc_now().isoformat()
    )


def _mark_interrupted(workspace: Workspace, earlier: Sequence[RunRecord]) -> list[str]:
    """The lines that this run's notice starts with: those that could not be sent, and one for each run that died."""
    lines = list(earlier[-1].unsent) if earlier else []
    for record in (record for record in earlier if record.status == "running"):  # and yet this run has the lock
        record = _interrupted(record, "Its process died.")
        save_record(workspace, replace(record, finished_at=None))
        lines.append(f"The {record.command} that started at {record.started_at} UTC was interrupted. {record.message}")
        # Prefect would show it as running for ever. It may have run against another server.
        with suppress(PrefectException), get_client(sync_client=True) as client:
            if (
                record.flow_run_id
                and not (client.read_flow_run(UUID(record.flow_run_id)).state or Crashed()).is_final()
            ):
                client.set_flow_run_state(record.flow_run_id, Crashed(message=record.message), force=True)
    return lines
