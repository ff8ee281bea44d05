"""A workspace's own expectations, on values and on a delivery as a whole."""

from collections.abc import Iterator, Mapping

import numpy as np

from riverwq.intake.expectations import Validation, class_of, frame_of, is_of_each_row, results_of
from riverwq.reading.readings import HELD, Readings, Verdict
from schemas.expectations import COLUMNS, OwnExpectation


def validate_own(readings: Readings, arrival: int, rules: Mapping[str, OwnExpectation]) -> Iterator[Validation]:
    of_delivery = np.flatnonzero(readings.numbers["arrival"] == arrival) if rules else np.empty(0, int)
    for name, rule in rules.items() if len(of_delivery) else ():
        rows = of_delivery[readings.is_open[of_delivery]]
        if rule.parameter:
            rows = rows[readings.texts["parameter"].at(rows).map(rule.parameter.__eq__)]
        if len(rows) or not is_of_each_row(name, rule):
            yield _apply(readings, arrival, rows, name, rule)


def _apply(readings: Readings, arrival: int, rows: np.ndarray, name: str, rule: OwnExpectation) -> Validation:
    result = results_of({name: rule}, frame_of(readings, rows, COLUMNS).astype({"station_id": object}))[name]
    terms = ", ".join(f"{key} = {value}" for key, value in rule.arguments.items())[:200]
    if is_of_each_row(name, rule):
        checked, failed = rule.parameter or rule.column, rows[result.result["unexpected_index_list"]]
    else:
        checked, failed = "delivery", rows
        terms += f"; found {str(result.result.get('observed_value'))[:100]}"
    failed = rows[:0] if result.success else failed  # with `mostly`, some rows may fail an expectation that is met
    if rule.action == "hold":
        readings.close(failed, Verdict(HELD, name, f"it fails validations.{name} ({terms})"))
    elif checked != "delivery":
        readings.add_flag(failed, name)
    kind = class_of(name, rule).__name__
    return Validation(
        arrival, name, checked, kind, terms, rule.recorded_action, bool(result.success), len(rows), len(failed)
    )


def check_own(rules: Mapping[str, OwnExpectation]) -> None:
    """Try each expectation on one made-up reading, so that a mistake in it is told before anything is stored."""
    numbers = {"sampled_at": np.array(["2000-01-01"], "datetime64[us]"), "value": np.ones(1)}
    example = frame_of(Readings.of(1, numbers, {}), np.zeros(1, int), COLUMNS)
    texts = example.select_dtypes("category").columns
    for name, rule in rules.items():
        results_of({name: rule}, example.assign(**dict.fromkeys(texts, "text")))
