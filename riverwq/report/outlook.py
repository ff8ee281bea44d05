"""The monthly report's tables on salinity, forecasts and the models behind them."""

from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from riverwq.report import Digest
from riverwq.report.formats import counted, day, listed, number
from riverwq.report.listings import SAMPLE, Cell, Columns, Listing, listing, station
from schemas.profiles import WQI_BOUNDS

TARGET_TITLES = {
    "ec": "Conductivity from a sample's chemistry",
    "wqi": "The index from all its parameters",
    "wqi_partial": "The index with results missing",
    "ec_forecast": "Conductivity forecast, µS/cm",
    "wqi_forecast": "Water Quality Index forecast",
    "daily": "Daily estimates, with errors in per cent of a typical value",
}
_HAZARDS = ("low", "medium", "high", "very high")


def salinity(digest: Digest) -> Listing:
    def estimated(row: Any) -> str:
        if pd.isna(row.estimate):
            return ""
        return f"{number(row.estimate)} ({number(row.lower_90)} to {number(row.upper_90)}) on {day(row.date)}"

    def hazards(row: Any) -> str:
        parts = zip(("salt", "sodium"), row.ussl_class.split("-"), strict=False)
        return ", ".join(f"{_HAZARDS[int(grade[1]) - 1]} {name}" for name, grade in parts) + f" ({row.ussl_class})"

    rows = digest["salinity"]
    columns = SAMPLE | {"Station": lambda row: station(row, "ec"), "Conductivity, µS/cm": lambda row: number(row.ec)}
    if rows["estimate"].notna().any():
        columns["Latest daily estimate"] = estimated
    columns |= {"Restriction on irrigation": lambda row: row.salinity_restriction, "Hazard": hazards}
    about = "Each station's latest sample, the saltiest first. The restriction is FAO's, and the hazard is the US "
    return listing("Salinity", rows, columns, f"{about}Salinity Laboratory's.")


def forecasts(digest: Digest, month: date) -> list[Listing]:
    """Only those that reach the report's month."""
    issues = (rows for _, rows in digest["forecasts"].groupby(["target", "issued_month"]))
    return [_issue(rows) for rows in issues if rows["month"].max().date() >= month]


def _issue(rows: pd.DataFrame) -> Listing:
    target, cells = rows["target"].iloc[0], {(row.station_id, row.month): _forecast(row) for row in rows.itertuples()}

    def of_month(month: pd.Timestamp, row: Any) -> Cell | None:
        return cells.get((row.station_id, month))

    def error(row: Any) -> str:
        if pd.isna(row.own_error):
            return "not known yet"
        return f"±{number(row.own_error, 2)} ({counted(int(row.errors_counted), 'forecast')})"

    columns: Columns = {"Station": partial(station, parameter=target.removesuffix("_forecast"))}
    columns |= {f"{month:%B %Y}": partial(of_month, month) for month in sorted(set(rows["month"]))}
    return listing(TARGET_TITLES[target], rows.drop_duplicates("station_id"), columns | {"Mean error here": error})


def _forecast(row: Any) -> Cell:
    text = f"{number(row.predicted)} ({number(row.lower_90)} to {number(row.upper_90)})"
    if pd.isna(row.chance_above) or row.chance_above < 0.1:
        return Cell(text)
    chance = f"{row.chance_above:.0%} chance of over {number(row.next_boundary)}"
    return Cell(
        f"{text}, {chance}", style="bad" if row.chance_above >= 0.5 and row.next_boundary > WQI_BOUNDS[0] else ""
    )


def leaderboards(digest: Digest) -> dict[str, Listing]:
    columns: Columns = {
        "Rank": lambda row: row.rank if row.status == "ok" else row.status.replace("_", " "),
        "Model": lambda row: Cell(f"{row.model} (champion)", style="strong") if row.is_champion else row.model,
        "Family": lambda row: row.family,
        "Mean error, validation": lambda row: number(row.validation_mae),
        "Mean error, holdout": lambda row: number(row.holdout_mae),
        "Inside the 90% interval": lambda row: (
            f"{row.holdout_coverage_90:.0f}% of {row.holdout_count:,}" if row.status == "ok" else row.message
        ),
    }
    return {
        target: listing(f"{TARGET_TITLES[target]} ({target})", rows, columns, _about(digest, target))
        for target, rows in digest["leaderboard"].groupby("target")
    }


def _about(digest: Digest, target: str) -> str:
    champions, drivers = (digest[name][digest[name]["target"] == target] for name in ("champions", "drivers"))
    titles = digest["parameters"].set_index("parameter")["title"].to_dict()
    drivers = drivers[drivers["input"].isin(list(titles))]  # the others are named in the warehouse, and in the docs
    inputs = [f"{titles[row.input]} ({row.share:.0%})" for row in drivers.head(4).itertuples()]
    reasons = [f"Champion: {row.model} ({row.reason})." for row in champions.itertuples()]
    return " ".join(reasons + [f"It leans most on {listed(inputs)}."] * bool(inputs))
