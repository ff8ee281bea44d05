"""How a result with a given name and unit becomes a stored value."""

from dataclasses import dataclass, replace

from riverwq.reading.spelling.names import Meaning, understand
from riverwq.reading.spelling.units import Unit, parse_unit, spelled
from riverwq.reading.spelling.words import key
from schemas.parameters import Catalogue, Parameter

EC_20_TO_25 = 1.116  # ISO 7888, for natural waters
DERIVED = 20  # added to the preference of a calculated result, so that any measured one comes first

# What a result can be weighed as: its family, and its mass for one mole of the element or for one equivalent.
_WEIGHED_AS = {
    "n": ("n", 14.0067), "no3": ("n", 62.0049), "no2": ("n", 46.0055), "nh4": ("n", 18.0385), "nh3": ("n", 17.0305),
    "p": ("p", 30.97376), "po4": ("p", 94.9714), "p2o5": ("p", 70.972), "s": ("s", 32.065), "so4": ("s", 96.063),
    "si": ("si", 28.0855), "sio2": ("si", 60.084),
    "caco3": ("charge", 50.0435), "hco3": ("charge", 61.017), "ca": ("charge", 20.039), "mg": ("charge", 12.1525),
}  # fmt: skip
_BASIS_SPELLINGS = {"caco3": "CaCO3", "sio2": "SiO2", "si": "Si", "ca": "Ca", "mg": "Mg"}
# Symbols in a unit that only repeat what is measured, as in mg O2/l or mg SS/l.
_SAME_THING = {"o2": ("o",), "bod5": ("o", "o2"), "cod": ("o", "o2"), "tds": ("sd", "nacl")}


@dataclass(frozen=True)
class Conversion:
    parameter: Parameter
    scale: float = 1.0
    shift: float = 0.0
    preference: int = 0  # of a sample's several results for one parameter, the lowest stands
    unit: str = ""  # the unit that the value is read in, with its basis
    assumed: str = ""  # what the file did not say
    rule: str = ""  # where the values cannot be converted: the rule that holds them,
    fault: str = ""  # and why

    def describe(self) -> str:
        if self.fault:
            return f"{self.parameter.code}: {self.fault}"
        scale = "" if self.scale == 1 else f" × {self.scale:.6g}"
        shift = f" {self.shift:+.6g}" if self.shift else ""
        remarks = [
            "" if self.parameter.is_catalogued else "under its own name",
            "derived" if self.preference >= DERIVED else "",
            f"choice {self.preference % DERIVED + 1}" if self.preference % DERIVED else "",
            self.assumed and f"assumed {self.assumed}",
        ]
        return ", ".join(filter(None, [f"{self.parameter.code}{scale}{shift}", *remarks]))


def combined(name: Meaning, *beside: Meaning) -> Meaning:
    """A name with what other cells say of it, the first of which is the value's own unit.

    That unit outranks the name's, and the name's basis outranks the unit's: agencies mislabel the basis of a code,
    but not its scale.
    """
    unit = beside[0] if beside and (beside[0].unit or beside[0].unknown_unit) else name
    return replace(
        name,
        unit=unit.unit,
        unknown_unit=unit.unknown_unit,
        basis=next((label.basis for label in (name, *beside) if label.basis), None),
        fraction=next((label.fraction for label in (name, *beside) if label.fraction), None),
        at_20_degrees=any(label.at_20_degrees for label in (name, *beside)),
    )


def parameter_of(meaning: Meaning, catalogue: Catalogue) -> Parameter | None:
    """The parameter that the name, its fraction and its unit make together, if the catalogue has it."""
    named = catalogue[meaning.name or ""]
    if named.fractions and meaning.fraction:
        return catalogue[f"{named.code}_{meaning.fraction}"]
    if named.dissolved and meaning.fraction == "dissolved":
        return catalogue.get(named.dissolved)
    if named.in_percent and meaning.unit and meaning.unit.kind == "percent":
        return catalogue[named.in_percent]
    return named


