"""What a column holds, as shares of its cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from riverwq.reading.cells.column import Cells
from riverwq.reading.spelling.marks import is_answer, is_missing, remark_in_cell
from riverwq.reading.spelling.numbers import is_number
from riverwq.reading.table import Table
from schemas.sources import Source

FEW_TEXTS = 300  # a column with no more distinct texts is judged whole, and any other by a sample
_SAMPLED_ROWS = 200
ROWS_COMPARED = 50_000


@dataclass(frozen=True, eq=False)
class Contents:
    position: int
    header: str
    cells: Cells
    source: Source

    @cached_property
    def texts(self) -> dict[str, int]:
        """Each text that is not missing, with its count in the column or in a sample of it."""
        cells = self.cells
        if len(cells.distinct) > FEW_TEXTS:
            filled = np.flatnonzero(cells.is_filled)
            cells = cells.take(filled[np.linspace(0, len(filled) - 1, _SAMPLED_ROWS).astype(int)])
        counts = zip(cells.texts, cells.counts.tolist(), strict=True)
        return {text: count for text, count in counts if count and text and not is_missing(text, self.source)}

    @cached_property
    def filled(self) -> int:
        return self.cells.filled if len(self.cells.distinct) > FEW_TEXTS else sum(self.texts.values())

    @property
    def has_few_texts(self) -> bool:
        return len(self.cells.distinct) <= FEW_TEXTS

    def share(self, test: Callable[[str], object]) -> float:
        return sum(count for text, count in self.texts.items() if test(text)) / max(sum(self.texts.values()), 1)

    @cached_property
    def numbers(self) -> float:
        return self.share(is_number)

    @cached_property
    def has_only_answers(self) -> bool:
        """Yes and no, in any spelling."""
        return bool(self.texts) and all(map(is_answer, self.texts))

    @cached_property
    def results(self) -> float:
        """The share of numbers and of words such as ND."""
        return self.share(lambda text: is_number(text) or remark_in_cell(text, self.source) in ("<", ">"))


def contents_of(table: Table, source: Source) -> list[Contents]:
    return [Contents(at, header, table.columns[at], source) for at, header in enumerate(table.header)]


def count_distinct(*columns: Contents) -> int:
    """How many different rows these columns have, among the table's first rows."""
    codes = np.zeros(min(len(columns[0].cells.codes), ROWS_COMPARED), np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(column.cells.distinct) + column.cells.codes[:ROWS_COMPARED])[0]
    return int(codes.max(initial=-1)) + 1


def determines(causes: list[Contents], effect: Contents) -> bool:
    """Whether rows that agree in `causes` nearly always agree in `effect`, as a station has one latitude."""
    return count_distinct(*causes, effect) <= 1.1 * count_distinct(*causes)
