"""Tables that would be misread as they stand."""

from collections.abc import Sequence

import numpy as np

from riverwq.reading.cells.column import Cells
from riverwq.reading.detection.casting import Casting
from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.headers import role_of
from riverwq.reading.plan import Results
from riverwq.reading.spelling.dates import parse_date
from riverwq.reading.spelling.names import is_unit, understand, understand_unit
from riverwq.reading.spelling.numbers import starts_with_number
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Roles, Table
from schemas.errors import FileRejectedError, NoResultsError, Suggestion
from schemas.sources import Source


def refuse_lacking(table: Table, casting: Casting, columns: Sequence[Results], has_station: bool) -> None:
    """A table that shows no sign of results is only passed over, so that notes may stand beside the results."""
    has_station = has_station or "station" in casting.roles
    needs = {"the station": has_station, "the date": casting.has_dates, "any parameter": bool(columns)}
    if not (lacking := [need for need, is_met in needs.items() if not is_met]):
        return
    advice, suggestions = "name it in a source's `columns`", []
    if not has_station and _has_a_column_for_each_station(table, casting, columns):
        advice = "it seems to have a column for each station, and each station needs rows of its own"
    elif lacking == ["the station"]:
        advice += ', or set its `station` to an id, or to "{sheet}" where each station has a sheet'
        suggestions = [Suggestion("", "station", "{sheet}" if table.name else "ID", why="the station's id")]
    elif not casting.has_dates and any(map(_is_a_row_of_dates, [*table.titles[-1:], table.header])):
        advice = "its dates run across the columns, and each sample needs a row or a column of its own"
    cause = f"row {table.header_row} looks like the header, but no column is known as {' or '.join(lacking)}; {advice}"
    has_known = any(
        one.is_long or one.position in casting.declared or casting.names_parameter(casting.columns[one.position])
        for one in columns
        if not _has_only_words(casting.columns[one.position])
    )
    would_lose_results = has_known and (casting.has_dates or "station" in casting.roles)
    raise (FileRejectedError if would_lose_results else NoResultsError)(cause, suggestions)


def _has_a_column_for_each_station(table: Table, casting: Casting, columns: Sequence[Results]) -> bool:
    """The sheet is named for a parameter, and none of its columns of numbers is."""
    names_parameter = any(one.is_long or casting.names_parameter(casting.columns[one.position]) for one in columns)
    return len(columns) > 1 and not names_parameter and bool(understand(table.name, casting.context.catalogue))


def _has_only_words(column: Contents) -> bool:
    """A template's sheet of instructions has the headers of results, with advice in place of numbers."""
    return bool(column.filled) and not column.results and not column.share(starts_with_number)


def _is_a_row_of_dates(row: Sequence[str]) -> bool:
    return sum(parse_date(cell) is not None for cell in row) > len(row) / 2


def refuse_absent_filter(table: Table, source: Source) -> None:
    for header in source.keep:
        if not table.positions_of(header):
            raise FileRejectedError(f"the source's `keep` names the column {header!r}, which it does not have")


def refuse_unnamed(table: Table, columns: Sequence[Results]) -> None:
    names = {label.raw_name for results in columns for label in results.labels if label.count}
    if names == {""}:
        title = table.title(columns[0].position)
        raise FileRejectedError(f"nothing says which parameter {title!r} is of; name it in a source's `columns`")


def refuse_undated(table: Table, columns: Sequence[Results], days: Cells, clocks: Cells, times: np.ndarray) -> None:
    if not np.isnat(times).all():
        return
    row = int(days.is_filled.argmax())
    written = f"{days.text(row)} {clocks.text(row)}".strip()
    has_known = any(label.conversion.parameter.is_catalogued for results in columns for label in results.labels)
    error = FileRejectedError if has_known else NoResultsError
    raise error(f"none of its dates can be read: row {table.row_numbers[row]} has {written!r}")


def refuse_table_beside(table: Table, roles: Roles, columns: Sequence[Results]) -> None:
    for date in roles.get("date", ()):
        last = max(table.positions_of(table.header[date]), default=date)
        if table.header[date] and len({date < results.position < last for results in columns}) > 1:
            raise FileRejectedError(f"column {last + 1} starts a second table beside the first; deliver it apart")


def refuse_table_below(table: Table, columns: Sequence[Results], days: Cells, times: np.ndarray) -> None:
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
