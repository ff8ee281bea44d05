"""Reading one file: every table in it, into one ledger of values."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riverwq.reading.containers import tables_in
from riverwq.reading.headers import find_layout, refuse_twins
from riverwq.reading.layout import Layout
from riverwq.reading.ledger import Ledger
from riverwq.reading.numbers import decimal_mark
from riverwq.reading.results import Column, label_column, read_column
from riverwq.reading.rows import Rows, read_rows, sample_times
from riverwq.reading.sheets import Sheet
from riverwq.reading.stations import read_stations, refuse_results
from schemas.errors import FileRejectedError
from schemas.parameters import PARAMETERS
from schemas.settings import fingerprint
from schemas.sources import Source, declared

# Raise it with any change that reads some file differently: archived files are then read again.
READER_VERSION = 1
_STATION_ADVICE = ', or set its `station` to an id, or to "{sheet}" where each station has a sheet'


def rules_hash(source: Source) -> str:
    """Changes with anything that decides how a file of this source is read."""
    own = source.model_dump(exclude={"usgs"}, exclude_defaults=True)
    return fingerprint(READER_VERSION, declared("vocabulary"), declared("presets"), PARAMETERS, own)


@dataclass(frozen=True)
class Understood:
    """How one column, or one parameter of a long table, was taken."""

    sheet: str
    label: str
    read_as: str  # empty for what is not used
    count: int | None = None


@dataclass
class Reading:
    ledger: Ledger
    stations: pd.DataFrame
    preset: str | None
    understood: list[Understood] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def not_used(self) -> list[str]:
        return list(dict.fromkeys(column.label for column in self.understood if not column.read_as))


def read_file(data: bytes, source: Source) -> Reading:
    readings, passed_over = [], []
    for sheet, layout in (choose_cut(cuts, source) for cuts in tables_in(data, source)):
        try:
            if layout is None or layout.lacks:
                raise FileRejectedError(_why_no_table(layout))
            readings.append(_read_sheet(sheet, layout))
        except FileRejectedError as error:
            cause = f"sheet {sheet.name!r}: {error}" if sheet.name else str(error)
            # Notes and unfilled forms may stand beside the results; results that would be lost may not.
            if layout and layout.results and len(layout.lacks) < 2 and any(map(any, sheet.head[layout.first_row :])):
                advice = "; the source's `sheet` names the only one to read" if sheet.name and layout.lacks else ""
                raise FileRejectedError(cause + advice) from None
            passed_over.append(cause)
    if not readings:
        raise FileRejectedError(passed_over[0] if passed_over else "it is empty")
    stations = pd.concat([reading.stations for reading in readings]).groupby("station_id", as_index=False).first()
    return Reading(
        Ledger.join([reading.ledger for reading in readings if len(reading.ledger.values)]),
        stations,
        readings[0].preset,
        [understood for reading in readings for understood in reading.understood],
        [
            *dict.fromkeys(note for reading in readings for note in reading.notes),
            *(f"not read: {cause}" for cause in passed_over),
        ],
    )


def choose_cut(cuts: list[Sheet], source: Source) -> tuple[Sheet, Layout | None]:
    """Of the ways to cut a table into cells, the first that shows a header, or else the closest."""
    closest: tuple[Sheet, Layout | None] = (cuts[0], None)
    for sheet in cuts:
        layout = find_layout(sheet, source)
        if layout and not layout.lacks:
            return sheet, layout
        if layout and (closest[1] is None or len(layout.lacks) < len(closest[1].lacks)):
            closest = (sheet, layout)
    return closest


def _why_no_table(layout: Layout | None) -> str:
    if layout is None:
        return "no row is a header that names the station, the date and parameters; name them in a source's `columns`"
    return (
        f"row {layout.first_row} looks like the header, but no column is known as {' or '.join(layout.lacks)}; "
        "name it in a source's `columns`" + (_STATION_ADVICE if "the station" in layout.lacks else "")
    )


def _read_sheet(sheet: Sheet, layout: Layout) -> Reading:
    refuse_twins(layout)
    rows = read_rows(sheet, layout)
    if layout.lists_stations:
        refuse_results(sheet.head[layout.first_row :])
        stations = read_stations(rows, layout, ~rows.misshapen)
        notes = [f"row {number} is not read: {cause}" for number, cause in rows.body.misshapen.items()]
        return Reading(Ledger.join([]), stations, layout.preset, _understood(sheet, layout, []), notes)

    sampled_at = sample_times(rows, layout)
    columns = [label_column(results, rows, layout) for results in layout.results]
    votes = np.sum([column.numbers.votes for column in columns], axis=0)
    marks = [_decimal(column, votes, sheet, rows, layout) for column in columns]
    ledger = Ledger.join(
        [
            read_column(column, rows, layout, sampled_at, mark, sheet.name)
            for column, mark in zip(columns, marks, strict=True)
        ]
    )
    has_results = np.zeros(rows.body.row_numbers.max() + 1, bool)
    has_results[ledger.values["source_row"].to_numpy()[ledger.open]] = True
    stations = read_stations(rows, layout, has_results[rows.body.row_numbers])
    return Reading(ledger, stations, layout.preset, _understood(sheet, layout, columns), layout.notes)


def _decimal(column: Column, table_votes: np.ndarray, sheet: Sheet, rows: Rows, layout: Layout) -> str:
    """The decimal mark for cells such as 1,234: by the setting, then the column, then the whole table."""
    numbers = column.numbers
    doubtful = numbers.ambiguous
    with_comma = doubtful & (np.abs(numbers.with_comma) < np.abs(numbers.with_point))
    if mark := layout.source.decimal or decimal_mark(numbers.votes) or decimal_mark(table_votes):
        return mark
    # 1.234 is in doubt only where decimal commas are likely, or among whole numbers in the hundreds.
    plain = numbers.with_point[~doubtful & ~np.isnan(numbers.with_point)]
    is_among_hundreds = not table_votes.any() and (plain >= 100).sum() > len(plain) / 2
    doubtful = (
        doubtful if sheet.separator == ";" or table_votes[1] > table_votes[0] or is_among_hundreds else with_comma
    )
    if doubtful.any():
        row = int(doubtful[numbers.cells.codes].argmax())
        raise FileRejectedError(
            f"row {rows.body.row_numbers[column.kept[row]]} has {numbers.cells.text(row)} under "
            f"{layout.title(column.results.position)!r}, and nothing shows whether that mark is a decimal or a "
            'thousands separator; set the source\'s decimal to "." or ","'
        )
    return "."


def _understood(sheet: Sheet, layout: Layout, columns: list[Column]) -> list[Understood]:
    read_as = {position: role for role, positions in layout.roles.items() for position in positions}
    read_as |= {
        at: "filter"
        for name in (*layout.source.keep, *layout.source.drop)
        for at in layout.positions_of(name)
        if at not in read_as
    }
    labelled = []
    for column in columns:
        owner = layout.title(column.results.position)
        read_as |= {
            at: f"{role} of {owner}"
            for role, ats in column.results.companions.items()
            for at in ats
            if at not in read_as
        }
        counts = np.bincount(
            column.label_codes[~column.numbers.missing[column.numbers.cells.codes]], minlength=len(column.labels)
        )
        totals: dict[tuple[str, str], int] = {}
        for label, count in zip(column.labels, counts.tolist(), strict=True):
            if label.conversion and (count or column.results.meaning):
                name = (label.text, label.conversion.describe())
                totals[name] = totals.get(name, 0) + count
        labelled += [Understood(sheet.name, text, taken, count) for (text, taken), count in totals.items()]
        labelled += [Understood(sheet.name, name, "", count) for name, count in column.unused.items()]
    wide = {results.position for results in layout.results if results.meaning}
    filled = {at for row in sheet.head[layout.first_row :][:200] for at, cell in enumerate(row) if cell}
    others = [
        at for at, header in enumerate(layout.header) if at not in wide and (header or at in read_as or at in filled)
    ]
    return [Understood(sheet.name, layout.title(at), read_as.get(at, "")) for at in others] + labelled
