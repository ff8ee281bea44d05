"""A column of text, held as its distinct texts so that each is parsed once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_PADDING = " \t\r\n\u00a0\u202f\u200b\ufeff\u3000"


@dataclass(frozen=True)
class Cells:
    codes: np.ndarray  # for each row, its place in `distinct`
    distinct: pa.Array

    @classmethod
    def of(cls, column: pa.Array | pa.ChunkedArray) -> "Cells":
        raw = pc.dictionary_encode(column)
        raw = raw.combine_chunks() if isinstance(raw, pa.ChunkedArray) else raw
        trimmed = pc.utf8_trim(raw.dictionary, _PADDING)
        if pc.any(pc.ends_with(trimmed, '"')).as_py():
            # Quotes outlive parsing after a space, and in a spreadsheet's ="0123".
            trimmed = pc.replace_substring_regex(trimmed, r'^=?"([^"]*)"$', r"\1")
        clean = pc.dictionary_encode(trimmed)
        return cls(clean.indices.to_numpy()[raw.indices.to_numpy()], clean.dictionary)

    @classmethod
    def repeating(cls, text: str, rows: int) -> "Cells":
        return cls(np.zeros(rows, np.int32), pa.array([text]))

    @cached_property
    def texts(self) -> list[str]:
        return self.distinct.to_pylist()

    def map(self, parse: Callable[[str], Any], dtype: Any = bool) -> np.ndarray:
        return np.array([parse(text) for text in self.texts], dtype)[self.codes]

    def text(self, row: int) -> str:
        return self.distinct[self.codes[row]].as_py()

    def take(self, rows: np.ndarray) -> "Cells":
        """Those rows alone, without the texts that only other rows have."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.distinct)) > 0
        return Cells((np.cumsum(used, dtype=np.int32) - 1)[codes], self.distinct.filter(used))

    def blanked(self, rows: np.ndarray) -> "Cells":
        return Cells(np.where(rows, len(self.distinct), self.codes), pa.array([*self.texts, ""]))

    def to_series(self) -> pd.Series:
        return self.distinct.take(self.codes).to_pandas()


def combinations(columns: Sequence[Cells]) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Each row's place among the distinct rows of these columns, and those distinct rows."""
    codes = np.zeros(len(columns[0].codes), np.int32)
    rows: list[tuple[str, ...]] = [()]
    for column in columns:
        size = len(column.distinct)
        if size == 1:
            rows = [(*row, column.texts[0]) for row in rows]
            continue
        codes, pairs = pd.factorize(codes.astype(np.int64) * size + column.codes)
        rows = [(*rows[pair // size], column.texts[pair % size]) for pair in pairs.tolist()]
    return codes, rows


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
