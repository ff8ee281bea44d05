"""The code and unit of a result that the catalogue does not know.

They depend on its name and unit alone, so they are the same whatever else has arrived. Concentrations are stored in
µg/L under the bare name. Any other kind of unit is added to the code: `carbon_total` and `carbon_total_percent`.
"""

import re

from riverwq.reading.spelling.asides import without_asides
from riverwq.reading.spelling.conversions import Conversion
from riverwq.reading.spelling.names import LONGEST_NAME, Meaning, fraction_in, understand_unit
from riverwq.reading.spelling.units import BASE_UNITS, find_unit, spelled
from riverwq.reading.spelling.words import BRACKETS, fold, tokens
from schemas.parameters import ANY_VALUE, Catalogue, Parameter

_SIGNS = str.maketrans({"+": " plus ", "<": " under ", ">": " over ", "%": " percent ", "#": " number "})
_CONCENTRATIONS = ("mass", "moles", "equivalents", "count")
_MICROGRAMS = 1000


def split_unit(label: str) -> tuple[str, Meaning]:
    """A header's name, and the unit that stands in it."""
    label = without_asides(label)
    for found in reversed(list(BRACKETS.finditer(label))):
        name = label[: found.start()] + label[found.end() :]
        if (meaning := understand_unit(found[1])).unit and tokens(name):
            return name, meaning
    unit, name = find_unit(label)
    return (name, Meaning(unit=unit, basis=unit.basis)) if unit and tokens(name) else (label, Meaning())


def own_conversion(name: str, stated: Meaning, fraction: str, catalogue: Catalogue) -> Conversion:
    """`stated` has the unit and basis that the file gives. `fraction` is empty where it gives none."""
    name = " ".join(name.split())[:LONGEST_NAME].strip(" ,;:")
    in_name, words = fraction_in(fold(name).translate(_SIGNS))
    parts = [*words, *tokens(in_name or ""), *(word for word in tokens(fraction) if word != in_name)]
    unit, scale, shift = "", 1.0, 0.0
    if stated.unit:
        kind = "number" if stated.unit.kind == "ph" else stated.unit.kind
        unit, scale, shift = BASE_UNITS[kind], stated.unit.scale, stated.unit.shift
        if kind == "mass":
            unit, scale = "µg/L", float(f"{scale * _MICROGRAMS:.12g}")
        else:
            parts += tokens(fold(unit).translate(_SIGNS))
    elif stated.unknown_unit:
        unit = fold(stated.unknown_unit)
        parts += tokens(re.sub("[?\ufffd]", " unknown ", unit).translate(_SIGNS))  # ?g/L is not g/L
    else:
        parts.append("no_unit")
    basis = stated.basis if stated.basis in ("n", "p", "s", "si", "caco3") else None
    if basis and parts[-2:] != ["as", basis]:
        parts += ["as", basis]

    code = "_".join(parts) or "unnamed"
    is_concentration = bool(stated.unit and stated.unit.kind in _CONCENTRATIONS)
    parameter = Parameter(
        code=f"{code}_other" if code in catalogue or code == "wqi" else code,
        title=", ".join(filter(None, [name, fraction if fraction != in_name else ""])),
        unit=unit,
        possible=(0, ANY_VALUE[1]) if is_concentration else None,
        basis=basis and basis.upper().replace("CACO3", "CaCO₃").replace("SI", "Si"),
        is_catalogued=False,
    )
    return Conversion(parameter, scale, shift, unit=spelled(stated.unit) if stated.unit else stated.unknown_unit or "")
