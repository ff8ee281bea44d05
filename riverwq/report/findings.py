"""The month's findings value by value, which the report, the dashboard and the summary all show."""

from typing import Any

import pandas as pd

from riverwq.report import Digest
from riverwq.report.formats import counted, day, number, past_limit, with_unit
from riverwq.report.listings import SAMPLE, Columns, Listing, classed, listing, station

_CHECKS = {
    "ion_balance": "Balance of cations and anions", "ec_vs_ions": "Conductivity against its ions",
    "tds_ec_ratio": "Dissolved solids over conductivity", "ec_vs_model": "Conductivity against its model",
}  # fmt: skip
_VALUE: Columns = SAMPLE | {
    "Parameter": lambda row: row.title,
    "Value": lambda row: with_unit(row.value, row.unit, row.censoring),
}


def attention(digest: Digest) -> dict[str, Listing]:
    deliveries, held, silent = digest["deliveries"], digest["held"], digest["silent"]
    rejected = deliveries[deliveries["status"] == "rejected"]
    return {
        "rejected": listing(
            "Rejected files", rejected, {"File": lambda row: row.source_file, "Cause": lambda row: row.message}
        ),
        "exceedances": _exceedances(digest["exceedances"]),
        "unusual": listing(
            "Unusual values",
            digest["unusual"],
            _VALUE | {"Usually": lambda row: with_unit(row.usual, row.unit)},
            "Far from the station's own record, or from what the sample's chemistry predicts. They stand.",
        ),
        "worsening": _worsening(digest["worsening"].drop_duplicates("station_id")),
        "held": held_values("Held values", held[held["is_new"]]),
        "restated": _restated(digest["restated"]),
        "checks": _failed_checks(digest["failed_checks"]),
        "quality": _failed_quality(digest["failed_quality"]),
        "silent": silent_stations("Silent stations", silent[silent["is_new"]]),
    }


def _exceedances(rows: pd.DataFrame) -> Listing:
    def against(row: Any) -> str:
        limit = f"the {'minimum' if row.is_minimum else 'limit'} of {number(row.standard, 4)}"
        return f"{past_limit(row.value, row.standard, row.is_minimum)} {limit}"

    columns = _VALUE | {"How far": against, "Limit": lambda row: row.limit_title}
    return listing("New exceedances", rows, columns, "The latest month first, and then the furthest past the limit.")


def _worsening(rows: pd.DataFrame) -> Listing:
    columns = SAMPLE | {
        "Station": lambda row: station(row, "wqi"),
        "Was": lambda row: classed(row.previous_class, row.previous_wqi, row.was_estimate, row.previous_breaches),
        "Became": lambda row: classed(row.wqi_class, row.wqi, row.is_estimate, row.breaches),
        "Worst parameter": lambda row: row.worst_title,
    }
    return listing("Worsening stations", rows, columns, "A sample's WQI class is worse than that of the one before it.")


def held_values(title: str, rows: pd.DataFrame) -> Listing:
    columns = SAMPLE | {
        "Parameter": lambda row: row.title,
        "As written": lambda row: row.raw_value,
        "Cause": lambda row: row.message,
        "Where": lambda row: f"{row.source_file}, row {row.source_row}",
        "Reading": lambda row: row.reading_id,
    }
    about = "Held until the lab sends them again, or a person decides. held_values.csv lists them all."
    return listing(title, rows, columns, about)


def _restated(rows: pd.DataFrame) -> Listing:
    def stood(value: float, unit: str, censoring: str) -> str:
        return "no value" if pd.isna(value) and pd.isna(censoring) else with_unit(value, unit, censoring)

    columns = SAMPLE | {
        "Parameter": lambda row: row.title,
        "Was": lambda row: stood(row.old_value, row.unit, row.old_censoring),
        "Now": lambda row: stood(row.new_value, row.unit, row.new_censoring),
        "Cause": lambda row: row.cause,
        "File": lambda row: row.old_source_file if pd.isna(row.source_file) else row.source_file,
    }
    return listing("Restated values", rows, columns)


def _failed_checks(rows: pd.DataFrame) -> Listing:
    columns = SAMPLE | {
        "Check": lambda row: _CHECKS[row.check_name],
        "Found": lambda row: number(row.value) + ("" if row.check_name == "tds_ec_ratio" else "%"),
        "Expected": lambda row: row.expected,
        "Suggested cause": lambda row: row.suggested_cause,
    }
    return listing("Failed sample checks", rows, columns, "These samples disagree with themselves. Their values stand.")


def _failed_quality(rows: pd.DataFrame) -> Listing:
    def finding(row: Any) -> str:
        if "duplicate" in row.check_name:
            return f"The {row.check_name}'s original is {with_unit(row.original_value, row.unit)}"
        flagged = "" if pd.isna(row.values_flagged) else f"; {counted(int(row.values_flagged), 'value')} flagged"
        return f"Detected in a {row.check_name}{flagged}"

    return listing("Failed blanks and duplicates", rows, _VALUE | {"Finding": finding})


def silent_stations(title: str, rows: pd.DataFrame) -> Listing:
    columns: Columns = {
        "Station": station,
        "Last visit": lambda row: day(row.last_visit),
        "Usual interval": lambda row: "" if pd.isna(row.usual_interval_days) else f"{row.usual_interval_days:.0f} days",
    }
    about = "Not sampled for three of their usual intervals. A stations file can give the day when one was closed."
    return listing(title, rows, columns, about)


def deliveries(digest: Digest) -> Listing:
    columns: Columns = {
        "File": lambda row: row.source_file,
        "Status": lambda row: row.status,
        "Read": lambda row: f"{row.values_read:,}",
        "Accepted": lambda row: f"{row.values_accepted:,}",
        "Held": lambda row: f"{row.values_quarantined:,}",
        "Set aside": lambda row: f"{row.values_set_aside:,}",
        "Note": lambda row: row.message,
    }
    return listing("This month's files", digest["deliveries"], columns)
