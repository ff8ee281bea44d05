"""What each row says of all its results."""

import zlib

import numpy as np

from riverwq.reading.applying.stations import station_ids
from riverwq.reading.cells.column import Cells, side_by_side
from riverwq.reading.plan import Plan
from riverwq.reading.spelling.dates import zone_of
from riverwq.reading.spelling.marks import is_missing
from riverwq.reading.spelling.names import understand_unit
from riverwq.reading.table import Table


def row_texts(table: Table, plan: Plan) -> dict[str, Cells]:
    roles = [role for role in ("method", "medium", "sample_type", "purpose", "zone") if role in plan.roles]
    texts = {role: side_by_side(_columns(table, plan, role)) for role in roles}
    if "zone" not in texts:
        texts["zone"] = table.days_and_clocks(plan.roles, plan.source)[1].renamed(zone_of)
    return texts | {"station_id": station_ids(table, plan)}


def row_depths(table: Table, plan: Plan) -> np.ndarray:
    """In metres, from the last column of depths that has one."""

    def scale_of(text: str) -> float:
        unit = understand_unit(text).unit
        return unit.scale if unit and unit.kind == "length" else plan.depth_scale

    units = _columns(table, plan, "depth_unit")
    scale = units[0].map(scale_of, float) if units else plan.depth_scale
    depths = np.full(len(table), np.nan)
    for at in plan.roles.get("depth", ()):
        found = np.round(np.abs(table.numbers(at, plan.source).plain_values) * scale, 4)
        np.copyto(depths, found, where=~np.isnan(found))
    return depths


def row_variants(table: Table, plan: Plan) -> np.ndarray:
    """A number that differs between rows that the file tells apart, so that they are not averaged."""
    apart = [*_columns(table, plan, "method"), *(table.columns[at] for at in plan.distinguishing)]
    return side_by_side(apart).map(checksum, np.int32) if apart else np.zeros(len(table), np.int32)


def checksum(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode()) >> 1


def _columns(table: Table, plan: Plan, role: str) -> list[Cells]:
    columns = (table.columns[at] for at in plan.roles.get(role, ()))
    return [cells.renamed(lambda text: "" if is_missing(text, plan.source) else text) for cells in columns]
