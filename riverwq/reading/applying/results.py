"""A table's results as readings. A wide table and a long one take the same path."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from riverwq.reading.applying.stations import station_ids
from riverwq.reading.cells.column import Cells, combinations, side_by_side
from riverwq.reading.plan import Effect, Label, Plan, Results
from riverwq.reading.readings import HELD, REJECTED, SET_ASIDE, Readings, Verdict, cell_numbers
from riverwq.reading.spelling.conversions import DERIVED
from riverwq.reading.spelling.dates import zone_of
from riverwq.reading.spelling.marks import is_missing
from riverwq.reading.spelling.names import understand_unit
from riverwq.reading.spelling.numbers import read_numbers, why_unreadable
from riverwq.reading.spelling.words import VOCABULARY, key, keys
from riverwq.reading.table import Table

_NOT_STATIONS = keys(VOCABULARY["not_stations"])
_FLAGS = ("estimated", "contaminated", "qualified")
_IN_CELL = {
    "<": Effect(censoring="<"),
    ">": Effect(censoring=">"),
    "rejected": Effect(Verdict(REJECTED, "rejected_by_lab", "the lab rejected it")),
    "suspect": Effect(Verdict(HELD, "doubted_by_lab", "the lab doubts it")),
    "no result": Effect(is_no_result=True),
} | {flag: Effect(flags=(flag,)) for flag in _FLAGS}
_TWO_LIMITS = Verdict(
    HELD, "limit_disagrees", "its mark and the kind of its limit disagree: one is upper and one lower"
)


@dataclass(frozen=True)
class _Column:
    """The cells of one column that are readings."""

    rows: np.ndarray
    labels: np.ndarray
    written: np.ndarray  # the number, before it is converted
    limits: np.ndarray | None
    raw: Cells
    qualifiers: Cells
    effect_codes: np.ndarray
    effects: list[Effect]


def read_results(table: Table, plan: Plan) -> tuple[Readings, np.ndarray]:
    """The readings, and the table's row that each came from."""
    times = table.times(plan.roles, plan.source, plan.date_orders)
    is_misshapen = np.isin(table.row_numbers, list(table.misshapen))
    columns = [_read_column(table, plan, results, np.isnat(times), is_misshapen) for results in plan.results]
    rows = np.concatenate([column.rows for column in columns])
    labels = [label for results in plan.results for label in results.labels]
    label = _renumbered([column.labels for column in columns], [len(results.labels) for results in plan.results])
    effects = [effect for column in columns for effect in column.effects]
    effect = _renumbered([column.effect_codes for column in columns], [len(column.effects) for column in columns])
    owners = [results for results in plan.results for _ in results.labels]

    def of_label(get: Callable[[Label], object], dtype: type = float) -> np.ndarray:
        return np.array([get(one) for one in labels], dtype)[label]

    def text_of_label(get: Callable[[Label], str | None]) -> Cells:
        return Cells.picked([get(one) or "" for one in labels], label)

    written = np.concatenate([column.written for column in columns])
    censoring = Cells.picked([one.censoring for one in effects], effect)
    # Minus the detection limit is a non-detect, where the source or the row's own mark says so.
    is_amount = of_label(lambda one: (one.conversion.parameter.possible or (None,))[0] == 0, bool)
    negative = np.flatnonzero(
        (written < 0) & is_amount & (bool(plan.source.negative_means) | censoring.map("<".__eq__))
    )
    if len(negative):
        written[negative], censoring = -written[negative], censoring.replaced(negative, "<")
    is_unreadable = np.isnan(written) & ~censoring.is_filled
    value = written * of_label(lambda one: np.nan if one.conversion.fault else one.conversion.scale)
    if any(one.conversion.shift for one in labels):
        value += of_label(lambda one: one.conversion.shift)
    numbers = {"sampled_at": times[rows], "value": value, "is_series": of_label(lambda one: one.is_series, bool)}
    if any(column.limits is not None for column in columns):
        limits = [np.full(len(one.rows), np.nan) if one.limits is None else one.limits for one in columns]
        numbers["detection_limit"] = np.concatenate(limits) * of_label(lambda one: one.limit_scale)
    has_no_bound = censoring.is_filled & (np.isnan(value) | (value == 0))  # `ND`, or `<0`
    value[has_no_bound] = numbers["detection_limit"][has_no_bound] if "detection_limit" in numbers else np.nan

    positions = np.array([0 if results.is_long else results.position + 1 for results in owners], np.int32)[label]
    numbers["cell"] = cell_numbers(
        table.number, table.row_numbers[rows], positions if table.column_numbers is None else table.column_numbers[rows]
    )
    numbers["preference"] = (
        of_label(lambda one: one.conversion.preference, np.int8)
        + np.array([one.demotion for one in effects], np.int8)[effect]
    )
    numbers["variant"] = of_label(
        lambda one: _checksum(key(one.raw_name), one.conversion.scale, one.fraction), np.int32
    )
    row_numbers, row_texts = _row_facts(table, plan)
    numbers["variant"] ^= row_numbers.pop("variant")[rows] if "variant" in row_numbers else 0
    texts = {name: cells.at(rows) for name, cells in row_texts.items()} | {
        "source_sheet": Cells.repeating(table.name, len(rows)),
        "source_column": Cells.picked([table.title(results.position) for results in owners], label),
        "parameter": text_of_label(lambda one: one.conversion.parameter.code),
        "unit": text_of_label(lambda one: one.conversion.parameter.unit),
        "basis": text_of_label(lambda one: one.conversion.parameter.basis),
        "raw_name": text_of_label(lambda one: one.raw_name),
        "raw_unit": text_of_label(lambda one: one.raw_unit),
        "read_unit": text_of_label(lambda one: one.conversion.unit),
        "fraction": text_of_label(lambda one: one.fraction),
        "statistic": text_of_label(lambda one: one.statistic),
        "raw_value": Cells.joined([column.raw for column in columns]),
        "qualifiers": Cells.joined([column.qualifiers for column in columns]),
        "censoring": censoring,
        "flag": Cells.picked([", ".join(sorted(one.flags)) for one in effects], effect),
    }
    readings = Readings.of(len(rows), numbers | {name: found[rows] for name, found in row_numbers.items()}, texts)
    readings.add_flag(of_label(lambda one: one.conversion.preference >= DERIVED, bool), "derived")

    shifted = "a stray or lost separator shifted it, or the file is cut off"
    readings.hold(
        is_misshapen[rows],
        "shifted_row",
        lambda at: [f"{table.misshapen[number]}: {shifted}" for number in table.row_numbers[rows[at]].tolist()],
    )
    summary = Verdict(SET_ASIDE, "not_a_station", "its row is a summary, a standard or a blank, and no station's")
    readings.close(
        row_texts["station_id"].map(lambda text: key(text.removeprefix(plan.source.station_prefix)) in _NOT_STATIONS)[
            rows
        ],
        summary,
    )
    _close_by_plan(readings, [(effect, [one.verdict for one in effects]), (label, [one.verdict for one in labels])])
    words = Verdict(SET_ASIDE, "not_a_number", "the result is a word, and its parameter is not in the catalogue")
    is_word = (
        readings.texts["raw_value"].at(np.flatnonzero(is_unreadable)).map(lambda text: not any(map(str.isdigit, text)))
    )
    is_own = ~of_label(lambda one: one.conversion.parameter.is_catalogued, bool)[is_unreadable]
    readings.close(np.flatnonzero(is_unreadable)[is_word & is_own], words)
    _hold_undated(readings, table, plan, rows)
    readings.hold(
        is_unreadable,
        "unreadable_number",
        lambda at: readings.texts["raw_value"].take(at).map(why_unreadable, object).tolist(),
    )
    return readings, rows


