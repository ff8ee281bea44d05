"""Results whose size shows that they are not in the unit that is stated or assumed."""

from dataclasses import dataclass, replace

import numpy as np

from riverwq.reading.detection.contents import ROWS_COMPARED
from riverwq.reading.plan import Label, Results
from riverwq.reading.readings import HELD, Verdict
from riverwq.reading.table import Table
from schemas.sources import Source

_LEAST_VALUES = 5  # distinct ones, so that a slip or a repeated code such as 9999 does not count
_LEAST_SHARE = 0.1
_ADVICE = "state its unit in the source's `columns` or `parameters`"


@dataclass(frozen=True)
class _Family:
    """Parameters that a lab tends to report in one unit."""

    codes: tuple[str, ...]
    other_unit: str


_FAMILIES = (
    _Family(("nh4", "no3", "no2", "po4", "nox", "tn", "tdn", "tkn", "tp", "tdp", "silica"), "µg/L"),
    _Family(("ca", "mg", "na", "k"), "µg/L"),
    _Family(("water_temp",), "°F"),
    _Family(("o2",), "%"),
)


def other_unit_of(code: str) -> str | None:
    """The unit that this parameter is often given in, beside the stored one."""
    return next((family.other_unit for family in _FAMILIES if code in family.codes), None)


def with_magnitudes(table: Table, columns: list[Results], source: Source) -> list[Results]:
    """One value that is too high is left to validation. Where many are, the others of that column are wrong too."""
    values = [_stored_values(table, results, source) for results in columns]
    unitless = [
        (label, own)
        for results, by_label in zip(columns, values, strict=True)
        for label, own in zip(results.labels, by_label, strict=True)
        if label.is_unit_assumed
    ]
    too_high: dict[str, str] = {}  # by code, the name of the results that put its family in doubt
    for family in _FAMILIES:
        for label, own in unitless:
            parameter = label.conversion.parameter
            if parameter.code in family.codes and _many_exceed(own, parameter.usual):
                too_high |= dict.fromkeys(family.codes, label.raw_name)

    def judged(label: Label, own: np.ndarray) -> Label:
        name, parameter = label.raw_name, label.conversion.parameter
        if label.is_unit_assumed and parameter.code in too_high and not label.conversion.fault:
            cause = f"{name!r} has no unit, and the values of {too_high[parameter.code]!r} are too high for"
            return _held(label, f"{cause} {parameter.unit}")
        if _many_exceed(own, parameter.possible):
            return _held(label, f"many values of {name!r} are impossible in {label.conversion.unit}")
        return label

    return [
        replace(results, labels=tuple(map(judged, results.labels, by_label, strict=True)))
        for results, by_label in zip(columns, values, strict=True)
    ]


def _stored_values(table: Table, results: Results, source: Source) -> list[np.ndarray]:
    """For each label, its values in the stored unit. A label that is not judged has none."""
    codes, _ = table.labels(results.position, results.label_columns, source)
    written = table.numbers(results.position, source).values(results.decimal)
    step = 1 + len(written) // ROWS_COMPARED
    codes, written = codes[::step], written[::step]
    return [
        written[(codes == place) & ~np.isnan(written)] * label.conversion.scale + label.conversion.shift
        if label.conversion.parameter.is_catalogued and not label.verdict and label.count >= _LEAST_VALUES
        else written[:0]
        for place, label in enumerate(results.labels)
    ]


def _many_exceed(values: np.ndarray, bounds: tuple[float, float] | None) -> bool:
    above = values[values > bounds[1]] if bounds else values[:0]
    return len(above) > _LEAST_SHARE * len(values) and len(np.unique(above)) >= _LEAST_VALUES


def _held(label: Label, cause: str) -> Label:
    fault = f"{cause}; {_ADVICE}"
    conversion = replace(label.conversion, rule="likely_other_unit", fault=fault)
    return replace(label, conversion=conversion, verdict=label.verdict or Verdict(HELD, conversion.rule, fault))
