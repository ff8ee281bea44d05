"""Units as labs spell them."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from riverwq.reading.spelling.words import fold, key

CUBIC_FOOT = 0.028316846592
FOOT = 0.3048

# Each kind of unit, by the unit that its scale leads to.
BASE_UNITS = {
    "mass": "mg/L", "moles": "mmol/L", "equivalents": "meq/L", "conductance": "µS/cm", "flow": "m³/s",
    "temperature": "°C", "ph": "pH", "percent": "%", "turbidity": "NTU", "count": "per 100 mL", "salinity": "psu",
    "colour": "PCU", "length": "m", "velocity": "m/s", "voltage": "mV", "pressure": "hPa", "activity": "Bq/L",
    "mass_fraction": "mg/kg", "mass_per_area": "mg/m²", "load": "kg/day", "number": "unitless",
}  # fmt: skip


@dataclass(frozen=True)
class Unit:
    kind: str  # a key of BASE_UNITS
    scale: float = 1.0
    shift: float = 0.0
    basis: str | None = None  # what is weighed, as in mgN/L
    text: str = field(default="", compare=False)  # as it was found, in small letters


_PREFIXES = {
    "": 1.0, "k": 1e3, "d": 0.1, "deci": 0.1, "m": 1e-3, "milli": 1e-3, "м": 1e-3,
    "u": 1e-6, "micro": 1e-6, "мк": 1e-6, "n": 1e-9, "nano": 1e-9, "p": 1e-12, "pico": 1e-12,
}  # fmt: skip
_AMOUNTS = {
    "mass": r"gram(?:me)?s?|g|г",
    "moles": r"moles?|mol|моль",
    "equivalents": r"equivalents?|eq|ekv|(?<=[mu])e|val|г-?[еэ]кв",
}
_LITRES = {"m3": 1e3, "ml": 1e-3}
_PREFIX = f"(?P<prefix>{'|'.join(_PREFIXES)})"
_PER = r"[\s_.·*]*(?:/|per)?[\s_]*"
_INVERSE = r"(?:\^?-1)?"
_VOLUME = r"lit(?:er|re)s?|ltr?|l|dm\^?3|m(?:\^|\*\*)?3|ml|л|дм3"
_COMMON_BASIS = (
    r"(?:no[23x]|nh[34]|po4|so4)[\s_-]?[nps]|[np][\s_-]?(?:no[23]|nh[34]|po4)"
    r"|caco3|hco3|no[23]|nh[34]|[ps]o4|[oо]2|ca|cl|na|[nkpsoо]"
)
_ANY_BASIS = r"[a-z][a-z\d]{0,4}(?=(?:[-+]\d?)?[)}]?\s*/)"


def _word(pattern: str) -> re.Pattern[str]:
    """The pattern as a whole word. It may not follow a damaged character, since ?g/L was probably µg/L."""
    return re.compile(rf"(?<![^\W_])(?<![?\ufffd])(?:{pattern})(?![^\W\d_](?<!a)|a(?!s))")


def _concentration(kind: str, basis: str) -> re.Pattern[str]:
    volume = _VOLUME if kind == "mass" else f"{_VOLUME}|kg"
    weighed = rf"(?:[({{]?(?P<basis>{basis})(?:[-+]\d?)?[)}}]?)?"
    return _word(rf"{_PREFIX}(?:{_AMOUNTS[kind]})[\s_-]*{weighed}{_PER}(?P<volume>{volume}){_INVERSE}")


# The common bases are tried first. Otherwise `Mg mg/L` would be read as milligrams of a substance called mg.
_CONCENTRATIONS = [(kind, _concentration(kind, basis)) for basis in (_COMMON_BASIS, _ANY_BASIS) for kind in _AMOUNTS]
_CONDUCTANCE = _word(
    rf"{_PREFIX}(?:(?<=[mu]) )?(?:siemens|sie|s|mhos?|см){_PER}(?P<length>centimet(?:er|re)|cm|m|см|м){_INVERSE}"
)
_SECOND = rf"{_PER}(?:second|sec|s|с){_INVERSE}"
_COUNT = (
    r"(?:\b(?:mpn|cfu|ufc|nmp|npp|kbe|kve|pmy|antall?|no\.?|n|numbers?|counts?|col(?:onies)?|org\w*|cells"
    r"|colony forming units)|#)"
)
_HUNDRED_ML = r"(?:100[\s_]*(?:mls?|cm3)|dl\b|0\.1 ?l|hundred millilit\w+)"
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
        r"(?:deg(?:rees?)?[\s_.]*|o|° ?(?=cel))(?:cel[sc]ius|centigrade|c)|cel[sc]ius|cel": Unit("temperature"),
        r"deg(?:rees?)?[\s_.]*(?:fahrenheit|f)|fahrenheit|(?<=[(\[])of(?=[)\]])|\bof$": _FAHRENHEIT,
        r"(?:ph|std|standard)[\s_]*units?|s\.?u\.?|enh|uni(?:t[ea]|dade?)s? (?:d[ei] )?ph|-?log ?\[h\+?\]?": Unit("ph"),
        r"unitless(?: value)?|dimensionless|ohne|sans unite|ubenevnt": Unit("number"),
        r"percent(?: of saturation)?|pct|perc": Unit("percent"),
        r"ntu|n\.t\.u\.?|fnu|ftu|ntru|unt|utn|unf|nfu|nephelometric turbidity units": Unit("turbidity"),
        r"psu|pss|ppt|ppth|parts per thousand": Unit("salinity"),
        r"pcu|tcu|upc|colou?r units?|hazen|pt[ -]?co": Unit("colour"),
        rf"m{_SECOND}(?<!ms)": Unit("velocity"),
        rf"(?:ft|feet){_SECOND}": Unit("velocity", FOOT),
        r"mv|millivolts?": Unit("voltage"),
        r"hpa|mbar": Unit("pressure"),
        r"kpa": Unit("pressure", 10),
        r"mm ?hg|millimeters of mercury": Unit("pressure", 1.333224),
        r"psi": Unit("pressure", 68.94757),
        rf"bq{_PER}l": Unit("activity"),
        rf"(?:pci|picocuries){_PER}(?:liter|l)": Unit("activity", 0.037),
        rf"mg{_PER}kg|ug{_PER}g|milligrams per kilogram": Unit("mass_fraction"),
        rf"ug{_PER}kg|ng{_PER}g|micrograms per kilogram": Unit("mass_fraction", 1e-3),
        rf"mg{_PER}m\^?2|milligrams per square meter": Unit("mass_per_area"),
        rf"g{_PER}m\^?2": Unit("mass_per_area", 1000),
        rf"kg{_PER}(?:day|d)": Unit("load"),
    }.items()
} | {
    re.compile(rf"(?:{_COUNT}[\s_.]*(?:/|per|pro)?|/|\bper)[\s_(]*{_HUNDRED_ML}\)?"): Unit("count"),
    re.compile(r"(?<=[a-z])_100_?ml$"): Unit("count"),  # a header that may have no slash, as E_coli_100mL
    re.compile(rf"{_COUNT}\s*/\s*ml\b"): Unit("count", 100),
    re.compile(rf"{_COUNT}\s*/\s*l\b"): Unit("count", 0.1),
    re.compile(r"°\s*dh"): Unit("equivalents", 0.35663),  # German degrees of hardness
    re.compile(r"°\s*[cс]"): Unit("temperature"),
    re.compile(r"°\s*f"): _FAHRENHEIT,
    re.compile(r"%[\s_]*(?:(?:air[\s_]*)?sat\w*|local)?"): Unit("percent"),
    re.compile(r"‰"): Unit("salinity"),
}  # fmt: skip
# Too short or too common to be looked for inside a header; they count only where a unit is expected.
_ALONE = {
    spelling: unit
    for spellings, unit in {
        "c": Unit("temperature"), "f": _FAHRENHEIT, "k": Unit("temperature", 1, -273.15), "us": Unit("conductance"),
        "mM": Unit("moles"), "um": Unit("moles", 1e-3), "nM": Unit("moles", 1e-6), "pM": Unit("moles", 1e-9),
        "ph unit units phunits uph stu": Unit("ph"),
        "percentage": Unit("percent"), "m metre metres meter meters": Unit("length"), "cm": Unit("length", 0.01),
        "mm": Unit("length", 0.001), "ft feet": Unit("length", FOOT), "v volts": Unit("voltage", 1000),
        "1 ratio index number count": Unit("number"), "mpn cfu": Unit("count"),
        "cu colour color uh": Unit("colour"), "ut": Unit("turbidity"),
    }.items()
    for spelling in spellings.split()
}  # fmt: skip


@lru_cache(maxsize=1 << 14)
def find_unit(text: str) -> tuple[Unit | None, str]:
    """The unit within a text, and the rest of that text."""
    text = fold(text).replace("˚", "°")
    for kind, pattern in _CONCENTRATIONS:
        if found := pattern.search(text):
            scale = 1e3 * _PREFIXES[found["prefix"]] / _LITRES.get(key(found["volume"]), 1)
            basis = found["basis"] and key(found["basis"]).replace("о", "o")  # the Cyrillic letter of мгО2
            return Unit(kind, _tidy(scale), basis=basis, text=found[0]), _without(found)
    if found := _CONDUCTANCE.search(text):
        scale = 1e6 * _PREFIXES[found["prefix"]] / (100 if found["length"] in ("m", "м") else 1)
        return Unit("conductance", _tidy(scale), text=found[0]), _without(found)
    for pattern, unit in _NAMED.items():
        if found := pattern.search(text):
            return replace(unit, text=found[0].strip()), _without(found)
    return None, text


def unit_alone(text: str) -> Unit | None:
    """Letter case tells millimoles (mM) from millimetres."""
    unit = _ALONE.get(text) or _ALONE.get(key(text))
    return unit and replace(unit, text=text)


def parse_unit(text: str) -> Unit | None:
    """A text that is a unit and nothing else, as in the catalogue."""
    unit, rest = find_unit(text)
    return unit_alone(text) or (unit if not rest.strip() else None)


def _without(found: re.Match[str]) -> str:
    return f"{found.string[: found.start()]} {found.string[found.end() :]}"


def _tidy(scale: float) -> float:
    return float(f"{scale:.12g}")


_USUAL_UNITS = ("µg/L", "ng/L", "g/L", "µmol/L", "µeq/L", "mS/m", "mS/cm", "°F", "ft3/s", "L/s", *BASE_UNITS.values())
_SPELLINGS = {parse_unit(spelling): spelling for spelling in _USUAL_UNITS}


def spelled(unit: Unit) -> str:
    """A spelling without its basis, which is read again as the same unit."""
    if unit.kind == "salinity" and unit.text:  # ppt is psu only as a salinity
        return unit.text
    return _SPELLINGS.get(replace(unit, basis=None), unit.text)
