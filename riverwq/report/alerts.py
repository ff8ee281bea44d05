"""The report's first screen: what is new, at which stations, and how serious."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from riverwq.report import Digest
from riverwq.report.formats import counted, listed, long_day, number, past_limit, with_unit
from riverwq.report.listings import Cell, Listing, station

LEVELS = {4: "Serious", 3: "New", 2: "Still serious", 1: "Continuing"}
_NEW = 3  # from this level up
_STATISTICS = {"mean": "mean", "geomean": "geometric mean", "median": "median"}


@dataclass(frozen=True)
class Alert:
    level: str
    station: Cell
    findings: list[Cell]


def alerts(digest: Digest) -> list[Alert]:
    """The most serious first."""
    by_station: dict[str, list[Any]] = {}
    for row in digest["concerns"].itertuples():
        by_station.setdefault(row.station_id, []).append(row)
    return [
        Alert(
            LEVELS[rows[0].level],
            station(rows[0]),
            [
                Cell(f"{'' if row.level >= _NEW else 'As before: '}{_finding(row)}", row.station_id, row.parameter)
                for row in rows
            ],
        )
        for rows in by_station.values()
    ]


def _finding(row: Any) -> str:
    when = long_day(row.sampled_at)
    if row.kind == "wqi":
        before = "" if pd.isna(row.usual) else f", up from {row.usual:.0f}"
        estimated = "an estimated " if row.is_estimate else ""
        return f"The Water Quality Index was {estimated}{row.value:.0f} ({row.wqi_class}) on {when}{before}."
    value = with_unit(row.value, row.unit, row.censoring)
    usual = "" if pd.isna(row.usual) else f" It is usually about {number(row.usual)} here."
    if row.kind == "unusual":
        return f"{row.title} was {value} on {when}.{usual}"
    limit = f"{past_limit(row.value, row.standard, row.is_minimum)} the {'minimum' if row.is_minimum else 'limit'}"
    limit += f" of {number(row.standard, 4)}" + ("" if pd.isna(row.limit_name) else f" ({row.limit_name})")
    if row.kind == "statistic":
        statistic = _STATISTICS.get(row.statistic, f"percentile {row.statistic[1:]}")
        return f"{row.title}: the {statistic} since {when} is {value}, {limit}."
    return f"{row.title} was {value} on {when}, {limit}.{usual}"


def opening(digest: Digest, found: list[Alert], attention: dict[str, Listing], month: date) -> list[str]:
    """A few sentences."""
    totals, files = next(digest["totals"].itertuples()), len(digest["deliveries"])
    if not files:
        newest = f" The newest sample is of {long_day(totals.last_sample)}." if totals.samples else ""
        sentences = [f"No file arrived in {month:%B %Y}.{newest}"]
    elif totals.stations_with_news:
        stations = counted(totals.stations_with_news, "station")
        sentences = [f"{counted(files, 'file')} brought new results from {stations}.", _levels(found)]
    else:
        sentences = [f"{counted(files, 'file')} arrived, with no new recent result."]
    if pd.notna(totals.history_from):
        sentences.append(f"Older results, back to {totals.history_from.year}, are history and raise no alarm.")
    chores = {
        "rejected": ("file was rejected", "files were rejected"),
        "held": ("value is held for a person to check", "values are held for a person to check"),
        "restated": ("value was restated", "values were restated"),
        "silent": ("station has fallen silent", "stations have fallen silent"),
    }
    told = [counted(attention[name].total, *words) for name, words in chores.items() if attention[name].total]
    return sentences + [f"{listed(told)}."] * bool(told)


def _levels(found: list[Alert]) -> str:
    words = {
        "Serious": ("has a serious new problem", "have a serious new problem"),
        "New": ("shows something new", "show something new"),
        "Still serious": ("has a serious problem that it had before", "have a serious problem that they had before"),
        "Continuing": ("has a lesser problem that it had before", "have a lesser problem that they had before"),
    }
    counts = {level: sum(alert.level == level for alert in found) for level in words}
    told = [counted(count, *words[level]) for level, count in counts.items() if count]
    return f"Of those, {listed(told)}." if told else "Nothing in them fails a limit or is unusual."
