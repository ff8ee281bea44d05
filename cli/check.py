"""`riverwq check`: how a file would be read. It stores nothing, and starts no server."""

import math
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
    outcomes = history.frame("outcomes")
    counts = outcomes.groupby("outcome")["readings"].sum()
    total, accepted, held = counts.sum(), counts.get("accepted", 0), counts.get("held", 0)
    shares = f"{accepted:,} accepted, {held:,} held, {total - accepted - held:,} set aside"
    lines = [
        _headline(path, read, history, accepted),
        f"{counted(total, 'result')} read, and all would be stored: {shares}",
    ]
    if read.decisions:
        lines.append(f"{counted(len(read.decisions), 'decision')} would be recorded")
    doubts = list(dict.fromkeys(doubt.message for _, plan in read.contents.plans for doubt in plan.doubts))
    print(*map(printable, [*lines, *(f"\nDoubt: {doubt}." for doubt in doubts)]), sep="\n", file=stream)
    if held:
        _show_held(history, held, stream)
    aside = outcomes[outcomes["outcome"].isin(["set aside", "rejected"])]
    if rows := [(_short(row.reason, _LONGEST_REASON), row.readings) for row in aside.itertuples()]:
        print_table(["Why", "Results"], rows, "Would be set aside", stream)
    _show_notes([note for note in read.contents.notes if note not in doubts], history, stream)


def _headline(path: Path, read: ReadFile, history: History, accepted: int) -> str:
    (extent,) = history.frame("extent").itertuples()
    presets = dict.fromkeys(plan.preset for _, plan in read.contents.plans if plan.preset)
    parts = [counted(len(read.contents.stations), "station")]
    if accepted:
        parts.append(f"{day(extent.first)} to {day(extent.last)}")
    return f"{path.name}: {', '.join([*parts, *(f'with the {name} preset' for name in presets)])}"


def _show_held(history: History, count: int, stream: TextIO) -> None:
    rows = []
    for one in history.frame("held").itertuples():
        place, why = f"{_short(one.source_sheet)} {one.source_row}".strip(), _short(one.reason, _LONGEST_REASON)
        rows.append((place, _short(one.raw_name), _short(one.raw_value), one.total, why))
    header = ["Row", "Result", "As written", "Of this kind", "Why"]
    print_table(header, rows, f"Would be held ({len(rows)} of {count:,})", stream)


def _show_notes(notes: list[str], history: History, stream: TextIO) -> None:
    flags = history.frame("flags").itertuples()
    if notes := [*notes, *(f"{counted(row.readings, 'value')} would be flagged as {row.flag}" for row in flags)]:
        print("", *(printable(f"Note: {_short(note, 2 * _LONGEST_REASON)}") for note in notes), sep="\n", file=stream)


def _write_standing(history: History) -> None:
    rows = history.frame("standing")
    columns = (
        rows["station_id"].tolist(),
        [time.replace("T", " ") for time in np.datetime_as_string(rows["sampled_at"].to_numpy(), "s").tolist()],
        rows["parameter"].tolist(),
        ["" if math.isnan(value) else f"{value:.12g}" for value in rows["value"].tolist()],
        rows["censoring"].fillna("").tolist(),
    )
    write_csv(sys.stdout, list(rows), zip(*columns, strict=True))


def _show_columns(plans: list[tuple[Table, Plan]]) -> None:
    def sheet(table: Table) -> str:
        return f"{_short(table.name)}: " if len(plans) > 1 else ""

    if roles := [row for table, plan in plans for row in _role_rows(table, plan, sheet(table))]:
        print_table(["In the file", "Read as", "Because of"], roles, "Columns")
    if results := _result_rows([plan for _, plan in plans]):
        print_table(["In the file", "Read as", "Results"], results, "Results")
    if unused := [row for table, plan in plans for row in _unused_rows(table, plan, sheet(table))]:
        print_table(["Column", "Filled cells", "Such as"], unused, "Not used")


def _role_rows(table: Table, plan: Plan, sheet: str) -> Iterator[tuple[str, str, str]]:
    roles = list(plan.roles.items())
    for results in (one for one in plan.results if not one.is_long):
        roles += [(f"{role} of {table.title(results.position)}", ats) for role, ats in results.beside.items()]
    for role, positions in roles:
        for at in (at for at in positions if table.columns[at].filled):
            yield sheet + _short(table.title(at)), _short(role), _short(plan.evidence.get(at), 2 * _LONGEST_CELL)


def _result_rows(plans: list[Plan]) -> list[tuple[str, str, int]]:
    counts: Counter[tuple[str, str]] = Counter()
    for label in (label for plan in plans for results in plan.results for label in results.labels if label.count):
        unit = "" if label.raw_unit.casefold() in label.raw_name.casefold() else f"[{label.raw_unit}]"
        fraction = "" if label.fraction in label.raw_name.casefold() else label.fraction
        name = " ".join(filter(None, [_short(label.raw_name), _short(fraction), _short(unit)]))
        counts[name, _short(label.conversion.describe(), 2 * _LONGEST_CELL)] += label.count
    return [(name, read_as, count) for (name, read_as), count in counts.items()]


def _unused_rows(table: Table, plan: Plan, sheet: str) -> Iterator[tuple[str, int, str]]:
    for at in plan.unused:
        cells = table.columns[at]
        yield sheet + _short(table.title(at)), cells.filled, _short(next(filter(None, cells.distinct[:2].to_pylist())))


def _show_block(suggestions: Iterable[Suggestion], source: str | None, stream: TextIO) -> None:
    name = source or "lab"
    if block := suggested_block(suggestions, name):
        advice = (
            f"To settle this, add these lines to riverwq.toml. They apply to inbox/{name}/, or with --source {name}. "
            "A line that starts with # is a choice for you to make: remove the # from the right one."
        )
        print("", advice, "", printable(block), sep="\n", file=stream)
