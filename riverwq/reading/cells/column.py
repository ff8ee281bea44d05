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

_LARGEST_DICTIONARY = 50_000  # texts


@dataclass(frozen=True, eq=False)
class Cells:
    codes: np.ndarray  # for each row, its place in `distinct`
    distinct: pa.Array

    @classmethod
    def of(cls, column: pa.Array | pa.ChunkedArray) -> Cells:
        raw = pc.dictionary_encode(column)
        raw = raw.combine_chunks() if isinstance(raw, pa.ChunkedArray) else raw
        trimmed = pc.utf8_trim(raw.dictionary, _PADDING)
        if pc.any(pc.ends_with(trimmed, '"')).as_py():
            # Quotes outlive parsing after a space, and in a spreadsheet's ="0123".
            trimmed = pc.replace_substring_regex(trimmed, r'^=?"([^"]*)"$', r"\1")
        return cls.picked(trimmed, raw.indices.to_numpy())

    @classmethod
    def picked(cls, texts: Sequence[str] | pa.Array, places: np.ndarray) -> Cells:
        """Each row takes the text at its place. The texts may repeat."""
        unique = pc.dictionary_encode(texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string()))
        return cls(unique.indices.to_numpy().astype(_code_type(len(unique.dictionary)))[places], unique.dictionary)

    @classmethod
    def repeating(cls, text: str, rows: int) -> Cells:
        return cls(np.broadcast_to(np.int8(0), rows), pa.array([text], pa.string()))

    @classmethod
    def joined(cls, parts: Sequence[Cells]) -> Cells:
        """One below the other."""
        if len(parts) == 1:
            return parts[0]
        unique = pc.dictionary_encode(pa.concat_arrays([part.distinct for part in parts]))
        renumbered = unique.indices.to_numpy().astype(_code_type(len(unique.dictionary)))
        starts = np.cumsum([0, *(len(part.distinct) for part in parts)])
        codes = [renumbered[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
        return cls(np.concatenate(codes), unique.dictionary)

    @cached_property
    def texts(self) -> list[str]:
        return self.distinct.to_pylist()

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows have each distinct text."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def _is_text(self) -> np.ndarray:
        return pc.binary_length(self.distinct).to_numpy() > 0

    @property
    def is_filled(self) -> np.ndarray:
        return self._is_text[self.codes]

    @property
    def filled(self) -> int:
        return int(self.counts[self._is_text].sum()) if self._is_text.any() else 0

    def map(self, parse: Callable[[str], Any], dtype: Any = bool) -> np.ndarray:
        return np.array([parse(text) for text in self.texts], dtype)[self.codes]

    def renamed(self, rename: Callable[[str], str]) -> Cells:
        return Cells.picked([rename(text) for text in self.texts], self.codes)

    def has_prefix(self, prefix: str) -> bool:
        return bool(pc.any(pc.starts_with(self.distinct, prefix)).as_py())

    def text(self, row: int) -> str:
        return self.distinct[int(self.codes[row])].as_py()

    def at(self, rows: np.ndarray) -> Cells:
        """Those rows. The texts that only other rows have stay in `distinct`."""
        if len(self.distinct) == 1 and rows.dtype != bool:
            return Cells.repeating(self.texts[0], len(rows))
        return Cells(self.codes[rows], self.distinct)

    def take(self, rows: np.ndarray) -> Cells:
        """Those rows alone, without the texts that only other rows have."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.distinct)) > 0
        return Cells((np.cumsum(used) - 1).astype(codes.dtype)[codes], self.distinct.filter(used))

    def replaced(self, rows: np.ndarray, texts: str | Cells) -> Cells:
        """With other texts in those rows, which are given by position."""
        both = Cells.joined([self, Cells.repeating(texts, len(rows)) if isinstance(texts, str) else texts])
        both.codes[rows] = both.codes[len(self.codes) :]
        return Cells(both.codes[: len(self.codes)], both.distinct)

    def to_arrow(self) -> pa.Array:
        """An empty text is null. A large dictionary is spelled out, since Parquet would repeat it in each row group."""
        codes = pa.array(self.codes, mask=~self.is_filled)
        if len(self.distinct) > _LARGEST_DICTIONARY:
            return self.distinct.take(codes)
        return pa.DictionaryArray.from_arrays(codes, self.distinct, safe=False)


def _code_type(texts: int) -> np.dtype[Any]:
    return np.min_scalar_type(-texts - 1)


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
    return codes.astype(np.int32), rows


def side_by_side(columns: Sequence[Cells], separator: str = ", ") -> Cells:
    """Each row's texts in one."""
    if len(columns) == 1:
        return columns[0]
    codes, rows = combinations(columns)
    return Cells.picked([separator.join(filter(None, row)) for row in rows], codes)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
