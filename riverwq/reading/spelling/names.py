"""What a header or a parameter's name means: `NO₃-N (mg/L)` is nitrate, weighed as nitrogen."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

from riverwq.reading.spelling.asides import without_asides
from riverwq.reading.spelling.units import Unit, find_unit, parse_unit, unit_alone
from riverwq.reading.spelling.words import BRACKETS, VOCABULARY, by_key, fold, key, keys, tokens
from schemas.parameters import FRACTIONS, Catalogue, Parameter

LONGEST_NAME = 200
_BASES = by_key(VOCABULARY["bases"])
_WORDS = by_key(VOCABULARY["name_words"])
_OTHER_THINGS = keys(VOCABULARY["other_things"])
_FRACTION_LETTERS = {"t": "total", "tr": "total", "d": "dissolved", "f": "dissolved", "o": "dissolved"}
_SPECIES = r"caco3|hco3|nacl|no[23]|nh[34]|[ps]o4|p2o5|sio2|o2|c[aln]|na|mg|si|[nkpsc]"
_AS = r"(?<![^\W_])(?:as|als|en|como)[\s_]*"
_AS_BASIS = re.compile(rf"{_AS}({_SPECIES})(?![^\W_])")
_ION_AS_ELEMENT = re.compile(r"(?:no[23x]|nh[34]|[ps]o4)[\s_-]?([nps])|([np])[\s_-]?(?:no[23]|nh[34]|po4)")
_AS_ELEMENT = re.compile(rf"{_AS}(?:no[23x]|nh[34]|[ps]o4)[\s_-]?([nps])(?![^\W_])")
_CHOICE = re.compile(r"choice (\d+)")
_BASIS_UNKNOWN = re.compile(r"basis unknown")
_CALCULATED = re.compile(r"(?<![^\W_])calc(?:ulated|d)?(?![^\W_])")
_AT_TEMPERATURE = re.compile(r"(?:\b(?:at|bei|a)\s*)?(?<![\d.])(2[05])(?!\d)\s*((?:°|deg\w*\.?|o)?\s*c(?![^\W_]))?")
_DRIED_AT = re.compile(r"(?:\bat|@)?\s*(?<![\d.])(?:103-105|105|180)\s*(?:°|deg\w*\.?|o)?\s*c(?![^\W_])")
_NAME_AND_SYMBOL = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")  # TotalN or TempF, but not pH or mgL
_TRAILING_UNIT = re.compile(r"[\s,]+(\S+/\S+)$|[_,.\s]+([cf]|[cmunp]?m|ft|mpn|cfu)\.?$")


@dataclass(frozen=True)
class Meaning:
    """What a label says. A unit's own label has no `name`."""

    name: str | None = None  # a parameter's code, before its fraction is taken into account
    unit: Unit | None = None
    unknown_unit: str | None = None
    basis: str | None = None
    fraction: str | None = None
    choice: int = 0  # 0 for the first choice
    calculated: bool = False
    at_20_degrees: bool = False
    is_of_the_lab: bool = False
    is_symbol: bool = False  # NO3, as against the word nitrate
    is_vague: bool = False


@dataclass(frozen=True)
class _Details:
    """What a label says apart from the words of its name."""

    unit: Unit | None
    basis: str | None  # after "as"
    is_basis_unknown: bool
    choice: int | None
    is_calculated: bool
    temperature: re.Match[str] | None  # 20 or 25, and then its °C if that is written


@dataclass(frozen=True)
class _Index:
    """A catalogue's names, as keys of their letters and digits."""

    codes: dict[str, str]
    in_any_order: dict[tuple[str, ...], str]
    second: frozenset[str]
    vague: frozenset[str]
    totals: dict[str, str]
    usgs: dict[str, str]


