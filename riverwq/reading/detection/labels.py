"""From what a table writes about a kind of result to its parameter and its conversion."""

import re
from dataclasses import replace

import numpy as np

from riverwq.reading.detection.conditions import STATISTICS
from riverwq.reading.detection.headers import IGNORE, OTHER, hints_at
from riverwq.reading.detection.written import Written
from riverwq.reading.plan import Context, Label
from riverwq.reading.readings import HELD, SET_ASIDE, Verdict
from riverwq.reading.spelling.conversions import Conversion, combined, conversion, element_of, parameter_of
from riverwq.reading.spelling.names import Meaning, fraction_in, understand, understand_code, understand_unit
from riverwq.reading.spelling.own_names import own_conversion, split_unit
from riverwq.reading.spelling.words import BRACKETS, VOCABULARY, by_key, fold, key, keys, tokens
from schemas.parameters import FRACTIONS, Parameter

_FRACTIONS = by_key(VOCABULARY["fractions"])
_OTHER_THINGS = keys(VOCABULARY["other_things"])
_METHOD_BASIS = re.compile(r"\bas ([np])\b")
# By the stored unit, the units that are so common that a result without one cannot be read.
USUAL_UNITS = {"µg/L": ("µg/L", "mg/L"), "m": ("m", "ft"), "m³/s": ("m³/s", "ft3/s", "L/s")}


def meaning_of(written: Written, context: Context) -> Meaning | None:
    """None for a result that is stored under its own name."""
    catalogue = context.catalogue
    if written.spec:
        return None if written.spec in (IGNORE, OTHER) else understand(written.spec, catalogue)
    if written.code and (coded := understand_code(written.code.zfill(5), catalogue)):
        return coded
    meanings = [meaning for name in written.names if (meaning := understand(name, catalogue))]
    if not meanings:  # `Phosphorus` is known only with its fraction
        fraction = _FRACTIONS.get(key(written.fraction))
        is_telling = fraction in FRACTIONS and not written.code
        return understand(f"{written.name} {fraction}", catalogue) if is_telling and written.name else None
    # The catalogue lists every USGS code of these parameters. Another code is another thing, such as calcium in rain.
    if written.code and (catalogue[meanings[0].name or ""].in_samples or meanings[0].name in ("alkalinity", "nox")):
        return None
    # Of `Zilver` and `Ag t`, the second also gives the fraction.
    parts = [f"{meanings[0].name}_{fraction}" for fraction in FRACTIONS]
    name = next((one.name for one in meanings if one.name in parts), meanings[0].name)
    same = [meaning for meaning in meanings if meaning.name == name]
    meaning = replace(combined(same[0], Meaning(), *same[1:]), unit=next((one.unit for one in same if one.unit), None))
    is_other_duration = meaning.name == "bod5" and written.duration and not written.duration.startswith("5")
    return None if _is_other_thing(written.column_unit) or is_other_duration else meaning


def _is_other_thing(column_unit: str) -> bool:
    """`Air` may stand under `Temperature` where a unit would. `%Sat` is a unit."""
    return key(column_unit) in _OTHER_THINGS and not understand_unit(column_unit).unit


def label_of(written: Written, meaning: Meaning | None, context: Context) -> Label:
    unit = "" if written.is_unit_overruled else written.stated_unit
    found, fraction = _conversion(written, meaning, unit, _fraction(written, meaning), context)
    if written.suffix and (found.fault or not understand_unit(written.suffix).unit):
        plain, _ = _conversion(written, meaning, written.unit or written.column_unit, fraction, context)
        fault = f"{written.suffix!r} after the number is a slip, or a unit that is unknown"
        found = replace(plain, rule="unknown_unit", fault=fault)
    limit = found
    if written.limit_unit and unit:
        limit, _ = _conversion(written, meaning, written.limit_unit, fraction, context)
    is_limit_usable = not limit.fault and limit.parameter.code == found.parameter.code
    return Label(
        raw_name=written.name,
        raw_unit=written.stated_unit or _unit_in_name(written.name, found),
        conversion=found,
        count=written.count,
        fraction=fraction,
        statistic=_statistic(written.statistic),
        limit_scale=limit.scale if is_limit_usable else np.nan,
        is_unit_assumed=bool(meaning and not meaning.unit and not unit and not written.limit_unit and not written.spec),
        verdict=_verdict(written, found),
    )


def _fraction(written: Written, meaning: Meaning | None) -> str:
    words = tokens(written.fraction)
    is_described = words and fraction_in(words[0])[0] == "dissolved" and _OTHER_THINGS.isdisjoint(words)
    unlisted = "dissolved" if is_described else fold(written.fraction)  # as in `Dissolved, 0.45 µm filter`
    fraction = _FRACTIONS.get(key(written.fraction), unlisted)
    says_nothing = fraction == "none" or (fraction == "suspended" and meaning and meaning.name == "tss")
    return "" if says_nothing else fraction


