"""What every flow does last: publish, send one notice, record how it ended, and show its summary."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.states import Completed, Failed, State

from riverwq.report.texts import labelled, run_summary
from schemas.errors import RiverwqError
from schemas.records import RunRecord, utc_now
from schemas.settings import Settings
from schemas.text import printable
from tasks.notices import notify
from tasks.publishing import Published, publish
from tasks.run import Run, attempt, explain, problems_in, step, value_of
from warehouse.changes import deliveries_since
from warehouse.runs import run_records, save_record
from warehouse.standing import Standing
from warehouse.workspace import Workspace

LAST_TASK = "show the summary"  # of every run, however it ends: the command line waits until it is recorded


def finish(
    run: Run, standing: Standing, states: Sequence[State], problems: Sequence[str] = (), done: Sequence[str] = ()
) -> State:
    """Publish whatever went wrong before, and return the flow's final state.

    `states` are of its tasks so far, `problems` are any that failed no task, and `done` says what the tasks did.
    """
    started = run_records(run.workspace)[-1]
    earlier_problems = [*problems_in(states), *problems]
    record = _ended(_with_inputs(run, started), earlier_problems)

    publishing = publish(run, standing, record, after=states)
    result: Published | None = value_of(publishing, None)
    problems = [*earlier_problems, *problems_in([publishing])]
    if result:
        record, problems = result.record, [*problems, *result.problems]

    heading = f"{run.settings.title}, {run.month:%Y-%m}"
    lines = _once([*problems, *started.unsent, *(result.notices if result else ())])
    sending = notify(run.settings.notices.block, heading, lines, has_failed=bool(problems), after=[publishing])
    record = replace(record, unsent=lines if problems_in(sending) else [])
    problems += problems_in(sending)

    if problems != earlier_problems:
        record = _ended(record, problems)
        if result:  # the published `runs` must say so too
            publishing = publish(run, standing, record, after=[publishing, *sending])
    save_record(run.workspace, record)

    if result is None:
        _show_failure(run.workspace, problems, after=[publishing, *sending])
        return Failed(message=record.message)
    _show_result(run, result, problems, done, after=[publishing, *sending])
    return Failed(message=record.message) if problems else Completed(message="; ".join(done or _changes(result)))


def finish_failed(workspace: Workspace, record: RunRecord | None, error: Exception, is_told: bool = True) -> None:
    """For a run that could not go on. It has no record where the store cannot be trusted."""
    problems, sending = explain(error).splitlines(), []
    unsent = record.unsent if record else []
    if is_told:
        block, title = _where_notices_go(workspace)
        lines = _once([*problems, *unsent])
        sending = notify(block, title, lines, has_failed=True)
        unsent = lines if problems_in(sending) else []
    problems += problems_in(sending)
    if record:
        with suppress(OSError):  # the error that is being told may be a full disk
            save_record(workspace, replace(_ended(record, problems), unsent=unsent))
    _show_failure(workspace, problems, after=sending)


def finish_refused(workspace: Workspace, error: Exception) -> None:
    """For wrong arguments, which only the person who gave them needs to hear of."""
    _show_failure(workspace, explain(error).splitlines())


def _show_result(
    run: Run, result: Published, problems: Sequence[str], done: Sequence[str], after: Sequence[State]
) -> None:
    summary = [
        *labelled("Done", done),
        *result.summary,
        *labelled("Published", [str(run.workspace.database)]),
        *labelled("Report", [str(run.workspace.report)]),
    ]
    pages = {**result.artifacts, "summary": run_summary(summary, problems)}
    attempt(show_summary, run.workspace.key, f"{run.month:%Y-%m}", pages, after=after)
    text = "\n".join(map(printable, summary))
    get_run_logger().info("%s", text)  # the log is what the dashboard opens first
    print(f"\n{text}", flush=True)


def _show_failure(workspace: Workspace, problems: Sequence[str], after: Sequence[State] = ()) -> None:
    pages = {"summary": run_summary(labelled("Published", ["nothing by this run"]), problems)}
    attempt(show_summary, workspace.key, "not published", pages, after=after)


def _where_notices_go(workspace: Workspace) -> tuple[str | None, str]:
    """The block and the title. Settings that are wrong or lost cannot say, so the last good ones do."""
    with suppress(RiverwqError, OSError):
        if workspace.settings_file.exists():
            settings = workspace.settings()
            return settings.notices.block, settings.title
    recorded = {}
    with suppress(RiverwqError, OSError, IndexError):
        recorded = json.loads(run_records(workspace)[-1].settings)
    return recorded.get("notices", {}).get("block"), recorded.get("title", Settings().title)


def _with_inputs(run: Run, record: RunRecord) -> RunRecord:
    with run.history() as history:
        read = deliveries_since(history, run.first_commit)
        last_commit = len(history.store.commits)
    inputs = [{"file": one.source_file, "sha256": one.delivery_id, "status": one.status} for one in read]
    return replace(record, inputs=inputs, last_commit=last_commit)


def _ended(record: RunRecord, problems: Sequence[str]) -> RunRecord:
    status = "failed" if problems else "completed"
    return replace(record, status=status, message="\n".join(problems) or None, finished_at=utc_now().isoformat())


def _once(lines: Sequence[str]) -> list[str]:
    """A problem that lasts is in the unsent notice too."""
    return list(dict.fromkeys(lines))


def _changes(result: Published) -> list[str]:
    return [" ".join(line.split()) for line in result.summary if line.startswith(("Arrived", "Restated"))]


@step(LAST_TASK)
def show_summary(workspace_key: str, month: str, pages: Mapping[str, str]) -> None:
    """Each page of Markdown becomes an artifact of this run in the dashboard."""
    for name, markdown in pages.items():
        description = f"{name.replace('-', ' ').capitalize()}, {month}"
        create_markdown_artifact(markdown, key=f"riverwq-{name}-{workspace_key}", description=description)
