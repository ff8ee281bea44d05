"""The expectations that deliveries are held to: the built-in ones, and a workspace's own."""

from datetime import datetime, timedelta
from typing import Any, Literal, Self

from pydantic import ConfigDict, model_validator

from schemas.declarations import Section

EARLIEST_SAMPLE = datetime(1850, 1, 1)
RESERVED_RULES = ("no_station", "impossible_date", "impossible_value", "unusual_value", "rejected_by_lab")
# The columns of a delivery's readings that a workspace's own expectations can check.
COLUMNS = (
    "station_id", "sampled_at", "parameter", "value", "censoring", "detection_limit", "raw_name", "raw_value",
    "raw_unit", "fraction", "method", "depth_m", "medium", "sample_type", "qualifiers",
)  # fmt: skip


class OwnExpectation(Section):
    """A [validations.NAME] block. Its other keys, such as min_value, are the expectation's own arguments."""

    model_config = ConfigDict(extra="allow")

    expectation: str
    column: str = "value"
    parameter: str | None = None  # only the readings of this parameter are checked
    sources: list[str] = []  # only the deliveries of these sources are checked
    action: Literal["hold", "flag"] = "flag"

    @model_validator(mode="after")
    def _runs_no_code(self) -> Self:
        if "row_condition" in self.arguments:
            raise ValueError("row_condition is not supported; choose readings with `parameter` and `sources`")
        return self

    @property
    def recorded_action(self) -> str:
        return "quarantine" if self.action == "hold" else "flag"

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


def built_in_expectations(now: datetime) -> dict[str, OwnExpectation]:
    """A value's place in its parameter's range runs from 0 to 1, so one expectation serves for all parameters."""
    latest = now + timedelta(days=1)  # times are local, and the lab may be a day ahead of this machine
    between = "ExpectColumnValuesToBeBetween"
    in_range = {"expectation": between, "min_value": 0, "max_value": 1}
    in_time = {"expectation": between, "min_value": EARLIEST_SAMPLE, "max_value": latest}
    rules: dict[str, dict[str, Any]] = {
        "no_station": {"expectation": "ExpectColumnValuesToNotBeNull", "column": "station_id", "action": "hold"},
        "impossible_date": in_time | {"column": "sampled_at", "action": "hold"},
        "impossible_value": in_range | {"column": "place_in_possible_range", "action": "hold"},
        "unusual_value": in_range | {"column": "place_in_usual_range", "action": "flag"},
    }
    return {name: OwnExpectation(**rule) for name, rule in rules.items()}
