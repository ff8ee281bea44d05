"""The steps from a table to its plan, in order."""

from dataclasses import replace

from riverwq.reading.applying.stations import station_ids
from riverwq.reading.detection import notation, refusals
from riverwq.reading.detection.columns import result_columns, without_empty
from riverwq.reading.detection.conditions import UNSURE_MARKS, UNSURE_MEDIUM, effects_of, filter_effects
from riverwq.reading.detection.headers import IGNORE, date_order_in, preset_of
from riverwq.reading.detection.naming import label_doubts, with_labels
from riverwq.reading.detection.roles import Casting, cast
from riverwq.reading.detection.series import with_series
from riverwq.reading.detection.surroundings import titled, with_surroundings
from riverwq.reading.plan import Context, Doubt, Effect, Plan, Results, Settled
from riverwq.reading.readings import HELD, Verdict
from riverwq.reading.spelling.names import understand_unit
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Table
from schemas.declarations import fingerprint
from schemas.errors import FileRejectedError, NoResultsError, Suggestion
from schemas.sources import presets

STATION_FACTS = ("name", "river", "river_km", "latitude", "longitude", "group", "former_id", "closed")
_ROW_CONDITIONS = ("sample_type", "medium", "status", "depth", UNSURE_MEDIUM, UNSURE_MARKS)
_MOST_DISTINGUISHING = 12  # texts in a column; one with more is an id or a comment


def layout_of(table: Table) -> str:
    return fingerprint([key(header) for header in table.header])


def make_plan(table: Table, context: Context) -> Plan:
    preset, own_source = preset_of(table.header), context.source
    source = own_source.over(presets()[preset]) if preset else own_source
    context, settled = replace(context, source=source), context.settled.get(layout_of(table), Settled())
    station = (source.station or "").replace("{sheet}", table.name) or titled(table, "station")
    casting = cast(table, context, settled, has_preset=bool(preset), has_station=bool(station))
    columns, loose_marks = result_columns(table, casting)
    plan = Plan(source, preset, {}, {}, station="" if "station" in casting.roles else station)
    if _lists_stations(table, casting, columns):
        plan = _with_roles(plan, table, casting, [])
        return replace(
            plan, notes=(*plan.notes, *(f"row {row} is not read: {why}" for row, why in table.misshapen.items()))
        )
    _refuse_lacking(table, casting, columns, plan)

    columns, notes = with_surroundings(table, without_empty(columns, table), casting.declared, context)
    if codes := [code for code in notation.no_result_codes(table, columns) if code not in source.missing]:
        notes.append(f"{' and '.join(codes)} is taken to mean no result")
        source = source.model_copy(update={"missing": [*source.missing, *codes]})
    if (preset or context.is_from_format_1) and source.series is None:
        source = source.model_copy(update={"series": False})
    context = replace(context, source=source)
    plan = _with_roles(replace(plan, source=source), table, casting, columns)
    refusals.refuse_table_beside(table, plan.roles, columns)
    columns = with_labels(table, columns, casting.declared, context, has_preset=bool(preset))
    columns, decimal = notation.with_decimals(table, columns, source, settled.decimal)

    days, clocks = table.days_and_clocks(plan.roles, source)
    stated = source.date_order or date_order_in("".join(column.header for column in casting.of("date")))
    orders, shown = (
        (dict.fromkeys("./- ", stated), {}) if stated else notation.date_orders(table, days, settled.date_orders)
    )
    notes += [
        f"dates are read as {orders[mark]}, as in this source's earlier files"
        for mark in orders
        if not stated and mark != "." and mark not in shown
    ]
    times = table.times(plan.roles, source, orders)
    refusals.refuse_undated(table, days, clocks, times)
    refusals.refuse_table_below(table, columns, days, times)

    stations = station_ids(table, plan)
    columns = with_series(
        table, columns, stations, times, source, is_known=set(stations.texts) - {""} <= set(settled.series)
    )
    has_series = any(label.is_series for results in columns for label in results.labels)
    notes += ["it is a logger's or a gauge's record, and is published in daily_values"] if has_series else []
    effects, doubts = _effects(table, casting, columns, loose_marks, is_user_filtered=bool(own_source.keep))
    doubts += [*label_doubts(table, columns, context), *notation.negative_doubts(table, columns, effects, source)]
    found = {role: plan.roles[role] for role in casting.by_contents if role in plan.roles}
    return replace(
        plan,
        date_orders=orders,
        results=tuple(columns),
        effects=effects,
        unused=tuple(at for at in plan.unused if at not in effects),
        doubts=tuple(doubts),
        notes=(*plan.notes, *notes),
        settled=Settled(found, shown, decimal, tuple(stations.texts) if has_series else ()),
    )


def _lists_stations(table: Table, casting: Casting, columns: list[Results]) -> bool:
    """Stations with facts about them. Other numbers, such as an area, are not results where nothing is dated."""
    has_results = any(
        results.is_long or casting.names_parameter(casting.columns[results.position]) for results in columns
    )
    is_dated = casting.has_dates and "date" not in casting.by_contents
    if "station" not in casting.roles or not casting.of(*STATION_FACTS) or has_results or (is_dated and columns):
        return False
    stations = casting.of("station")[0]
    return len(stations.cells.distinct) >= stations.filled / 2 and not is_dated


