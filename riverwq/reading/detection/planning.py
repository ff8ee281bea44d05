"""The steps from a table to its plan, in order."""

from dataclasses import replace

from riverwq.reading.applying.stations import station_ids
from riverwq.reading.detection import notation, refusals
from riverwq.reading.detection.affixes import affix_doubt, shared_affix
from riverwq.reading.detection.casting import Casting
from riverwq.reading.detection.columns import result_columns, without_empty
from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.duplicates import duplicate_effect, duplicated_stations
from riverwq.reading.detection.effects import table_effects
from riverwq.reading.detection.headers import IGNORE, date_order_in, hints_at, preset_of
from riverwq.reading.detection.label_doubts import label_doubts
from riverwq.reading.detection.magnitudes import with_magnitudes
from riverwq.reading.detection.namesakes import namesake_effects
from riverwq.reading.detection.naming import with_labels
from riverwq.reading.detection.roles import cast
from riverwq.reading.detection.series import with_series
from riverwq.reading.detection.surroundings import titled, with_surroundings
from riverwq.reading.plan import Context, Effect, Plan, Results, Settled
from riverwq.reading.spelling.names import understand_unit
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Table
from schemas.declarations import fingerprint
from schemas.sources import presets

STATION_FACTS = ("name", "river", "river_km", "latitude", "longitude", "group", "former_id", "closed")
_MOST_NOTED = 5
_MOST_DISTINGUISHING = 12  # texts in a column; one with more is an id or a comment


def layout_of(table: Table) -> str:
    return fingerprint([key(header) for header in table.header])


def make_plan(table: Table, context: Context) -> Plan:
    preset, settled = preset_of(table.header), context.settled.get(layout_of(table), Settled())
    source = context.source.over(presets()[preset]) if preset else context.source
    station = (source.station or "").replace("{sheet}", table.name) or titled(table, "station")
    casting = cast(table, replace(context, source=source), settled, has_preset=bool(preset), has_station=bool(station))
    columns, loose_marks = result_columns(table, casting)
    plan = Plan(source, preset, {}, {}, station="" if "station" in casting.roles else station)
    if _lists_stations(table, casting, columns):
        lost_rows = (f"row {row} is not read: {why}" for row, why in table.misshapen.items())
        return _noted(_with_roles(plan, table, casting, []), *lost_rows)
    refusals.refuse_lacking(table, casting, columns, has_station=bool(station))
    if not preset:
        refusals.refuse_absent_filter(table, source)

    columns, notes = with_surroundings(table, without_empty(columns, table), casting.declared, casting.context)
    plan = _noted(_with_roles(plan, table, casting, columns), *notes)
    refusals.refuse_table_beside(table, plan.roles, columns)
    plan = _with_results(_with_no_result_codes(plan, table, columns), table, casting, columns, settled)
    plan = _with_duplicates(_with_dates(plan, table, casting, settled), casting)
    plan = _with_series(plan, table, settled, is_assumed_not=bool(preset) or context.is_from_format_1)
    return _with_effects(plan, table, casting, loose_marks)


def _noted(plan: Plan, *notes: str) -> Plan:
    return replace(plan, notes=(*plan.notes, *notes))


def _lists_stations(table: Table, casting: Casting, columns: list[Results]) -> bool:
    """Whether the table only describes stations. In a table with no dates, a number such as an area is no result."""
    has_results = any(one.is_long or casting.names_parameter(casting.columns[one.position]) for one in columns)
    is_dated = casting.has_dates and "date" not in casting.by_contents
    if "station" not in casting.roles or not casting.of(*STATION_FACTS) or has_results or is_dated:
        return False
    stations = casting.of("station")[0]
    # A workbook's later sheets may list methods or analysts, also with an `ID` and a `Name`.
    is_of_places = casting.of("river", "river_km", "latitude") or hints_at(table.name, "station")
    if table.number and key(stations.header) == "id" and not is_of_places:
        return False
    return len(stations.cells.distinct) >= stations.filled / 2


def _with_roles(plan: Plan, table: Table, casting: Casting, columns: list[Results]) -> Plan:
    roles = {role: tuple(positions) for role, positions in casting.roles.items() if positions}
    used = {*(at for positions in roles.values() for at in positions), *(results.position for results in columns)}
    used |= {at for results in columns for positions in results.beside.values() for at in positions}
    unused = [one for one in casting.columns if one.position not in used and one.cells.filled]
    ignored = [at for at in roles.pop(IGNORE, ()) if table.columns[at].filled]
    found = {role: roles[role] for role in casting.by_contents if role in roles}
    notes = [
        f"{table.title(found[role][-1])!r} is taken as the {role} ({casting.evidence[found[role][-1]]})"
        for role in ("station", "date", "year", "month", "day", "parameter", "value")
        if role in found
    ]
    if plan.station and not plan.source.station:
        notes.append(f"the station {plan.station!r} is taken from the title")
    return replace(
        plan,
        roles=roles,
        evidence=dict(casting.evidence),
        depth_scale=_depth_scale(casting),
        distinguishing=() if plan.preset else tuple(one.position for one in unused if _may_distinguish(one)),
        unused=tuple(sorted([*(one.position for one in unused), *ignored])),
        notes=(*table.notes, *notes),
        settled=Settled(roles=found if columns else {}),
    )


def _may_distinguish(column: Contents) -> bool:
    """Results that differ in such a column are not averaged, unless it numbers the replicates."""
    return 1 < len(column.cells.distinct) <= _MOST_DISTINGUISHING and "rep" not in key(column.header)


