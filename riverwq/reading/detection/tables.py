"""Finding the table in a sheet: its header row, the titles above it and the body under it."""

import re
from dataclasses import replace
from itertools import pairwise

from riverwq.reading.cells.sheets import Sheet, refuse_too_wide
from riverwq.reading.detection.certificates import turned_table
from riverwq.reading.detection.headers import preset_of, role_of
from riverwq.reading.detection.stacking import with_results_stacked
from riverwq.reading.detection.surroundings import with_titled_date
from riverwq.reading.plan import Context
from riverwq.reading.spelling.dates import is_date
from riverwq.reading.spelling.marks import remark_in_cell
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.numbers import is_number, starts_with_number
from riverwq.reading.spelling.words import key, keys
from riverwq.reading.table import Table
from schemas.errors import NoResultsError
from schemas.input_limits import MAX_HEADER_ROW

_MOST_CANDIDATES = 100
_MOST_ROWS_BELOW = 12
_CELLS_JUDGED = 80


def find_table(cuts: list[Sheet], number: int, context: Context) -> Table:
    """Each separator cuts a text into other cells. The cut with the most known headers is taken."""
    best: tuple[float, Sheet, int] | None = None
    for sheet in cuts:
        if turned := turned_table(sheet, number, context):
            return turned
        score, index = _header_row(sheet.head, context)
        if index is not None and (best is None or score > best[0]):
            best = (score, sheet, index)
        if score >= 2:
            break
    if best is None:
        raise NoResultsError(
            "no row is a header that names the station, the date and parameters; "
            "a source's `columns` can name them by position"
        )
    return _table(best[1], number, best[2], context)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _is_comment(row: list[str]) -> bool:
    return bool(row) and bool(re.match(r"#+\s|##", row[0]) or row == ["#"])


def _is_dated(row: list[str]) -> bool:
    """A date after its own label, as in `Site, Mill, Date, 18/03/2024`, belongs to a title."""
    labelled = pairwise(["", *row[:_CELLS_JUDGED]])
    return any(is_date(cell) and not (role_of(label) == "date" or label.endswith(":")) for label, cell in labelled)


def _header_row(head: list[list[str]], context: Context) -> tuple[float, int | None]:
    """The score and the place of the row that is most like a header. The place is -1 for a table with no header."""
    widest = max((_filled(row) for row in head[:300] + head[-300:] if not _is_comment(row)), default=0)
    declared = keys(context.source.columns)
    best: tuple[float, int | None] = (0, None)
    candidates, has_header = 0, False
    for index, row in enumerate(head[:MAX_HEADER_ROW]):
        if _filled(row) < 2 or _is_comment(row):
            continue
        cells, is_wide = [cell for cell in row if cell][:_CELLS_JUDGED], _filled(row) > widest / 2
        numbers = sum(map(is_number, cells))
        if _is_dated(row) or (numbers and numbers >= len(cells) / 3 and not declared & keys(cells)):
            if has_header and (_is_dated(row) or best[0] >= 2):
                break
            if is_wide and any(name.isdecimal() for name in declared):
                return 2, -1 if index == 0 else index - 1
            continue
        if any(map(is_date, cells)):
            continue
        score = _score(row, cells, widest, context)
        if score > best[0]:
            best, has_header = (score, index), True
        if (candidates := candidates + 1) > _MOST_CANDIDATES and has_header:
            break
    return best


def _score(row: list[str], cells: list[str], widest: int, context: Context) -> float:
    """How much like a header a row is. `cells` are the first of its filled ones."""
    declared = keys(context.source.columns)
    roles = set(map(role_of, cells)) - {None}
    names = sum(key(cell) in declared or bool(understand(cell, context.catalogue)) for cell in cells)
    # A narrow row is a title, unless it names the date and more.
    is_a_title = _filled(row) <= widest / 2 and not ("date" in roles and len(roles) + names > 2)
    return len(roles) + min(names, 3) / 2 + 10 * bool(preset_of(row)) + _filled(row) / (widest + 1) - 3 * is_a_title


def _table(sheet: Sheet, number: int, index: int, context: Context) -> Table:
    head = sheet.head
    header = head[index] if index >= 0 else head[0]
    refuse_too_wide(len(header))
    if index < 0 or not _filled(header):
        header = [""] * len(head[index + 1])
    elif index and _is_upper_half(head[index - 1], header, context):
        header = [
            own if role_of(own) else f"{top} {own}".strip() for top, own in zip(head[index - 1], header, strict=True)
        ]
    below = _rows_below(header, head[index + 1 :][: _MOST_ROWS_BELOW + 1], context)
    body = sheet.body(index + 1 + len(below), len(header))
    table = Table(
        sheet.name,
        number,
        header,
        body.columns,
        body.row_numbers,
        header_row=index + 1,
        misshapen=body.misshapen,
        typed=body.typed,
        titles=head[: max(index, 0)],
        rows_below=[[*row, *[""] * (len(header) - len(row))] for row in below],
        separator=sheet.separator,
        is_hidden=sheet.is_hidden,
    )
    if not any(cells.filled for cells in table.columns):
        raise NoResultsError("it has a header and no rows")
    return with_results_stacked(with_titled_date(_with_overflow(table), context), context)


def _is_upper_half(above: list[str], header: list[str], context: Context) -> bool:
    """Parameters on one row, and their units beside "Station" and "Date" on the next."""

    def names(row: list[str]) -> int:
        return sum(bool(understand(cell, context.catalogue)) for cell in row)

    return len(above) == len(header) and names(above) > names(header) and "value" not in map(role_of, header)


def _rows_below(header: list[str], rows: list[list[str]], context: Context) -> list[list[str]]:
    """The rows under the header that say more of its columns: units, detection limits, methods and formats."""
    dates = [at for at, cell in enumerate(header) if role_of(cell) in ("date", "year")]
    stations = [at for at, cell in enumerate(header) if role_of(cell) == "station"]
    is_a_list = not dates and not any(understand(cell, context.catalogue) for cell in header)
    last = 0
    for count, row in enumerate(rows, 1):
        is_formats = any(row) and all(re.fullmatch(r"(\d+[sdn])+", cell) for cell in row if cell)
        if not is_formats and (_is_dated(row) or any(re.search(r"\d", "".join(row[at : at + 1])) for at in dates)):
            return rows[:last]
        has_numbers = any(map(starts_with_number, row))
        is_limits = any(role_of(cell.strip("()")) == "detection_limit" for cell in row)
        has_station = not is_formats and any(cell for at, cell in enumerate(row) if at in stations)
        has_non_detect = not is_limits and any(remark_in_cell(cell, context.source) == "<" for cell in row[1:])
        if has_station and (is_a_list or has_non_detect):
            return rows[:last]
        is_words = any(row) and not has_numbers
        is_continued = last and "".join(row[:1]).startswith("(")
        # Rows of numbers above such a row belong to the header. Those after the last one are results with no date.
        if is_formats or is_limits or is_words or is_continued:
            last = count
    return []


def _with_overflow(table: Table) -> Table:
    """Where every line ends with a separator, the last column is empty. A row with a number there is shifted."""
    if table.header[-1] or not any(table.header) or not table.columns[-1].filled:
        return table
    spilled = table.columns[-1].map(lambda text: starts_with_number(text) or text == "NULL")
    if spilled.mean() >= 0.5:
        return table
    shifted = dict.fromkeys(table.row_numbers[spilled].tolist(), "the row runs past the last header")
    return replace(table, misshapen={**table.misshapen, **shifted})