def _renumbered(codes: list[np.ndarray], sizes: list[int]) -> np.ndarray:
    """Each column's places in its own list, as places in all the lists together."""
    starts, kind = np.cumsum([0, *sizes]), np.min_scalar_type(-sum(sizes) - 1)
    return np.concatenate([own.astype(kind) + kind.type(start) for own, start in zip(codes, starts, strict=False)])


def _checksum(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode()) >> 1


def _read_column(
    table: Table, plan: Plan, results: Results, is_undated: np.ndarray, is_misshapen: np.ndarray
) -> _Column:
    numbers = table.numbers(results.position, plan.source)
    written, is_blank = numbers.values(results.decimal), numbers.missing[numbers.cells.codes]
    limits = _limits(table, plan, results)
    effect_codes, effects, is_marked = _effects(table, plan, results)
    is_readable = ~np.isnan(written) | np.array([bool(effect.censoring) for effect in effects])[effect_codes]
    # Words in a row with no date are a footer, or a repeated header.
    is_reading = is_readable | ((~is_blank | is_marked) & ~is_undated)
    is_reading &= ~(
        np.isnan(written)
        & np.array([one.is_no_result and not one.censoring for one in effects])[effect_codes]
        & (is_blank | numbers.by_row(numbers.remarks).is_filled)
    )
    if results.is_long:
        is_reading |= is_misshapen & table.columns[(*results.label_columns, results.position)[0]].is_filled
    rows = np.flatnonzero(is_reading).astype(np.int32)
    marks = [table.columns[at] for at in (*results.beside.get("censoring", ()), *plan.roles.get("status", ()))]
    return _Column(
        rows,
        table.labels(results.position, results.label_columns, plan.source)[0][rows],
        written[rows],
        None if limits is None else limits[rows],
        numbers.cells.at(rows),
        side_by_side([cells.at(rows) for cells in marks]) if marks else Cells.repeating("", len(rows)),
        effect_codes[rows],
        effects,
    )


