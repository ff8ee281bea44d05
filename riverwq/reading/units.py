"""Units as labs spell them, and their conversion to the stored unit."""

import re
from dataclasses import dataclass, replace

from riverwq.reading.words import fold, key
from schemas.parameters import ATOMIC_MASS, CACO3_EQUIVALENT_MASS, Parameter

AMMONIA_MOLAR_MASS = 17.0305
CUBIC_FOOT = 0.028316846592


@dataclass(frozen=True)
class Unit:
    kind: str  # mass, moles, equivalents (each per litre), conductance, flow, temperature, ph or percent
    scale: float = 1.0  # to mg/L, mmol/L, meq/L, µS/cm, m³/s or °C
    shift: float = 0.0
    basis: str | None = None  # what is weighed, as in mgN/L


_PREFIXES = {
    "": 1.0, "k": 1e3, "d": 0.1, "deci": 0.1, "m": 1e-3, "milli": 1e-3, "м": 1e-3,
    "u": 1e-6, "micro": 1e-6, "мк": 1e-6, "n": 1e-9,
}  # fmt: skip
_AMOUNTS = {"mass": r"grams?|g|г", "moles": r"mol|моль", "equivalents": r"equivalents?|eq?|val|г-?[еэ]кв"}
_LITRES = {"m3": 1e3, "ml": 1e-3}
_PREFIX = f"(?P<prefix>{'|'.join(_PREFIXES)})"
_PER = r"[\s_.·*]*(?:/|per)?[\s_]*"
_INVERSE = r"(?:\^?-1)?"
_BASIS = (
    r"(?:(?:no[23x]|nh[34]|po4|so4)[\s_-]?[nps]|[np][\s_-]?(?:no[23]|nh4|po4)"
    r"|caco3|hco3|no[23]|nh[34]|[ps]o4|[oо]2|ca|cl|na|[nkpsoо])"
)


def _word(pattern: str) -> re.Pattern[str]:
    """Not after a character that was lost: ?g/L was µg/L."""
    return re.compile(rf"(?<![^\W_])(?<![?\ufffd])(?:{pattern})(?![^\W\d_](?<!a)|a(?!s))")


_CONCENTRATIONS = {
    kind: _word(
        rf"{_PREFIX}(?:{amount})[\s_-]*(?:[({{]?(?P<basis>{_BASIS})[-+]?[)}}]?)?{_PER}"
        rf"(?P<volume>lit(?:er|re)|ltr?|l|dm\^?3|m(?:\^|\*\*)?3|ml|л|дм3{'' if kind == 'mass' else '|kg'}){_INVERSE}"
    )
    for kind, amount in _AMOUNTS.items()
}
_CONDUCTANCE = _word(rf"{_PREFIX}(?:siemens|sie|s|mhos?|см){_PER}(?P<length>centimet(?:er|re)|cm|m|см|м){_INVERSE}")
_SECOND = rf"{_PER}(?:second|sec|s|с){_INVERSE}"
_FAHRENHEIT = Unit("temperature", 5 / 9, -160 / 9)
_NAMED = {
    _word(pattern): unit
    for pattern, unit in {
        r"ppm": Unit("mass"),
        r"epm": Unit("equivalents"),
        r"ppb": Unit("mass", 1e-3),
        r"umhos?|micromhos?|(?<=\w )us$": Unit("conductance"),
        rf"(?:[mм]\^?3|cubic met(?:er|re)s){_SECOND}|cumecs?|cms": Unit("flow"),
        rf"(?:ft\^?3|cubic feet){_SECOND}|cfs|cusecs?": Unit("flow", CUBIC_FOOT),
        rf"l{_SECOND}": Unit("flow", 1e-3),
        rf"m\^?3{_PER}(?:hour|hr|h)": Unit("flow", 1 / 3600),
        rf"m\^?3{_PER}(?:day|d)": Unit("flow", 1 / 86_400),
        rf"ml{_PER}(?:day|d)": Unit("flow", 1000 / 86_400),  # megalitres
        r"(?:deg(?:rees?)?[\s_.]*|o)(?:celsius|c)|celsius|cel": Unit("temperature"),
        r"(?:deg(?:rees?)?[\s_.]*|o)(?:fahrenheit|f)|fahrenheit": _FAHRENHEIT,
        r"(?:ph|std|standard)[\s_]*units?|s\.?u\.?|unitless|ohne|sans unite": Unit("ph"),
        r"percent|pct": Unit("percent"),
    }.items()
} | {
    re.compile(r"°\s*[cс]"): Unit("temperature"),
    re.compile(r"°\s*f"): _FAHRENHEIT,
    re.compile(r"%[\s_]*(?:sat\w*)?"): Unit("percent"),
}
# Too short to be looked for inside a header; they count only where a unit is expected.
_ALONE = {
    "c": Unit("temperature"), "f": _FAHRENHEIT, "k": Unit("temperature", 1, -273.15), "us": Unit("conductance"),
    "mm": Unit("moles"), "um": Unit("moles", 1e-3), "ph": Unit("ph"), "unit": Unit("ph"), "units": Unit("ph"),
}  # fmt: skip


