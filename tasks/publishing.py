"""Settling what stands, and publishing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from prefect.assets import materialize
from prefect.states import State

from riverwq.report.news import fresh_events, new_champions, published
from riverwq.report.texts import artifacts, data_notices, station_notices, summary
from schemas.records import RunRecord
from schemas.tables import PUBLISHED
from tasks.run import Run, attempt, explain, say, step
from tasks.tables import known_events, publish_tables, write_pages
from warehouse.gauges import save_gauged
from warehouse.registry import promotions
from warehouse.runs import run_records
from warehouse.standing import Standing, save_standing


@dataclass(frozen=True)
class Published:
    record: RunRecord
    summary: tuple[str, ...]
    artifacts: Mapping[str, str]  # Markdown for the dashboard, by name
    notices: tuple[str, ...]
    problems: tuple[str, ...]  # with the report, which do not undo the publishing


@step("apply the standing rules")
def settle_measurements(run: Run) -> Standing:
    with run.history() as history:
        standing = save_standing(history, run.settings.wqi.codes)
        save_gauged(history, standing, run.settings.flow.gauges)
        return standing


def publish(run: Run, standing: Standing, record: RunRecord, after: Sequence[State]) -> State:
    """Each table is an asset. Prefect Cloud shows assets, and a server of one's own records them as events."""
    tables = [f"riverwq://{run.workspace.key}/{name}" for name in PUBLISHED]
    return attempt(publish_warehouse.with_options(assets=tables), run, standing, record, after=after)  # type: ignore[call-arg]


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
    notices = [*data_notices(digest), *(f"New champion of {line}" for line in champions)]
    notices += station_notices(digest, last.silent_stations if last else [])
    record = replace(record, silent_stations=digest["silent"]["station_id"].tolist())
    return Published(record, tuple(summary(digest)), artifacts(digest, champions), tuple(notices), tuple(problems))
