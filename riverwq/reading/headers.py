"""Finding a sheet's header, and reading its layout from it."""

import re
from collections import defaultdict
from itertools import pairwise

from riverwq.reading.companions import attach_companions
from riverwq.reading.header_rows import with_header_rows
from riverwq.reading.layout import Layout, Results
from riverwq.reading.names import Meaning, is_unit, understand
from riverwq.reading.numbers import looks_like_date
from riverwq.reading.roles import COMPANIONS, IGNORE, ROLES, companion_of, known_role
from riverwq.reading.sheets import Sheet, refuse_too_wide
from riverwq.reading.words import BRACKETS, key
from schemas.errors import FileRejectedError
from schemas.limits import MAX_HEADER_ROW
from schemas.sources import Source, presets

_SHARED_ROLES = ("parameter", "censoring", "sample_type", IGNORE)  # every other role has one column
_SIGNS = {"<", ">", "<=", ">=", "≤", "≥"}


def find_layout(sheet: Sheet, source: Source) -> Layout | None:
    """The first row that works as a header, or else the one that comes closest."""
    closest = None
    full = max((sum(map(bool, row)) for row in sheet.head), default=0)
    for index, row in enumerate(sheet.head[:MAX_HEADER_ROW]):
        if sum(map(bool, row)) < 2 or not _may_be_header(row, source, full):
            continue
        refuse_too_wide(len(row))
        layout = _layout(row, sheet, index + 1, source)
        if layout.lacks and index and len(sheet.head[index - 1]) == len(row):
            # Parameters on one row, and their units beside "Station" and "Date" on the next.
            stacked = [
                f"{top} {own}".strip() if not known_role(own) else own
                for top, own in zip(sheet.head[index - 1], row, strict=True)
            ]
            layout = min(layout, _layout(stacked, sheet, index + 1, source), key=lambda found: len(found.lacks))
        if not layout.lacks and not (layout.lists_stations and sum(map(bool, row)) < full / 2):
            return layout if layout.lists_stations else with_header_rows(layout, sheet.head)
        if layout.lacks and (closest is None or len(layout.lacks) < len(closest.lacks)):
            closest = layout
    return closest


def _may_be_header(row: list[str], source: Source, full: int) -> bool:
    if any(header.isdecimal() for header in source.columns) and sum(map(bool, row)) > full / 2:
        return True
    if any(looks_like_date(cell) and known_role(label) for label, cell in pairwise(row)):
        return False  # a title, such as `Site, Mill, Date, 18/03/2024`
    named = {key(header) for header in source.columns} | {"id"}
    named |= {key(header) for preset in presets().values() for header in preset.signature}
    return any(key(cell) in named or known_role(cell) for cell in row if cell and not cell[0].isdigit())


def _layout(header: list[str], sheet: Sheet, first_row: int, source: Source) -> Layout:
    keys = set(map(key, header))
    preset = next((name for name, block in presets().items() if keys >= set(map(key, block.signature))), None)
    source = source.over(presets()[preset]) if preset else source
    layout = Layout(header, first_row, source, preset, {}, [])
    declared = {position: spec for name, spec in source.columns.items() for position in layout.positions_of(name)}
    rows = sheet.head[first_row:]
    _assign_roles(layout, declared, rows)
    _find_units(layout, rows)
    _assign_results(layout, declared, rows)
    _stand_in(layout, rows)
    return layout


def _assign_roles(layout: Layout, declared: dict[int, str], rows: list[list[str]]) -> None:
    ranked = defaultdict(list)
    for position, header in enumerate(layout.header):
        if position in declared:
            role = (declared[position], -1) if declared[position] in ROLES else None
        else:
            role = known_role(header) or (("censoring", 0) if _holds_signs(rows, position) else None)
        if role and role[0] == "month" and (meaning := understand(header)) and meaning.unit:
            continue  # MES (mg/L) is French for suspended solids, and not Spanish for month
        if role:
            ranked[role[0]].append((role[1], position))
    for name, columns in ranked.items():
        is_shared = name in _SHARED_ROLES or name in COMPANIONS
        layout.roles[name] = [position for _, position in sorted(columns)][: None if is_shared else 1]


