"""What a header or a parameter's name means: `NO₃-N (mg/L)` is nitrate, weighed as nitrogen."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from riverwq.reading.units import Unit, find_unit, unit_alone
from riverwq.reading.words import BRACKETS, VOCABULARY, by_key, fold, key, tokens
from schemas.parameters import PARAMETERS

# Where a sample has a parameter twice, the lower preference wins, even over a later delivery.
SECOND_CHOICE = 1
DERIVED = 20
NITRATE_PLUS_NITRITE = 40
STANDS_FOR = {"alkalinity": "hco3", "nox": "no3"}

NAMES = (
    {code: code for code in (*PARAMETERS, *STANDS_FOR)}
    | {f"{code}{abs(ion.charge)}": code for code, ion in PARAMETERS.items() if abs(ion.charge) > 1}
    | by_key(VOCABULARY["names"])
)
_BASES = by_key(
    {
        "n": ["n", "nitrogen", "azote", "stickstoff", "nitrogeno", "nitrogenio", "azoto", "azot", "азот"],
        "p": ["p", "phosphorus", "phosphorous", "phosphor", "fosforo", "фосфор"],
        "s": ["s"],
        "caco3": ["caco3"],
    }
)
_WORDS = by_key({"plain": VOCABULARY["plain_words"], "second": VOCABULARY["second_choice_words"]})
_OTHER_THINGS = {key(word) for word in VOCABULARY["other_things"]}
_AS_BASIS = re.compile(
    r"(?<![^\W_])(?:as|als|en|como)[\s_]*(caco3|hco3|no[23]|nh[34]|[ps]o4|o2|c[al]|na|mg|[nkps])(?![^\W_])"
)
_AS_ELEMENT = re.compile(r"(?<![^\W_])(as|als|en|como)[\s_]*(?:no[23x]|nh[34]|[ps]o4)[\s_-]?([nps])(?![^\W_])")
_CHOICE = re.compile(r"choice (\d+)")
_CALCULATED = re.compile(r"(?<![^\W_])calc(?:ulated|d)?(?![^\W_])")
_AT_TEMPERATURE = re.compile(r"(?:\b(?:at|bei|a)\s*)?(?<![\d.])(2[05])(?!\d)\s*((?:°|deg\w*\.?|o)?\s*c(?![^\W_]))?")
_DRIED_AT = re.compile(r"(?:\bat|@)?\s*(?<![\d.])(?:103-105|105|180)\s*(?:°|deg\w*\.?|o)?\s*c(?![^\W_])")
_USGS_CODE = re.compile(r"(?<![^\W_])p?(\d{5})(?![^\W_])")
_TRAILING_UNIT = re.compile(r"[\s,]+(\S+/\S+)$|[_,\s]+([cf])$")


@dataclass(frozen=True)
class Meaning:
    """What a label says. A unit's own label has no `name`."""

    name: str | None = None  # a parameter's code, or a key of STANDS_FOR
    unit: Unit | None = None
    unknown_unit: str | None = None
    basis: str | None = None
    choice: int = 0
    calculated: bool = False
    at_20_degrees: bool = False


@lru_cache(maxsize=1 << 14)
def understand(label: str) -> Meaning | None:
    """The parameter that a label names, or None for one that is not used."""
    if len(label) > 200 or re.match(r"(?i)ce\b(?!.*(s/|mho))", label):  # cerium, unless its unit makes it EC
        return None
    text = fold(label)
    if (code := _USGS_CODE.search(text)) and code[1] in VOCABULARY["usgs"] and not text.startswith("r"):
        return understand(VOCABULARY["usgs"][code[1]])
    meaning = _read(text) or _read_with_odd_unit(text, label)
    return meaning if meaning and meaning.name else None


def understand_code(code: str) -> Meaning | None:
    """A USGS code, which may have lost its leading zeros or gained a `.0` on the way."""
    spec = VOCABULARY["usgs"].get(code.removesuffix(".0").zfill(5))
    return understand(spec) if spec else None


