"""published/held_values.csv, as it comes back with corrected values and decisions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from riverwq.intake.decisions import check_decision
from riverwq.reading.cells.column import Cells
from riverwq.reading.detection.headers import preset_of
from riverwq.reading.plan import Context
from riverwq.reading.reader import FileContents, read_tables
from riverwq.reading.readings import Readings, row_numbers
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError, UsageError
from schemas.records import Decision, StoredReading
from schemas.sources import Source

PRESET = "held_values"
Lookup = Callable[[Iterable[str]], Mapping[str, StoredReading]]
_KEPT_TEXTS = ("zone", "fraction", "method", "medium", "sample_type", "statistic")
_KEPT_NUMBERS = {"preference": np.int8, "depth_m": float, "is_series": bool}


def is_an_answer(table: Table) -> bool:
    return preset_of(table.header) == PRESET and bool(table.positions_of("reading_id"))


def read_answers(
    table: Table, context: Context, lookup: Lookup, name: str, received_at: datetime
) -> tuple[FileContents, list[Decision]]:
    ids, words, corrected, files = (
        _texts(table, header) for header in ("reading_id", "decision", "corrected_value", "source_file")
    )
    answered = [row for row in range(len(table)) if words[row] or corrected[row]]
    if not answered:
        raise FileRejectedError("no row of it has a corrected_value or a decision")
    originals = lookup(ids[row] for row in answered)
    decisions = [
        Decision(reading_id, word.lower(), reason, by or f"the sender of {name}", received_at)  # type: ignore[arg-type]
        for reading_id, word, reason, by in zip(
            ids, words, _texts(table, "reason"), _texts(table, "decided_by"), strict=True
        )
        if word
    ]
    try:
        for row in (row for row in answered if ids[row] or words[row]):  # a row with no id is a new result
            original = originals.get(ids[row])
            if original is None or files[row].lstrip("'") not in ("", original.source_file.lstrip("'")):
                raise UsageError(f"{ids[row] or f'row {table.row_numbers[row]}'}: this workspace has no such reading")
        for decision in decisions:
            check_decision(decision, originals[decision.reading_id])
        if len({decision.reading_id for decision in decisions}) < len(decisions):
            raise UsageError("it has two decisions on one reading_id")
    except UsageError as error:
        raise FileRejectedError(str(error)) from None
    if not any(corrected):
        return FileContents(Readings.joined([]), [], [], []), decisions
    of_row = {
        number: originals.get(reading_id) for number, reading_id in zip(table.row_numbers.tolist(), ids, strict=True)
    }
    return _corrections(_as_sent(table, [originals.get(reading_id) for reading_id in ids]), context, of_row), decisions


def _texts(table: Table, header: str) -> list[str]:
    positions = table.positions_of(header)
    return table.columns[positions[0]].map(str, object).tolist() if positions else [""] * len(table)


def _as_sent(table: Table, originals: list[StoredReading | None]) -> Table:
    """Undo what saving did to a station's id: the ' before a formula, and a spreadsheet's loss of leading zeros."""
    columns = list(table.columns)
    for position in table.positions_of("station_id"):
        ids = [
            one.station_id if one and one.station_id and text.lstrip("'0") == one.station_id.lstrip("'0") else text
            for text, one in zip(_texts(table, "station_id"), originals, strict=True)
        ]
        columns[position] = Cells.picked(ids, np.arange(len(ids)))
    return replace(table, columns=columns)


def _corrections(table: Table, context: Context, of_row: Mapping[int, StoredReading | None]) -> FileContents:
    """A spreadsheet saves dates its own way. The readings that they answer show which part is then the day."""
    refusal = None
    for order in (None, "dmy", "mdy"):
        try:
            contents = read_tables([table], replace(context, source=Source(date_order=order), settled={}))
        except FileRejectedError as error:
            refusal = refusal or error
            continue
        originals = [of_row[number] for number in row_numbers(contents.readings.numbers["cell"]).tolist()]
        times = zip(originals, contents.readings.numbers["sampled_at"].tolist(), strict=True)
        if order is None or all(
            one and one.sampled_at and time and one.sampled_at.date() == time.date() for one, time in times
        ):
            _keep_meanings(contents.readings, originals)
            return contents
    raise refusal or FileRejectedError("its dates cannot be read")


def _keep_meanings(readings: Readings, originals: list[StoredReading | None]) -> None:
    """A corrected value is of the same method, fraction and depth as the reading that it answers."""
    everywhere = np.arange(len(readings))

    def merged(own: list[Any], name: str, is_same: Callable[[int, StoredReading], bool] = lambda *_: True) -> list[Any]:
        return [getattr(one, name) if one and is_same(row, one) else own[row] for row, one in enumerate(originals)]

    def set_texts(name: str, field: str, is_same: Callable[[int, StoredReading], bool] = lambda *_: True) -> None:
        texts = merged(readings.texts[name].map(str, object).tolist(), field, is_same)
        readings.texts[name] = Cells.picked([text or "" for text in texts], everywhere)

    def is_same_parameter(row: int, one: StoredReading) -> bool:
        return readings.texts["raw_name"].text(row) == one.parameter and readings.texts["unit"].text(row) == (
            one.unit or ""
        )

    def is_same_minute(row: int, one: StoredReading) -> bool:
        return bool(one.sampled_at and readings.numbers["sampled_at"][row] == np.datetime64(one.sampled_at, "m"))

    set_texts("parameter", "parameter", is_same_parameter)
    set_texts("answers", "reading_id")
    for name in _KEPT_TEXTS:
        set_texts(name, name)
    for name, kind in _KEPT_NUMBERS.items():
        readings.numbers[name] = np.array(merged(readings.numbers[name].tolist(), name), kind)
    readings.numbers["sampled_at"] = np.array(
        merged(readings.numbers["sampled_at"].tolist(), "sampled_at", is_same_minute), "datetime64[us]"
    )
