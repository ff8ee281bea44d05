"""A table of cells, from text or from a spreadsheet, before anything is known of its meaning."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.csv

from riverwq.reading.cells.column import Cells, matches
from schemas.errors import FileRejectedError
from schemas.input_limits import MAX_COLUMNS, MAX_HEADER_ROW, MAX_LINE_BYTES, MAX_TEXT_CELLS

HEAD_ROWS = MAX_HEADER_ROW + 100
SEPARATORS = "\t;|,"
_TELLING_ROWS = 300

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


@dataclass
class Body:
    """The rows below the header."""

    row_numbers: np.ndarray  # as a spreadsheet would show them
    columns: list[Cells]
    misshapen: dict[int, str] = field(default_factory=dict)  # row number: why its cells cannot be trusted
    typed: pa.Array | None = None  # where cells may be stored as numbers: the texts of those that are not


class Sheet(Protocol):
    name: str
    separator: str | None
    is_hidden: bool

    @property
    def head(self) -> list[list[str]]:
        """The first rows, among which is the header."""

    def body(self, first_row: int, header_width: int) -> Body: ...


def refuse_too_wide(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise FileRejectedError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


@dataclass
class GridSheet:
    name: str
    head: list[list[str]]
    columns: Sequence[pa.Array]  # whole, with the header
    typed: pa.Array
    separator: str | None = None
    is_hidden: bool = False

    def body(self, first_row: int, header_width: int) -> Body:
        cells = [Cells.of(column[first_row:]) for column in self.columns]
        return Body(
            np.arange(first_row, len(self.columns[0]), dtype=np.int32) + 1, cells, typed=Cells.of(self.typed).distinct
        )


class TextSheet:
    is_hidden = False

    def __init__(self, name: str, utf8: bytes, separator: str) -> None:
        self.name = name
        self.separator: str | None = separator
        self._delimiter = separator
        self._utf8 = utf8
        self._lines = utf8[:MAX_LINE_BYTES].splitlines(keepends=True)
        if len(utf8) > MAX_LINE_BYTES:
            self._lines.pop()
        if not self._lines:
            raise FileRejectedError(f"its first line is longer than the limit of {MAX_LINE_BYTES:,} bytes")

    @cached_property
    def _first_rows(self) -> list[tuple[list[str], int]]:
        """Each with the number of the line that it ends on, since a quoted cell may span lines."""
        reader = csv.reader(map(bytes.decode, self._lines), delimiter=self._delimiter, skipinitialspace=True)
        return [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, HEAD_ROWS)]

    @cached_property
    def head(self) -> list[list[str]]:
        return [row for row, _ in self._first_rows]

    @property
    def regularity(self) -> int:
        """How many rows this separator cuts into the same number of cells."""
        lines = islice((line.decode() for line in self._lines if not line.startswith(b"#")), _TELLING_ROWS)
        rows = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    def body(self, first_row: int, header_width: int) -> Body:
        start = sum(map(len, self._lines[: self._first_rows[first_row - 1][1]])) if first_row else 0
        width = self._usual_width(first_row, header_width)
        if len(self._utf8) > MAX_TEXT_CELLS and self._utf8.count(self._delimiter.encode()) > MAX_TEXT_CELLS:
            raise FileRejectedError(f"it has more cells than the limit of {MAX_TEXT_CELLS:,}; split it by year")
        table, ragged = self._parse(start, width)
        count = table.num_rows + len(ragged)
        self._refuse_open_quotes(start, first_row, count, width)
        for index, row in ragged.items():
            if len(row) == 1 and self._swallows(row[0], width):
                raise _open_quote(first_row + index + 1)

        # Arrow skips ragged rows, so they are put back at the end under their own numbers.
        order = np.concatenate([np.delete(np.arange(count), list(ragged)), list(ragged)]).astype(np.int32)
        columns = []
        for position in range(header_width):
            chunks = table[position].chunks if position < width else [pa.repeat("", table.num_rows)]
            rest = pa.array([row[position] if position < len(row) else "" for row in ragged.values()], "string")
            columns.append(Cells.of(pa.chunked_array([*chunks, rest])))

        return Body(order + first_row + 1, columns, self._misshapen(first_row, width, columns, ragged))

    def _misshapen(
        self, first_row: int, width: int, columns: list[Cells], ragged: dict[int, list[str]]
    ) -> dict[int, str]:
        """The ragged rows whose cells may have shifted, each with the cause. They are the last of `columns`."""
        if not ragged:
            return {}
        count, header_width = len(columns[0].codes), len(columns)
        last_numbers = max((at for at, cells in enumerate(columns) if _has_digits(cells)), default=0)
        trims = self._drops_empty_ends(first_row, width, ragged, last_numbers)
        # Where the last column is never empty, an empty cell after it is a spare separator and shifts nothing.
        whole_rows = count - len(ragged)
        is_last_filled = whole_rows > 1 and width == header_width and bool(columns[-1].is_filled[:whole_rows].all())
        cut_off = None if self._utf8.endswith((b"\n", b"\r")) else count - 1

        def fits(index: int, row: list[str]) -> bool:
            if len(row) > width:
                return len(row) <= header_width + is_last_filled and not row[-1]
            return len(row) >= min(width, header_width) or (trims and index != cut_off)

        return {
            first_row + index + 1: f"the row has {len(row)} cells where {width} are expected"
            for index, row in ragged.items()
            if any(row) and not fits(index, row)
        }

    def _usual_width(self, first_row: int, header_width: int) -> int:
        """The header's width, unless either it or the rows end with a spare separator."""
        header = next((row for row in self.head[max(first_row - 1, 0) :: -1] if len(row) == header_width), ["?"])
        rows = [row for row in self.head[first_row:][:_TELLING_ROWS] if any(row)]
        wider = [row for row in rows if len(row) == header_width + 1]
        if len(wider) > len(rows) / 2 and not any(row[-1] for row in wider):
            return header_width + 1
        spare_in_header = not header[-1] and all(len(row) != header_width or row[-1] for row in rows)
        narrower = sum(len(row) == header_width - 1 for row in rows)
        return header_width - 1 if spare_in_header and narrower > len(rows) / 2 else header_width

    def _drops_empty_ends(self, first_row: int, width: int, ragged: dict[int, list[str]], last_numbers: int) -> bool:
        """Whether short rows are the writer's habit, and not a lost cell that shifts the rest."""
        if any(len(row) == width and any(row) and not row[-1] for row in self.head[first_row:]):
            return False
        short = [row for row in ragged.values() if 1 < len(row) < width]
        return len(short) > 1 or all(len(row) > last_numbers for row in short)

    def _parse(self, start: int, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
        ragged = {}

        def set_apart(row: pyarrow.csv.InvalidRow) -> str:
            cells = csv.reader(io.StringIO(row.text), delimiter=self._delimiter, skipinitialspace=True)
            ragged[row.number - 1] = [cell.strip() for cell in next(cells, [])]
            return "skip"

        names = list(map(str, range(width)))
        text = pa.py_buffer(self._utf8)[start:]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text if text.size else b"\n"),
                # Rows are numbered only on one thread.
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * MAX_LINE_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_apart,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            raise FileRejectedError("a quote is never closed, or a line is longer than the limit") from None
        return table, ragged

    def _refuse_open_quotes(self, start: int, first_row: int, rows: int, width: int) -> None:
        """A quote that is never closed would swallow the rows after it without a trace."""
        if b'"' not in self._utf8:
            return
        line_end = b"\n" if b"\n" in self._utf8 else b"\r"
        if self._utf8.count(line_end, start) + (not self._utf8.endswith(line_end)) <= rows:
            return
        stream = io.BytesIO(self._utf8)
        stream.seek(start)
        reader = csv.reader(io.TextIOWrapper(stream, "utf-8", newline=""), delimiter=self._delimiter, strict=True)
        number = first_row
        try:
            for number, row in enumerate(reader, first_row + 1):
                if any(self._swallows(cell, width) for cell in row[:1] if "\n" in cell):  # ditto marks
                    raise _open_quote(number)
        except csv.Error:
            raise _open_quote(number + 1) from None

    def _swallows(self, cell: str, width: int) -> bool:
        """Whether a cell starts with what is a whole row, and not a footer's prose."""
        cells = cell.split("\n")[0].split(self._delimiter)
        return len(cells) == width and any(part[:1].isdigit() for part in cells[1:])


def _has_digits(cells: Cells) -> bool:
    return bool(matches(cells.distinct, r"^[-<>.\s]*\d").any())


def _open_quote(row: int) -> FileRejectedError:
    return FileRejectedError(f"row {row} has a quote that is not closed, or that encloses the whole row")
