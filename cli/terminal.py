"""Tables and text for a terminal. What came from a file is shown, and never obeyed."""

import shutil
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TextIO

from schemas.text import printable


@contextmanager
def ctrl_c_ends_at_once() -> Iterator[None]:
    """Ctrl-C ends the process, as SIGTERM does. Python's own handler would wait until DuckDB looks for signals."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.8g}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else printable(str(value))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "", stream: TextIO | None = None
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    stream, rows = stream or sys.stdout, list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        is_number = any(type(row[place]) in (int, float) for row in rows[:50])
        table.add_column(printable(name), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    # Piped, or with more columns than would fit, nothing is wrapped.
    width = shutil.get_terminal_size().columns
    fits = stream.isatty() and len(header) * 10 <= width
    console = Console(file=stream, width=width if fits else 10_000, markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        console.print(table)
    print(
        *(["", title] if title else []), *(line.rstrip() for line in captured.get().splitlines()), sep="\n", file=stream
    )
