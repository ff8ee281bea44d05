"""What each command does. Each imports only what it needs, since the large libraries take seconds."""

import getpass
import shlex
import sys
from argparse import Namespace
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from cli.launch import launch, quick_imports
from cli.terminal import ctrl_c_ends_at_once, print_table
from schemas.errors import UsageError
from schemas.months import months_to_replay, parse_month
from schemas.text import printable
from tasks.arguments import check_arrivals, existing
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from schemas.settings import Settings

_MOST_ROWS = 200  # of a query, as a table
_READER = ("riverwq.intake.validation",)


def _settings(workspace: Workspace, source: str | None = None) -> Settings:
    """Checked before a server is started, so that a mistake is told at once."""
    from tasks.settings import checked_settings

    settings = checked_settings(workspace)
    settings.require_source(source, workspace.source_folders())
    return settings


def _launch(entrypoint: str, arguments: Namespace, **parameters: object) -> None:
    workspace = Workspace(arguments.workspace)
    workspace.require()
    _settings(workspace)
    launch(entrypoint, {"workspace": str(workspace.root), **parameters})


def init(arguments: Namespace) -> None:
    workspace = Workspace(arguments.folder or arguments.workspace)
    made = "Made a workspace" if workspace.create() else "Its settings are left as they are: there is a workspace"
    print(f"{made} in {workspace.root}\nPut files in {workspace.inbox}, and then: riverwq -w {_quoted(workspace)} run")


def demo(arguments: Namespace) -> None:
    with quick_imports():
        from riverwq.demo import TITLE, demo_files

    workspace = Workspace(arguments.folder or ("riverwq-demo" if arguments.workspace == "." else arguments.workspace))
    is_in_use = workspace.store.exists() or workspace.settings_file.exists() or any(workspace.inbox.glob("*"))
    if is_in_use and workspace.settings().title != TITLE:
        raise UsageError(
            f"{workspace.root} is a workspace already, and synthetic data must not mix with it. Name a new folder."
        )
    workspace.create(TITLE)
    if not any(workspace.inbox.iterdir()):
        workspace.drop_in_inbox(demo_files(date.today().replace(day=1) - timedelta(days=1)))
    print(
        "The demo's river is synthetic, with a few planted faults. Its figures say nothing about real accuracy.",
        file=sys.stderr,
    )
    launch("flows.monthly:monthly", {"workspace": str(workspace.root)}, _READER)
    print(f'\nNext: riverwq -w {_quoted(workspace)} sql "FROM leaderboard WHERE is_champion"')


def run(arguments: Namespace) -> None:
    workspace, files = Workspace(arguments.workspace), list(map(str, existing(arguments.files)))
    if arguments.month:
        parse_month(arguments.month)
    try:
        settings = _settings(workspace)
    except UsageError:
        # A workspace that has run before may be unattended. Its flow records the failure, and sends the notice.
        if not (workspace.store / "runs").exists():
            raise
    else:
        check_arrivals(str(workspace.root), files, arguments.source)(settings)
    if files and not workspace.inbox.is_symlink():
        workspace.inbox.mkdir(parents=True, exist_ok=True)
    workspace.require()
    parameters = {name: getattr(arguments, name) for name in ("source", "month", "retrain", "confirm_rules")}
    launch("flows.monthly:monthly", {"workspace": str(workspace.root), "files": files, **parameters}, _READER)


def review(arguments: Namespace) -> None:
    parameters = {name: getattr(arguments, name) for name in ("decision", "reading_ids", "reason")}
    _launch("flows.review:review", arguments, **parameters, by=arguments.by or getpass.getuser())


def edition(arguments: Namespace) -> None:
    workspace, month = Workspace(arguments.workspace), parse_month(arguments.month)
    workspace.require()
    with quick_imports():
        from tasks.editions import build_edition

    record = build_edition(workspace, month, arguments.out)
    print(f"{month:%Y-%m}, as run {record.run_id} published it at {record.finished_at} UTC, is in {arguments.out}")


def report(arguments: Namespace) -> None:
    workspace = Workspace(arguments.workspace)
    workspace.require()
    with quick_imports():
        from tasks.yearly import write_yearly_report

    folder = arguments.out or Path(f"report-{arguments.year}")
    print(f"Report      {write_yearly_report(workspace, _settings(workspace), arguments.year, folder)}")


def retrain(arguments: Namespace) -> None:
    _launch("flows.models:retrain", arguments, targets=arguments.targets)


def backfill(arguments: Namespace) -> None:
    months_to_replay(arguments.first, arguments.last, date.max)
    _launch(
        "flows.models:backfill",
        arguments,
        from_month=arguments.first,
        to_month=arguments.last,
        targets=arguments.targets,
    )


def promote(arguments: Namespace) -> None:
    _launch(
        "flows.models:promote", arguments, target=arguments.target, model=arguments.model, rollback=arguments.rollback
    )


def withdraw(arguments: Namespace) -> None:
    _launch("flows.withdraw:withdraw", arguments, file=arguments.file, undo=arguments.undo)


def serve(arguments: Namespace) -> None:
    workspace = Workspace(arguments.workspace)
    workspace.require()
    settings = _settings(workspace)
    with quick_imports():
        from cli.serve import serve

    serve(workspace, settings, arguments.port)


def check(arguments: Namespace) -> None:
    workspace, (path,) = Workspace(arguments.workspace), existing([arguments.file])
    in_inbox = (
        path.resolve().relative_to(workspace.inbox).parts if path.resolve().is_relative_to(workspace.inbox) else ()
    )
    name = arguments.source or (in_inbox[0] if len(in_inbox) > 1 else None)
    settings = _settings(workspace, name)
    with quick_imports():
        from cli.check import check_file

    check_file(path, workspace, settings, name, arguments.format == "csv")


def study(arguments: Namespace) -> None:
    files, settings = existing(arguments.files), _settings(Workspace(arguments.workspace), arguments.source)
    with quick_imports():
        from cli.study import run_study

    run_study(arguments, files, settings)


def status(arguments: Namespace) -> None:
    from warehouse.published import overview
    from warehouse.runs import run_records

    workspace = Workspace(arguments.workspace)
    workspace.require()
    print(f"Workspace {workspace.root}")
    records = run_records(workspace)
    if workspace.database.exists() and not records:
        print(f"{workspace.store} has no record of the run that published. If it is on another disk, mount that.")
    for record in records[-1:]:
        state = "running, or interrupted" if record.status == "running" else record.status
        print(f"Last run: {record.command} for {record.month[:7]}, started {record.started_at} UTC, {state}")
        if record.message:
            print(printable(record.message))
    if not workspace.database.exists():
        print("Nothing is published yet. Put files in the inbox, and use `riverwq run`.")
        return
    for name, (header, rows) in overview(workspace).items():
        if rows:
            print_table(header, rows, name.replace("_", " ").capitalize())


def sql(arguments: Namespace) -> None:
    from riverwq.spreadsheet_csv import write_csv
    from warehouse.published import query

    with ctrl_c_ends_at_once(), query(Workspace(arguments.workspace), arguments.query) as (header, rows):
        if arguments.format == "csv":
            write_csv(sys.stdout, header, rows)
            return
        shown = list(islice(rows, _MOST_ROWS + 1))
    print_table(header, shown[:_MOST_ROWS])
    if len(shown) > _MOST_ROWS:
        print(f"These are the first {_MOST_ROWS} rows; --format csv gives them all.", file=sys.stderr)


def _quoted(workspace: Workspace) -> str:
    here = Path.cwd()
    return shlex.quote(str(workspace.root.relative_to(here) if workspace.root.is_relative_to(here) else workspace.root))
