"""The expectations that every delivery is held to, generated from the parameter catalogue."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from schemas.parameters import Parameter

EARLIEST_SAMPLE = datetime(1850, 1, 1)


@dataclass(frozen=True)
class Expectation:
    rule: str
    kind: str  # the name of a Great Expectations class
    column: str
    arguments: dict[str, Any]
    quarantines: bool = True  # otherwise the value is accepted, and flagged


def _between(rule: str, column: str, bounds: tuple[Any, Any], quarantines: bool = True) -> Expectation:
    # Both bounds always: a minimum alone passes infinity.
    arguments = {"min_value": bounds[0], "max_value": bounds[1]}
    return Expectation(rule, "ExpectColumnValuesToBeBetween", column, arguments, quarantines)


def sample_suite(now: datetime) -> list[Expectation]:
    latest = now + timedelta(days=1)  # times are local, and the lab may be a day ahead of this machine
    return [
        Expectation("no_station", "ExpectColumnValuesToNotBeNull", "station_id", {}),
        _between("impossible_date", "sampled_at", (EARLIEST_SAMPLE, latest)),
    ]


def parameter_suite(parameter: Parameter) -> list[Expectation]:
    return [
        _between("impossible_value", parameter.code, parameter.possible),
        _between("unusual_value", parameter.code, parameter.usual, quarantines=False),
    ]