def conversion(meaning: Meaning, parameter: Parameter, catalogue: Catalogue) -> Conversion:
    if meaning.unknown_unit:
        return _fault(parameter, meaning.unknown_unit, f"the unit {meaning.unknown_unit!r} is unknown")
    stored = parse_unit(parameter.unit)
    assert stored, "the catalogue's units are checked with the settings"
    unit, basis = meaning.unit or stored, meaning.basis
    factor = _factor(unit, basis, stored, parameter, catalogue)
    at_20 = parameter.code == "ec" and meaning.at_20_degrees
    weighed = f" as {_BASIS_SPELLINGS.get(basis, basis.upper())}" if basis in _WEIGHED_AS else ""
    written = spelled(unit) + weighed + (" at 20 °C" if at_20 else "")
    if factor is None:
        return _fault(parameter, written, f"the unit {written!r} is not one of {parameter.title.lower()}")

    # For an ion, the dissolved result is preferred to the total. Total hardness is simply hardness.
    is_second = meaning.is_of_the_lab or (
        meaning.fraction == "total" and parameter.charge and parameter.basis != "CaCO₃"
    )
    choice = min(meaning.choice or int(bool(is_second)), DERIVED - 1)
    assumed = [parameter.unit] if meaning.unit is None and stored.kind not in ("ph", "number") else []
    if (
        basis is None
        and unit.kind == "mass"
        and parameter.basis
        and (parameter.needs_basis or not parameter.in_samples)
    ):
        assumed.append(f"as {parameter.basis}")
    return Conversion(
        parameter,
        scale=float(f"{factor * unit.scale / stored.scale * (EC_20_TO_25 if at_20 else 1):.14g}"),
        shift=(unit.shift - stored.shift) / stored.scale,
        preference=choice + DERIVED * (at_20 or meaning.calculated),
        unit=written,
        assumed=" ".join(assumed),
    )


def element_of(parameter: Parameter) -> str:
    """N for nitrate, and P for orthophosphate."""
    return _WEIGHED_AS[key(parameter.basis or "")][0]


def _fault(parameter: Parameter, unit: str, cause: str) -> Conversion:
    advice = "correct the file, or state the unit in the source's `columns` or `parameters`"
    return Conversion(parameter, unit=unit, rule="unknown_unit", fault=f"{cause}; {advice}")


def _factor(unit: Unit, basis: str | None, stored: Unit, parameter: Parameter, catalogue: Catalogue) -> float | None:
    """From the base unit of one kind to that of the stored kind. None where this unit cannot measure the parameter."""
    if stored.kind == "colour" and unit.kind == "mass" and basis == "pt":
        return 1.0  # the scale of colour is defined as mg/L of platinum
    if stored.kind != "mass":
        is_bare_number = unit.kind in ("number", "ph") and stored.kind in ("number", "ph", "salinity")
        return 1.0 if unit.kind == stored.kind or is_bare_number else None
    if parameter.code == "tds" and unit.kind == "salinity" and not unit.text.startswith("ps"):
        return 1000.0  # meters give dissolved solids in parts per thousand, which is g/L
    if unit.kind == "mass":
        return _stored_per_weighed(basis, parameter, catalogue)
    return {"moles": parameter.molar_mass, "equivalents": parameter.equivalent_mass}.get(unit.kind)


def _stored_per_weighed(basis: str | None, parameter: Parameter, catalogue: Catalogue) -> float | None:
    own = key(parameter.basis or parameter.code.split("_")[0])
    if basis in (None, "unknown", own, *_SAME_THING.get(parameter.code, ())):
        return 1.0
    if basis in _WEIGHED_AS and own in _WEIGHED_AS:
        (family, weighed), (own_family, stored) = _WEIGHED_AS[basis], _WEIGHED_AS[own]
        # Nitrite "as NO3" is a wrong label, where total nitrogen as NO3 is a real one.
        is_other_ion = parameter.needs_basis and basis != family and {basis, own} != {"nh3", "nh4"}
        return stored / weighed if family == own_family and not is_other_ion else None
    named = understand(basis or "", catalogue)
    return 1.0 if named and named.name in (parameter.code, own) else None
