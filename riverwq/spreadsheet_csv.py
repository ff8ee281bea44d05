"""CSV that is safe to open in a spreadsheet: text that looks like a formula stays text."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from schemas.text import printable

_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[-+](?![\d.,]*(e[-+]?\d+)?$)", re.IGNORECASE)


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _as_printable_text(cell: object) -> object:
    return as_text(printable(cell.replace("\r\n", "\n"))) if isinstance(cell, str) else cell


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Standard output can reach a terminal, even through a pipe. A file keeps every character, as it may be read back.
    safe = _as_printable_text if stream is sys.stdout else as_text
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(safe, header))
    writer.writerows(map(safe, row) for row in rows)
