"""A `[sources.…]` block to paste, for a file that is not wholly understood."""

import difflib
import json
import re
from collections.abc import Callable, Iterator

from riverwq.reading.containers import tables_in
from riverwq.reading.dates import parse_date
from riverwq.reading.layout import Layout
from riverwq.reading.names import NAMES, understand, understand_unit
from riverwq.reading.reader import choose_cut
from riverwq.reading.words import BRACKETS, key, tokens
from schemas.errors import FileRejectedError
from schemas.sources import Source

_NUMBER = re.compile(r"[<>]?\s*-?\d*[.,]?\d+")
_NO_RESULT = re.compile(r"-9{2,5}")
_LIKENESS = 0.8
_MOST_LINES = 40
_SETTINGS = {
    "date_order": 'date_order = "dmy"  # or "mdy" or "ymd": check this',
    "decimal": 'decimal = ","  # or ".": check this',
    "encoding": 'encoding = "cp1250"  # the encoding that the file was saved in: check this',
}


def suggest_block(data: bytes, source: Source, name: str, rejection: str | None) -> str | None:
    """Lines that are commented out are guesses to confirm."""
    lines = [line for setting, line in _SETTINGS.items() if re.search(f"source's `?{setting}", rejection or "")]
    try:
        sheet, layout = choose_cut(next(tables_in(data, source)), source)
    except (FileRejectedError, StopIteration):
        return "\n".join([f"[sources.{name}]", *lines]) if lines else None
    if layout and layout.preset and not rejection:
        return None
    full = max(sum(map(bool, row)) for row in sheet.head)
    header_row = next(number for number, row in enumerate(sheet.head, 1) if sum(map(bool, row)) > full / 2 or not full)
    layout = layout or Layout(sheet.head[header_row - 1], header_row, source, None, {}, [])
    rows = [row for row in sheet.head[layout.first_row :] if any(row)]
    columns = [[row[at] for row in rows if at < len(row) and row[at]] for at in range(len(layout.header))]

    if markers := sorted(
        {cell for cells in columns for cell in cells if _NO_RESULT.fullmatch(cell)} - set(source.missing)
    ):
        lines.append(f"missing = {json.dumps(markers)}")
    roles = _guess_roles(layout, columns) if layout.lacks else {}
    named = roles.get(
        "parameter", next(iter(layout.roles.get("parameter", [])), None) if "value" in layout.roles | roles else None
    )
    tables = {"columns": [_line(layout.header[at] or str(at + 1), role) for role, at in roles.items()]}
    if named is None:
        taken = {*roles.values(), *(at for positions in layout.roles.values() for at in positions)}
        tables["columns"] += _guess_wide(layout, columns, taken)
    else:
        naming = layout.roles.get("parameter", [])
        unread = [
            row[named]
            for row in rows
            if len(row) > max([named, *naming]) and not any(understand(row[at]) for at in naming)
        ]
        tables["parameters"] = list(_guess_parameters(dict.fromkeys(unread), source, every=False))
    for table, entries in tables.items():
        lines += [f"[sources.{name}.{table}]", *entries[:_MOST_LINES]] if entries else []
    is_worth_showing = (
        rejection or markers or any(not line.endswith('= ""') for entries in tables.values() for line in entries)
    )
    return "\n".join([f"[sources.{name}]", *lines]) if lines and is_worth_showing else None


def _line(left: str, right: str, is_sure: bool = True) -> str:
    return f"{'' if is_sure else '# '}{json.dumps(left, ensure_ascii=False)} = {json.dumps(right)}"


def _share(cells: list[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells[:200]) / max(len(cells[:200]), 1)


def _is_date(cell: str) -> bool:
    return not _NUMBER.fullmatch(cell) and any(
        parse_date(text, {"/": order}) for text in (cell, cell.split()[0]) for order in ("dmy", "mdy")
    )


def _guess_roles(layout: Layout, columns: list[list[str]]) -> dict[str, int]:
    """From what the cells look like."""
    taken = {results.position for results in layout.results} | {at for ats in layout.roles.values() for at in ats}
    is_long = not layout.results and any(_share(cells, understand) > 0.1 for cells in columns)
    tests: dict[str, tuple[bool, Callable[[list[str]], bool]]] = {
        "date": (not layout.has_dates, lambda cells: _share(cells, _is_date) > 0.8),
        "parameter": (is_long, lambda cells: _share(cells, understand) > 0.1),
        "unit": (is_long, lambda cells: _share(cells, lambda cell: understand_unit(cell).unit) > 0.5),
        "station": ("the station" in layout.lacks, lambda cells: bool(cells) and _share(cells, _is_date) < 0.2),
        "value": (is_long, lambda cells: _share(cells, _NUMBER.fullmatch) > 0.8 and not all(map(str.isdigit, cells))),
    }
    guessed = {}
    for role, (is_wanted, fits) in tests.items():
        free = (at for at, cells in enumerate(columns) if at not in taken and fits(cells))
        if is_wanted and role not in layout.roles and (at := next(free, None)) is not None:
            guessed[role] = at
            taken.add(at)
    return guessed


def _guess_wide(layout: Layout, columns: list[list[str]], taken: set[int]) -> list[str]:
    lines, seen = [], set()
    read = {results.position for results in layout.results}
    for at, header in enumerate(layout.header):
        if at in read and key(header) in seen and str(at + 1) not in layout.source.columns:
            lines.append(_line(str(at + 1), "ignore"))
        seen.add(key(header))
    numeric = [
        header
        for at, header in enumerate(layout.header)
        if at not in taken | read and _share(columns[at], _NUMBER.fullmatch) > 0.5
    ]
    unknown = [header for header in numeric if header and not understand(header)]
    return lines + list(_guess_parameters(dict.fromkeys(unknown), layout.source, every=not layout.results))


def _guess_parameters(names: dict[str, None], source: Source, every: bool) -> Iterator[str]:
    """By likeness to a known name. With `every`, a name that resembles none gets a blank to fill in."""
    declared = set(map(key, [*source.parameters, *source.columns]))
    for name in names:
        if key(name) in declared or understand(name):
            continue
        bare = BRACKETS.sub("", name)
        likes = [
            difflib.get_close_matches(word, NAMES, 1, _LIKENESS) for word in (key(bare), *tokens(bare)) if len(word) > 3
        ]
        code = next((NAMES[like[0]] for like in likes if like), "")
        units = [unit for unit in BRACKETS.findall(name) if understand_unit(unit).unit]
        if code or every:
            yield _line(name, " ".join([code, *units[:1]]) if code else "", is_sure=False)
