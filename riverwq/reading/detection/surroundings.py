"""What the rows around a header say: units and detection limits under it, and titles and headings above it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from riverwq.reading.cells.column import Cells
from riverwq.reading.detection.contents import Contents, contents_of
from riverwq.reading.detection.headers import hints_at, known_role, role_of, rules_out
from riverwq.reading.plan import Context, Results
from riverwq.reading.spelling.asides import depth_in, is_near_the_bed
from riverwq.reading.spelling.conversions import combined, conversion
from riverwq.reading.spelling.dates import is_date
from riverwq.reading.spelling.marks import is_missing
from riverwq.reading.spelling.names import is_unit, understand, understand_unit
from riverwq.reading.spelling.numbers import starts_with_number
from riverwq.reading.spelling.words import BRACKETS, VOCABULARY, key, tokens
from riverwq.reading.table import Table

_HEADING_WORDS = set(VOCABULARY["heading_words"])
_TITLE_LABELS = {"plottitle": "station", "valueparameter": "parameter", "valueunits": "unit"}
_LEGEND_LINE = re.compile(r"#+\s+(?:\d+\s+)?P?(\d{5})\s+(?:\d{5}\s+)?(?:-\s+)?([A-Za-z\d].*)")
_TITLE_ROWS = 80


def titled(table: Table, role: str) -> str:
    """What a title gives as the whole table's station, parameter or unit: `Site: Mill`, or `Site, Mill`."""
    if role == "station" and table.titles and list(table.titles[0][:1]) == ["TOA5"]:  # Campbell's loggers
        return table.titles[0][1]
    found = []
    for label, value in _labelled_titles(table.titles[:_TITLE_ROWS]):
        own, rank = known_role(label) or (_TITLE_LABELS.get(key(label)), 99)
        if (own == role or (own, role) == ("name", "station")) and not role_of(value) and not is_date(value):
            found.append((own != role, rank, value))
    return min(found, default=(False, 0, ""))[2]


def with_titled_date(table: Table, context: Context) -> Table:
    """A sheet of one day's samples may give that day only above the table, as in `Date sampled: 16 May 2023`."""
    dates = {
        value
        for label, value in _labelled_titles(table.titles[:_TITLE_ROWS])
        if hints_at(label, "date") and role_of(label) == "date" and is_date(value)
    }
    if len(dates) != 1 or any(_may_date_samples(column) for column in contents_of(table, context.source)):
        return table
    (day,) = dates
    return replace(
        table,
        header=[*table.header, "Sample date"],
        columns=[*table.columns, Cells.repeating(day, len(table))],
        rows_below=[[*row, ""] for row in table.rows_below],
        notes=(*table.notes, f"the date {day!r} is taken from the title"),
    )


def _may_date_samples(column: Contents) -> bool:
    is_dates = role_of(column.header) in ("date", "year", "month", "day") or column.share(is_date) > 0.3
    return is_dates and not rules_out(column.header, "date")


def _labelled_titles(rows: Sequence[Sequence[str]]) -> Iterator[tuple[str, str]]:
    cells = [[cell.lstrip("# ") for cell in row if cell] for row in rows]
    for row, below in zip(cells, [*cells[1:], []], strict=False):
        is_label_alone = len(row) == len(below) == 1 and row[0].endswith(":") and ":" not in below[0]
        yield from pairwise([*row, *below] if is_label_alone else row)
        for cell in row:
            if found := re.fullmatch(r"([^:=]+)[:=]\s*(\S.*)", cell):
                yield found[1], found[2]


def legend_of(table: Table) -> dict[str, str]:
    """Comment lines that explain five-digit codes: above the header in USGS's files, and at the foot in Texas's."""
    lines = [" ".join(row) for row in table.titles]
    if table.columns[0].has_prefix("##"):
        lines += table.columns[0].texts
    return {found[1]: found[2].strip() for line in lines if (found := _LEGEND_LINE.match(line))}