@lru_cache(maxsize=8)
def _index(catalogue: Catalogue) -> _Index:
    def names_of(parameter: Parameter) -> list[str]:
        charged = [f"{parameter.code}{abs(parameter.charge)}"] if abs(parameter.charge) > 1 else []
        return [parameter.code, *charged, *parameter.names, *parameter.second_names, *parameter.vague_names]

    # A workspace's own names come last, and so take the place of built-in ones.
    parameters = sorted(catalogue.values(), key=lambda parameter: parameter.is_own)
    names = [(name, parameter.code) for parameter in parameters for name in names_of(parameter)]
    return _Index(
        codes={key(name): code for name, code in names},
        in_any_order={tuple(sorted(tokens(name))): key(name) for name, _ in names},
        second=keys(name for parameter in parameters for name in parameter.second_names),
        vague=keys(name for parameter in parameters for name in parameter.vague_names),
        totals={key(parameter.total_of): parameter.code for parameter in parameters if parameter.total_of},
        usgs={code: f"{one.code} {unit}" for one in parameters for code, unit in one.usgs.items()},
    )


def usgs_codes(catalogue: Catalogue) -> list[str]:
    return sorted(_index(catalogue).usgs)


def understand_code(code: str, catalogue: Catalogue) -> Meaning | None:
    """A five-digit code of USGS or STORET."""
    spec = _index(catalogue).usgs.get(code)
    meaning = understand(spec, catalogue) if spec else None
    if meaning and not meaning.basis and (basis := catalogue[meaning.name or ""].basis):
        return replace(meaning, basis=key(basis))  # a code's definition includes its basis
    return meaning


@lru_cache(maxsize=1 << 14)
def understand(label: str, catalogue: Catalogue) -> Meaning | None:
    """The parameter that a label names, or None for one that the catalogue does not have."""
    if len(label) > LONGEST_NAME or re.match(r"(?i)ce\b(?!.*(s/|mho))", label):  # cerium, unless its unit makes it EC
        return None
    label = without_asides(label)
    spaced = _NAME_AND_SYMBOL.sub(" ", label)
    return _read_label(label, catalogue) or (_read_label(spaced, catalogue) if spaced != label else None)


def _read_label(label: str, catalogue: Catalogue) -> Meaning | None:
    text = fold(label)
    return _read_exactly(text, catalogue) or _read(text, catalogue) or _read_with_odd_unit(text, label, catalogue)


@lru_cache(maxsize=1 << 12)
def understand_unit(text: str) -> Meaning:
    """A unit, with any basis or temperature beside it: mg/l NH4, or µS/cm @25C."""
    text = text.strip()
    text = text[1:-1].strip() if BRACKETS.fullmatch(text) else text
    if unit := unit_alone(text):
        return Meaning(unit=unit)
    if fold(text) in VOCABULARY["missing"]:
        return Meaning()
    temperature, rest = _cut(_AT_TEMPERATURE, fold(text))
    unit, rest = find_unit(rest)
    beside = re.sub(rf"^(?:as|als|en|como|d[ei])(?=(?:{_SPECIES}))", "", "".join(tokens(rest)))
    is_basis = bool(re.fullmatch(_SPECIES, beside) or _ION_AS_ELEMENT.fullmatch(beside) or beside in _BASES)
    if beside and not is_basis and not (unit and len(beside) <= 2):
        return Meaning(unknown_unit=text)
    basis = _element(_BASES.get(beside, beside) or (unit.basis if unit else None))
    if not (unit or temperature or len(text) > 1):
        return Meaning(unknown_unit=text, basis=basis)
    return Meaning(unit=unit, basis=basis, at_20_degrees=bool(temperature and temperature[1] == "20"))


def is_unit(text: str) -> bool:
    """Whether the text is clearly a unit, such as mg/L, even in the middle of a header."""
    return "/" in text and bool(understand_unit(text).unit)


def fraction_in(text: str) -> tuple[str | None, list[str]]:
    """The fraction that a text's words name, and its other words. `Total dissolved` is dissolved."""
    kinds = {word: _WORDS.get(word) for word in tokens(text)}
    fraction = next((kind for kind in ("dissolved", "total") if kind in kinds.values()), None)
    return fraction, [word for word in tokens(text) if kinds[word] not in ("dissolved", "total")]


def _element(basis: str | None) -> str | None:
    """NO3-N and N-NO3 are both weighed as N."""
    found = _ION_AS_ELEMENT.fullmatch(basis or "")
    return (found[1] or found[2]) if found else basis or None


