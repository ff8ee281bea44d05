"""Tables that would be misread as they stand."""

import numpy as np

from riverwq.reading.cells.column import Cells
from riverwq.reading.detection.headers import role_of
from riverwq.reading.plan import Results
from riverwq.reading.spelling.names import is_unit, understand_unit
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Roles, Table
from schemas.errors import FileRejectedError


def refuse_undated(table: Table, days: Cells, clocks: Cells, times: np.ndarray) -> None:
    if np.isnat(times).all():
        row = int(days.is_filled.argmax())
        written = f"{days.text(row)} {clocks.text(row)}".strip()
        raise FileRejectedError(f"none of its dates can be read: row {table.row_numbers[row]} has {written!r}")


def refuse_table_beside(table: Table, roles: Roles, columns: list[Results]) -> None:
    for date in roles.get("date", ()):
        last = max(table.positions_of(table.header[date]), default=date)
        if table.header[date] and len({date < results.position < last for results in columns}) > 1:
            raise FileRejectedError(f"column {last + 1} starts a second table beside the first; deliver it apart")


def refuse_table_below(table: Table, columns: list[Results], days: Cells, times: np.ndarray) -> None:
    """Files joined end to end repeat their header. That is harmless unless the columns or their units change."""
    undated, numbers = np.flatnonzero(np.isnat(times)), table.row_numbers
    if not len(undated):
        return
    is_header = days.take(undated).map(lambda text: role_of(text.split("-")[0]) in ("date", "year"))
    is_header &= numbers[undated] < numbers[~np.isnat(times)].max()  # and no footer
    for results in columns:
        cells, header = table.columns[results.position].take(undated), key(table.header[results.position])
        is_renamed = np.array([key(text) not in ("", header) for text in cells.texts], bool)
        is_other_unit = np.array([_is_other_unit(results, text) for text in cells.texts], bool)
        if (starts := (is_header & is_renamed[cells.codes]) | is_other_unit[cells.codes]).any():
            row = numbers[undated[starts.argmax()]]
            raise FileRejectedError(f"row {row} starts a second table with other columns or units; deliver it apart")


def _is_other_unit(results: Results, text: str) -> bool:
    if results.is_long or not is_unit(text):
        return False
    first, second = (understand_unit(unit).unit for unit in (results.labels[0].conversion.unit, text))
    return not (first and second and (first.kind, first.scale) == (second.kind, second.scale))
