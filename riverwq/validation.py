"""Holding a delivery's values to the expectation suites, with Great Expectations."""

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

from riverwq.reading.ledger import Ledger
from schemas.expectations import Expectation, parameter_suite, sample_suite
from schemas.parameters import PARAMETERS, Parameter

# Only the complete format lists every failing row; the other keys spare the work that it adds.
_RESULT_FORMAT = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 0,
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
}
_EXCEL_SERIALS = (36_526, 55_000)  # the years 2000 to 2050


def validate(ledger: Ledger, now: datetime, check_values: bool = True) -> pd.DataFrame:
    """Quarantine or flag the values that fail, and return one row for each expectation."""
    rows = np.flatnonzero(ledger.open)
    keys = ledger.values[["station_id", "sampled_at"]].iloc[rows].reset_index(drop=True)
    # Great Expectations compares times one by one in Python unless they are in nanoseconds, which span 1677 to 2262.
    keys["sampled_at"] = keys["sampled_at"].clip(datetime(1700, 1, 1), datetime(2200, 1, 1)).dt.as_unit("ns")
    results = _apply(sample_suite(now), keys, ledger, rows)
    for code, parameter in PARAMETERS.items() if check_values else ():
        rows = ledger.rows_of(code)
        batch = pd.DataFrame({code: ledger.values["value"].to_numpy()[rows]})
        results += _apply(parameter_suite(parameter), batch, ledger, rows)
    return pd.DataFrame(results)


@cache
def _batches() -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("deliveries")
    return source.add_dataframe_asset("values").add_batch_definition_whole_dataframe("delivery")


def _apply(suite: list[Expectation], batch: pd.DataFrame, ledger: Ledger, rows: np.ndarray) -> list[dict[str, Any]]:
    if batch.empty:
        return []
    failing = _failing_rows(suite, batch)
    for expectation in suite:
        failed = rows[failing[expectation.rule]]
        if expectation.quarantines:
            ledger.hold(failed, expectation.rule, _MESSAGES[expectation.rule])
        elif len(failed):
            ledger.set("flag", failed, "unusual")
    return [
        {
            "rule": expectation.rule,
            "checked": expectation.column,
            "expectation": expectation.kind,
            "bounds": " to ".join(str(bound)[:10] for bound in expectation.arguments.values()) or None,
            "action": "quarantine" if expectation.quarantines else "flag",
            "success": not len(failing[expectation.rule]),
            "values_checked": len(batch),
            "values_failed": len(failing[expectation.rule]),
        }
        for expectation in suite
    ]


def _failing_rows(suite: list[Expectation], batch: pd.DataFrame) -> dict[str, np.ndarray]:
    definition = _batches()
    expectations = [
        getattr(gx.expectations, one.kind)(column=one.column, meta={"rule": one.rule}, **one.arguments) for one in suite
    ]
    outcome = definition.get_batch({"dataframe": batch}).validate(
        gx.ExpectationSuite("riverwq", expectations=expectations), result_format=_RESULT_FORMAT
    )
    failing = {}
    for result in outcome.results:  # in no particular order
        rule = result.expectation_config.meta["rule"]
        # An expectation that could not run has an empty result, which would look like no bad rows.
        if "unexpected_index_list" not in result.result:
            raise RuntimeError(f"Great Expectations could not check {rule}: {result.exception_info}")
        failing[rule] = np.array(result.result["unexpected_index_list"], np.intp)
    return failing


def _why_impossible(parameter: Parameter, value: float) -> str:
    low, high = parameter.possible
    if value in (-9, -99, -999, -9999, -99999, 9999, 99999, 999999):
        cause = "it may be a code for no result: add it to the source's `missing`"
    elif value < low:
        cause = "a minus sign may stand for `<`, or be a slip"
    elif parameter.code == "o2" and value <= 200:
        cause = "it may be % saturation, or the row may be shifted"
    elif _EXCEL_SERIALS[0] <= value <= _EXCEL_SERIALS[1]:
        cause = "a spreadsheet may have turned it into a date"
    else:
        cause = "a decimal mark may be lost, or the unit or the column wrong"
    unit = "" if parameter.code == "ph" else f" {parameter.unit}"
    return f"{parameter.code} of {value:g} is outside {low:g} to {high:,}{unit}; {cause}"


def _impossible_values(held: pd.DataFrame) -> list[str]:
    pairs = zip(held["parameter"], held["value"], strict=True)
    return [_why_impossible(PARAMETERS[code], value) for code, value in pairs]


def _impossible_dates(held: pd.DataFrame) -> list[str]:
    return [
        f"{day.date()} is {'in the future' if day.year > 1900 else 'before rivers were monitored'}"
        for day in held["sampled_at"]
    ]


_MESSAGES: dict[str, Any] = {
    "no_station": "the row has no station",
    "impossible_date": _impossible_dates,
    "impossible_value": _impossible_values,
}
