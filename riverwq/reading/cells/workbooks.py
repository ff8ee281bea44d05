"""xlsx, xls and ods workbooks, as sheets of text."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from riverwq.reading.cells.sheets import HEAD_ROWS, GridSheet, refuse_too_wide
from riverwq.reading.spelling.numbers import starts_with_number
from schemas.errors import FileRejectedError
from schemas.input_limits import MAX_SHEET_CELLS

_SIGN_FORMAT = re.compile(rb'numFmtId="(\d+)" formatCode="(?:[^"]*(?:&quot;|\\))?&[lg]t;')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
# A formula whose result is an empty text has the type "str".
_UNSAVED_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
NO_SAVED_RESULT = "#formula with no saved result"


def workbook_sheets(data: bytes, only: str | None, member: str) -> Iterator[GridSheet]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if only is not None and only not in names:
            raise FileRejectedError(f"the source's `sheet` is {only!r}, and its sheets are {', '.join(names)}")
        shows_merges = b"content.xml" not in data[-(1 << 16) :]  # the library reads none from ods
        hidden = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible} - {
            only
        }
        unsaved = _unsaved_formulas(data) if data.startswith(b"PK") else {}
        for name in names if only is None else [only]:
            if cells := _cells(workbook.get_sheet_by_name(name, load_merged_cells=shows_merges), shows_merges):
                cells = _with_marks(cells, unsaved.get(name, []))
                rows = [list(map(_text, row)) for row in cells]
                columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
                typed = pa.array({cell.strip() for row in cells for cell in row if type(cell) is str}, pa.string())
                yield GridSheet(
                    f"{member}/{name}" if member else name, rows[:HEAD_ROWS], columns, typed, is_hidden=name in hidden
                )
    except PasswordError:
        raise FileRejectedError("it is a workbook with a password") from None
    except CalamineError as error:
        raise FileRejectedError(f"it is not a workbook, or a damaged one ({error})") from None


def _unsaved_formulas(data: bytes) -> dict[str, list[tuple[int, int]]]:
    """For each sheet of an xlsx, the rows and columns of formulas that were never computed. They read as empty."""
    xlsx = zipfile.ZipFile(io.BytesIO(data))
    if "xl/workbook.xml" not in xlsx.namelist():
        return {}
    links = ElementTree.fromstring(xlsx.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
    found = {}
    for sheet in ElementTree.fromstring(xlsx.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        path = next((paths.get(link) for name, link in sheet.attrib.items() if name.endswith("}id")), None)
        places = _UNSAVED_FORMULA.findall(xlsx.read(path)) if path in xlsx.namelist() else []
        found[sheet.get("name", "")] = [(int(row), _column_number(letters)) for letters, row in places]
    return found


def _with_marks(cells: list[list[Any]], unsaved: list[tuple[int, int]]) -> list[list[Any]]:
    if not unsaved:
        return cells
    height, width = max(len(cells), *(row for row, _ in unsaved)), max(len(cells[0]), *(at for _, at in unsaved))
    cells = [[*row, *[""] * (width - len(row))] for row in (*cells, *[[]] * (height - len(cells)))]
    for row, column in unsaved:
        cells[row - 1][column - 1] = NO_SAVED_RESULT
    return cells


def refuse_sprawl(xlsx: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    for name in xlsx.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        columns = rows = 0
        with xlsx.open(name) as xml:
            while block := xml.read(1 << 22) + xml.readline(1 << 16):
                if cells := _FILLED_CELL.findall(block):
                    rows = max(rows, int(cells[-1][1]))
                    columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
        _refuse_size(rows, columns)


def refuse_drawn_signs(xlsx: zipfile.ZipFile) -> None:
    """A number format can show 0.05 as <0.05, and the cell's value then says nothing of it."""
    styles = xlsx.read("xl/styles.xml") if "xl/styles.xml" in xlsx.namelist() else b""
    in_use = styles.partition(b"<cellXfs")[2].partition(b"</cellXfs>")[0]
    if any(b'numFmtId="%s"' % number in in_use for number in _SIGN_FORMAT.findall(styles)):
        raise FileRejectedError("a number format puts < or > before some cells; save it as CSV, which keeps the signs")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _refuse_size(rows: int, columns: int) -> None:
    refuse_too_wide(columns)
    if rows * columns > MAX_SHEET_CELLS:
        raise FileRejectedError(
            f"a sheet spans {rows:,} rows and {columns:,} columns, and the limit is {MAX_SHEET_CELLS:,} cells; "
            "clear stray cells, or save it as CSV"
        )


def _cells(sheet: CalamineSheet, shows_merges: bool) -> list[list[Any]]:
    if sheet.end is None:
        return []
    _refuse_size(sheet.end[0] + 1, sheet.end[1] + 1)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    # A station or date merged over several rows belongs to each of them, and so does a heading over columns.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if shows_merges else []:
        if top < len(rows) and left < len(rows[top]):
            cell = rows[top][left]
            end = min(right + 1, len(rows[top])) if _is_heading(rows, top, left, bottom, right) else left + 1
            for row in rows[top : bottom + 1]:
                row[left:end] = [cell] * (end - left)
    return rows


def _is_heading(rows: list[list[Any]], top: int, left: int, bottom: int, right: int) -> bool:
    """Words merged over some of the columns, and not just over one wide one."""
    cell = rows[top][left]
    if not (isinstance(cell, str) and 1 < right - left + 1 < len(rows[top])) or starts_with_number(cell):
        return False
    return any(row[left + 1 : left + 2] not in ([], [""]) for row in rows[bottom + 1 : bottom + 200])


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # as the spreadsheet shows it: 12, and 0.3 for 0.1 + 0.2
    if isinstance(cell, timedelta):
        return str(timedelta(seconds=round(cell.total_seconds())))
    return str(getattr(cell, "value", cell)).strip()
