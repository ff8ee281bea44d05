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
from tasks.finishing import finish_failed, finish_refused
from tasks.run import Run, interruptible, say, stop_if_interrupted
from tasks.settings import checked_settings
from warehouse.changes import known_deliveries
from warehouse.history import History
from warehouse.migration import draft_migration
from warehouse.runs import last_published_commit, run_records, save_record
from warehouse.store import Store
from warehouse.workspace import Workspace

LONGEST_WAIT = 6 * 3600  # seconds, for another run of the workspace
_RECORDED_LIBRARIES = ("prefect", "great-expectations", "duckdb", "pandas", "pyarrow", "numba")


@contextmanager
def recorded_run(
    command: str,
    root: str,
    month: str | None = None,
    check: Callable[[Settings], object] | None = None,
    confirm_rules: bool = False,
) -> Iterator[Run]:
    """The run, with its workspace locked. However it ends, it is recorded, and a failure is told.

    `check` refuses the flow's own arguments. Wrong arguments are no run: they are not recorded, and send no notice.
    """
    workspace = Workspace(root)
    with _refusal_shown(workspace):
        workspace.require()
    with ExitStack() as stack:
        record = None
        try:
            stack.enter_context(_locked(workspace))
            earlier = run_records(workspace)
            store = stack.enter_context(_checked_store(workspace, earlier))
            record = _new_record(command, earlier, store)
            settings = checked_settings(workspace)
            _migrate(store, earlier)
            if not confirm_rules:
                with History(store) as history:
                    refuse_vanished_rules(known_deliveries(history), settings)
        except Exception as error:
            stop_if_interrupted(error)
            finish_failed(workspace, record, error)
            raise

        with _refusal_shown(workspace):
            if check:
                check(settings)
            its_month = _month(command, month, settings, earlier)

        run = Run(str(workspace.root), settings, its_month, record.run_id, store.next_number)
        record = replace(record, month=run.month.isoformat(), settings=settings.model_dump_json())
        try:
            save_record(workspace, replace(record, unsent=[*record.unsent, *_mark_dead_runs(workspace, earlier)]))
            with interruptible():
                yield run
        except Exception as error:
            finish_failed(workspace, _as_saved(workspace, record), error, is_told=not isinstance(error, UsageError))
            raise
        except BaseException:  # Ctrl-C, SIGTERM, or Cancel in the dashboard
            if (record := _as_saved(workspace, record)).status == "running":
                save_record(workspace, _interrupted(record, "It was stopped.", utc_now().isoformat()))
            raise


def run_name() -> str:
    """The workspace's folder and the month, such as `river 2024-03`."""
    workspace, settings = Workspace(flow_run.parameters["workspace"]), Settings()
    with suppress(RiverwqError, OSError):  # the flow itself reports what is wrong
        settings = workspace.settings()
    month = flow_run.parameters.get("month") or f"{_scheduled_day(settings):%Y-%m}"
    return f"{workspace.root.name} {month}"


def today(settings: Settings) -> date:
    return datetime.now(ZoneInfo(settings.schedule.timezone)).date()


def _scheduled_day(settings: Settings) -> date:
    scheduled = flow_run.scheduled_start_time.timestamp()
    return datetime.fromtimestamp(scheduled, ZoneInfo(settings.schedule.timezone)).date()


def _month(command: str, asked: str | None, settings: Settings, earlier: Sequence[RunRecord]) -> date:
    """Only the monthly run moves the report on to another month."""
    now = today(settings)
    if command == "run":
        return month_of_run(asked or None, _scheduled_day(settings), now, earlier)  # an emptied form field is ""
    return last_month(earlier, now) or now.replace(day=1)


@contextmanager
def _refusal_shown(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        finish_refused(workspace, error)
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


@contextmanager
def _checked_store(workspace: Workspace, earlier: Sequence[RunRecord]) -> Iterator[Store]:
    store = Store(workspace)
    store.verify(max((record.last_commit for record in earlier), default=0))
    needed, present = last_published_commit(workspace), len(store.commits)
    if needed > present:
        raise StoreError(
            f"The published warehouse was built up to commit {needed:,}, and {workspace.store} has {present:,}. "
            "Nothing was changed. If that folder is on a disk that is not mounted, mount it. If you have restored "
            f"an older store on purpose, move {workspace.published} away, and run again."
        )
    store.clear_scratch()
    try:
        yield store
    finally:
        store.clear_scratch()


def _new_record(command: str, earlier: Sequence[RunRecord], store: Store) -> RunRecord:
    """It takes over the last run's unsent notice, and has that run's month and settings until its own are known."""
    libraries = [library_versions(), *(f"{name} {version(name)}" for name in _RECORDED_LIBRARIES)]
    last = earlier[-1] if earlier else None
    return RunRecord(
        run_id=last.run_id + 1 if last else 1,
        command=command,
        month=last.month if last else date.today().replace(day=1).isoformat(),
        settings=last.settings if last else "{}",
        libraries=", ".join(libraries),
        flow_run_id=flow_run.id,
        last_commit=len(store.commits),
        unsent=last.unsent if last else [],
    )


def _as_saved(workspace: Workspace, record: RunRecord) -> RunRecord:
    """The run may have published before it went wrong, and that must stay on record."""
    with suppress(RiverwqError, OSError):
        return {saved.run_id: saved for saved in run_records(workspace)}.get(record.run_id, record)
    return record


def _migrate(store: Store, earlier: Sequence[RunRecord]) -> None:
    if not store.needs_migration:
        return
    say("Upgrading the store to format 2")
    runs = [record for record in published(earlier) if record.command == "run"]
    sources = json.loads(runs[-1].settings).get("sources", {}) if runs else {}
    with History(store) as history, store.drafting():
        draft_migration(history, {name: source_blocks(name, keys) for name, keys in sources.items()})
        store.land("migration")


def _interrupted(record: RunRecord, how: str, finished_at: str | None = None) -> RunRecord:
    """A monthly run does all that is waiting. Any other command does only what it was asked to."""
    advice = f"It did not finish: start `{record.command}` again."
    if record.command == "run":
        advice = "The next run finishes its work."
    return replace(record, status="interrupted", message=f"{how} {advice}", finished_at=finished_at)


def _mark_dead_runs(workspace: Workspace, earlier: Sequence[RunRecord]) -> list[str]:
    """This run has the lock, so any other that says `running` has died. Returns a line of the notice for each."""
    dead = [_interrupted(record, "Its process died.") for record in earlier if record.status == "running"]
    for record in dead:
        save_record(workspace, record)
        _mark_crashed_in_prefect(record)
    return [f"The {one.command} that started at {one.started_at} UTC was interrupted. {one.message}" for one in dead]


def _mark_crashed_in_prefect(record: RunRecord) -> None:
    """Prefect would show it as running for ever."""
    if not record.flow_run_id:
        return
    with suppress(PrefectException), get_client(sync_client=True) as client:  # it may have used another server
        state = client.read_flow_run(UUID(record.flow_run_id)).state
        if state and not state.is_final():
            client.set_flow_run_state(record.flow_run_id, Crashed(message=record.message), force=True)
