"""`riverwq check`: how a file would be read. It stores nothing, and starts no server."""

import sys
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from cli.terminal import print_table
from riverwq.intake import Intake, take_in
from riverwq.reading.containers import refuse_too_large
from riverwq.reading.suggestions import suggest_block
from riverwq.report.formats import counted, day
from riverwq.spreadsheet_csv import write_csv
from schemas.errors import FileRejectedError
from schemas.sources import Source
from schemas.text import printable

_MOST_HELD = 20
_MOST_UNUSED = 40


def check_file(path: Path, source: Source, source_name: str | None, as_csv: bool) -> None:
    content, told = b"", sys.stderr if as_csv else sys.stdout
    try:
        refuse_too_large(path.stat().st_size)
        content = path.read_bytes()
        intake = take_in(content, source)
    except FileRejectedError as error:
        _suggest(content, source, source_name, str(error), told)
        raise FileRejectedError(f"{path.name} would be rejected: {error}.") from None
    if as_csv:
        _write_accepted(intake.accepted)
    else:
        _show_columns(path, intake)
    _show_outcomes(intake, told)
    if not as_csv:
        _suggest(content, source, source_name, None, told)


def _write_accepted(accepted: pd.DataFrame) -> None:
    names = ["station_id", "sampled_at", "parameter", "value", "censoring"]
    rows = accepted[names].astype({"station_id": "str", "parameter": "str", "censoring": "str"}).sort_values(names[:3])
    times = np.datetime_as_string(rows["sampled_at"].to_numpy(), "s")
    values = [f"{value:.12g}" if value == value else "" for value in rows["value"].tolist()]
    columns = (
        rows["station_id"].tolist(),
        np.char.replace(times, "T", " ").tolist() if len(rows) else [],
        rows["parameter"].tolist(),
    )
    write_csv(sys.stdout, names, zip(*columns, values, rows["censoring"].fillna("").tolist(), strict=True))


def _show_columns(path: Path, intake: Intake) -> None:
    reading, times = intake.reading, intake.accepted["sampled_at"]
    span = f", {day(times.min())} to {day(times.max())}" if len(times) else ""
    preset = f", with the {reading.preset} preset" if reading.preset else ""
    print(printable(f"{path.name}: {counted(len(reading.stations), 'station')}{span}{preset}"))
    used = [column for column in reading.understood if column.read_as]
    has_sheets = len({column.sheet for column in used}) > 1
    rows = [
        (f"{column.sheet}: {column.label}" if has_sheets else column.label, column.read_as, column.count)
        for column in used
    ]
    print_table(["In the file", "Read as", "Values"], rows, "Columns")
    if unused := reading.not_used:
        more = f", and {len(unused) - _MOST_UNUSED:,} more" if len(unused) > _MOST_UNUSED else ""
        print(printable(f"\nNot used: {'; '.join(unused[:_MOST_UNUSED])}{more}"))


def _show_outcomes(intake: Intake, stream: TextIO) -> None:
    held, counts = intake.quarantined, intake.counts
    if len(held):
        # A few of each kind, so that one common fault does not hide the others.
        shown = held.groupby("rule").head(max(_MOST_HELD // held["rule"].nunique(), 3))
        places = [f"{row.source_sheet} {row.source_row}".strip() for row in shown.itertuples()]
        rows = zip(places, shown["source_column"], shown["raw_value"], shown["message"], strict=True)
        title = "Would be held" + (f" ({len(shown)} of {len(held):,})" if len(shown) < len(held) else "")
        print_table(["Row", "Column", "As written", "Why"], rows, title, stream)
    if aside := intake.reading.ledger.aside:
        print_table(["Why", "Values"], aside.most_common(), "Would be set aside", stream)
    notes = [f"Note: {note}" for note in intake.reading.notes]
    notes += [
        f"Note: {counted(count, 'value')} would be flagged as {flag}"
        for flag, count in intake.accepted["flag"].value_counts().items()
        if count
    ]
    parts = "{values_accepted:,} accepted, {values_quarantined:,} held, {values_set_aside:,} set aside".format(**counts)
    print("", *map(printable, notes), f"{counted(counts['values_read'], 'value')} read: {parts}", sep="\n", file=stream)


def _suggest(content: bytes, source: Source, name: str | None, rejection: str | None, stream: TextIO) -> None:
    name = name or "lab"
    if content and (block := suggest_block(content, source, name, rejection)):
        advice = (
            f"To read more of it, confirm or mend this and add it to riverwq.toml. It applies to inbox/{name}/, "
            f"or with --source {name}."
        )
        print("", advice, "", printable(block), "", sep="\n", file=stream)
