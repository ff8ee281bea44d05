"""WQI profiles: a weight and a standard for each parameter, and the classes of the index."""

from pydantic import Field

from schemas.declarations import Section

# The upper bound of each class; a bound belongs to the better class.
WQI_BOUNDS = (50, 100, 200, 300)
WQI_CLASSES = ("excellent", "good", "poor", "very poor", "unsuitable")
MOST_PARAMETERS = 60  # in one profile

# The value that rates 0, where it is not zero: neutral water, and oxygen saturation at 0 °C.
IDEALS = {"ph": 7.0, "o2": 14.6}


class Standard(Section):
    weight: float = Field(gt=0)
    standard: float = Field(gt=0)
    ideal: float | None = None
    unit: str | None = Field(None, exclude=True)  # riverwq.limits.units converts to the stored one, before any use

    def ideal_of(self, code: str) -> float:
        return IDEALS.get(code, 0.0) if self.ideal is None else self.ideal

    def limits_of(self, code: str) -> tuple[float, float]:
        """The range of values that pass."""
        ideal = self.ideal_of(code)
        if code == "ph":
            reach = abs(self.standard - ideal)
            return round(ideal - reach, 9), round(ideal + reach, 9)
        if code == "o2" or ideal > self.standard:
            return self.standard, float("inf")
        return float("-inf"), self.standard


Profile = dict[str, Standard]

_WEIGHTS = {"nh4": 3, "bod5": 3, "tss": 4, "o2": 4, "no3": 2, "no2": 2, "so4": 2, "po4": 1, "cl": 1}


def _profile(standards: tuple[float, ...], ideal: float | None) -> Profile:
    return {
        code: Standard(weight=weight, standard=standard, ideal=ideal)
        for (code, weight), standard in zip(_WEIGHTS.items(), standards, strict=True)
    }


PROFILES = {
    # The project's choice, of the order of European limits. They are nobody's legal limits.
    "default": _profile((0.5, 3, 25, 5, 50, 0.5, 250, 0.5, 250), ideal=None),
    # Masood et al. print no standards. These are a stand-in, fitted to their class shares, with their
    # formula, under which more oxygen is worse.
    "paper": _profile((4, 5, 50, 6, 50, 3.3, 250, 1, 600), ideal=0),
}
