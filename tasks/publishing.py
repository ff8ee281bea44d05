"""Publishing the warehouse and the report, and telling people what the run found."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.core import Block

from riverwq.assessment.tables import assessment_tables
from riverwq.assessment.unusual import usual_ranges
from riverwq.report import Digest
from riverwq.report.page import held_values_csv, monthly_report
from riverwq.report.texts import artifacts, station_notices, summary
from riverwq.samples import KEYS
from riverwq.training.scoring import prediction_tables, with_observed
from riverwq.training.targets import TARGETS
from schemas.errors import RiverwqError
from tasks.run import Run, say, step
from warehouse.files import write_whole
from warehouse.publishing import publish

LAST_TASK = "send notices"


def publish_all(run: Run) -> None:
    if (digest := run.attempt(publish_warehouse)) is None:
        return
    announced = [record for record in run.earlier if record.last_arrival is not None]
    run.record.last_arrival = int(digest["totals"]["last_arrival"].iloc[0])
    run.record.silent_stations = digest["silent"]["station_id"].tolist()
    has_news = (
        run.record.last_arrival > _since(run) >= max((record.last_arrival or 0 for record in announced), default=0)
    )
    run.notices += [f"New champion of {promotion}" for promotion in run.promotions]
    run.notices += station_notices(digest, has_news, announced[-1].silent_stations if announced else [])
    run.summary = summary(digest, has_news)
    run.attempt(write_report, digest, has_news)


def _since(run: Run) -> int:
    """Deliveries after this one are the newest. A run that brings none goes on showing the last ones."""
    latest = len(run.history.records("deliveries"))
    return max(
        (record.last_arrival for record in run.earlier if record.last_arrival and record.last_arrival < latest),
        default=0,
    )


@step("publish river.duckdb")
def publish_warehouse(run: Run) -> Digest:
    say("Publishing")
    run.close_record()
    return publish(run.history, _frames(run), usual_ranges(run.samples()), _since(run))


def _frames(run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    samples = run.samples()
    for name, target in TARGETS.items():
        keys = {"target": name, "definition": target.definition(run.settings.wqi)}
        issued = run.history.frame("issued", **keys)
        if name == "wqi_partial":
            estimates = issued.drop_duplicates(KEYS, keep="last")
        if len(issued):
            yield from prediction_tables(target, issued, samples)
        replayed = with_observed(run.history.frame("backfill", **keys), target, samples)
        yield (
            f"backfill_{'forecasts' if target.is_forecast else 'predictions'}",
            replayed.assign(month=replayed["sampled_at"]),
        )
    yield from assessment_tables(samples, run.history.frame("stations"), estimates, run.settings.wqi, run.month)
    runs = pd.DataFrame(
        [asdict(record) | {"inputs": json.dumps(record.inputs)} for record in (*run.earlier, run.record)]
    )
    yield "runs", runs.astype(dict.fromkeys(("month", "started_at", "finished_at"), "datetime64[us]"))


@step("write the report")
def write_report(run: Run, digest: Digest, has_news: bool) -> None:
    for key, markdown in artifacts(digest, has_news, run.promotions).items():
        create_markdown_artifact(
            markdown, key=f"riverwq-{key}", description=f"{key.replace('-', ' ').capitalize()}, {run.month:%Y-%m}"
        )
    write_whole(run.workspace.report, monthly_report(digest, run.settings.title, run.month).encode())
    write_whole(run.workspace.held_values, held_values_csv(digest))


@step(LAST_TASK)
def send_notices(run: Run) -> None:
    """One message for the whole run, and none where all is well."""
    lines, name = [*run.problems, *run.notices], run.settings.notices.block
    if not (name and lines):
        return
    subject = f"{run.settings.title}, {run.month:%Y-%m}: {'the run failed' if run.problems else 'news from the run'}"
    # Chat services take <…> for a mention or a link, and @ for a call to everyone.
    body = "\n".join(lines).translate(str.maketrans("<>@[]", "‹›＠［］"))
    try:
        block: Any = Block.load(name)
        block.notify(body, subject=subject)
    except Exception as error:
        raise RiverwqError(f"The notice could not be sent through notices.block, {name}: {error}") from None
