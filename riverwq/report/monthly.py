"""The monthly report."""

from datetime import date
from typing import Any

import pandas as pd

from riverwq.report import Digest, findings, network, outlook
from riverwq.report.alerts import Alert, alerts, opening
from riverwq.report.formats import day
from riverwq.report.listings import classed, station
from riverwq.report.page import Status, render


def monthly_report(digest: Digest, title: str, month: date) -> str:
    found, attention = alerts(digest), findings.attention(digest)
    remarks, by_station = network.index_remarks(digest), {alert.station.station: alert for alert in found}
    stations = [_station(row, remarks.get(row.station_id, "")) for row in digest["stations"].itertuples()]
    held, silent, boards = digest["held"], digest["silent"], outlook.leaderboards(digest)
    boards.pop("wqi", None)  # the index is computed, so no model of it is ever served
    return render(
        "monthly.html.jinja",
        digest,
        {one["name"].station: _status(one, by_station.get(one["name"].station)) for one in stations},
        title=title,
        month=month,
        totals=next(digest["totals"].itertuples()),
        opening=opening(digest, found, attention, month),
        alerts=found,
        attention=attention,
        deliveries=findings.deliveries(digest),
        older=[
            findings.held_values("Values held from earlier months", held[~held["is_new"]]),
            findings.silent_stations("Stations that have long been silent", silent[~silent["is_new"]]),
        ],
        stations=stations,
        compliance=network.compliance(
            digest, "Each station's latest period, if that is within two years of the newest sample."
        ),
        salinity=outlook.salinity(digest),
        forecasts=outlook.forecasts(digest, month),
        last_forecast=digest["forecasts"]["month"].max(),
        boards=list(boards.values()),
        remarks=[
            (outlook.TARGET_TITLES[row.target], row.status, row.message)
            for row in digest["trainings"].dropna(subset="message").query("target != 'wqi'").itertuples()
        ],
    )


def _status(station: dict[str, Any], alert: Alert | None) -> Status:
    latest = f"Latest index: {station['latest']}, on {station['sampled']}" if str(station["latest"]) else ""
    if alert:
        return Status(alert.level, latest, alert.findings)
    return Status("No alert" if station["has_news"] else "No new result", latest)


def _station(row: Any, remark: str) -> dict[str, Any]:
    has_index = pd.notna(row.wqi)
    state = "" if pd.isna(row.closed) else f"Closed on {day(row.closed)}"
    return {
        "name": station(row),
        "latest": classed(row.wqi_class, row.wqi, has_index and row.is_estimate, row.breaches),
        "sampled": day(row.sampled_at if has_index else row.last_visit),
        "has_news": row.has_news,
        "worst": row.worst_title if has_index else "",
        "remark": ". ".join(filter(None, [state, remark])),
        "months": [
            (one["sampled_at"], one["wqi"], classed(one["wqi_class"], one["wqi"], one["is_estimate"], one["breaches"]))
            for one in (row.months if has_index else ())
        ],
    }