def _find_units(layout: Layout, rows: list[list[str]]) -> None:
    """A long table's units are known by sight too: to miss their column would be to assume mg/L."""
    roles = layout.roles
    if "unit" in roles or not ("value" in roles and "parameter" in roles):
        return
    taken = {position for positions in roles.values() for position in positions}
    for position in sorted(set(range(len(layout.header))) - taken, reverse=True):
        cells = [cell for cell in _first_cells(rows, position) if cell]
        if 3 * sum(map(is_unit, cells)) > len(cells):
            roles["unit"] = [position]


def _first_cells(rows: list[list[str]], position: int) -> list[str]:
    return [row[position] for row in rows[:200] if position < len(row)]


def _holds_signs(rows: list[list[str]], position: int) -> bool:
    seen = set()
    for row in rows:
        cell = row[position] if position < len(row) else ""
        if cell not in _SIGNS and cell not in ("", "="):
            return False
        seen.add(cell)
    return bool(seen & _SIGNS)


def _assign_results(layout: Layout, declared: dict[int, str], rows: list[list[str]]) -> None:
    roles = layout.roles
    is_long = "value" in roles and ("parameter" in roles or "code" in roles)
    taken = {position for positions in roles.values() for position in positions} - set(roles.get("censoring", []))
    companions = {}
    for position, header in enumerate(layout.header):
        if position in taken or (is_long and position not in declared):
            continue
        meaning = understand(declared.get(position, header))
        if (
            position not in declared
            and (meaning is None or re.search("[<>]", header))
            and (found := companion_of(header))
        ):
            companions[position] = found
        elif meaning and position not in roles.get("censoring", []):
            layout.results.append(Results(position, meaning))
    if is_long:
        beside = {role: roles[role] for role in (*COMPANIONS, "limit_unit", "basis", "fraction") if role in roles}
        unit = "".join(BRACKETS.findall(layout.header[roles["value"][0]]))
        layout.results.append(Results(roles["value"][0], None, beside, unit))
    else:
        attach_companions(layout, companions, rows)


def _stand_in(layout: Layout, rows: list[list[str]]) -> None:
    """Columns that serve for a missing date or station."""
    roles = layout.roles
    if {"year", "month", "date"} <= set(roles) and all(len(cell) <= 2 for cell in _first_cells(rows, roles["date"][0])):
        roles["day"] = roles.pop("date")
    if not layout.has_dates and (role := next((role for role in ("day", "month", "time") if role in roles), None)):
        roles["date"] = roles.pop(role)
    if "station" in roles or layout.source.station:
        return
    ids = [position for position, header in enumerate(layout.header) if key(header) == "id"]
    names = roles.get("name", [])
    if columns := (names + ids if layout.has_dates else ids + names)[:1]:
        roles["station"] = columns
        if layout.has_dates:
            layout.notes.append(f"stations are taken from the column {layout.title(columns[0])!r}")


def refuse_twins(layout: Layout) -> None:
    for date in layout.roles.get("date", []):
        last = max(at for at, header in enumerate(layout.header) if key(header) == key(layout.header[date]))
        if layout.header[date] and len({date < results.position < last for results in layout.results}) > 1:
            raise FileRejectedError(f"column {last + 1} starts a second table beside the first; deliver it apart")
    seen: dict[tuple[str, Meaning | None, str], int] = {}
    for results in layout.results:
        header = layout.header[results.position]
        first = seen.setdefault((key(header), results.meaning, key(results.unit)), results.position)
        if header and first != results.position:
            name = results.meaning and results.meaning.name
            raise FileRejectedError(
                f"columns {first + 1} and {results.position + 1} are both {header!r}; in the source's `columns`, "
                f'set "{results.position + 1}" to "ignore", or to "{name}, choice 2"'
            )
