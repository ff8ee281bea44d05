"""The built-in expectations. One pass checks all parameters, so its cost does not depend on their number."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd

from riverwq.intake.expectations import Validation, frame_of, results_of
from riverwq.reading.readings import HELD, Readings, Verdict
from schemas.expectations import OwnExpectation, built_in_expectations
from schemas.parameters import ANY_VALUE, Parameter

_ROWS_AT_ONCE = 2_000_000
_EXCEL_SERIALS = (36_526, 55_000)  # the years 2000 to 2050
_NO_RESULT_CODES = (-9, -99, -999, -9999, -99999, 9999, 99999, 999999)


@dataclass(frozen=True)
class _Check:
    name: str
    rule: OwnExpectation
    ranges: np.ndarray | None  # the low and the high bound of each parameter, for a check of values


def validate(
    readings: Readings, parameters: Mapping[str, Parameter], now: datetime, check_values: bool = True
) -> list[Validation]:
    """Hold or flag the readings that fail. They may be of several deliveries."""
    known = [parameters.get(code) or Parameter(code, code, "") for code in readings.texts["parameter"].texts]
    ranges = {
        "impossible_value": np.array([one.possible or ANY_VALUE for one in known], float).reshape(-1, 2),
        "unusual_value": np.array([one.usual or (np.nan, np.nan) for one in known], float).reshape(-1, 2),
    }
    checks = [_Check(name, rule, ranges.get(name)) for name, rule in built_in_expectations(now).items()]
    checks = [check for check in checks if check_values or check.ranges is None]
    failing, validations = _failing(readings, checks), list[Validation]()
    for check in checks:
        failed = failing[check.name] & readings.is_open  # a reading is held by its first rule alone
        validations += _tally(readings, check, failed)
        if check.rule.action == "hold":
            readings.hold(failed, check.name, partial(_reasons, readings, check.name, known))
        else:
            readings.add_flag(failed, "unusual")
    _hold_codes(readings)
    return validations


def _hold_codes(readings: Readings) -> None:
    """A repeated -9 may be within range, but is in doubt where the file has no other negative of that parameter."""
    values = readings.numbers["value"]
    rows = np.flatnonzero((values < 0) & readings.is_open)
    negatives = pd.DataFrame({"is_code": np.isin(values[rows], _NO_RESULT_CODES)})
    of_one_kind = negatives.groupby([readings.numbers["arrival"][rows], readings.texts["parameter"].codes[rows]])
    is_a_habit = of_one_kind["is_code"].transform("all") & (of_one_kind["is_code"].transform("size") > 1)
    reason = "it may be a code for no result: add it to the source's `missing`"
    readings.close(rows[is_a_habit.to_numpy(bool)], Verdict(HELD, "no_result_code", reason))


def _failing(readings: Readings, checks: list[_Check]) -> dict[str, np.ndarray]:
    failing = {check.name: np.zeros(len(readings), bool) for check in checks}
    open_rows = np.flatnonzero(readings.is_open)
    for start in range(0, len(open_rows), _ROWS_AT_ONCE):
        rows = open_rows[start : start + _ROWS_AT_ONCE]
        batch = frame_of(readings, rows, ["station_id", "sampled_at"])
        for check in checks:
            if check.ranges is not None:
                low, high = check.ranges[readings.texts["parameter"].codes[rows]].T
                batch[check.rule.column] = (readings.numbers["value"][rows] - low) / (high - low)
        for name, result in results_of({check.name: check.rule for check in checks}, batch).items():
            failing[name][rows[result.result["unexpected_index_list"]]] = True
    return failing


def _tally(readings: Readings, check: _Check, failed: np.ndarray) -> Iterator[Validation]:
    """One row for each delivery, and in a check of values for each of its parameters that has a range."""
    rule, codes, is_checked = check.rule, readings.texts["parameter"], readings.is_open
    labels, groups = [(rule.column, _span(rule.arguments.values()))], np.zeros(1, np.int8)
    if check.ranges is not None:
        is_checked &= ~np.isnan(check.ranges[:, 0])[codes.codes]
        labels, groups = list(zip(codes.texts, map(_span, check.ranges.tolist()), strict=True)), codes.codes[is_checked]
    places, keys = pd.factorize(readings.numbers["arrival"][is_checked].astype(np.int64) * len(labels) + groups)
    counts, failures = np.bincount(places), np.bincount(places[failed[is_checked]], minlength=len(keys))
    for key, count, failure in zip(keys.tolist(), counts.tolist(), failures.tolist(), strict=True):
        arrival, (checked, bounds) = key // len(labels), labels[key % len(labels)]
        yield Validation(
            arrival, check.name, checked, rule.expectation, bounds, rule.recorded_action, not failure, count, failure
        )


def _reasons(readings: Readings, rule: str, parameters: list[Parameter], rows: np.ndarray) -> list[str]:
    if rule == "no_station":
        return ["the row has no station"] * len(rows)
    if rule == "impossible_date":
        return list(map(_why_undatable, readings.numbers["sampled_at"][rows].tolist()))
    pairs = list(
        zip(readings.texts["parameter"].codes[rows].tolist(), readings.numbers["value"][rows].tolist(), strict=True)
    )
    reasons = {(place, value): _why_impossible(parameters[place], value) for place, value in set(pairs)}
    return [reasons[pair] for pair in pairs]


def _span(bounds: Iterable[object]) -> str | None:
    return " to ".join(f"{bound:.12g}" if isinstance(bound, float) else str(bound)[:10] for bound in bounds) or None


def _why_impossible(parameter: Parameter, value: float) -> str:
    low, high = parameter.possible or ANY_VALUE
    if value in _NO_RESULT_CODES:
        cause = "it may be a code for no result: add it to the source's `missing`"
    elif value < low:
        cause = "a minus sign may be a slip, or stand for `<`, which the source's `negative_means` can say"
    elif parameter.in_percent and value <= 200:
        cause = "it may be % saturation, or the row may be shifted"
    elif _EXCEL_SERIALS[0] <= value <= _EXCEL_SERIALS[1]:
        cause = "a spreadsheet may have turned it into a date"
    else:
        cause = "a decimal mark may be lost, or the unit or the column wrong"
    unit = "" if parameter.code == "ph" else f" {parameter.unit}"
    span = f"outside {low:g} to {high:,.12g}{unit}" if high < ANY_VALUE[1] or value > high else "negative"
    return f"{parameter.code} of {value:g} is {span}; {cause}"


def _why_undatable(moment: datetime) -> str:
    return f"{moment.date()} is {'in the future' if moment.year > 1900 else 'before rivers were monitored'}"