def _effects(table: Table, plan: Plan, results: Results) -> tuple[np.ndarray, list[Effect], np.ndarray]:
    """Each row's place among the distinct effects; those effects; and the rows whose mark stands for a result."""
    own = results.beside.get("censoring", ())
    of_others = {
        at for other in plan.results if other is not results for at in other.beside.get("censoring", ())
    } - set(own)
    numbers = table.numbers(results.position, plan.source)
    in_cell = numbers.by_row(numbers.remarks)
    sources = [(in_cell, [_IN_CELL.get(text, Effect()) for text in in_cell.texts])]
    sources += [
        (table.columns[at], list(found))
        for at, found in plan.effects.items()
        if at not in of_others and any(effect != Effect() for effect in found)
    ]
    sources += [
        (table.columns[at], [Effect()] * len(table.columns[at].distinct)) for at in results.beside.get("limit_type", ())
    ]
    codes, distinct = combinations([cells for cells, _ in sources])
    by_text = [dict(zip(cells.texts, found, strict=True)) for cells, found in sources]
    effects = [_together([found[text] for found, text in zip(by_text, texts, strict=True)]) for texts in distinct]
    if "limit_type" in results.beside:
        effects = [_with_limit_type(effect, texts[-1]) for effect, texts in zip(effects, distinct, strict=True)]
    is_marked = np.zeros(len(table), bool)
    for at in (*own, *(plan.roles.get("status", ()) if results.is_long else ())):
        is_marked |= np.array(
            [bool(effect.verdict) and (at in own or effect.verdict.outcome == REJECTED) for effect in plan.effects[at]]
        )[table.columns[at].codes]  # type: ignore[union-attr]
    return codes, effects, is_marked


