"""A titled table of text, which the reports and the dashboard both show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from riverwq.report.formats import counted, day, total

MOST_ROWS = 300
Columns = dict[str, Callable[[Any], Any]]


@dataclass(frozen=True)
class Cell:
    text: str
    station: str | None = None  # whose page it leads to
    parameter: str | None = None  # the chart that opens there
    style: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Listing:
    title: str
    total: int
    header: list[str]
    rows: Sequence[Sequence[Cell | str]]
    about: str = ""


def listing(title: str, frame: pd.DataFrame, columns: Columns, about: str = "", most: int = MOST_ROWS) -> Listing:
    rows = [[_cell(column(row)) for column in columns.values()] for row in frame.head(most).itertuples()]
    return Listing(title, total(frame), list(columns), rows, about)


def _cell(content: Any) -> Cell:
    return content if isinstance(content, Cell) else Cell("" if pd.isna(content) else str(content))


def station(row: Any, parameter: str | None = None) -> Cell:
    """By its whole name and its id. A held value may have no station."""
    if pd.isna(row.place):
        return Cell("" if pd.isna(row.station_id) else row.station_id)
    return Cell(row.place, row.station_id, parameter or getattr(row, "parameter", None))


def classed(name: Any, wqi: float, is_estimate: bool = False, breaches: float = 0) -> Cell:
    """A mean can hide a breach, so no class is shown without them."""
    if pd.isna(name):
        return Cell("")
    failing = f", {counted(int(breaches), 'result fails', 'results fail')}" if breaches else ""
    style = f"chip {name.replace(' ', '-')}{' failing' * bool(breaches)}"
    return Cell(f"{name} ({wqi:.0f}{', estimated' if is_estimate else ''}){failing}", style=style)


SAMPLE: Columns = {"Station": station, "Sampled": lambda row: day(row.sampled_at)}