def find_unit(text: str) -> tuple[Unit | None, str]:
    """The unit within a text, and the rest of that text."""
    text = fold(text)
    for kind, pattern in _CONCENTRATIONS.items():
        if found := pattern.search(text):
            scale = 1e3 * _PREFIXES[found["prefix"]] / _LITRES.get(key(found["volume"]), 1)
            basis = found["basis"] and key(found["basis"]).replace("о", "o")  # the Cyrillic letter of мгО2
            return Unit(kind, _tidy(scale), basis=basis), _without(found)
    if found := _CONDUCTANCE.search(text):
        scale = 1e6 * _PREFIXES[found["prefix"]] / (100 if found["length"] in ("m", "м") else 1)
        return Unit("conductance", _tidy(scale)), _without(found)
    for pattern, unit in _NAMED.items():
        if found := pattern.search(text):
            return unit, _without(found)
    return None, text


def unit_alone(text: str) -> Unit | None:
    return _ALONE.get(key(text))


def _without(found: re.Match[str]) -> str:
    return f"{found.string[: found.start()]} {found.string[found.end() :]}"


def _tidy(scale: float) -> float:
    return float(f"{scale:.12g}")


def stored_unit(parameter: Parameter) -> Unit:
    return find_unit(parameter.unit)[0] or Unit("ph")


def to_stored(parameter: Parameter, unit: Unit) -> Unit | None:
    """The scale and shift that give the stored unit, or None where this unit cannot measure the parameter."""
    kind = stored_unit(parameter).kind
    if kind != "mass":
        return unit if unit.kind == kind else None
    milligrams = {
        "mass": _ion_per_basis(parameter, unit.basis),
        "moles": parameter.molar_mass,
        "equivalents": parameter.equivalent_mass,
    }.get(unit.kind)
    return replace(unit, scale=unit.scale * milligrams) if milligrams else None


def _ion_per_basis(parameter: Parameter, basis: str | None) -> float | None:
    if basis in (None, parameter.code) or (basis in ("o", "o2") and parameter.code in ("o2", "bod5")):
        return 1.0
    if parameter.molar_mass and parameter.element and basis in (parameter.element, *_as_element(parameter)):
        return parameter.molar_mass / ATOMIC_MASS[parameter.element]
    if parameter.molar_mass and (parameter.code, basis) == ("nh4", "nh3"):
        return parameter.molar_mass / AMMONIA_MOLAR_MASS
    if parameter.equivalent_mass and basis == "caco3" and parameter.code in ("hco3", "ca", "mg"):
        return parameter.equivalent_mass / CACO3_EQUIVALENT_MASS
    return None


def _as_element(parameter: Parameter) -> tuple[str, ...]:
    """NO3-N and its kin."""
    code, element = parameter.code, parameter.element
    return f"{code}{element}", f"{element}{code}", *(("nh3n", "noxn") if parameter.element == "n" else ())