def _read_exactly(text: str, catalogue: Catalogue) -> Meaning | None:
    """A workspace's own name may have any word or number in it, such as PCB 20."""
    unit, name = find_unit(text)
    for found, rest in ((None, text), (unit, name)):
        if (code := _index(catalogue).codes.get(key(rest))) and catalogue[code].is_own:
            return Meaning(
                code, found, basis=_element(found.basis if found else None), is_symbol=key(rest) == key(code)
            )
    return None


def _read(text: str, catalogue: Catalogue) -> Meaning | None:
    details, text = _without_details(text)
    words = _spelled_out(text, catalogue)
    parts = _in_order(words, catalogue) or _in_any_order(words, catalogue)
    if parts is None or len(parts["basis"]) > 1:
        return None
    fraction = next((kind for kind in ("dissolved", "total") if kind in parts["word"]), None)
    element = next(iter(parts["basis"]), None)
    basis = details.basis or element or _element(details.unit.basis if details.unit else None)
    name = _named_parameter(parts, fraction, element, basis, catalogue)
    if name is None or _is_another_quantity(catalogue[name], details):
        return None
    index = _index(catalogue)
    return Meaning(
        name=name,
        unit=details.unit,
        basis="unknown" if details.is_basis_unknown else basis,
        fraction=fraction,
        choice=int(bool(parts["name"] & index.second)) if details.choice is None else details.choice,
        calculated=details.is_calculated,
        at_20_degrees=bool(details.temperature and details.temperature[1] == "20"),
        is_of_the_lab="lab" in parts["word"],
        is_symbol=any(re.search(r"\d", phrase) for phrase in parts["name"]),
        is_vague=bool(parts["name"]) and parts["name"] <= index.vague and "reactive" not in parts["word"],
    )


def _without_details(text: str) -> tuple[_Details, str]:
    choice, text = _cut(_CHOICE, text)
    basis_unknown, text = _cut(_BASIS_UNKNOWN, text)
    calculated, text = _cut(_CALCULATED, text)
    _, text = _cut(_DRIED_AT, text)
    temperature, text = _cut(_AT_TEMPERATURE, text)
    unit, text = find_unit(text)
    basis, text = _cut(_AS_BASIS, _AS_ELEMENT.sub(r"as \1", text))
    place = int(choice[1]) - 1 if choice else None
    return _Details(unit, basis[1] if basis else None, bool(basis_unknown), place, bool(calculated), temperature), text


def _is_another_quantity(parameter: Parameter, details: _Details) -> bool:
    """BOD20 is not BOD5, Na% is a share of the cations, and `pH mV` is the electrode's own signal."""
    kind = details.unit.kind if details.unit else None
    is_a_duration = details.temperature and parameter.code != "ec" and not details.temperature[2]
    is_a_share = kind == "percent" and not (parameter.in_percent or parameter.unit == "%")
    return bool(is_a_duration or is_a_share or (kind == "voltage" and not parameter.is_own))


def _spelled_out(text: str, catalogue: Catalogue) -> list[str]:
    abbreviations = VOCABULARY["abbreviations"]
    whole = None if "+" in text else abbreviations.get(key(text))  # the sum N+N+N is not NNN
    text = whole or " ".join(abbreviations.get(word, word) for word in tokens(text))
    words = tokens(re.sub(r" as (Si|CaCO3)\b", r" \1", text))
    first = catalogue.get(words[0]) if words else None
    if len(words) == 2 and words[1] in _FRACTION_LETTERS and (words[0] in ("n", "p") or (first and first.fractions)):
        return [words[0], _FRACTION_LETTERS[words[1]]]  # Zn t
    if len(words) == 1 and (isotope := re.fullmatch(r"([a-z]+)(\d+)|(\d+)([a-z]+)", words[0])):
        metal, mass = catalogue.get(isotope[1] or isotope[4]), int(isotope[2] or isotope[3])
        if metal and metal.fractions and abs(mass - (metal.molar_mass or 0)) < 4:
            return [metal.code]  # Zn64, as a mass spectrometer names it
    return words


