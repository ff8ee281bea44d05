"""What every flow does last: publish, send one notice, record how it ended, and show its summary."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from prefect.states import Completed, Failed, State

from riverwq.report.texts import run_summary
from schemas.errors import RiverwqError
from schemas.records import RunRecord, utc_now
from schemas.settings import Settings
from schemas.text import printable
from tasks.publishing import Published, publish_warehouse, send_notice, show_in_dashboard, table_assets
from tasks.run import Run, attempt, explain, problems_in, step, value_of
from warehouse.changes import deliveries_since
from warehouse.runs import run_records, save_record
from warehouse.standing import Standing
from warehouse.workspace import Workspace

LAST_TASK = "show the summary"
_MOST_LINES = 60  # of a notice


def finish(
    run: Run, standing: Standing, states: Sequence[State], problems: Sequence[str] = (), done: Sequence[str] = ()
) -> State:
    """The flow's final state. `states` are of its tasks so far, and `done` says what they did."""
    workspace, problems = run.workspace, [*problems, *problems_in(states)]
    started = run_records(workspace)[-1]
    publishing = _publish(run, standing, started, problems, states)
    result: Published | None = value_of(publishing, None)
    later = [*problems_in([publishing]), *(result.problems if result else ())]
    lines = [*problems, *later, *started.unsent, *(result.notices if result else ())]
    sending = _notify(
        run.settings.notices.block,
        f"{run.settings.title}, {run.month:%Y-%m}",
        lines,
        bool(problems or later),
        [publishing],
    )
    later += problems_in(sending)
    if result and later:  # the published `runs` must not say that it completed
        result = value_of(_publish(run, standing, started, [*problems, *later], sending), result)
    problems += later
    record = result.record if result else _closed(run, started, problems)
    save_record(
        workspace,
        replace(
            record, status=_status(problems), message=_joined(problems), unsent=lines if problems_in(sending) else []
        ),
    )

    places = [f"Published   {workspace.database}", f"Report      {workspace.report}"]
    summary = (
        [*(f"{'' if place else 'Done':<12}{line}" for place, line in enumerate(done)), *result.summary, *places]
        if result
        else []
    )
    attempt(show_summary, run.root, f"{run.month:%Y-%m}", summary, problems, after=[publishing, *sending])
    if summary:
        print("\n".join(map(printable, ["", *summary])), flush=True)
    if problems or result is None:
        return Failed(message=_joined(problems))
    changes = [" ".join(line.split()) for line in result.summary if line.startswith(("Arrived", "Restated"))]
    return Completed(message="; ".join(done or changes))


def finish_failed(
    workspace: Workspace, settings: Settings | None, record: RunRecord | None, error: Exception, is_told: bool = True
) -> None:
    """For a run that published nothing. It has no record where the store cannot be trusted, and no settings where they are wrong."""
    problems, earlier = explain(error).splitlines(), []
    with suppress(RiverwqError, OSError):
        earlier = run_records(workspace)
    with suppress(RiverwqError, OSError):
        settings = settings or (workspace.settings() if workspace.settings_file.exists() else None)
    # Wrong or lost settings cannot say where notices go, so the last good ones do.
    recorded = json.loads(earlier[-1].settings) if earlier else {}
    block = (settings and settings.notices.block) or recorded.get("notices", {}).get("block")
    unsent = earlier[-1].unsent if earlier else []
    lines = list(dict.fromkeys([*problems, *unsent])) if is_told else []
    sending = _notify(block, settings.title if settings else recorded.get("title", Settings().title), lines, True, [])
    if record:
        record = replace(record, status="failed", message=_joined(problems), finished_at=utc_now().isoformat())
        with suppress(OSError):  # the error that is being told may be a full disk
            save_record(workspace, replace(record, unsent=lines if problems_in(sending) else [] if is_told else unsent))
    attempt(show_summary, str(workspace.root), "not published", [], problems, after=sending)


def _publish(run: Run, standing: Standing, record: RunRecord, problems: Sequence[str], after: Sequence[State]) -> State:
    publish = publish_warehouse.with_options(assets=table_assets(run.workspace))  # type: ignore[call-arg]
    return attempt(publish, run, standing, _closed(run, record, problems), after=after)


def _closed(run: Run, record: RunRecord, problems: Sequence[str]) -> RunRecord:
    with run.history() as history:
        read = deliveries_since(history, run.first_commit)
        last_commit = len(history.store.commits)
    inputs = [{"file": one.source_file, "sha256": one.delivery_id, "status": one.status} for one in read]
    return replace(
        record,
        status=_status(problems),
        message=_joined(problems),
        finished_at=utc_now().isoformat(),
        inputs=inputs,
        last_commit=last_commit,
    )


def _status(problems: Sequence[str]) -> str:
    return "failed" if problems else "completed"


def _joined(problems: Sequence[str]) -> str | None:
    return "\n".join(problems) or None


def _notify(block: str | None, heading: str, lines: list[str], has_failed: bool, after: Sequence[State]) -> list[State]:
    """One message for the whole run, and none where all is well."""
    if not (block and lines):
        return []
    more = [f"And {len(lines) - _MOST_LINES:,} more lines: see `riverwq status` and the report"] * (
        len(lines) > _MOST_LINES
    )
    subject = f"{heading}: {'the run failed' if has_failed else 'news from the run'}"
    return [attempt(send_notice, block, subject, [*lines[:_MOST_LINES], *more], after=after)]


@step(LAST_TASK)
def show_summary(root: str, month: str, lines: list[str], problems: list[str]) -> None:
    show_in_dashboard(Workspace(root), "summary", run_summary(lines, problems), month)
