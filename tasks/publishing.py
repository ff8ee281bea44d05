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
from tasks.deliveries import Delivery, known_deliveries
from tasks.run import Run, say, step
from warehouse.files import write_whole
from warehouse.publishing import publish
from warehouse.runs import RunRecord

LAST_TASK = "send notices"


def publish_all(run: Run) -> None:
    published = [record for record in run.earlier if record.announced is not None]
    told = {key: status for record in published for key, status in (record.announced or {}).items()}
    deliveries = known_deliveries(run.history)
    fresh = {key: row["status"] for key, row in deliveries.items() if row["status"] != told.get(key)}
    if (digest := run.attempt(publish_warehouse, _news(run, published, deliveries, fresh))) is None:
        return
    run.record.announced, run.record.silent_stations = fresh, digest["silent"]["station_id"].tolist()
    run.notices += [f"New champion of {promotion}" for promotion in run.promotions]
    run.notices += station_notices(digest, published[-1].silent_stations if published else [])
    run.summary = summary(digest)
    run.attempt(write_report, digest)


def _news(run: Run, published: list[RunRecord], deliveries: dict[str, Delivery], fresh: dict[str, str]) -> pd.DataFrame:
    """The report is of all that its month has brought, or else of the last month that brought anything."""
    month = run.record.month if fresh else next((record.month for record in published[::-1] if record.announced), "")
    shown = {*fresh, *(key for record in published if record.month == month for key in record.announced or {})}
    rows = [
        (row["arrival"], key in fresh)
        for key, row in deliveries.items()
        if key in shown and row["status"] != "withdrawn"
    ]
    return pd.DataFrame(rows, columns=["arrival", "is_fresh"]).astype({"arrival": int, "is_fresh": bool})


@step("publish river.duckdb")
def publish_warehouse(run: Run, news: pd.DataFrame) -> Digest:
    say("Publishing")
    run.close_record()
    return publish(run.history, _frames(run), usual_ranges(run.samples()), news)


def _frames(run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    samples = run.samples()
    for name, target in TARGETS.items():
        issued = run.answers("issued", target)
        if name == "wqi_partial":
            estimates = issued.drop_duplicates(KEYS, keep="last")
        if len(issued):
            yield from prediction_tables(target, issued, samples)
        replayed = with_observed(run.answers("backfill", target), target, samples)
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
def write_report(run: Run, digest: Digest) -> None:
    for key, markdown in artifacts(digest, run.promotions).items():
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