def _named_parameter(
    parts: dict[str, set[str]], fraction: str | None, element: str | None, basis: str | None, catalogue: Catalogue
) -> str | None:
    index = _index(catalogue)
    codes = {index.codes[phrase] for phrase in parts["name"]}
    # Oxygen is what a demand is weighed as, and `organic carbon, dissolved (DOC)` names one thing twice.
    codes -= {"o2"} if codes & {"bod5", "cod", "o2_saturation"} else set()
    codes -= {code for code in codes if catalogue[code].dissolved in codes}
    codes -= {code for code in codes if any(f"{code}_{part}" in codes for part in FRACTIONS)}  # Zinc (Zn)-Total
    if not codes:
        if element == "p" and "reactive" in parts["word"]:
            return "po4"
        return index.totals.get(element or "") if fraction else None
    if len(codes) > 1:
        return None
    (code,) = codes
    if code == "po4" and fraction == "total" and parts["name"] <= index.vague and "reactive" not in parts["word"]:
        return "tp" if basis else None  # to most labs, total phosphate is total phosphorus
    is_weighed_so = element in (None, "caco3", "si") or element in fold(catalogue[code].basis or "")
    return code if is_weighed_so else None


def _read_with_odd_unit(text: str, label: str, catalogue: Catalogue) -> Meaning | None:
    """A known name beside something else: that is its unit, which may be unknown."""
    if _OTHER_THINGS.intersection(tokens(text)) - {"suspended"}:
        return None
    for found in reversed([*BRACKETS.finditer(text), *_TRAILING_UNIT.finditer(text)]):
        rest = text[: found.start()] + " " + text[found.end() :]
        meaning = _read_exactly(rest, catalogue) or _read(rest, catalogue)
        odd = found[found.lastindex or 0]
        if meaning and meaning.name and not meaning.unit:
            as_typed = [*BRACKETS.findall(label), *re.findall(r"[^\W_]+", label)[-1:]]  # mM is not mm
            beside = understand_unit(next((typed for typed in as_typed if fold(typed) == odd), odd))
            if found.lastindex == 2 and not _can_measure(beside.unit, catalogue[meaning.name]):
                continue
            return replace(
                meaning, unit=beside.unit, unknown_unit=beside.unknown_unit, basis=meaning.basis or beside.basis
            )
    return None


def _can_measure(unit: Unit | None, parameter: Parameter) -> bool:
    """A few letters at the end of a name are its unit only where they fit: the F of `Temp F`, and not of `Zinc F`."""
    stored = parse_unit(parameter.unit)
    return bool(unit and stored and (unit.kind == stored.kind or (unit.kind == "moles" and parameter.molar_mass)))


def _cut(pattern: re.Pattern[str], text: str) -> tuple[re.Match[str] | None, str]:
    return pattern.search(text), pattern.sub(" ", text, count=1)


def _in_order(words: list[str], catalogue: Catalogue) -> dict[str, set[str]] | None:
    """The words as known phrases, the longest first. Every word must belong to one: `free chloride` is not chloride."""
    parts: dict[str, set[str]] = {"name": set(), "basis": set(), "word": set()}
    names, is_first = _index(catalogue).codes, True
    while words:
        most = 1 if words[1:2] == ["s"] and len(words[0]) > 3 else min(len(words), 7)  # Sulfate-S is not sulfates
        for length in range(most, 0, -1):
            phrase = "".join(words[:length])
            if phrase in names and (phrase != "as" or is_first):  # only at the start is "as" arsenic
                parts["name"].add(phrase)
            elif phrase in _BASES or (phrase == "si" and not is_first):
                parts["basis"].add(_BASES.get(phrase, phrase))
            elif phrase in _WORDS:
                parts["word"].add(_WORDS[phrase])
            else:
                continue
            break
        else:
            return None
        words, is_first = words[length:], False
    return parts


def _in_any_order(words: list[str], catalogue: Catalogue) -> dict[str, set[str]] | None:
    """`CARBON, DISSOLVED ORGANIC`: the words of one name, among words that only qualify it."""
    spare = [place for place, word in enumerate(words) if word in _WORDS or word in _BASES][:6]
    for left_out in (chosen for count in range(len(spare) + 1) for chosen in combinations(spare, count)):
        kept = sorted(word for place, word in enumerate(words) if place not in left_out)
        if name := _index(catalogue).in_any_order.get(tuple(kept)):
            others = [words[place] for place in left_out]
            bases = {_BASES[word] for word in others if word in _BASES}
            return {"name": {name}, "basis": bases, "word": {_WORDS[word] for word in others if word in _WORDS}}
    return None
