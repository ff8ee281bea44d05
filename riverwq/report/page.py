"""The monthly report: one page with no scripts and nothing to fetch."""

import io
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from riverwq.report import Digest, findings, formats
from riverwq.report.charts import river_chart, sparkline
from riverwq.samples import month_number
from riverwq.spreadsheet_csv import write_csv
from schemas.parameters import PARAMETERS
from schemas.profiles import WQI_BOUNDS, WQI_CLASSES

MOST_STATIONS = 600  # in one list; the tables of the warehouse have the rest
_PROFILE_TITLES = {"wqi": "WQI"} | {
    code: f"{PARAMETERS[code].title}, {PARAMETERS[code].unit}"
    for code in ("nh4", "bod5", "o2", "po4", "no3", "ec", "cl")
}
_HELD_COLUMNS = [
    "station_id", "sampled_at", "parameter", "raw_value", "corrected_value", "raw_unit", "decision", "reason",
    "decided_by", "message", "reading_id", "source_file", "source_sheet", "source_row", "source_column",
]  # fmt: skip


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riverwq", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": formats.number, "day": formats.day, "counted": formats.counted}
    environment.tests["known"] = pd.notna
    return environment


def monthly_report(digest: Digest, title: str, month: date) -> str:
    reaches = digest["reaches"]
    notable = reaches[reaches["is_notable"]].sort_values("ratio", ascending=False)
    return templates().get_template("monthly.html.jinja").render(
        title=title,
        month=month,
        totals=next(digest["totals"].itertuples()),
        attention=findings.attention(digest),
        deliveries=findings.deliveries(digest),
        classes=list(zip(WQI_CLASSES, [*(f"≤ {bound}" for bound in WQI_BOUNDS), f"> {WQI_BOUNDS[-1]}"], strict=True)),
        grids=list(_wqi_grids(digest)),
        rivers=list(_rivers(digest["river_profile"], notable)),
        salinity=digest["salinity"].head(MOST_STATIONS),
        forecasts=list(_forecasts(digest)),
        trends=digest["trends"],
        boards=list(_boards(digest)),
        trainings=digest["trainings"],
        names={code: parameter.title for code, parameter in PARAMETERS.items()},
        units={code: parameter.unit for code, parameter in PARAMETERS.items()},
    )  # fmt: skip


def held_values_csv(digest: Digest) -> bytes:
    """Someone fills in `corrected_value` or `decision`, and the file is then a delivery: see riverwq.intake.answers."""
    held, text = digest["held"].reindex(columns=_HELD_COLUMNS).astype(object), io.StringIO()
    write_csv(text, _HELD_COLUMNS, held.where(held.notna(), None).itertuples(index=False))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles all but ASCII


def _wqi_grids(digest: Digest) -> Iterator[dict[str, Any]]:
    """For each source: its stations, the worst first, by its last 24 months."""
    for source, rows in digest["wqi_by_month"].groupby("source"):
        months = pd.date_range(rows["month"].min(), rows["last_month"].iloc[0], freq="MS")
        latest = digest["latest_wqi"][digest["latest_wqi"]["station_id"].isin(rows["station_id"])]
        cells: dict[str, list[Any]] = {
            station: [None] * len(months) for station in latest["station_id"].head(MOST_STATIONS)
        }
        rows = rows[rows["station_id"].isin(list(cells))]
        for row, place in zip(rows.itertuples(), months.get_indexer(rows["month"]), strict=True):
            cells[row.station_id][place] = row
        stations = [(row, cells[row.station_id]) for row in latest.head(MOST_STATIONS).itertuples()]
        yield {"source": source, "months": months, "stations": stations, "total": len(latest)}


def _rivers(profiles: pd.DataFrame, notable: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for river, profile in profiles.groupby("river"):
        jumps = notable[notable["river"] == river]
        drawn = [quantity for quantity in _PROFILE_TITLES if profile[quantity].count() > 1][:6]
        if drawn:
            charts = [river_chart(_PROFILE_TITLES[quantity], profile, quantity, jumps) for quantity in drawn]
            yield {"name": river, "charts": charts, "jumps": jumps}


def _forecasts(digest: Digest) -> Iterator[dict[str, Any]]:
    means = digest["recent_means"]
    past, months, values = (
        means.groupby(["target", "station_id"]).indices,
        month_number(means["month"]),
        means["value"].to_numpy(),
    )
    for target, rows in digest["forecasts"].groupby("target"):
        stations, records = [], list(rows.itertuples(index=False))
        for station, at in list(rows.groupby("station_id", sort=False).indices.items())[:MOST_STATIONS]:
            before = past.get((target, station), np.empty(0, int))
            ahead = [records[place] for place in at]
            stations.append((ahead, sparkline(months[before], values[before], ahead)))
        yield {"target": target, "stations": stations, "total": rows["station_id"].nunique()}


def _boards(digest: Digest) -> Iterator[dict[str, Any]]:
    champions, drivers = digest["champions"].set_index("target"), digest["drivers"]
    for target, rows in digest["leaderboard"].groupby("target"):
        yield {
            "target": target,
            "rows": list(rows.itertuples()),
            "longest": rows["validation_mae"].max() or 1,
            "champion": champions.loc[target],
            "drivers": drivers[drivers["target"] == target].head(4),
        }
