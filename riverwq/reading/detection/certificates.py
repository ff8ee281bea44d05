"""A lab's certificate has a column for each sample. Turned on its side, it is a long table like any other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riverwq.reading.cells.column import Cells
from riverwq.reading.cells.sheets import HEAD_ROWS, Sheet
from riverwq.reading.detection.headers import role_of
from riverwq.reading.plan import Context
from riverwq.reading.spelling.dates import is_clock, is_date
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.numbers import is_number
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError

_MOST_ROWS_ABOVE_DATES = 60
_MOST_LABEL_COLUMNS = 8


@dataclass(frozen=True)
class _Block:
    """One table of a certificate. A second one often has the lab's own checks."""

    start: int
    dates: int  # the row that has the samples' dates
    first_sample: int  # the column


@dataclass(frozen=True)
class _Result:
    row: int
    column: int
    facts: dict[str, str]  # its cells in the long table, by header


def turned_table(sheet: Sheet, number: int, context: Context) -> Table | None:
    rows = sheet.head
    first = next(filter(None, (_block_at(rows, at) for at in range(min(len(rows), _MOST_ROWS_ABOVE_DATES)))), None)
    if first is None or not _names_parameters(rows[first.dates + 1 :][:100], first.first_sample, context):
        return None
    if len(rows) >= HEAD_ROWS:
        raise FileRejectedError(f"it has a column for each sample, and more rows than the limit of {HEAD_ROWS:,}")
    blocks = _blocks_from(rows, first)
    ends = [*(block.start for block in blocks[1:]), len(rows)]
    found = [result for block, end in zip(blocks, ends, strict=True) for result in _results(rows, block, end, context)]
    return _long_table(sheet, number, first, found) if found else None


def _blocks_from(rows: list[list[str]], first: _Block) -> list[_Block]:
    """A second row of dates in one heading, such as the day of analysis, starts no new block."""
    blocks = [first, *filter(None, (_block_at(rows, at) for at in range(first.dates + 1, len(rows))))]
    return [first, *(block for before, block in pairwise(blocks) if block.start > before.dates)]


def _long_table(sheet: Sheet, number: int, first: _Block, results: list[_Result]) -> Table:
    header = list(dict.fromkeys(name for result in results for name in result.facts))
    everywhere = np.arange(len(results))
    return Table(
        sheet.name,
        number,
        header,
        [Cells.picked([result.facts.get(name, "") for result in results], everywhere) for name in header],
        np.array([result.row + 1 for result in results], np.int32),
        header_row=first.dates + 1,
        column_numbers=np.array([result.column + 1 for result in results], np.int32),
        typed=getattr(sheet, "typed", None),
        titles=[row[: first.first_sample] for row in sheet.head[: first.dates + 1]],
        separator=sheet.separator,
        is_hidden=sheet.is_hidden,
        notes=("it has a column for each sample",),
    )


def _block_at(rows: list[list[str]], index: int) -> _Block | None:
    row = rows[index]
    first = next((at for at, cell in enumerate(row[:_MOST_LABEL_COLUMNS]) if is_date(cell)), 0)
    samples = [cell for cell in row[first:] if cell] if first else []
    is_labelled = any(role_of(cell) == "date" for cell in row[:first])
    if not samples or sum(map(is_date, samples)) < max(0.6 * len(samples), 1 if is_labelled else 2):
        return None
    under = [other[first] for other in rows[index + 1 :][:30] if len(other) > first and other[first]]
    if sum(map(is_number, under)) <= sum(map(is_date, under)):
        return None
    start = index
    while start and any(rows[start - 1][first:]) and index - start < 12:
        start -= 1
    return _Block(start, index, first)


def _names_parameters(rows: list[list[str]], first_sample: int, context: Context) -> bool:
    results = [row for row in rows if any(map(is_number, row[first_sample:]))]
    is_dated = any(is_date(cell) for row in results[:3] for cell in row)
    return not is_dated and any(understand(cell, context.catalogue) for row in results for cell in row[:first_sample])


def _results(rows: list[list[str]], block: _Block, end: int, context: Context) -> list[_Result]:
    """Each row gives a fact of every sample, the results of one parameter, or a heading for the rows below."""
    first, width = block.first_sample, max(map(len, rows[block.start : end]))
    samples: dict[str, list[str]] = {}
    found: list[_Result] = []
    labels, heading = ["Parameter", *(f"column {at + 1}" for at in range(1, first))], ""
    for index in range(block.start, end):
        row = [*rows[index], *[""] * (width - len(rows[index]))]
        left, right = [cell for cell in row[:first] if cell], row[first:]
        is_header = any(role_of(cell) in ("parameter", "unit") for cell in left) and not any(map(is_number, right))
        have_results_begun = found or heading or any(understand(cell, context.catalogue) for cell in left)
        if is_header:
            labels = [cell or label for cell, label in zip(row, labels, strict=False)]
        if index == block.dates:
            samples[left[-1].rstrip(":") if left and role_of(left[-1]) == "date" else "Date"] = right
        elif any(right) and (index < block.dates or "".join(left).endswith(":") or not have_results_begun):
            samples.setdefault(_fact_name([] if is_header else left, right, index), right)
        elif any(right):
            shared = dict(zip(labels, row, strict=False)) | {"Method": heading, "Table": "".join(rows[block.start][:1])}
            found += [_Result(index, first + at, shared | facts) for at, facts in _by_sample(samples, right)]
        elif len(left) == 1 and not is_header and not left[0].endswith(":"):
            heading = left[0]
    return found


def _fact_name(labels: list[str], cells: list[str], index: int) -> str:
    if labels:
        return labels[-1].rstrip(":")
    return "Time" if all(map(is_clock, filter(None, cells))) else f"row {index + 1}"


def _by_sample(samples: dict[str, list[str]], results: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The place of each sample that has a result in this row, and its facts with that result."""
    for at, cell in enumerate(results):
        if cell:
            yield at, {name: cells[at] for name, cells in samples.items()} | {"Result": cell}
