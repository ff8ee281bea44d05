"""The rows around a header that say more of its columns: units, bases, detection limits and formats."""

import re
from dataclasses import replace
from itertools import takewhile

from riverwq.reading.conversions import conversion
from riverwq.reading.dates import parse_date
from riverwq.reading.layout import Layout
from riverwq.reading.names import is_unit, understand, understand_unit
from riverwq.reading.numbers import is_missing, starts_with_number
from riverwq.reading.roles import known_role
from riverwq.reading.words import BRACKETS, VOCABULARY, key, tokens

_HEADING_WORDS = set(VOCABULARY["heading_words"])


def with_header_rows(layout: Layout, head: list[list[str]]) -> Layout:
    date = (layout.roles.get("date") or layout.roles["year"])[0]
    if parse_date(layout.header[date].split(" ")[0]):  # columns were given by position, and there is no header
        return replace(layout, header=[""] * len(layout.header), first_row=layout.first_row - 1)
    above = head[layout.first_row - 2] if layout.first_row > 1 else []
    undated = takewhile(
        lambda row: _is_formats(row) or not re.search(r"\d", "".join(row[date : date + 1])), head[layout.first_row :]
    )
    _read_below(layout, [[*row, *[""] * (len(layout.header) - len(row))] for row in undated])
    _read_above(layout, above)
    return layout


def _read_below(layout: Layout, rows: list[list[str]]) -> None:
    kinds = [_kind(layout, row) for row in rows]
    if "units" not in kinds and kinds[:1] == ["words"] and (odd := _odd_units(layout, rows[0])):
        rows[0], kinds[0] = odd, "units"
    # Numbers above the last such row are guidelines or methods. Those below it are results that lack a date.
    end = max((place for place, kind in enumerate(kinds, 1) if kind in ("units", "limits", "formats")), default=0)
    for number, (row, kind) in enumerate(zip(rows[:end], kinds, strict=False), layout.first_row + 1):
        if kind == "numbers":
            layout.notes.append(f"row {number} is taken as part of the header")
        for results in layout.results:
            cell, header = row[results.position], layout.header[results.position]
            is_declared = any(results.position in layout.positions_of(name) for name in layout.source.columns)
            if kind == "limits":
                results.detection_limit = cell
            elif kind == "units" and cell != header and not (is_declared and results.meaning and results.meaning.unit):
                results.unit = f"{results.unit} {'' if is_missing(cell, layout.source) else cell}".strip()
    layout.first_row += end


def _kind(layout: Layout, row: list[str]) -> str:
    labels = row[: layout.results[0].position]
    roles = {role[0] for cell in labels if (role := known_role(cell.strip("()")))}
    under = [cell for results in layout.results if not is_missing(cell := row[results.position], layout.source)]
    if _is_formats(row):
        return "formats"
    if "detection_limit" in roles:
        return "limits"
    if any(map(starts_with_number, under)):
        return "numbers"
    stated = [meaning.unit or (meaning.basis and not any(labels)) for meaning in map(understand_unit, under)]
    return "units" if "unit" in roles or any(stated) else "words"


def _odd_units(layout: Layout, row: list[str]) -> list[str]:
    """Single words where units would stand, such as MGD or Air. Their values are held, and not taken as mg/L."""
    odd, is_labelled = [""] * len(row), any(row[: layout.results[0].position])
    for results in layout.results:
        cell = row[results.position]
        is_word = re.fullmatch(r"[^\s\d]+", cell) and not understand(cell) and not is_missing(cell, layout.source)
        is_open = not (results.meaning and results.meaning.unit) or key(cell) in VOCABULARY["other_things"]
        if is_word and is_open and not is_labelled:
            odd[results.position] = cell
    return odd if any(odd) else []


def _is_formats(row: list[str]) -> bool:
    return any(row) and all(re.fullmatch(r"(\d+[sdn])+", cell) for cell in row if cell)


def _read_above(layout: Layout, row: list[str]) -> None:
    """A heading such as `Cations (meq/L)` reaches to the next, and is for the columns under it that give no unit."""
    for results in layout.results:
        heading, meaning = next(filter(None, row[results.position :: -1]), ""), results.meaning
        unit = next(filter(is_unit, (*BRACKETS.findall(heading), *heading.split())), "")
        if not (unit and meaning) or meaning.unit or results.unit or conversion(meaning, unit).fault:
            continue
        if set(tokens(heading.replace(unit, ""))) <= _HEADING_WORDS:
            results.unit = unit
        elif conversion(meaning, unit).scale != conversion(meaning).scale:
            layout.notes.append(f"the unit in {heading[:80]!r} is not applied; a source's `columns` can state it")