def _depth_scale(casting: Casting) -> float:
    """Metres in one unit of depth. The unit is in the source's block, or in the header, as in DepthFt."""
    if not (depths := casting.of("depth")):
        return 1.0
    header, spec = depths[0].header, casting.declared.get(depths[0].position, "").partition(" ")[2]
    unit = understand_unit(spec).unit or split_unit(header)[1].unit or understand_unit(key(header)[-2:]).unit
    return unit.scale if unit and unit.kind == "length" else 1.0


def _with_no_result_codes(plan: Plan, table: Table, columns: list[Results]) -> Plan:
    codes = [code for code in notation.no_result_codes(table, columns) if code not in plan.source.missing]
    if not codes:
        return plan
    source = plan.source.model_copy(update={"missing": [*plan.source.missing, *codes]})
    return _noted(replace(plan, source=source), f"{' and '.join(codes)} is taken to mean no result")


def _with_results(plan: Plan, table: Table, casting: Casting, columns: list[Results], settled: Settled) -> Plan:
    context = replace(casting.context, source=plan.source)
    affix, names = shared_affix(table, columns, casting.declared, context), {}
    if affix and affix.is_idle and not context.is_from_format_1:
        plan, names = _noted(plan, f"{affix.word!r} is in most headers, and is read as no part of a name"), affix.names
    elif affix:
        plan = replace(plan, doubts=(affix_doubt(affix, table, context),))
    columns = with_labels(table, columns, casting.declared, names, context, has_preset=bool(plan.preset))
    refusals.refuse_unnamed(table, columns)
    columns, decimal = notation.with_decimals(table, columns, plan.source, settled.decimal)
    if not context.is_from_format_1:
        columns = with_magnitudes(table, columns, plan.source)
    return replace(plan, results=tuple(columns), settled=replace(plan.settled, decimal=decimal))


def _with_dates(plan: Plan, table: Table, casting: Casting, settled: Settled) -> Plan:
    days, clocks = table.days_and_clocks(plan.roles, plan.source)
    in_header = date_order_in("".join(column.header for column in casting.of("date")))
    if stated := plan.source.date_order or (in_header if in_header and notation.fits_order(days, in_header) else None):
        orders = dict.fromkeys("./- ", stated)
    else:
        orders, shown = notation.date_orders(table, days, settled.date_orders)
        remembered = [order for mark, order in orders.items() if mark != "." and mark not in shown]
        plan = replace(plan, settled=replace(plan.settled, date_orders=shown))
        plan = _noted(plan, *(f"dates are read as {order}, as in this source's earlier files" for order in remembered))
    times = table.times(plan.roles, plan.source, orders)
    refusals.refuse_undated(table, plan.results, days, clocks, times)
    refusals.refuse_table_below(table, plan.results, days, times)
    return replace(plan, date_orders=orders)


def _with_duplicates(plan: Plan, casting: Casting) -> Plan:
    """The stations that release 1.0.0 stored keep their ids."""
    if "station" not in plan.roles or casting.context.is_from_format_1:
        return plan
    duplicates = duplicated_stations(casting.of("station")[0].cells.texts)
    notes = [f"{name!r} is taken as a duplicate or a blank of {station!r}" for name, station in duplicates.items()]
    return _noted(replace(plan, duplicates=duplicates), *notes[:_MOST_NOTED])


def _with_series(plan: Plan, table: Table, settled: Settled, is_assumed_not: bool) -> Plan:
    """Series are not looked for under a preset, which says so itself, nor in files that release 1.0.0 stored."""
    if is_assumed_not and plan.source.series is None:
        plan = replace(plan, source=plan.source.model_copy(update={"series": False}))
    stations, times = station_ids(table, plan), table.times(plan.roles, plan.source, plan.date_orders)
    is_known = set(stations.texts) - {""} <= set(settled.series)
    plan = replace(plan, results=tuple(with_series(table, plan.results, stations, times, plan.source, is_known)))
    if not any(label.is_series for results in plan.results for label in results.labels):
        return plan
    plan = replace(plan, settled=replace(plan.settled, series=tuple(stations.texts)))
    return _noted(plan, "it is a logger's or a gauge's record, and is published in daily_values")


def _with_effects(plan: Plan, table: Table, casting: Casting, loose_marks: list[int]) -> Plan:
    columns = list(plan.results)
    effects, doubts = table_effects(table, casting, columns, loose_marks)
    stations = plan.roles.get("station", ()) if not (plan.preset or casting.context.is_from_format_1) else ()
    if stations and stations[0] not in effects and (found := namesake_effects(casting, table.title(stations[0]))):
        effects[stations[0]], doubts = found[0], [*doubts, found[1]]
    for at in plan.roles.get("station", ())[:1] if not casting.context.is_from_format_1 else ():
        own = [duplicate_effect(name, name in plan.duplicates) for name in table.columns[at].texts]
        pairs = zip(effects.get(at, own), own, strict=True)
        if any(effect != Effect() for effect in own):
            effects[at] = tuple(earlier if earlier.verdict else effect for earlier, effect in pairs)
    doubts += label_doubts(columns, casting.context)
    doubts += notation.negative_doubts(table, columns, effects, plan.source)
    unused = tuple(at for at in plan.unused if at not in effects)
    return replace(plan, effects=effects, doubts=(*plan.doubts, *doubts), unused=unused)
