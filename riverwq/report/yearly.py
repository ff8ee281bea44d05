"""The year's state of the river, for an authority to publish."""

from typing import Any

import pandas as pd

from riverwq.report import Digest, network
from riverwq.report.formats import counted, listed, long_day, number
from riverwq.report.listings import Cell, Columns, Listing, classed, listing, station
from riverwq.report.page import Status, render
from riverwq.wqi import wqi_class
from schemas.errors import UsageError

_CHANGE = 0.1  # of a station's median index, to count as better or worse


def yearly_report(digest: Digest, title: str, year: int) -> str:
    years = digest["years"]["year"]
    if year not in set(years):
        known = f"The record runs from {years.min()} to {years.max()}." if len(years) else "The record is empty."
        raise UsageError(f"No sample is of {year}. {known}")
    stations = digest["stations"].assign(wqi_class=lambda rows: wqi_class(rows["wqi"].to_numpy(float)))
    quality = next(digest["data_quality"].itertuples())
    return render(
        "yearly.html.jinja",
        digest,
        {
            row.station_id: Status(_outcome(row), f"Median index: {_median(row)}" if pd.notna(row.wqi) else "")
            for row in stations.itertuples()
        },
        title=title,
        year=year,
        opening=[*_coverage(stations, quality), *_limits(stations, digest), *_index(stations, year)],
        stations=_stations(stations, network.index_remarks(digest), year),
        compliance=network.compliance(digest, f"A station fails if any of its periods of {year} does."),
        statistics=_statistics(digest["statistics"]),
        loads=_loads(digest["loads"], year),
        quality=quality,
    )


def _coverage(stations: pd.DataFrame, quality: Any) -> list[str]:
    samples = counted(stations["samples"].sum(), "sample")
    span = f"between {long_day(quality.first_sample)} and {long_day(quality.last_sample)}"
    return [f"{counted(len(stations), 'station')} gave {samples}, {span}."]


def _limits(stations: pd.DataFrame, digest: Digest) -> list[str]:
    outcomes = pd.Series([_outcome(row) for row in stations.itertuples()]).value_counts()
    words = {
        "Fails a limit": "failed at least one limit",
        "Meets every limit": "met every limit that was tested",
        "Not decided": "could not be fully judged",
    }
    sentences = [
        f"Of those stations, {listed([f'{outcomes[one]:,} {words[one]}' for one in words if one in outcomes])}."
    ]
    if digest["limits"]["is_of_a_profile"].all():
        sentences[0] += " The limits here are the standards of the index, and not legal limits."
    failed = digest["compliance"].query("outcome == 'fail'").sort_values("stations", ascending=False, kind="stable")
    commonest = [f"{row.limit_title} at {counted(row.stations, 'station')}" for row in failed.head(3).itertuples()]
    return sentences + [f"Most often failed: {listed(commonest)}."] * bool(commonest)


def _index(stations: pd.DataFrame, year: int) -> list[str]:
    counts = stations["wqi_class"].value_counts(sort=False)
    if not counts.any():
        return ["No station has a Water Quality Index for this year."]
    classes = listed([f"{name} at {counted(count, 'station')}" for name, count in counts.items() if count])
    sentences = [f"The median Water Quality Index was {classes}."]
    if len(change := (stations["wqi"] / stations["previous_wqi"] - 1).dropna()):
        counts = {
            f"over {_CHANGE:.0%} better": (change < -_CHANGE).sum(),
            f"over {_CHANGE:.0%} worse": (change > _CHANGE).sum(),
            "about the same": (change.abs() <= _CHANGE).sum(),
        }
        changes = [f"{words} at {counted(count, 'station')}" for words, count in counts.items() if count]
        sentences.append(f"Against {year - 1} it was {listed(changes)}.")
    return sentences


def _outcome(row: Any) -> str:
    if pd.isna(row.limits):
        return "Not decided"
    return (
        "Fails a limit" if row.limits_failed else "Meets every limit" if row.limits_met == row.limits else "Not decided"
    )


def _median(row: Any) -> Cell:
    cell = classed(row.wqi_class, row.wqi)
    if pd.isna(row.wqi):
        return cell
    parts = [f"{count} {what}" for count, what in ((row.estimates, "estimated"), (row.failing, "failing")) if count]
    remark = f"; of {counted(row.indexed, 'sample')}, {listed(parts)}" if parts else ""
    return Cell(f"{cell}{remark}", style=cell.style + " failing" * bool(row.failing))


def _stations(stations: pd.DataFrame, remarks: dict[str, str], year: int) -> Listing:
    def limits(row: Any) -> Cell:
        if pd.isna(row.limits):
            return Cell("None tested")
        if row.limits_failed:
            return Cell(f"Fails {row.limits_failed} of {counted(row.limits, 'limit')}, on {row.failed}", style="bad")
        undecided = row.limits - row.limits_met
        return Cell(f"Meets {row.limits_met}" + f", and {undecided} cannot be judged" * bool(undecided))

    columns: Columns = {
        "Station": station,
        "Samples": lambda row: row.samples,
        "Median index": _median,
        f"In {year - 1}": lambda row: "" if pd.isna(row.previous_wqi) else f"{row.previous_wqi:.0f}",
        "Limits": limits,
        "Canadian index": lambda row: "" if pd.isna(row.ccme_wqi) else f"{row.ccme_class} ({int(row.ccme_wqi)})",
    }
    if any(remarks.get(one) for one in stations["station_id"]):
        columns["The index"] = lambda row: remarks.get(row.station_id)
    about = (
        "The worst median first. The Canadian index (CCME) scores how often and how far single results fail their "
        "limits; 100 is best. It leaves out limits on a mean or a percentile."
    )
    return listing("Each station", stations, columns, about, most=len(stations))


def _statistics(rows: pd.DataFrame) -> Listing:
    columns: Columns = {
        "Parameter": lambda row: row.title if pd.isna(row.unit) else f"{row.title}, {row.unit}",
        "Stations": lambda row: f"{row.stations:,}",
        "Results": lambda row: f"{row.samples:,}" + f" ({row.non_detects:,} not detected)" * bool(row.non_detects),
        "Typical mean": lambda row: number(row.typical),
        "Range of detected results": lambda row: (
            "" if pd.isna(row.lowest) else f"{number(row.lowest)} to {number(row.highest)}"
        ),
        "Highest mean at": lambda row: station(row) if row.stations > 1 else "",
    }
    return listing(
        "Each parameter",
        rows,
        columns,
        "The typical mean is the median of the stations' means. For oxygen, the lowest mean is named.",
    )


def _loads(rows: pd.DataFrame, year: int) -> Listing:
    columns: Columns = {
        "Station": station,
        "Parameter": lambda row: row.title + row.basis,
        "Tonnes": lambda row: number(row.tonnes),
        "At an average year's flow": lambda row: number(row.normalised_tonnes),
    }
    return listing("Loads", rows, columns, f"What the river carried from October {year - 1} to September {year}.")
