"""Settling what stands, publishing it, and telling people what the run found."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import quote

from prefect.artifacts import create_markdown_artifact
from prefect.assets import materialize
from prefect.blocks.core import Block
from prefect.states import Failed, State

from riverwq.report.news import fresh_events, new_champions, published
from riverwq.report.texts import artifacts, data_notices, station_notices, summary
from schemas.records import RunRecord
from schemas.tables import PUBLISHED
from tasks.run import Run, explain, say, step
from tasks.tables import known_events, publish_tables, write_pages
from warehouse.registry import promotions
from warehouse.runs import run_records
from warehouse.standing import Standing, save_standing
from warehouse.workspace import Workspace


@dataclass(frozen=True)
class Published:
    record: RunRecord
    summary: tuple[str, ...]
    notices: tuple[str, ...]
    problems: tuple[str, ...]  # with the report, which do not undo the publishing


@step("apply the standing rules")
def settle_measurements(run: Run) -> Standing:
    with run.history() as history:
        return save_standing(history)


def table_assets(workspace: Workspace) -> list[str]:
    """Prefect Cloud shows these as assets. A server of one's own records them as events."""
    return [f"riverwq://{workspace.key}/{quote(name)}" for name in PUBLISHED]


@step("publish the warehouse and the report", make=partial(materialize, "riverwq://workspace/river.duckdb"))
def publish_warehouse(run: Run, standing: Standing, record: RunRecord) -> Published:
    say("Publishing")
    workspace, problems = run.workspace, []
    earlier = [one for one in run_records(workspace) if one.run_id != run.run_id]
    last = next(reversed(published(earlier)), None)
    with run.history() as history:
        record = replace(record, announced=fresh_events(known_events(history), earlier))
        digest = publish_tables(history, standing, run.settings, [*earlier, record], workspace.published)
        champions = new_champions(promotions(history), last.last_commit if last else 0)
    try:
        write_pages(digest, run.settings, run.month, workspace.published)
    except OSError as error:
        problems.append(explain(error))
    for name, markdown in artifacts(digest, champions).items():
        show_in_dashboard(run.workspace, name, markdown, f"{run.month:%Y-%m}")
    notices = [*data_notices(digest), *(f"New champion of {line}" for line in champions)]
    notices += station_notices(digest, last.silent_stations if last else [])
    record = replace(record, silent_stations=digest["silent"]["station_id"].tolist())
    return Published(record, tuple(summary(digest)), tuple(notices), tuple(problems))


def show_in_dashboard(workspace: Workspace, name: str, markdown: str, month: str) -> None:
    description = f"{name.replace('-', ' ').capitalize()}, {month}"
    create_markdown_artifact(markdown, key=f"riverwq-{name}-{workspace.key}", description=description)


@step("send the notice")
def send_notice(block_name: str, subject: str, lines: list[str]) -> State | None:
    # Chat services take <…> for a mention or a link, and @ for a call to everyone.
    body = "\n".join(lines).translate(str.maketrans("<>@[]", "‹›＠［］"))
    try:
        block: Any = Block.load(block_name)
        with block.raise_on_failure():
            block.notify(body, subject=subject)
    except Exception as error:
        return Failed(
            message=f"The notice could not be sent through notices.block, {block_name}: {error}. The next run sends it."
        )
    return None