def _refuse_lacking(table: Table, casting: Casting, columns: list[Results], plan: Plan) -> None:
    needs = {
        "the station": "station" in casting.roles or plan.station,
        "the date": casting.has_dates,
        "any parameter": columns,
    }
    lacking = [need for need, is_met in needs.items() if not is_met]
    has_known = any(
        results.is_long
        or results.position in casting.declared
        or casting.names_parameter(casting.columns[results.position])
        for results in columns
    )
    if not lacking:
        return
    advice = "name it in a source's `columns`"
    suggestions = []
    if lacking == ["the station"]:
        advice += ', or set its `station` to an id, or to "{sheet}" where each station has a sheet'
        suggestions = [Suggestion("", "station", "{sheet}" if table.name else "ID", why="the station's id")]
    cause = f"row {table.header_row} looks like the header, but no column is known as {' or '.join(lacking)}; {advice}"
    is_only_undated = lacking == ["the date"] and "station" in casting.roles
    raise (FileRejectedError if has_known and (casting.has_dates or is_only_undated) else NoResultsError)(
        cause, suggestions
    )


def _with_roles(plan: Plan, table: Table, casting: Casting, columns: list[Results]) -> Plan:
    roles = {role: tuple(positions) for role, positions in casting.roles.items() if positions}
    used = {*(at for positions in roles.values() for at in positions), *(results.position for results in columns)}
    used |= {at for results in columns for positions in results.beside.values() for at in positions}
    unused = [one for one in casting.columns if one.position not in used and one.cells.filled]
    notes = [
        f"{table.title(roles[role][0])!r} is taken as the {role} ({casting.evidence[roles[role][0]]})"
        for role in ("station", "date", "parameter", "value")
        if role in casting.by_contents and role in roles
    ]
    notes += (
        [f"the station {plan.station!r} is taken from the title"] if plan.station and not plan.source.station else []
    )
    ignored = [at for at in roles.pop(IGNORE, ()) if table.columns[at].filled]
    return replace(
        plan,
        roles=roles,
        evidence=dict(casting.evidence),
        depth_scale=_depth_scale(casting),
        distinguishing=tuple(
            one.position
            for one in unused
            if 1 < len(one.cells.distinct) <= _MOST_DISTINGUISHING and not plan.preset and "rep" not in key(one.header)
        ),
        unused=tuple(sorted([*(one.position for one in unused), *ignored])),
        notes=(*table.notes, *notes),
    )


def _depth_scale(casting: Casting) -> float:
    for column in casting.of("depth")[:1]:
        spec = casting.declared.get(column.position, "").partition(" ")[2]
        unit = (
            understand_unit(spec).unit
            or split_unit(column.header)[1].unit
            or understand_unit(key(column.header)[-2:]).unit
        )
        return unit.scale if unit and unit.kind == "length" else 1.0
    return 1.0


def _effects(
    table: Table, casting: Casting, columns: list[Results], loose_marks: list[int], is_user_filtered: bool
) -> tuple[dict[int, tuple[Effect, ...]], list[Doubt]]:
    source = casting.context.source
    is_lenient = source.unknown_marks == "flag" or casting.context.is_from_format_1
    roles = {at: role for role in _ROW_CONDITIONS for at in casting.roles.get(role, [])}
    roles |= {at: "censoring" for results in columns for at in results.beside.get("censoring", ())} | dict.fromkeys(
        loose_marks, "censoring"
    )
    effects, doubts = {}, []
    for name, filters in (("keep", source.keep), ("drop", source.drop)):
        for header, patterns in filters.items():
            if name == "keep" and is_user_filtered and not table.positions_of(header) and not preset_of(table.header):
                raise FileRejectedError(f"the source's `keep` names the column {header!r}, which it does not have")
            for at in table.positions_of(header):
                effects[at] = filter_effects(casting.columns[at], table.title(at), patterns, is_kept=name == "keep")
                if name == "keep":  # what a person chose to keep is not judged again
                    roles.pop(at, None)
    for at, role in roles.items():
        if role != "depth" or casting.columns[at].numbers < 0.5:
            found, more = effects_of(casting.columns[at], table.title(at), role, is_lenient)
            filtered = effects.get(at, found)
            effects[at] = tuple(
                first if first.verdict else second for first, second in zip(filtered, found, strict=True)
            )
            doubts += more
    for at in loose_marks:
        if any(effect.censoring for effect in effects[at]):
            reason = f"{table.title(at)} marks a bound, and nothing says which of the row's results it belongs to"
            unclear = Effect(Verdict(HELD, "unclear_mark", reason))
            effects[at] = tuple(unclear if effect.censoring else effect for effect in effects[at])
            doubts.append(
                Doubt(
                    f"{reason}. Those rows are held",
                    (Suggestion("columns", table.title(at), "censoring", why="if it belongs to the column beside it"),),
                )
            )
    return effects, doubts
