"""`riverwq check`: how a file would be read. It stores nothing, and starts no server."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TextIO

import numpy as np

from cli.terminal import print_table
from riverwq.intake.files import ReadFile
from riverwq.reading.detection.suggestions import suggested_block
from riverwq.reading.plan import Plan
from riverwq.reading.table import Table
from riverwq.report.formats import counted, day
from riverwq.spreadsheet_csv import write_csv
from schemas.errors import FileRejectedError, Suggestion
from schemas.records import Arrival
from schemas.settings import Settings
from schemas.text import printable
from tasks.deliveries import scratch_history, store_deliveries
from warehouse.history import History
from warehouse.inbox import identify
from warehouse.standing import settle
from warehouse.store import Store
from warehouse.workspace import Workspace

_LONGEST_CELL, _LONGEST_REASON = 48, 200


def check_file(path: Path, workspace: Workspace, settings: Settings, source: str | None, as_csv: bool) -> None:
    told = sys.stderr if as_csv else sys.stdout
    with scratch_history() as history, _history_of(workspace) as earlier:
        arrival = Arrival(path, identify(path), printable(path.name), source)
        (stored,) = store_deliveries(history, [arrival], settings, date.today(), earlier=earlier)
        if stored.read is None:
            _show_block(stored.rejection.suggestions if stored.rejection else (), source, told)
            raise FileRejectedError(f"{path.name} would be rejected: {stored.rejection}.")
        settle(history)
        plans = stored.read.contents.plans
        _show_verdict(path, stored.read, history, told)
        if as_csv:
            _write_standing(history)
        else:
            _show_columns(plans)
        _show_block((line for _, plan in plans for doubt in plan.doubts for line in doubt.suggestions), source, told)


@contextmanager
def _history_of(workspace: Workspace) -> Iterator[History]:
    """The workspace's earlier files may have settled this one's layout."""
    with tempfile.TemporaryDirectory() as scratch, History(Store(workspace, scratch=Path(scratch))) as history:
        yield history


def _short(text: object, length: int = _LONGEST_CELL) -> str:
    text = " ".join(text.split()) if isinstance(text, str) else ""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _show_verdict(path: Path, read: ReadFile, history: History, stream: TextIO) -> None:
    """How much would be stored, and then the doubts, before any detail."""
    outcomes, (extent,) = history.frame("outcomes"), history.frame("extent").itertuples()
    counts = outcomes.groupby("outcome")["readings"].sum()
    stand, held = counts.get("accepted", 0), counts.get("held", 0)
    presets = {plan.preset for _, plan in read.contents.plans} - {None}
    span = f", {day(extent.first)} to {day(extent.last)}" if stand else ""
    lines = [
        f"{path.name}: {counted(len(read.contents.stations), 'station')}{span}"
        + "".join(f", with the {name} preset" for name in presets),
        f"{counted(counts.sum(), 'result')} read, and all would be stored: {stand:,} accepted, {held:,} held, {counts.sum() - stand - held:,} set aside",
        *([f"{counted(len(read.decisions), 'decision')} would be recorded"] if read.decisions else []),
    ]
    doubts = list(dict.fromkeys(doubt.message for _, plan in read.contents.plans for doubt in plan.doubts))
    lines += [f"\nDoubt: {doubt}." for doubt in doubts]
    print(*map(printable, lines), sep="\n", file=stream)
    if held:
        rows = [
            (
                f"{_short(row.source_sheet)} {row.source_row}".strip(),
                _short(row.raw_name),
                _short(row.raw_value),
                row.total,
                _short(row.reason, _LONGEST_REASON),
            )
            for row in history.frame("held").itertuples()
        ]
        print_table(
            ["Row", "Result", "As written", "Of this kind", "Why"],
            rows,
            f"Would be held ({len(rows)} of {held:,})",
            stream,
        )
    aside = outcomes[outcomes["outcome"].isin(["set aside", "rejected"])]
    if len(aside):
        print_table(
            ["Why", "Results"],
            [(_short(row.reason, _LONGEST_REASON), row.readings) for row in aside.itertuples()],
            "Would be set aside",
            stream,
        )
    notes = [note for note in read.contents.notes if note not in doubts]
    notes += [
        f"{counted(row.readings, 'value')} would be flagged as {row.flag}"
        for row in history.frame("flags").itertuples()
    ]
    if notes:
        print("", *(printable(f"Note: {_short(note, 2 * _LONGEST_REASON)}") for note in notes), sep="\n", file=stream)


def _write_standing(history: History) -> None:
    rows = history.frame("standing")
    times = (
        np.char.replace(np.datetime_as_string(rows["sampled_at"].to_numpy(), "s"), "T", " ")
        if len(rows)
        else rows["sampled_at"]
    )
    values = [f"{value:.12g}" if value == value else "" for value in rows["value"].tolist()]
    columns = (
        rows["station_id"].tolist(),
        times.tolist(),
        rows["parameter"].tolist(),
        values,
        rows["censoring"].fillna("").tolist(),
    )
    write_csv(sys.stdout, list(rows), zip(*columns, strict=True))


def _show_columns(plans: list[tuple[Table, Plan]]) -> None:
    roles, results, unused = [], Counter[tuple[str, str]](), []
    for table, plan in plans:
        sheet = f"{_short(table.name)}: " if len(plans) > 1 else ""
        beside = [
            (f"{role} of {table.title(one.position)}", ats)
            for one in plan.results
            for role, ats in one.beside.items()
            if not one.is_long
        ]
        roles += [
            (sheet + _short(table.title(at)), _short(role), _short(plan.evidence.get(at), 2 * _LONGEST_CELL))
            for role, positions in (*plan.roles.items(), *beside)
            for at in positions
            if table.columns[at].filled
        ]
        for label in (label for one in plan.results for label in one.labels if label.count):
            unit = f"[{label.raw_unit}]" if label.raw_unit.casefold() not in label.raw_name.casefold() else ""
            fraction = label.fraction if label.fraction not in label.raw_name.casefold() else ""
            name = " ".join(filter(None, [_short(label.raw_name), _short(fraction), _short(unit)]))
            results[name, _short(label.conversion.describe(), 2 * _LONGEST_CELL)] += label.count
        unused += [
            (
                sheet + _short(table.title(at)),
                table.columns[at].filled,
                _short(next(filter(None, table.columns[at].distinct[:2].to_pylist()))),
            )
            for at in plan.unused
        ]
    for title, header, rows in (
        ("Columns", ["In the file", "Read as", "Because of"], roles),
        ("Results", ["In the file", "Read as", "Results"], [(*name, count) for name, count in results.items()]),
        ("Not used", ["Column", "Filled cells", "Such as"], unused),
    ):
        if rows:
            print_table(header, rows, title)  # type: ignore[arg-type]


def _show_block(suggestions: Iterable[Suggestion], source: str | None, stream: TextIO) -> None:
    name = source or "lab"
    if block := suggested_block(suggestions, name):
        advice = (
            f"To settle this, add these lines to riverwq.toml. They apply to inbox/{name}/, or with --source {name}. "
            "A line that starts with # is a choice for you to make: remove the # from the right one."
        )
        print("", advice, "", printable(block), sep="\n", file=stream)