def _together(effects: list[Effect]) -> Effect:
    """A row that is not river water is set aside, whatever else is doubtful about it."""
    verdicts = sorted(
        (one.verdict for one in effects if one.verdict),
        key=lambda verdict: (SET_ASIDE, REJECTED, HELD).index(verdict.outcome),
    )
    return Effect(
        next(iter(verdicts), None),
        next((one.censoring for one in effects if one.censoring), ""),
        tuple({flag for one in effects for flag in one.flags}),
        max(one.demotion for one in effects),
        any(one.is_no_result for one in effects),
    )


def _with_limit_type(effect: Effect, kind: str) -> Effect:
    """`Not Detected` beside an upper limit of 2,000 is not a value under 2,000."""
    disagree = kind and effect.censoring and (effect.censoring == ">") != ("upper" in key(kind))
    return (
        Effect(effect.verdict or _TWO_LIMITS, effect.censoring, effect.flags, effect.demotion) if disagree else effect
    )


def _limits(table: Table, plan: Plan, results: Results) -> np.ndarray | None:
    """Each row's detection limit, from the first of its columns that has one."""
    columns = [table.numbers(at, plan.source) for at in results.beside.get("detection_limit", ())]
    columns += [read_numbers(Cells.repeating(results.limit, len(table)), plan.source)] if results.limit else []
    limits = None
    for values in (numbers.values(results.decimal) for numbers in columns):
        limits = (
            np.where(values > 0, values, np.nan)
            if limits is None
            else np.where(np.isnan(limits) & (values > 0), values, limits)
        )
    return limits


def _row_facts(table: Table, plan: Plan) -> tuple[dict[str, np.ndarray], dict[str, Cells]]:
    """What each row says of all its results."""

    def column(role: str) -> Iterator[Cells]:
        for at in plan.roles.get(role, ()):
            yield table.columns[at].renamed(lambda text: "" if is_missing(text, plan.source) else text)

    texts = {
        role: side_by_side(cells)
        for role in ("method", "medium", "sample_type", "purpose", "zone")
        if (cells := list(column(role)))
    }
    texts["station_id"] = station_ids(table, plan)
    texts.setdefault("zone", table.days_and_clocks(plan.roles, plan.source)[1].renamed(zone_of))
    numbers = {}
    for at in plan.roles.get("depth", ()):
        units = next(column("depth_unit"), Cells.repeating("", len(table)))
        scale = units.map(
            lambda text: (
                unit.scale if (unit := understand_unit(text).unit) and unit.kind == "length" else plan.depth_scale
            ),
            float,
        )
        depths = np.round(np.abs(table.numbers(at, plan.source).plain_values) * scale, 4)
        numbers["depth_m"] = np.where(np.isnan(depths), numbers.get("depth_m", np.nan), depths)
    if apart := [*column("method"), *(table.columns[at] for at in plan.distinguishing)]:
        numbers["variant"] = side_by_side(apart).map(_checksum, np.int32)
    return numbers, texts


def _close_by_plan(readings: Readings, groups: list[tuple[np.ndarray, Sequence[Verdict | None]]]) -> None:
    for outcome in (SET_ASIDE, REJECTED, HELD):
        for codes, verdicts in groups:
            readings.close_by(
                codes, [verdict if verdict and verdict.outcome == outcome else None for verdict in verdicts]
            )


def _hold_undated(readings: Readings, table: Table, plan: Plan, rows: np.ndarray) -> None:
    def reasons(at: np.ndarray) -> list[str]:
        days, clocks = table.days_and_clocks(plan.roles, plan.source)
        written = side_by_side([days.take(rows[at]), clocks.take(rows[at])], " ")
        return written.map(
            lambda text: f"{text!r} cannot be read as a date and time" if text else "the row has no date", object
        ).tolist()

    # A row with no station either is left for validation to name as such.
    readings.hold(
        np.isnat(readings.numbers["sampled_at"]) & readings.texts["station_id"].is_filled, "unreadable_date", reasons
    )
