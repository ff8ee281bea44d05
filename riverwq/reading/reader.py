"""Reading one file: bytes to sheets, sheets to tables, each table to its plan, and each plan to readings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from riverwq.reading.applying.results import read_results
from riverwq.reading.applying.stations import Station, read_stations
from riverwq.reading.cells.containers import tables_in
from riverwq.reading.detection.joins import with_joins
from riverwq.reading.detection.planning import make_plan
from riverwq.reading.detection.tables import find_table
from riverwq.reading.plan import Context, Plan
from riverwq.reading.readings import SET_ASIDE, Readings, Verdict
from riverwq.reading.table import Table
from riverwq.reading.versions import hold_disagreeing_sheets
from schemas.errors import FileRejectedError, NoResultsError, Suggestion
from schemas.input_limits import MAX_READINGS

_HIDDEN = Verdict(SET_ASIDE, "hidden_sheet", "its sheet is hidden; the source's `sheet` can name it")


@dataclass(frozen=True)
class FileContents:
    readings: Readings
    stations: list[Station]
    plans: list[tuple[Table, Plan]]
    notes: list[str]


def read_file(data: bytes, context: Context) -> FileContents:
    tables, passed_over = find_tables(data, context)
    return read_tables(tables, context, passed_over)


def read_tables(tables: list[Table], context: Context, without_table: Sequence[FileRejectedError] = ()) -> FileContents:
    plans, passed_over = _plans(with_joins(tables, context) if len(tables) > 1 else tables, context)
    passed_over = [*without_table, *passed_over]
    if not plans:
        raise passed_over[-1] if passed_over else FileRejectedError("it is empty")
    count = sum(label.count for _, plan in plans for results in plan.results for label in results.labels)
    if count > MAX_READINGS:
        raise FileRejectedError(f"it has {count:,} results, and the limit is {MAX_READINGS:,}; split it by year")

    has_visible = any(not table.is_hidden and not plan.lists_stations for table, plan in plans)
    parts = [_apply(table, plan, is_left_out=table.is_hidden and has_visible) for table, plan in plans]
    readings = Readings.joined([readings for readings, _ in parts if len(readings)])
    if sum(bool(len(part)) for part, _ in parts) > 1 and not context.is_from_format_1:
        hold_disagreeing_sheets(readings)
    if not len(readings) and not any(plan.lists_stations for _, plan in plans):
        raise FileRejectedError("its columns of results are all empty")
    stations: dict[str, Station] = {}
    for station in (station for _, listed in parts for station in listed):
        stations[station.station_id] = stations.get(station.station_id, station).completed_by(station)
    notes = [note for _, plan in plans for note in (*(doubt.message for doubt in plan.doubts), *plan.notes)]
    notes += _lookalikes(stations)
    notes += [f"not read: {error}" for error in passed_over]
    return FileContents(readings, list(stations.values()), plans, list(dict.fromkeys(notes)))


def find_tables(data: bytes, context: Context) -> tuple[list[Table], list[FileRejectedError]]:
    """The file's tables; and for each sheet that has none, why."""
    tables, passed_over = [], []
    for number, cuts in enumerate(tables_in(data, context.source)):
        try:
            tables.append(find_table(cuts, number, context))
        except NoResultsError as error:
            passed_over.append(FileRejectedError(_of_sheet(cuts[0].name, error)))
        except FileRejectedError as error:
            raise FileRejectedError(_of_sheet(cuts[0].name, error)) from None
    return tables, passed_over


def _plans(tables: list[Table], context: Context) -> tuple[list[tuple[Table, Plan]], list[FileRejectedError]]:
    """Sheets of notes and empty forms are passed over. A sheet of results that cannot be read rejects the file."""
    plans, passed_over = [], []
    for table in tables:
        try:
            plans.append((table, make_plan(table, context)))
        except FileRejectedError as error:
            cause = _of_sheet(table.name, error)
            if not isinstance(error, NoResultsError) and not table.is_hidden:
                advice = "; the source's `sheet` names the only one to read" if len(tables) > 1 else ""
                sheets = [one.name for one, plan in plans if plan.results and one.separator is None]
                lines = [Suggestion("", "sheet", name, why="if it has all the results") for name in sheets[:1]]
                raise FileRejectedError(cause + advice, [*lines, *error.suggestions]) from None
            passed_over.append(FileRejectedError(cause, error.suggestions))
    return plans, passed_over


def _lookalikes(station_ids: Iterable[str]) -> Iterator[str]:
    """Warn of ids that differ only in case or a last stop, since a typing error makes a new station."""
    seen: dict[str, str] = {}
    for station in station_ids:
        if (first := seen.setdefault(station.casefold().rstrip(".,;"), station)) != station:
            yield f"{first!r} and {station!r} are taken as two stations; if they are one, correct the file"


def _of_sheet(name: str, error: FileRejectedError) -> str:
    return f"sheet {name!r}: {error}" if name else str(error)


def _apply(table: Table, plan: Plan, is_left_out: bool) -> tuple[Readings, list[Station]]:
    trusted = ~np.isin(table.row_numbers, list(table.misshapen))
    if plan.lists_stations:
        return Readings.joined([]), read_stations(table, plan, trusted)
    readings, rows = read_results(table, plan)
    if is_left_out:
        readings.verdict_codes[:] = 0
        readings.close(readings.is_open, _HIDDEN)
    is_of_the_river = np.zeros(len(table), bool)
    is_of_the_river[rows[~readings.has_outcome(SET_ASIDE)]] = True
    return readings, read_stations(table, plan, trusted & is_of_the_river)
