"""A table's results as readings. A wide table and a long one take the same path."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from riverwq.reading.applying.columns import Column, read_column
from riverwq.reading.applying.rows import checksum, row_depths, row_texts, row_variants
from riverwq.reading.cells.column import Cells, side_by_side
from riverwq.reading.plan import DEEPER, Effect, Label, Plan, Results
from riverwq.reading.readings import HELD, REJECTED, SET_ASIDE, Readings, Verdict, cell_numbers
from riverwq.reading.spelling.asides import without_replicate
from riverwq.reading.spelling.conversions import DERIVED
from riverwq.reading.spelling.numbers import why_unreadable
from riverwq.reading.spelling.words import VOCABULARY, key, keys, tokens
from riverwq.reading.table import Table

_NOT_STATIONS = keys(VOCABULARY["not_stations"])
_BLANK = re.compile(rf"\b(?:{'|'.join(VOCABULARY['blanks'])})\d*\b(?! (?:{'|'.join(VOCABULARY['river_words'])}))")
_SUMMARY = Verdict(SET_ASIDE, "not_a_station", "its row is a summary, a standard or a blank, and no station's")
_WORDS = Verdict(SET_ASIDE, "not_a_number", "the result is a word, and its parameter is not in the catalogue")
_SHIFTED = "a stray or lost separator shifted it, or the file is cut off"


@dataclass(frozen=True)
class _Shared[Item]:
    """A few items, such as labels, that many readings share."""

    items: list[Item]
    codes: np.ndarray  # for each reading, its place in `items`

    @classmethod
    def joined(cls, items: Sequence[Sequence[Item]], codes: list[np.ndarray]) -> _Shared[Item]:
        """From each column's own items, and its readings' places among them."""
        starts = np.cumsum([0, *map(len, items)])
        kind = np.min_scalar_type(-int(starts[-1]) - 1)
        renumbered = [own.astype(kind) + kind.type(start) for own, start in zip(codes, starts, strict=False)]
        return cls([item for own in items for item in own], np.concatenate(renumbered))

    def numbers(self, get: Callable[[Item], object], dtype: type = float) -> np.ndarray:
        return np.array([get(item) for item in self.items], dtype)[self.codes]

    def texts(self, get: Callable[[Item], str | None]) -> Cells:
        return Cells.picked([get(item) or "" for item in self.items], self.codes)


@dataclass(frozen=True)
class _Stack:
    """A table's columns of readings, one below the other."""

    columns: list[Column]
    rows: np.ndarray
    labels: _Shared[Label]
    effects: _Shared[Effect]
    owners: _Shared[Results]

    @classmethod
    def of(cls, columns: list[Column], plan: Plan) -> _Stack:
        labels = _Shared.joined([one.labels for one in plan.results], [column.labels for column in columns])
        effects = _Shared.joined([column.effects for column in columns], [column.effect_codes for column in columns])
        owners = _Shared([results for results in plan.results for _ in results.labels], labels.codes)
        return cls(columns, np.concatenate([column.rows for column in columns]), labels, effects, owners)


def read_results(table: Table, plan: Plan) -> tuple[Readings, np.ndarray]:
    """The readings, and the table's row that each came from."""
    times = table.times(plan.roles, plan.source, plan.date_orders)
    is_misshapen = np.isin(table.row_numbers, list(table.misshapen))
    stack = _Stack.of([read_column(table, plan, one, np.isnat(times), is_misshapen) for one in plan.results], plan)
    written, censoring = _as_written(stack, plan)
    is_unreadable = np.isnan(written) & ~censoring.is_filled
    numbers = {"sampled_at": times[stack.rows], **_values(stack, written, censoring), **_numbers(stack, table, plan)}
    readings = Readings.of(len(stack.rows), numbers, {"censoring": censoring, **_texts(stack, table, plan)})
    readings.add_flag(stack.labels.numbers(lambda one: one.conversion.preference >= DERIVED, bool), "derived")

    # A reading keeps its first verdict, so the order matters.
    readings.hold(is_misshapen[stack.rows], "shifted_row", lambda at: _why_shifted(table, stack.rows[at]))
    readings.close(readings.texts["station_id"].map(lambda text: _is_no_station(text, plan)), _SUMMARY)
    _close_by_plan(readings, stack)
    _set_aside_words(readings, stack, is_unreadable)
    # A row with no station either is left for validation to name as such.
    is_undated = np.isnat(readings.numbers["sampled_at"]) & readings.texts["station_id"].is_filled
    readings.hold(is_undated, "unreadable_date", lambda at: _why_undated(table, plan, stack.rows[at]))
    raw = readings.texts["raw_value"]
    readings.hold(is_unreadable, "unreadable_number", lambda at: raw.take(at).map(why_unreadable, object).tolist())
    return readings, stack.rows


def _as_written(stack: _Stack, plan: Plan) -> tuple[np.ndarray, Cells]:
    """Numbers and their signs. Minus a limit is a non-detect, where the source or the row's own mark says so."""
    written = np.concatenate([column.written for column in stack.columns])
    censoring = stack.effects.texts(lambda one: one.censoring)
    means_below = bool(plan.source.negative_means) | censoring.map("<".__eq__)
    negative = np.flatnonzero((written < 0) & means_below & stack.labels.numbers(lambda one: one.is_an_amount, bool))
    if len(negative):
        written[negative], censoring = -written[negative], censoring.replaced(negative, "<")
    return written, censoring


