"""Holding readings to expectations, with Great Expectations. Its cost does not depend on the number of parameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.expectation import (
    ColumnMapExpectation,
    ColumnPairMapExpectation,
    MulticolumnMapExpectation,
)

from riverwq.reading.readings import HELD, Readings, Verdict
from schemas.errors import UsageError
from schemas.expectations import COLUMNS, OwnExpectation, built_in_expectations
from schemas.parameters import ANY_VALUE, Parameter

# Only the complete format lists every failing row; the other keys spare the work that it adds.
_RESULT_FORMAT = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 0,
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
}
_OF_EACH_ROW = (ColumnMapExpectation, ColumnPairMapExpectation, MulticolumnMapExpectation)
_ROWS_AT_ONCE = 2_000_000
_EXCEL_SERIALS = (36_526, 55_000)  # the years 2000 to 2050
_NO_RESULT_CODES = (-9, -99, -999, -9999, -99999, 9999, 99999, 999999)


@dataclass(frozen=True)
class Validation:
    """A row of the stored `validations`."""

    arrival: int
    rule: str
    checked: str
    expectation: str
    bounds: str | None
    action: str
    success: bool
    values_checked: int
    values_failed: int


def validate(
    readings: Readings, parameters: Mapping[str, Parameter], now: datetime, check_values: bool = True
) -> list[Validation]:
    """Hold or flag the readings that fail a built-in expectation. They may be of several deliveries."""
    rules = {
        name: rule
        for name, rule in built_in_expectations(now).items()
        if check_values or "range" not in str(rule.column)
    }
    codes = readings.texts["parameter"]
    known = [parameters.get(code) or Parameter(code, code, "") for code in codes.texts]
    ranges = {
        "impossible_value": np.array([one.possible or ANY_VALUE for one in known], float).reshape(-1, 2),
        "unusual_value": np.array([one.usual or (np.nan, np.nan) for one in known], float).reshape(-1, 2),
    }
    failing = {name: np.zeros(len(readings), bool) for name in rules}
    open_rows = np.flatnonzero(readings.is_open)
    for rows in (open_rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(open_rows), _ROWS_AT_ONCE)):
        batch = _frame(readings, rows, ["station_id", "sampled_at"])
        for name, bounds in ranges.items() if check_values else ():
            low, high = bounds[codes.codes[rows]].T
            batch[rules[name].column] = (readings.numbers["value"][rows] - low) / (high - low)
        for name, result in _results(rules, batch).items():
            failing[name][rows[result.result["unexpected_index_list"]]] = True

    def impossible_values(rows: np.ndarray) -> list[str]:
        pairs = list(zip(codes.codes[rows].tolist(), readings.numbers["value"][rows].tolist(), strict=True))
        reasons = {pair: _why_impossible(known[pair[0]], pair[1]) for pair in set(pairs)}
        return [reasons[pair] for pair in pairs]

    reasons = {
        "no_station": lambda rows: ["the row has no station"] * len(rows),
        "impossible_date": lambda rows: [_why_undatable(day) for day in readings.numbers["sampled_at"][rows].tolist()],
        "impossible_value": impossible_values,
    }
    validations: list[Validation] = []
    for name, rule in rules.items():
        is_checked = readings.is_open & (~np.isnan(ranges[name][:, 0])[codes.codes] if name in ranges else True)
        labels = (
            [(one.code, _span(bounds)) for one, bounds in zip(known, ranges[name].tolist(), strict=True)]
            if name in ranges
            else [(str(rule.column), _span(rule.arguments.values()))]
        )
        groups = codes.codes if name in ranges else np.zeros(len(readings), np.int8)
        validations += _tally(
            name, rule, readings.numbers["arrival"][is_checked], groups[is_checked], labels, failing[name][is_checked]
        )
        if rule.action == "hold":
            readings.hold(failing[name], name, reasons[name])
        else:
            readings.add_flag(failing[name] & is_checked, "unusual")
    return validations


def validate_own(readings: Readings, arrival: int, rules: Mapping[str, OwnExpectation]) -> Iterator[Validation]:
    """Apply a workspace's own expectations to one delivery."""
    of_delivery = np.flatnonzero(readings.numbers["arrival"] == arrival)
    for name, rule in rules.items():
        rows = of_delivery[readings.is_open[of_delivery]]
        if rule.parameter:
            rows = rows[readings.texts["parameter"].at(rows).map(rule.parameter.__eq__)]
        is_of_each_row = issubclass(_class_of(name, rule), _OF_EACH_ROW)
        if not len(rows) and (is_of_each_row or not len(of_delivery)):
            continue
        result = _results({name: rule}, _frame(readings, rows, COLUMNS).astype({"station_id": object}))[name]
        terms = ", ".join(f"{key} = {value}" for key, value in rule.arguments.items())[:200]
        if is_of_each_row:
            failed, checked = (
                rows[result.result["unexpected_index_list"]] if not result.success else rows[:0],
                rule.parameter or str(rule.column),
            )
        else:
            failed, checked = rows[: 0 if result.success else None], "delivery"
            terms += f"; found {str(result.result.get('observed_value'))[:100]}"
        if rule.action == "hold":
            readings.close(failed, Verdict(HELD, name, f"it fails validations.{name} ({terms})"))
        elif is_of_each_row:
            readings.add_flag(failed, name)
        yield Validation(
            arrival,
            name,
            checked,
            _class_of(name, rule).__name__,
            terms,
            _action(rule),
            bool(result.success),
            len(rows),
            len(failed),
        )


