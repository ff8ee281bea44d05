"""How a result with a given name and unit becomes a stored value."""

import math
from dataclasses import dataclass, replace
from functools import cache

from riverwq.reading.names import DERIVED, NITRATE_PLUS_NITRITE, STANDS_FOR, Meaning, understand_unit
from riverwq.reading.units import stored_unit, to_stored
from schemas.parameters import PARAMETERS

EC_20_TO_25 = 1.116  # ISO 7888, for natural waters
_USUAL_BASIS = {"alkalinity": "caco3", "nox": "n"}
SPELLED_UNITS = (
    "unknown", "pH", "°C", "°F", "K", "m3/s", "ft3/s", "L/s", "m3/h", "m3/d", "meq/L", "µeq/L", "mmol/L", "µmol/L",
    *(unit + at for at in ("", " at 20 °C") for unit in ("µS/cm", "mS/m", "mS/cm")),
    *(unit + basis for basis in ("", " as N", " as P", " as S", " as NH3", " as CaCO3") for unit in ("mg/L", "µg/L")),
)  # fmt: skip


@dataclass(frozen=True)
class Conversion:
    parameter: str
    scale: float = 1.0
    shift: float = 0.0
    preference: int = 0
    assumed: str = ""  # what the file did not say
    fault: str = ""  # why these values are quarantined
    set_aside: str = ""

    def describe(self) -> str:
        if self.fault or self.set_aside:
            return f"{self.parameter}: {self.fault or self.set_aside}"
        scale = "" if self.scale == 1 else f" × {self.scale:.6g}"
        shift = f" {self.shift:+.6g}" if self.shift else ""
        remarks = [
            "derived" if self.preference >= DERIVED else "",
            f"choice {self.preference % DERIVED + 1}" if self.preference % DERIVED else "",
            self.assumed and f"assumed {self.assumed}",
        ]
        return ", ".join(filter(None, [f"{self.parameter}{scale}{shift}", *remarks]))


def conversion(meaning: Meaning, unit_text: str = "", *qualifiers: str) -> Conversion:
    """`unit_text` is the unit written beside the value; qualifiers are a basis or a fraction.

    The value's own unit outranks the name's, and the name's basis outranks the value's: agencies
    mislabel the basis of a code, but not its scale.
    """
    name = meaning.name or ""
    parameter = PARAMETERS[STANDS_FOR.get(name, name)]
    beside = understand_unit(unit_text)
    labels = [meaning, beside, *map(understand_unit, qualifiers)]
    unit = beside.unit or meaning.unit
    unknown = beside.unknown_unit or (None if beside.unit else meaning.unknown_unit)
    if unknown:
        return Conversion(parameter.code, fault=f"the unit {unknown!r} is unknown")
    if unit and unit.kind == "percent" and parameter.code == "o2":
        return Conversion(parameter.code, set_aside="oxygen as % saturation is not a concentration")

    basis = next((label.basis for label in labels if label.basis), None)
    stored = to_stored(parameter, replace(unit or stored_unit(parameter), basis=basis or _USUAL_BASIS.get(name)))
    if stored is None:
        stated = repr(unit_text) if beside.unit else "in the name" + (f", as {basis.upper()}," if basis else "")
        return Conversion(parameter.code, fault=f"the unit {stated} is not one of {parameter.title.lower()}")

    at_20 = parameter.code == "ec" and any(label.at_20_degrees for label in labels)
    derived = NITRATE_PLUS_NITRITE if name == "nox" else DERIVED * (name in STANDS_FOR or at_20 or meaning.calculated)
    # Only an ion is dissolved or total.
    choice = meaning.choice or (max(label.choice for label in labels) if parameter.charge else 0)
    assumed = [parameter.unit] if unit is None and parameter.code != "ph" else []
    if basis is None and stored.kind == "mass" and (parameter.element in ("n", "p") or name in _USUAL_BASIS):
        assumed.append(f"as {_USUAL_BASIS.get(name, parameter.code).upper()}".replace("CACO", "CaCO"))
    scale = stored.scale * (EC_20_TO_25 if at_20 else 1)
    return Conversion(parameter.code, scale, stored.shift, derived + min(choice, DERIVED - 1), " ".join(assumed))


@cache
def spelled_unit(found: Conversion) -> str:
    """A unit that reads a value the same way, so that a lab can correct it in its own units."""
    for unit in SPELLED_UNITS[1:] if not found.fault else ():
        again = conversion(Meaning(found.parameter), unit)
        if not again.fault and math.isclose(again.scale, found.scale) and again.shift == found.shift:
            return unit
    return SPELLED_UNITS[0]