def _values(stack: _Stack, written: np.ndarray, censoring: Cells) -> dict[str, np.ndarray]:
    """Values and detection limits, in the stored unit."""
    labels = stack.labels
    value = written * labels.numbers(lambda one: np.nan if one.conversion.fault else one.conversion.scale)
    if any(one.conversion.shift for one in labels.items):
        value += labels.numbers(lambda one: one.conversion.shift)
    has_no_bound = censoring.is_filled & (np.isnan(value) | (value == 0))  # `ND`, or `<0`
    if all(column.limits is None for column in stack.columns):
        value[has_no_bound] = np.nan
        return {"value": value}
    parts = [np.full(len(one.rows), np.nan) if one.limits is None else one.limits for one in stack.columns]
    limits = np.concatenate(parts) * labels.numbers(lambda one: one.limit_scale)
    value[has_no_bound] = limits[has_no_bound]
    return {"value": value, "detection_limit": limits}


def _numbers(stack: _Stack, table: Table, plan: Plan) -> dict[str, np.ndarray]:
    labels, owners, rows = stack.labels, stack.owners, stack.rows
    if table.column_numbers is None:
        positions = owners.numbers(lambda one: 0 if one.is_long else one.position + 1, np.int32)
    else:
        positions = table.column_numbers[rows]
    preference = labels.numbers(lambda one: one.conversion.preference, np.int8)
    preference += stack.effects.numbers(lambda one: one.demotion, np.int8)
    preference += owners.numbers(lambda one: DEEPER * one.is_near_the_bed, np.int8)
    variant = labels.numbers(_variant, np.int32)
    numbers = {
        "cell": cell_numbers(table.number, table.row_numbers[rows], positions),
        "preference": preference,
        "variant": variant ^ row_variants(table, plan)[rows],
        "is_series": labels.numbers(lambda one: one.is_series, bool),
    }
    if "depth" in plan.roles or any(one.depth is not None for one in plan.results):
        in_header = owners.numbers(lambda one: one.depth)
        numbers["depth_m"] = np.where(np.isnan(in_header), row_depths(table, plan)[rows], in_header)
    return numbers


def _variant(label: Label) -> int:
    """Only results with the same one are averaged."""
    return checksum(key(without_replicate(label.raw_name)), label.conversion.scale, label.fraction)


def _texts(stack: _Stack, table: Table, plan: Plan) -> dict[str, Cells]:
    labels = stack.labels
    return {name: cells.at(stack.rows) for name, cells in row_texts(table, plan).items()} | {
        "source_sheet": Cells.repeating(table.name, len(stack.rows)),
        "source_column": stack.owners.texts(lambda one: table.title(one.position)),
        "parameter": labels.texts(lambda one: one.conversion.parameter.code),
        "unit": labels.texts(lambda one: one.conversion.parameter.unit),
        "basis": labels.texts(lambda one: one.conversion.parameter.basis),
        "raw_name": labels.texts(lambda one: one.raw_name),
        "raw_unit": labels.texts(lambda one: one.raw_unit),
        "read_unit": labels.texts(lambda one: one.conversion.unit),
        "fraction": labels.texts(lambda one: one.fraction),
        "statistic": labels.texts(lambda one: one.statistic),
        "raw_value": Cells.joined([column.raw for column in stack.columns]),
        "qualifiers": Cells.joined([column.qualifiers for column in stack.columns]),
        "flag": stack.effects.texts(lambda one: ", ".join(sorted(one.flags))),
    }


def _is_no_station(station_id: str, plan: Plan) -> bool:
    name = station_id.removeprefix(plan.source.station_prefix)
    return key(name) in _NOT_STATIONS or bool(_BLANK.search(" ".join(tokens(name))))


def _close_by_plan(readings: Readings, stack: _Stack) -> None:
    groups = [
        (stack.effects.codes, [effect.verdict for effect in stack.effects.items]),
        (stack.labels.codes, [label.verdict for label in stack.labels.items]),
    ]
    for outcome in (SET_ASIDE, REJECTED, HELD):
        for codes, verdicts in groups:
            readings.close_by(codes, [one if one and one.outcome == outcome else None for one in verdicts])


def _set_aside_words(readings: Readings, stack: _Stack, is_unreadable: np.ndarray) -> None:
    """`Cloudy` under `Weather` is no slip that a lab could correct."""
    is_own = stack.labels.numbers(lambda one: not one.conversion.parameter.is_catalogued, bool)
    rows = np.flatnonzero(is_unreadable & is_own)
    has_digits = readings.texts["raw_value"].take(rows).map(lambda text: any(map(str.isdigit, text)))
    readings.close(rows[~has_digits], _WORDS)


def _why_shifted(table: Table, rows: np.ndarray) -> list[str]:
    return [f"{table.misshapen[number]}: {_SHIFTED}" for number in table.row_numbers[rows].tolist()]


def _why_undated(table: Table, plan: Plan, rows: np.ndarray) -> list[str]:
    def reason(text: str) -> str:
        return f"{text!r} cannot be read as a date and time" if text else "the row has no date"

    days, clocks = table.days_and_clocks(plan.roles, plan.source)
    return side_by_side([days.take(rows), clocks.take(rows)], " ").map(reason, object).tolist()
