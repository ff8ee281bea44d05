"""Cells to numbers: signs, non-detects, decimal commas and thousands separators."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riverwq.reading.cells.column import Cells, matches
from riverwq.reading.spelling.marks import is_missing, remark_in_cell
from riverwq.reading.spelling.words import MONTHS, tokens
from schemas.sources import Source

_EXPONENT = r"(?:[eE][-+]?\d{1,3})?"
_DIGITS = rf"[-+]?(?:[.,]?\d[\d.,']*)(?: \d{{3}}[\d.,]*)*{_EXPONENT}"
_DRESSED = re.compile(rf"(?P<sign>[<>]=?|[≤≥=]|[eE](?=\s*\d))?\s*(?P<digits>{_DIGITS})\s*(?P<suffix>[^\d\s.,:/+-].*)?")
_LOOKS_LIKE_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?([./-])\d\d?\1\d\d(\d\d)?")
_LIMIT_AFTER_WORD = re.compile(r"([^\d(<]+?)\s*\(?\s*<?\s*(\d[\d.,]*)\s*\)?")
_POWER_OF_TEN = re.compile(r"(?<=\d) ?[x×*·] ?10(?:[E^]|\*\*|(?=[⁻⁰¹²³⁴-⁹]))")  # 2.4×10⁴, or 2.4*10^4

EITHER = ".,"  # as a decimal mark: whichever of the two a cell has
# At least this share of the telling cells must agree on a decimal mark.
_AGREEMENT = 0.9


def _grammar(decimal: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+"
    return rf"^[-+]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}$"


def starts_with_number(text: str) -> bool:
    return bool(re.match(r"[-<>.\s]*\d", text))


@dataclass
class Numbers:
    """A column's distinct texts, read both ways until the decimal mark is settled."""

    cells: Cells
    with_point: np.ndarray
    with_comma: np.ndarray
    missing: np.ndarray
    remarks: Cells  # per distinct text, like the arrays
    suffixes: Cells

    @property
    def ambiguous(self) -> np.ndarray:
        return (self.with_point != self.with_comma) & ~np.isnan(self.with_point + self.with_comma)

    @property
    def votes(self) -> np.ndarray:
        """How many cells can only be read with a decimal point, and how many only with a comma."""
        counts = self.cells.counts
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        return np.array([counts[point & ~comma].sum(), counts[comma & ~point].sum()])

    def values(self, decimal: str) -> np.ndarray:
        if decimal == EITHER:
            return self.plain_values
        first, second = (self.with_comma, self.with_point) if decimal == "," else (self.with_point, self.with_comma)
        return np.where(np.isnan(first), second, first)[self.cells.codes]

    @property
    def plain_values(self) -> np.ndarray:
        """For depths, distances and coordinates, where a comma or a point is always the decimal mark."""
        is_smaller = np.abs(self.with_comma) < np.abs(self.with_point)
        return np.where(is_smaller | np.isnan(self.with_point), self.with_comma, self.with_point)[self.cells.codes]

    def by_row(self, part: Cells) -> Cells:
        return part.at(self.cells.codes)


def decimal_mark(votes: np.ndarray) -> str | None:
    return ".,"[votes.argmax()] if votes.max() >= max(1, _AGREEMENT * votes.sum()) else None


def read_numbers(cells: Cells, source: Source, typed: pa.Array | None = None) -> Numbers:
    """`typed` lists the cells that a workbook stores as text. Only their decimal mark can be in doubt."""
    dressed = ~matches(cells.distinct, rf"^{_DIGITS}$")
    others = cells.distinct.filter(dressed).to_pylist()
    parts = [_undress(text, source) for text in others]

    def part_of_each(part: int) -> Cells:
        return Cells.picked(["", *(found[part] for found in parts)], np.cumsum(dressed) * dressed)

    digits = pc.replace_with_mask(cells.distinct, dressed, pa.array([found[1] for found in parts], pa.string()))
    with_point, with_comma = _parse(digits, ".", ","), _parse(digits, ",", ".")
    if typed is not None:
        is_typed = pc.is_in(cells.distinct, typed).to_numpy(zero_copy_only=False)
        with_comma = np.where(is_typed, with_comma, with_point)
    missing = np.zeros(len(dressed), bool)
    missing[dressed] = [is_missing(text, source) for text in others]
    for marker in source.missing:
        if re.fullmatch(r"-?\d+(\.\d+)?", marker):
            missing |= (with_point == float(marker)) | (with_comma == float(marker))
    with_point[missing] = with_comma[missing] = np.nan
    return Numbers(cells, with_point, with_comma, missing, part_of_each(0), part_of_each(2))


def _undress(text: str, source: Source) -> tuple[str, str, str]:
    """A cell's remark, its digits, and a unit written after them."""
    if is_missing(text, source):
        return "", "", ""
    if remark := remark_in_cell(text, source):
        return remark, "", ""
    plain = unicodedata.normalize("NFKC", _POWER_OF_TEN.sub("e", text)).replace("−", "-").replace("’", "'")
    found = None if looks_like_date(text) else _DRESSED.fullmatch(plain)
    if not found:
        limited = _LIMIT_AFTER_WORD.fullmatch(plain)  # ND (0.05)
        return ("<", limited[2], "") if limited and remark_in_cell(limited[1], source) == "<" else ("", "", "")
    suffix = found["suffix"] or ""
    if remark := remark_in_cell(suffix.strip("()"), source):
        return remark_in_cell(found["sign"] or "", source) or remark, found["digits"], ""
    return remark_in_cell(found["sign"] or "", source), found["digits"], suffix


def _parse(digits: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    valid = matches(digits, _grammar(decimal, thousands))
    plain = digits.filter(valid)
    for mark, replacement in ((thousands, ""), (" ", ""), ("'", ""), (decimal, ".")):
        plain = pc.replace_substring(plain, mark, replacement)
    numbers = np.full(len(valid), np.nan)
    numbers[valid] = plain.cast(pa.float64()).to_numpy()
    return numbers


def looks_like_date(text: str) -> bool:
    words = tokens(text)
    with_month = len(words) in (2, 3) and sum(word in MONTHS for word in words) == 1
    return (with_month and sum(map(str.isdigit, words)) == len(words) - 1) or bool(_LOOKS_LIKE_DATE.fullmatch(text))


def why_unreadable(text: str) -> str:
    if looks_like_date(text):
        return f"a spreadsheet turned this number into the date {text!r}; take it from the lab's own record"
    if text.startswith("#formula"):
        return "the cell is a formula with no saved result; open the workbook in a spreadsheet program and save it"
    if text.startswith("#"):
        return f"{text!r} is a spreadsheet's error"
    return f"{text!r} is not a number; if it means no result, add it to the source's `missing`"


def is_number(text: str) -> bool:
    """A number in any spelling, with or without a < or > before it."""
    return bool(re.fullmatch(rf"(?:[<>]=?|[≤≥])?\s*{_DIGITS}", text)) and not looks_like_date(text)
