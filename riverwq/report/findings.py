"""What needs attention, as titled lists that the report, the dashboard and the notices all show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from riverwq.report import Digest
from riverwq.report.formats import bounded, day, number, total
from schemas.parameters import PARAMETERS

MOST_ROWS = 300


@dataclass(frozen=True)
class Listing:
    title: str
    total: int
    header: list[str]
    rows: list[list[str]]
    about: str = ""


def listing(title: str, frame: pd.DataFrame, columns: dict[str, Callable[[Any], Any]], about: str = "") -> Listing:
    if "name" in frame and frame["name"].notna().any():
        columns = columns | {"Place": lambda row: row.name}
    cells = [[cell(row) for cell in columns.values()] for row in frame.head(MOST_ROWS).itertuples()]
    rows = [["" if pd.isna(cell) else str(cell) for cell in row] for row in cells]
    return Listing(title, total(frame), list(columns), rows, about)


def _with_unit(row: Any, text: str) -> str:
    unit = PARAMETERS[row.parameter].unit if row.parameter in PARAMETERS else getattr(row, "unit", None)
    return text if row.parameter == "ph" or pd.isna(unit) else f"{text} {unit}"


def _stood(row: Any, value: float, censoring: str | None) -> str:
    return "no value" if pd.isna(value) and pd.isna(censoring) else _with_unit(row, bounded(value, censoring))


def _classed(name: str, wqi: float, is_estimate: bool) -> str:
    return f"{name} ({wqi:.0f}{', estimated' if is_estimate else ''})"


_SAMPLE: dict[str, Callable[[Any], Any]] = {
    "Station": lambda row: row.station_id,
    "Sampled": lambda row: day(row.sampled_at),
}


def worsening(digest: Digest) -> pd.DataFrame:
    latest = digest["latest_wqi"]
    return latest[latest["is_new"] & latest["has_worsened"]]


def attention(digest: Digest) -> dict[str, Listing]:
    deliveries = digest["deliveries"]
    return {
        "rejected": listing(
            "Rejected files",
            deliveries[deliveries["status"] == "rejected"],
            {"File": lambda row: row.source_file, "Cause": lambda row: row.message},
        ),
        "exceedances": listing(
            "New exceedances",
            digest["exceedances"],
            _SAMPLE | {
                "Limit": lambda row: row.limit_name,
                "Value": lambda row: _with_unit(row, bounded(row.value, row.censoring)),
                "Standard": lambda row: f"{'≥' if row.is_minimum else '≤'} {number(row.standard)}",
                "Times the limit": lambda row: number(row.excursion + 1, 2),
            },
            "In this month's deliveries, back to a year: the latest first, and then the furthest past the standard.",
        ),
        "worsening": listing(
            "Worsening stations",
            worsening(digest),
            _SAMPLE | {
                "Was": lambda row: _classed(row.previous_class, row.previous_wqi, row.was_estimate),
                "Now": lambda row: _classed(row.wqi_class, row.wqi, row.is_estimate),
                "Breaches": lambda row: row.breaches,
                "Worst": lambda row: row.worst_parameter,
            },
            "The WQI class of the latest sample is worse than that of the one before.",
        ),
        "held": listing(
            "Held values",
            digest["held"],
            {"File": lambda row: row.source_file, "Row": lambda row: row.source_row} | _SAMPLE | {
                "Parameter": lambda row: row.parameter,
                "As written": lambda row: row.raw_value,
                "Cause": lambda row: row.message,
                "Reading": lambda row: row.reading_id,
            },
            "Held until the lab sends them again, or a person decides. held_values.csv lists them all.",
        ),
        "restated": listing(
            "Restated values",
            digest["restated"],
            _SAMPLE | {
                "Parameter": lambda row: row.parameter,
                "Was": lambda row: _stood(row, row.old_value, row.old_censoring),
                "Now": lambda row: _stood(row, row.new_value, row.new_censoring),
                "Cause": lambda row: row.cause,
                "File": lambda row: row.old_source_file if pd.isna(row.source_file) else row.source_file,
            },
        ),
        "checks": listing(
            "Failed sample checks",
            digest["failed_checks"],
            _SAMPLE | {
                "Check": lambda row: row.check_name,
                "Found": lambda row: number(row.value) + ("" if row.check_name == "tds_ec_ratio" else "%"),
                "Suggested cause": lambda row: row.suggested_cause,
            },
            "These samples disagree with themselves. Their values stand.",
        ),
        "silent": listing(
            "Silent stations",
            digest["silent"],
            {
                "Station": lambda row: row.station_id,
                "Last visit": lambda row: day(row.last_visit),
                "Usual interval": lambda row: f"{row.usual_interval_days:.0f} days",
            },
            "Not sampled for three of their usual intervals.",
        ),
    }  # fmt: skip


def deliveries(digest: Digest) -> Listing:
    columns: dict[str, Callable[[Any], Any]] = {
        "File": lambda row: row.source_file,
        "Status": lambda row: row.status,
        "Read": lambda row: f"{row.values_read:,}",
        "Accepted": lambda row: f"{row.values_accepted:,}",
        "Held": lambda row: f"{row.values_quarantined:,}",
        "Set aside": lambda row: f"{row.values_set_aside:,}",
        "Note": lambda row: row.message,
    }
    return listing("Newest deliveries", digest["deliveries"], columns)


def leaderboards(digest: Digest) -> list[Listing]:
    columns: dict[str, Callable[[Any], Any]] = {
        "Rank": lambda row: row.rank if row.status == "ok" else row.status,
        "Model": lambda row: row.model + (" (champion)" if row.is_champion else ""),
        "Family": lambda row: row.family,
        "Validation MAE": lambda row: number(row.validation_mae),
        "Holdout MAE": lambda row: number(row.holdout_mae),
        "Holdout RMSE": lambda row: number(row.holdout_rmse),
        "Inside 90% interval": lambda row: (
            f"{row.holdout_coverage_90:.0f}% of {row.holdout_count:,}" if row.status == "ok" else row.message
        ),
    }
    reasons = dict(zip(digest["champions"]["target"], digest["champions"]["reason"], strict=True))
    return [
        listing(str(target), rows, columns, reasons.get(target, ""))
        for target, rows in digest["leaderboard"].groupby("target")
    ]