def check_own(rules: Mapping[str, OwnExpectation]) -> None:
    """Try each expectation on one made-up reading, so that a mistake in it is told before anything is stored."""
    numbers = {"sampled_at": np.array(["2000-01-01"], "datetime64[us]"), "value": np.ones(1)}
    example = _frame(Readings.of(1, numbers, {}), np.zeros(1, int), COLUMNS)
    texts = example.select_dtypes("category").columns
    for name, rule in rules.items():
        _results({name: rule}, example.assign(**dict.fromkeys(texts, "text")))


def _frame(readings: Readings, rows: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {
            name: readings.numbers[name][rows]
            if name in readings.numbers
            else readings.texts[name].at(rows).to_arrow().to_pandas()
            for name in columns
        }
    )
    # Great Expectations compares times one by one in Python unless they are in nanoseconds, which span 1677 to 2262.
    return frame.assign(
        sampled_at=frame["sampled_at"].clip(datetime(1700, 1, 1), datetime(2200, 1, 1)).dt.as_unit("ns")
    )


@cache
def _batches() -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("deliveries")
    return source.add_dataframe_asset("readings").add_batch_definition_whole_dataframe("delivery")


def _class_of(name: str, rule: OwnExpectation) -> type:
    """Great Expectations writes both ExpectColumnValuesToBeBetween and expect_column_values_to_be_between."""
    wanted = rule.expectation.replace("_", "").lower()
    found = [
        one
        for one in dir(gx.expectations)
        if one.lower() == wanted and one.startswith(("ExpectColumn", "ExpectTable", "ExpectCompound", "ExpectMulti"))
    ]
    if not found:
        raise UsageError(f"riverwq.toml: validations.{name}.expectation: Great Expectations has no {rule.expectation}")
    return getattr(gx.expectations, found[0])


def _results(rules: Mapping[str, OwnExpectation], batch: pd.DataFrame) -> dict[str, Any]:
    definition, expectations = _batches(), []
    for name, rule in rules.items():
        kind: Any = _class_of(name, rule)
        column = {"column": rule.column} if "column" in kind.__fields__ else {}
        try:
            expectations.append(kind(**column, **rule.arguments, meta={"rule": name}))
        except (ValueError, TypeError, gx.exceptions.GreatExpectationsError) as error:
            raise UsageError(f"riverwq.toml: validations.{name}: {' '.join(str(error).split())}") from None
    suite = gx.ExpectationSuite("riverwq", expectations=expectations)
    outcome = definition.get_batch({"dataframe": batch}).validate(suite, result_format=_RESULT_FORMAT)
    results = {result.expectation_config.meta["rule"]: result for result in outcome.results}  # in no particular order
    for name, result in results.items():
        # An expectation that could not run has an empty result, which would look like no bad rows.
        if not result.result and not result.success:
            faults = [result.exception_info, *result.exception_info.values()]
            cause = next(
                (
                    fault["exception_message"]
                    for fault in faults
                    if hasattr(fault, "get") and fault.get("exception_message")
                ),
                "",
            )
            raise UsageError(f"riverwq.toml: validations.{name}: Great Expectations could not check it: {cause}")
    return results


def _tally(
    name: str,
    rule: OwnExpectation,
    arrivals: np.ndarray,
    groups: np.ndarray,
    labels: list[tuple[str, str | None]],
    failed: np.ndarray,
) -> Iterator[Validation]:
    """One row for each delivery and group that was checked."""
    keys, distinct = pd.factorize(arrivals.astype(np.int64) * len(labels) + groups)
    counts, failures = np.bincount(keys).tolist(), np.bincount(keys[failed], minlength=len(distinct)).tolist()
    for key, count, failure in zip(distinct.tolist(), counts, failures, strict=True):
        checked, bounds = labels[key % len(labels)]
        yield Validation(
            key // len(labels), name, checked, rule.expectation, bounds, _action(rule), not failure, count, failure
        )


def _action(rule: OwnExpectation) -> str:
    return "quarantine" if rule.action == "hold" else "flag"


def _span(bounds: Any) -> str | None:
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
