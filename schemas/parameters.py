"""The catalogue of parameters: stored unit, limits and chemistry."""

from dataclasses import dataclass

ATOMIC_MASS = {"n": 14.0067, "p": 30.97376, "s": 32.065}
CACO3_EQUIVALENT_MASS = 50.0435


@dataclass(frozen=True)
class Parameter:
    code: str
    title: str
    unit: str
    possible: tuple[float, float]  # outside it, a value is quarantined
    usual: tuple[float, float]  # outside it, a value is accepted and flagged
    molar_mass: float | None = None
    charge: int = 0
    element: str | None = None  # labs may report the ion as the mass of this element
    replicate_gap: float | None = None  # for scales with no true zero, where "twofold" means nothing

    @property
    def equivalent_mass(self) -> float | None:
        """Milligrams in one milliequivalent."""
        return self.molar_mass / abs(self.charge) if self.molar_mass and self.charge else None


# The possible ranges admit estuaries, brines and raw sewage: a pollution spike is data.
PARAMETERS = {
    parameter.code: parameter
    for parameter in (
        Parameter("ec", "Electrical conductivity at 25 °C", "µS/cm", (0, 250_000), (5, 60_000)),
        Parameter("ph", "pH", "pH", (0, 14), (4, 10.5), replicate_gap=1),
        Parameter("discharge", "Discharge", "m³/s", (0, 400_000), (0, 100_000)),
        Parameter("water_temp", "Water temperature", "°C", (-5, 60), (-1, 38), replicate_gap=5),
        Parameter("tds", "Total dissolved solids", "mg/L", (0, 400_000), (3, 40_000)),
        Parameter("hco3", "Bicarbonate", "mg/L", (0, 30_000), (0, 1_500), 61.017, -1),
        Parameter("cl", "Chloride", "mg/L", (0, 200_000), (0, 20_000), 35.453, -1),
        Parameter("so4", "Sulphate", "mg/L", (0, 100_000), (0, 5_000), 96.063, -2, "s"),
        Parameter("ca", "Calcium", "mg/L", (0, 30_000), (0, 1_000), 40.078, 2),
        Parameter("mg", "Magnesium", "mg/L", (0, 30_000), (0, 1_500), 24.305, 2),
        Parameter("na", "Sodium", "mg/L", (0, 130_000), (0, 12_000), 22.990, 1),
        Parameter("k", "Potassium", "mg/L", (0, 9_000), (0, 500), 39.098, 1),
        Parameter("nh4", "Ammonium", "mg/L", (0, 5_000), (0, 50), 18.0385, 1, "n"),
        Parameter("no3", "Nitrate", "mg/L", (0, 5_000), (0, 250), 62.0025, -1, "n"),
        Parameter("no2", "Nitrite", "mg/L", (0, 900), (0, 10), 46.0055, -1, "n"),
        Parameter("po4", "Orthophosphate", "mg/L", (0, 5_000), (0, 30), 94.9714, -3, "p"),
        Parameter("bod5", "Five-day biochemical oxygen demand", "mg/L", (0, 9_000), (0, 100)),
        Parameter("tss", "Total suspended solids", "mg/L", (0, 1_000_000), (0, 5_000)),
        Parameter("o2", "Dissolved oxygen", "mg/L", (0, 30), (0.01, 22), 31.9988),
    )
}
CODES = tuple(PARAMETERS)
MAJOR_IONS = ("ca", "mg", "na", "hco3", "cl", "so4")
MINOR_IONS = ("k", "no3")
NON_DETECT_SHARE = 0.5  # of its limit, wherever a non-detect must be a number