def _unit_in_name(name: str, found: Conversion) -> str:
    """As it is written, where brackets show its extent."""
    in_brackets = (text for text in BRACKETS.findall(name) if understand_unit(text).unit or text == found.unit)
    unit = split_unit(name)[1].unit
    return next(in_brackets, unit.text if unit else "")


def _statistic(text: str) -> str:
    kind = STATISTICS.get(key(text), "other")
    return {"none": "", "other": text}.get(kind, kind)


def _verdict(written: Written, found: Conversion) -> Verdict | None:
    if written.spec == IGNORE:
        return Verdict(SET_ASIDE, "not_kept", "the source's `parameters` says to ignore it")
    if not written.name:
        return Verdict(HELD, "no_parameter", "the row does not name its parameter")
    if hints_at(written.name, "comment") and not found.parameter.is_catalogued:
        return Verdict(SET_ASIDE, "not_a_number", "it is a comment")
    return Verdict(HELD, found.rule, found.fault) if found.fault else None


def _conversion(
    written: Written, meaning: Meaning | None, unit: str, fraction: str, context: Context
) -> tuple[Conversion, str]:
    """The conversion for results in this unit, and their fraction."""
    catalogue = context.catalogue
    name, in_name = split_unit(written.name)
    # A non-detect may give its unit only beside its limit.
    stated = unit or ("" if (meaning or in_name).unit or written.is_unit_overruled else written.limit_unit)
    beside = [understand_unit(text) for text in (stated, written.basis, written.unit, written.column_unit)]
    if meaning and fraction == "dissolved" and written.is_long and not (written.code or written.spec):
        meaning = replace(meaning, fraction=fraction)  # total phosphorus in a filtered sample is total dissolved
    if meaning and fraction in ("", *FRACTIONS):
        whole = combined(
            meaning, *beside, Meaning(fraction=fraction or None), _of_method(written.method, meaning, context)
        )
        if parameter := parameter_of(whole, catalogue):
            return _catalogued(written, whole, parameter, context), whole.fraction or ""
    name = " ".join(filter(None, [name, written.duration, written.code if written.code != written.name else ""]))
    if _is_other_thing(written.column_unit):
        name, beside = f"{name} {written.column_unit}", []
    found = own_conversion(name, combined(in_name, *beside), fraction, catalogue)
    return found, fraction or fraction_in(name)[0] or ""


def _of_method(method: str, meaning: Meaning, context: Context) -> Meaning:
    """A method may say what the name does not: `Dissolved Metals by ICP-MS`, or `Nitrate as N by analyser`."""
    parameter = context.catalogue[meaning.name or ""]
    basis = _METHOD_BASIS.search(fold(method)) if parameter.needs_basis else None
    return Meaning(fraction=fraction_in(method)[0] if parameter.fractions else None, basis=basis[1] if basis else None)


def _catalogued(written: Written, meaning: Meaning, parameter: Parameter, context: Context) -> Conversion:
    """A value is held where a missing unit or basis could put it out by a large factor."""
    lacks_basis = _lacks_basis(meaning, parameter)
    if lacks_basis and meaning.basis is None and (weighed_as := context.source.nutrients_as):
        meaning, lacks_basis = replace(meaning, basis=element_of(parameter) if weighed_as == "element" else None), False
    found = conversion(meaning, parameter, context.catalogue)
    if found.fault:
        return found
    if lacks_basis and context.is_from_format_1:  # what release 1.0.0 stored as the ion stays, and is told
        return replace(found, rule="unclear_basis")
    if lacks_basis:
        either = f"as {element_of(parameter).upper()} or as {parameter.basis}"
        fault = f"{written.name!r} does not say whether it is weighed {either}; the source's `nutrients_as` can say"
        return replace(found, unit=f"{found.unit} as ?", rule="unclear_basis", fault=fault)
    was_stored_so = context.is_from_format_1 and parameter.in_samples
    if _lacks_unit(written, meaning, parameter) and not was_stored_so:
        cause = f"{written.name!r} has no unit, and may be in {' or '.join(USUAL_UNITS[parameter.unit])}"
        return replace(
            found, unit="?", rule="no_unit", fault=f"{cause}; state it in the source's `columns` or `parameters`"
        )
    return found


def _lacks_basis(meaning: Meaning, parameter: Parameter) -> bool:
    """The word `nitrate` may be N or NO3, where the symbol is the ion. In moles they are the same."""
    is_weighed = not meaning.unknown_unit and (meaning.unit is None or meaning.unit.kind == "mass")
    is_stated = meaning.basis != "unknown" and (meaning.basis or meaning.is_symbol)
    return parameter.needs_basis and is_weighed and not is_stated


def _lacks_unit(written: Written, meaning: Meaning, parameter: Parameter) -> bool:
    """A code such as zn_total or discharge, written as riverwq publishes it, is in the stored unit."""
    is_chlorophyll = parameter.unit == "µg/L" and parameter.sensor  # nobody gives it in mg/L
    is_open = parameter.unit in USUAL_UNITS and not parameter.is_own and not is_chlorophyll
    is_our_code = written.name == parameter.code and ("_" in written.name or parameter.in_samples)
    return is_open and not (meaning.unit or written.spec or is_our_code)
