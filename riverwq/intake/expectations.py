"""Running expectations with Great Expectations, on a frame of readings."""

from collections.abc import Mapping, Sequence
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

from riverwq.reading.readings import Readings
from schemas.errors import UsageError
from schemas.expectations import OwnExpectation

# Only the complete format lists every failing row; the other keys spare the work that it adds.
_RESULT_FORMAT = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 0,
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
}
_OF_EACH_ROW = (ColumnMapExpectation, ColumnPairMapExpectation, MulticolumnMapExpectation)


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


def frame_of(readings: Readings, rows: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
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


def class_of(name: str, rule: OwnExpectation) -> type:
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


def results_of(rules: Mapping[str, OwnExpectation], batch: pd.DataFrame) -> dict[str, Any]:
    definition, expectations = _batches(), []
    for name, rule in rules.items():
        kind: Any = class_of(name, rule)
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


def is_of_each_row(name: str, rule: OwnExpectation) -> bool:
    """As against an expectation on a whole column, such as its mean."""
    return issubclass(class_of(name, rule), _OF_EACH_ROW)
