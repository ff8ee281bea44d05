"""Each parameter's results as ranges, with one place for each sample."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from riverwq.assessment.irrigation import sodium_adsorption_ratio
from riverwq.limits.ranges import JUST, Ranges, through
from schemas.parameters import FRACTIONS, NON_DETECT_SHARE, PARAMETERS, Catalogue

COUNT_UNIT = "per 100 mL"
_CACO3_PER_MILLIEQUIVALENT = 50.0435


def _hardness(ions: Mapping[str, np.ndarray]) -> np.ndarray:
    return _CACO3_PER_MILLIEQUIVALENT * sum(ions[ion] / (PARAMETERS[ion].equivalent_mass or 1) for ion in ions)  # type: ignore[return-value]


def _sar(ions: Mapping[str, np.ndarray]) -> np.ndarray:
    return sodium_adsorption_ratio(pd.DataFrame(ions)).to_numpy()


# Worked out where they were not measured.
WORKED_OUT: dict[str, tuple[Callable[[Mapping[str, np.ndarray]], np.ndarray], tuple[str, ...]]] = {
    "hardness": (_hardness, ("ca", "mg")),
    "sar": (_sar, ("na", "ca", "mg")),
}


class Results:
    def __init__(self, measurements: pd.DataFrame, samples: int, catalogue: Catalogue) -> None:
        """`measurements` is the frame that riverwq.assessment.tables.Record describes."""
        parameters = measurements["parameter"].array
        ends = np.cumsum(np.bincount(parameters.codes, minlength=len(parameters.categories)))
        rows = np.split(np.argsort(parameters.codes, kind="stable"), ends[:-1])
        self._rows = {code: own for code, own in zip(parameters.categories, rows, strict=True) if len(own)}
        self._sample, self._value, self._bound = (
            measurements[name].to_numpy() for name in ("sample", "value", "bound")
        )
        self._samples, self.catalogue = samples, catalogue

    def has(self, code: str) -> bool:
        """Whether any sample has a result that can stand for this parameter."""
        is_worked_out = code in WORKED_OUT and all(map(self.has, WORKED_OUT[code][1]))
        return is_worked_out or any(one in self._rows for one in self._forms(code))

    def of(self, code: str) -> Ranges:
        own, *others = self._forms(code)
        found = self._measured(own)
        for other in (other for other in others if other in self._rows):
            found = found.otherwise(_standing_in(self._measured(other), code))
        if code in WORKED_OUT:
            formula, inputs = WORKED_OUT[code]
            found = found.otherwise(through(formula, {name: self.of(name) for name in inputs}))
        return found

    def as_reported(self, code: str, samples: np.ndarray) -> pd.DataFrame:
        """The `parameter`, `value` and `bound` that `of` went by in these samples; null where it was worked out."""
        forms, place = self._forms(code), np.full(self._samples, -1)
        form = np.full(self._samples, -1)
        for number, one in reversed(list(enumerate(forms))):
            rows = self._rows.get(one, np.empty(0, int))
            place[self._sample[rows]], form[self._sample[rows]] = rows, number
        place, is_found = place[samples], place[samples] >= 0
        return pd.DataFrame(
            {
                "parameter": pd.Categorical.from_codes(form[samples], forms),
                "value": np.where(is_found, self._value[place], np.nan),
                "bound": np.where(is_found, self._bound[place], 0),
            }
        )

    def _forms(self, code: str) -> list[str]:
        """The parameter, and then its other fractions, which stand in for it in this order."""
        element = element_of(code, self.catalogue)
        if not (element in self.catalogue and self.catalogue[element].fractions):
            return [code]
        forms = [f"{element}_total", element, f"{element}_dissolved"]
        return forms if code == element else [code, *(form for form in forms if form != code)]

    def _measured(self, code: str) -> Ranges:
        rows, value = self._rows.get(code, np.empty(0, int)), np.full(self._samples, np.nan)
        at, bound = self._sample[rows], self._bound[rows]
        value[at] = self._value[rows]
        if not bound.any():
            return Ranges.exact(value)
        low, high = value.copy(), value.copy()
        below, above = at[bound < 0], at[bound > 0]
        limit = np.nan_to_num(value[below], nan=np.inf)
        value[below] *= NON_DETECT_SHARE
        low[below], high[below] = np.where(limit > 0, 0, -np.inf), limit * (1 - JUST * np.sign(limit))
        low[above], high[above] = np.nan_to_num(value[above] * (1 + JUST)), np.inf
        if code in self.catalogue and self.catalogue[code].unit == COUNT_UNIT:
            high[below[limit <= 1]] = 0  # fewer than one colony is none
        return Ranges(value, low, high)


def element_of(code: str, catalogue: Catalogue) -> str:
    """zn for zn_total. Any other code is its own."""
    element, _, fraction = code.rpartition("_")
    return element if fraction in FRACTIONS and element in catalogue and catalogue[element].fractions else code


def _standing_in(other: Ranges, wanted: str) -> Ranges:
    """No fraction is more than the total, or less than the dissolved part."""
    if wanted.endswith("_dissolved"):
        return other._replace(low=np.minimum(other.low, 0))
    if wanted.endswith("_total"):
        return other._replace(high=np.maximum(other.high, np.inf))
    return other
