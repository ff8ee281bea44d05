"""The published tables and the report, from a settled history. It is free of Prefect, so editions use it too."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path

import pandas as pd

from riverwq.assessment.tables import Record, assessment_tables
from riverwq.report import Digest
from riverwq.report.files import held_values_csv, stations_geojson
from riverwq.report.monthly import monthly_report
from riverwq.report.news import Event, events, news_of
from riverwq.report.span import asked_for
from riverwq.samples import KEYS
from riverwq.training.daily_cases import live_checks
from riverwq.training.scoring import live_metrics, prediction_tables, with_observed
from riverwq.training.targets import TARGETS
from schemas.records import RunRecord
from schemas.settings import Settings
from tasks.loading import answers_of, samples_of
from warehouse.changes import known_deliveries
from warehouse.files import write_whole
from warehouse.gauges import scored_checks
from warehouse.history import History
from warehouse.publishing import publish
from warehouse.standing import Standing, held_frame, measurement_frame


def known_events(history: History) -> list[Event]:
    return events(known_deliveries(history), history.frame("other_changes"))


def publish_tables(
    history: History, standing: Standing, settings: Settings, records: Sequence[RunRecord], folder: Path
) -> Digest:
    """`records` end with that of the run which is published."""
    standing.restore(history)
    news = news_of(known_events(history), records[:-1], records[-1].month, records[-1].announced or {})
    asked = asked_for(settings) | {"news": news}
    return publish(history, folder, settings.catalogue, _frames(history, standing, settings, records), asked)


def write_pages(digest: Digest, settings: Settings, month: date, folder: Path) -> None:
    write_whole(folder / "report.html", monthly_report(digest, settings.title, month).encode())
    write_whole(folder / "held_values.csv", held_values_csv(digest))
    write_whole(folder / "parquet" / "stations.geojson", stations_geojson(digest))


def _frames(
    history: History, standing: Standing, settings: Settings, records: Sequence[RunRecord]
) -> Iterator[tuple[str, pd.DataFrame]]:
    samples = samples_of(standing, settings)
    for name, target in TARGETS.items():
        issued = answers_of(history, "issued", target, settings)
        if name == "wqi_partial":
            estimates = issued.drop_duplicates(KEYS, keep="last")
        if len(issued):
            yield from prediction_tables(target, issued, samples)
        replayed = with_observed(answers_of(history, "backfill", target, settings), target, samples)
        yield (
            f"backfill_{'forecasts' if target.is_forecast else 'predictions'}",
            replayed.assign(month=replayed["sampled_at"]),
        )
    yield "daily_predictions", (checks := scored_checks(history))
    yield "metrics", live_metrics(live_checks(checks))
    month = date.fromisoformat(records[-1].month)
    measurements, held = measurement_frame(history, samples), held_frame(history)
    yield from assessment_tables(
        Record(samples, measurements, held, history.frame("stations")), estimates, settings, month
    )
    runs = pd.DataFrame([asdict(record) | {"inputs": json.dumps(record.inputs)} for record in records])
    yield "runs", runs.astype(dict.fromkeys(("month", "started_at", "finished_at"), "datetime64[us]"))
