"""Finding a sheet's header, and what each of its columns holds."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from riverwq.reading.dates import parse_date
from riverwq.reading.names import Meaning, understand, understand_unit
from riverwq.reading.roles import COMPANIONS, IGNORE, ROLES, companion_of, known_role
from riverwq.reading.sheets import Sheet, refuse_too_wide
from riverwq.reading.words import BRACKETS, key
from schemas.errors import FileRejectedError
from schemas.limits import MAX_HEADER_ROW
from schemas.sources import Source, presets

_SHARED_ROLES = ("parameter", "censoring", "sample_type", IGNORE)  # every other role has one column
_STATION_FACTS = ("name", "river", "river_km", "latitude", "longitude")
_SIGNS = {"<", ">", "<=", ">=", "≤", "≥"}


@dataclass
class Results:
    """A column of results: of one parameter, or in a long table of whichever each row names."""

    position: int
    meaning: Meaning | None
    companions: dict[str, list[int]] = field(default_factory=dict)
    unit: str = ""  # from a row under the header
    detection_limit: str = ""


@dataclass
class Layout:
    header: list[str]
    first_row: int  # of the body, counted from 0
    source: Source
    preset: str | None
    roles: dict[str, list[int]]
    results: list[Results]
    notes: list[str] = field(default_factory=list)

    @property
    def lists_stations(self) -> bool:
        facts = any(role in self.roles for role in _STATION_FACTS)
        return "station" in self.roles and facts and not (self.has_dates or self.results or "value" in self.roles)

    @property
    def has_dates(self) -> bool:
        return "date" in self.roles or {"year", "month"} <= set(self.roles)

    @property
    def lacks(self) -> list[str]:
        """What keeps this from being a table of results."""
        needs = {
            "the station": "station" in self.roles or self.source.station,
            "the date": self.has_dates,
            "any parameter": self.results,
        }
        return [] if self.lists_stations else [need for need, is_met in needs.items() if not is_met]

    def positions_of(self, header: str) -> list[int]:
        """The columns that a source's key names, by header or else by position from 1."""
        named = [position for position, text in enumerate(self.header) if key(text) == key(header)]
        return named or ([int(header) - 1] if header.isdecimal() and 0 < int(header) <= len(self.header) else [])

    def title(self, position: int) -> str:
        return " ".join(self.header[position].split()) or f"column {position + 1}"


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
            return _with_rows_below(layout, sheet)
        if layout.lacks and (closest is None or len(layout.lacks) < len(closest.lacks)):
            closest = layout
    return closest


def _may_be_header(row: list[str], source: Source, full: int) -> bool:
    if any(header.isdecimal() for header in source.columns) and sum(map(bool, row)) > full / 2:
        return True
    named = {key(header) for header in source.columns} | {"id"}
    named |= {key(header) for preset in presets().values() for header in preset.signature}
    return any(key(cell) in named or known_role(cell) for cell in row if cell and not cell[0].isdigit())


def _layout(header: list[str], sheet: Sheet, first_row: int, source: Source) -> Layout:
    keys = set(map(key, header))
    preset = next((name for name, block in presets().items() if keys >= set(map(key, block.signature))), None)
    source = source.over(presets()[preset]) if preset else source
    layout = Layout(header, first_row, source, preset, {}, [])
    declared = {position: spec for name, spec in source.columns.items() for position in layout.positions_of(name)}
    _assign_roles(layout, declared, sheet.head[first_row:])
    _assign_results(layout, declared)
    _stand_in(layout)
    return layout


def _assign_roles(layout: Layout, declared: dict[int, str], rows: list[list[str]]) -> None:
    ranked = defaultdict(list)
    for position, header in enumerate(layout.header):
        if position in declared:
            role = (declared[position], -1) if declared[position] in ROLES else None
        else:
            role = known_role(header) or (("censoring", 0) if _holds_signs(rows, position) else None)
        if role:
            ranked[role[0]].append((role[1], position))
    for name, columns in ranked.items():
        is_shared = name in _SHARED_ROLES or name in COMPANIONS
        layout.roles[name] = [position for _, position in sorted(columns)][: None if is_shared else 1]


def _holds_signs(rows: list[list[str]], position: int) -> bool:
    seen = set()
    for row in rows:
        cell = row[position] if position < len(row) else ""
        if cell not in _SIGNS and cell not in ("", "="):
            return False
        seen.add(cell)
    return bool(seen & _SIGNS)


def _assign_results(layout: Layout, declared: dict[int, str]) -> None:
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
        _attach_companions(layout, companions)


def _attach_companions(layout: Layout, named: dict[int, tuple[str, Meaning]]) -> None:
    at = {results.position: results for results in layout.results}
    for position, (role, meaning) in named.items():
        kin = [results for results in layout.results if results.meaning == meaning]
        kin = kin or [results for results in layout.results if results.meaning and results.meaning.name == meaning.name]
        if kin:
            min(kin, key=lambda results: abs(results.position - position)).companions.setdefault(role, []).append(
                position
            )
    for role in COMPANIONS:
        bare = [position for position in layout.roles.pop(role, []) if position not in named]
        # A sign stands before its number and a remark after it, unless the table shows otherwise.
        before, after = (sum(position + step in at for position in bare) for step in (1, -1))
        for position in bare:
            is_sign = not key(layout.header[position]).isalnum() or key(layout.header[position]) in ("sign", "prefix")
            step = 1 if before > after or (before == after and is_sign) else -1
            if results := at.get(position + step):
                results.companions.setdefault(role, []).append(position)


def _stand_in(layout: Layout) -> None:
    """Columns that serve for a missing date or station."""
    roles = layout.roles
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


def _with_rows_below(layout: Layout, sheet: Sheet) -> Layout:
    """Take in the rows of units, detection limits or formats that lie between the header and the data."""
    if layout.lists_stations:
        return layout
    date = (layout.roles.get("date") or layout.roles["year"])[0]
    if parse_date(layout.header[date].split(" ")[0]):  # columns were given by position, and there is no header
        return replace(layout, header=[""] * len(layout.header), first_row=layout.first_row - 1)
    for row in sheet.head[layout.first_row :]:
        cells = [cell for cell, _ in zip_longest(row, layout.header, fillvalue="")]
        under = [cells[results.position] for results in layout.results]
        is_limits = any(
            (known_role(cell.strip("()")) or "?")[0] == "detection_limit"
            for cell in cells[: layout.results[0].position]
        )
        is_formats = all(re.fullmatch(r"(\d+[sdn])+", cell) for cell in row if cell)
        has_data = re.search(r"\d", cells[date]) or any(re.match(r"[-<>.\s]*\d", cell) for cell in under)
        if has_data and not (is_limits or is_formats):
            break
        is_units = any(understand_unit(cell).unit for cell in under) or any("/" in cell for cell in under)
        for results, cell in zip(layout.results, under, strict=True):
            if is_limits:
                results.detection_limit = cell
            elif is_units and cell != layout.header[results.position] and not _declares_unit(layout, results):
                results.unit = cell
        layout.first_row += 1
    return layout


def _declares_unit(layout: Layout, results: Results) -> bool:
    declared = any(results.position in layout.positions_of(name) for name in layout.source.columns)
    return declared and results.meaning is not None and results.meaning.unit is not None


def refuse_twins(layout: Layout) -> None:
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