@lru_cache(maxsize=1 << 12)
def understand_unit(text: str) -> Meaning:
    text = text.strip("()[] ")
    if fold(text) in VOCABULARY["missing"]:
        return Meaning()
    if unit := unit_alone(text):
        return Meaning(unit=unit)
    meaning = _read(fold(text))
    if meaning and meaning.name and meaning.unit and not meaning.basis:
        return replace(meaning, name=None, basis=meaning.name)  # mg/l NH4
    if meaning and (meaning.unit or (not meaning.name and len(text) > 1)):
        return replace(meaning, name=None)
    return Meaning(unknown_unit=text, basis=meaning.basis if meaning else None)


def is_unit(text: str) -> bool:
    """Surely one, wherever it stands."""
    return "/" in text and bool(understand_unit(text).unit)


def _read(text: str) -> Meaning | None:
    choice, text = _cut(_CHOICE, text)
    calculated, text = _cut(_CALCULATED, text)
    _, text = _cut(_DRIED_AT, text)
    temperature, text = _cut(_AT_TEMPERATURE, text)
    unit, text = find_unit(text)
    stated_basis, text = _cut(_AS_BASIS, _AS_ELEMENT.sub(r"\1 \2", text))
    spelled_out = " ".join(VOCABULARY["abbreviations"].get(word, word) for word in tokens(text))
    parts = _segment(tokens(VOCABULARY["abbreviations"].get(key(text), spelled_out)))
    if parts and "bod5" in parts["name"]:
        parts["name"].discard("o2")  # what it is weighed as
    if parts is None or len(parts["name"]) > 1 or len(parts["basis"]) > 1:
        return None
    if tokens(text)[:1] == ["as"]:
        return None  # "As t" is total arsenic
    name = next(iter(parts["name"]), None)
    element = next(iter(parts["basis"]), None)
    if name and element and element != "caco3" and PARAMETERS[STANDS_FOR.get(name, name)].element != element:
        return None  # T-N is not a temperature
    if temperature and name not in ("ec", None) and not temperature[2]:
        return None  # BOD20 is not BOD5
    if name == "po4" and re.fullmatch(r"(?!.*(ortho|reactive))(?=.*total).*(phosphat|fosfat).*", text):
        return None  # to most labs, total phosphorus
    if name not in ("o2", None) and unit and unit.kind == "percent":
        return None  # Na% is a share of the cations
    return Meaning(
        name=name,
        unit=unit,
        basis=(stated_basis and stated_basis[1]) or element or (unit.basis if unit else None),
        choice=int(choice[1]) - 1 if choice else SECOND_CHOICE * ("second" in parts["word"]),
        calculated=bool(calculated),
        at_20_degrees=bool(temperature and temperature[1] == "20"),
    )


def _read_with_odd_unit(text: str, label: str) -> Meaning | None:
    """A known name beside something else: that is its unit, which may be unknown."""
    if _OTHER_THINGS.intersection(tokens(text)):
        return None
    for found in reversed([*BRACKETS.finditer(text), *_TRAILING_UNIT.finditer(text)]):
        meaning = _read(text[: found.start()] + " " + text[found.end() :])
        odd = found[found.lastindex or 0]
        if meaning and not meaning.unit:
            typed = next((inner for inner in BRACKETS.findall(label) if fold(inner) == odd), odd)
            unit = unit_alone(odd)
            if found.lastindex == 2 and meaning.name != "water_temp":
                continue
            return replace(meaning, unit=unit, unknown_unit=None if unit else typed)
    return None


def _cut(pattern: re.Pattern[str], text: str) -> tuple[re.Match[str] | None, str]:
    return pattern.search(text), pattern.sub(" ", text, count=1)


def _segment(words: list[str]) -> dict[str, set[str]] | None:
    """Every word must belong to a known phrase, so `calcium hardness` is not calcium."""
    parts: dict[str, set[str]] = {"name": set(), "basis": set(), "word": set()}
    known = {"name": NAMES, "basis": _BASES, "word": _WORDS | {"as": "plain", "water": "plain"}}
    while words:
        # Sulfate-S is not sulfates.
        most = 1 if words[1:2] == ["s"] and len(words[0]) > 3 else min(len(words), 7)
        phrases = (("".join(words[:length]), length) for length in range(most, 0, -1))
        hits = (
            (kind, table[phrase], length)
            for phrase, length in phrases
            for kind, table in known.items()
            if phrase in table
        )
        if (hit := next(hits, None)) is None:
            return None
        parts[hit[0]].add(hit[1])
        words = words[hit[2] :]
    return parts