def with_surroundings(
    table: Table, columns: list[Results], declared: dict[int, str], context: Context
) -> tuple[list[Results], list[str]]:
    """The columns with their units and limits, and notes on what was passed over."""
    first = min(results.position for results in columns)
    names = {results.position: declared.get(results.position) or table.header[results.position] for results in columns}
    rows = [list(row) for row in table.rows_below]
    kinds = [_kind(row[:first], [row[at] for at in names], context) for row in rows]
    if "units" not in kinds and kinds[:1] == ["words"] and not any(rows[0][:first]):
        odd = {at for at, name in names.items() if _is_odd_unit(rows[0][at], name, context)}
        rows[0], kinds[0] = [cell if at in odd else "" for at, cell in enumerate(rows[0])], "units"
    passed_over = [number for number, kind in enumerate(kinds, table.header_row + 1) if kind == "numbers"]
    notes = [f"row {number} is taken as part of the header" for number in passed_over]

    def completed(results: Results) -> Results:
        position, meaning = results.position, understand(names[results.position], context.catalogue)
        cells = {
            kind: [row[position] for row, its in zip(rows, kinds, strict=True) if its == kind]
            for kind in ("units", "limits")
        }
        units = [cell for cell in cells["units"] if _may_be_unit(cell, table.header[position], context)]
        if position in declared and meaning and meaning.unit:
            units = []
        unit = " ".join(filter(None, [results.unit, *units]))
        unit = unit or _heading_unit(table, position, names[position], context, notes)
        limit, header = "".join(cells["limits"][-1:]), table.header[position]
        return replace(results, unit=unit, limit=limit, depth=depth_in(header), is_near_the_bed=is_near_the_bed(header))

    return list(map(completed, columns)), notes


def _may_be_unit(cell: str, header: str, context: Context) -> bool:
    """`Water` may stand beside `Air` under a merged `Temperature`."""
    return cell != header and key(cell) != "water" and not is_missing(cell, context.source)


def _kind(labels: list[str], under: list[str], context: Context) -> str:
    roles = {role_of(cell.strip("()")) for cell in labels}
    under = [cell for cell in under if not is_missing(cell, context.source)]
    if "detection_limit" in roles:
        return "limits"
    if "method" in roles or all(re.fullmatch(r"(\d+[sdn])+", cell) for cell in under):
        return "other"
    if any(map(starts_with_number, under)):
        return "numbers"
    stated = [meaning.unit or (meaning.basis and not any(labels)) for meaning in map(understand_unit, under)]
    return "units" if "unit" in roles or any(stated) else "words"


def _is_odd_unit(cell: str, name: str, context: Context) -> bool:
    """A single word where a unit would stand, such as MGD or Air. Its values are not taken as mg/L."""
    meaning = understand(name, context.catalogue)
    is_word = re.fullmatch(r"[^\s\d]+", cell) and not understand(cell, context.catalogue) and key(cell) != "water"
    return bool(is_word and meaning and (not meaning.unit or key(cell) in VOCABULARY["other_things"]))


def _heading_unit(table: Table, position: int, name: str, context: Context, notes: list[str]) -> str:
    """A heading such as `Cations (meq/L)` gives its unit to the columns that have none, up to the next heading."""
    heading = next(filter(None, table.titles[-1][position::-1]), "") if table.titles else ""
    unit = next(filter(is_unit, (*BRACKETS.findall(heading), *heading.split())), "")
    meaning = understand(name, context.catalogue) if unit else None
    if not meaning or meaning.unit:
        return ""
    parameter = context.catalogue[meaning.name or ""]
    bare, headed = (
        conversion(one, parameter, context.catalogue) for one in (meaning, combined(meaning, understand_unit(unit)))
    )
    if headed.fault:
        return ""
    if set(tokens(heading.replace(unit, ""))) <= _HEADING_WORDS:
        return unit
    if headed.scale != bare.scale:
        notes.append(f"the unit in {heading[:80]!r} is not applied; a source's `columns` can state it")
    return ""
