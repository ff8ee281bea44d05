"""Samples in one table and their results in another, joined by a sample code."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from riverwq.reading.cells.column import Cells
from riverwq.reading.detection.contents import contents_of
from riverwq.reading.detection.headers import role_of, rules_out
from riverwq.reading.plan import Context
from riverwq.reading.spelling.dates import is_date
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.words import key, keys
from riverwq.reading.table import Table

_LEAST_MATCHED = 0.5
_NOT_SAMPLE_CODES = ("station", "parameter", "value", "unit")


def with_joins(tables: list[Table], context: Context) -> list[Table]:
    """A table of samples that results were joined to is not read again by itself, unless it has results too."""
    dated = [table for table in tables if _has_sample_dates(table, context)]
    joined, used = [], set()
    for table in tables:
        if table not in dated and _has_results(table, context):
            links = [(samples, link) for samples in dated if (link := _link(table, samples))]
            if len(links) == 1:
                used.add(links[0][0])
                table = _joined(table, links[0][0], *links[0][1], context)
        joined.append(table)
    return [table for table in joined if table not in used or _has_results(table, context)]


def _has_sample_dates(table: Table, context: Context) -> bool:
    return any(
        not rules_out(column.header, "date") and column.share(is_date) > 0.5
        for column in contents_of(table, context.source)
    )


def _has_results(table: Table, context: Context) -> bool:
    return any(role_of(header) == "value" or understand(header, context.catalogue) for header in table.header)


def _link(results: Table, samples: Table) -> tuple[int, int] | None:
    """The positions of a column that both have, in which no sample repeats and most results find their sample."""
    for position, header in enumerate(results.header):
        for at in samples.positions_of(header) if header and role_of(header) not in _NOT_SAMPLE_CODES else ():
            codes = samples.columns[at]
            is_key = codes.filled == len(codes.distinct) - ("" in codes.texts)
            if is_key and (_sample_rows(results.columns[position], codes) >= 0).mean() >= _LEAST_MATCHED:
                return position, at
    return None


def _sample_rows(wanted: Cells, codes: Cells) -> np.ndarray:
    """For each result, the row of its sample, or -1."""
    row_of_code = np.full(len(codes.distinct) + 1, -1)
    row_of_code[codes.codes] = np.where(codes.is_filled, np.arange(len(codes.codes)), -1)
    return row_of_code[pc.index_in(wanted.distinct, codes.distinct).fill_null(-1).to_numpy()][wanted.codes]


def _joined(results: Table, samples: Table, position: int, at: int, context: Context) -> Table:
    rows, own = _sample_rows(results.columns[position], samples.columns[at]), keys(results.header)
    added = [
        place
        for place, header in enumerate(samples.header)
        if header and key(header) not in own and not understand(header, context.catalogue)
    ]
    blank = Cells.repeating("", 1)
    shifted = np.isin(samples.row_numbers[rows], list(samples.misshapen)) & (rows >= 0)
    return replace(
        results,
        header=[*results.header, *(samples.header[place] for place in added)],
        columns=[*results.columns, *(Cells.joined([samples.columns[place], blank]).at(rows) for place in added)],
        misshapen=dict.fromkeys(results.row_numbers[shifted].tolist(), "its sample's row has too many or too few cells")
        | dict(results.misshapen),
        rows_below=[[*row, *[""] * len(added)] for row in results.rows_below],
        notes=(*results.notes, f"its samples are in {samples.name!r}, joined by {results.title(position)!r}"),
    )
