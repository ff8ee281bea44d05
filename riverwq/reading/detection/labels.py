"""Each name and unit of a column of results, and the parameter that they stand for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from riverwq.reading.detection.conditions import STATISTICS
from riverwq.reading.detection.headers import IGNORE, OTHER, usgs_code_in
from riverwq.reading.detection.surroundings import titled
from riverwq.reading.plan import Context, Label, Results
from riverwq.reading.readings import HELD, SET_ASIDE, Verdict
from riverwq.reading.spelling.conversions import Conversion, combined, conversion, element_of, parameter_of
from riverwq.reading.spelling.marks import is_missing
from riverwq.reading.spelling.names import Meaning, fraction_in, understand, understand_code, understand_unit
from riverwq.reading.spelling.own_names import own_conversion, split_unit
from riverwq.reading.spelling.words import BRACKETS, VOCABULARY, by_key, fold, key, keys
from riverwq.reading.table import Table
from schemas.parameters import FRACTIONS, Parameter

_ROLES = ("code", "parameter", "unit", "limit_unit", "basis", "fraction", "method", "duration", "statistic")
_TEST_GROUPS = keys(VOCABULARY["test_groups"])
_FRACTIONS = by_key(VOCABULARY["fractions"])
_OTHER_THINGS = keys(VOCABULARY["other_things"])
_METHOD_BASIS = re.compile(r"\bas ([np])\b")


@dataclass(frozen=True)
class Written:
    """All that a table writes about one kind of result."""

    names: tuple[str, ...]  # the fullest first
    spec: str = ""  # the source's word for it
    is_unit_overruled: bool = False
    code: str = ""
    suffix: str = ""  # after the number, in its own cell
    unit: str = ""
    column_unit: str = ""
    limit_unit: str = ""
    basis: str = ""
    fraction: str = ""
    method: str = ""
    duration: str = ""
    statistic: str = ""

    @property
    def name(self) -> str:
        return next(filter(None, (*self.names, self.code)), "")


def written_labels(
    table: Table, results: Results, spec: str, legend: Mapping[str, str], context: Context
) -> tuple[Results, list[tuple[Written, int]]]:
    """The column with its label columns; and what each of its labels says, with its count of results."""
    source = context.source
    roles = [(role, at) for role in _ROLES for at in results.beside.get(role, ())[: None if role == "parameter" else 1]]
    limits = results.beside.get("detection_limit", ())[:1]
    # A limit's own cell may give its unit, as in `5 ug/L`.
    roles += [("limit", at) for at in limits if any(table.numbers(at, source).suffixes.texts)]
    results = replace(results, label_columns=tuple(at for _, at in roles))
    codes, distinct = table.labels(results.position, results.label_columns, source)
    numbers = table.numbers(results.position, source)
    counts = np.bincount(codes, ~numbers.missing[numbers.cells.codes], len(distinct)).astype(int).tolist()
    specs = {key(name): spec for name, spec in source.parameters.items()}
    limit_header = "".join(
        unit for at in limits for unit in BRACKETS.findall(table.header[at]) if understand_unit(unit).unit
    )

    def written(suffix: str, *texts: str) -> Written:
        cells = {
            role: "" if role != "parameter" and is_missing(text, source) else text
            for (role, _), text in zip(roles, texts, strict=True)
        }
        in_limit = split_unit(f"limit {cells.pop('limit', '')}")[1].unit
        facts = {role: text for role, text in cells.items() if role != "parameter"}
        facts["limit_unit"] = facts.get("limit_unit") or (in_limit.text if in_limit else limit_header)
        if not results.is_long:
            code, statistic = usgs_code_in(table.header[results.position]) or ("", "")
            facts |= {"code": code} | ({"statistic": statistic} if statistic.strip("0") else {})
            return Written(
                (legend.get(code) or table.title(results.position),),
                spec,
                False,
                suffix=suffix,
                column_unit=results.unit,
                **facts,
            )
        named = [(table.header[at], text) for (role, at), text in zip(roles, texts, strict=True) if role == "parameter"]
        facts["code"] = _five_digits(facts.get("code", "")) or next(
            (text for _, text in named if text.zfill(5) in legend), ""
        )
        names = (*filter(None, [legend.get(facts["code"].zfill(5))]), *_fullest_first(named)) or (
            titled(table, "parameter"),
        )
        own_spec, is_overruled = _spec_of([facts["code"], *(text for _, text in named)], facts.get("unit", ""), specs)
        unit = results.unit or ("" if "parameter" in results.beside else titled(table, "unit"))
        return Written(names, own_spec, is_overruled, suffix=suffix, column_unit=unit, **facts)

    return results, [(written(*texts), count) for texts, count in zip(distinct, counts, strict=True)]


def _five_digits(code: str) -> str:
    """A USGS code may have lost its leading zeros, or gained a `.0`."""
    return code.removesuffix(".0").zfill(5) if code.removesuffix(".0").isdecimal() else ""


def _fullest_first(named: list[tuple[str, str]]) -> list[str]:
    """A test names the parameter only in rows with no analyte: the test Alkalinity may have the analyte Carbonate."""
    analytes = [text for header, text in named if key(header) not in _TEST_GROUPS and text]
    has_analyte = any(
        text.strip("0123456789")
        for header, text in named
        if key(header) not in _TEST_GROUPS and "code" not in key(header)
    )
    names = analytes if has_analyte else [text for _, text in named if text]
    return sorted(names, key=lambda text: (text.isdecimal(), -len(text)))


def _spec_of(names: list[str], unit: str, specs: dict[str, str]) -> tuple[str, bool]:
    """The source's word for a name, and whether it was given for this unit and so overrules it."""
    for name in filter(None, names):
        if unit and key(unit).isalnum() and (spec := specs.get(key(name + unit))):
            return spec, True
        if spec := specs.get(key(name)):
            return spec, False
    return "", False


def meaning_of(written: Written, context: Context) -> Meaning | None:
    """None for a result that is stored under its own name."""
    catalogue = context.catalogue
    if written.spec:
        return None if written.spec in (IGNORE, OTHER) else understand(written.spec, catalogue)
    if written.code and (coded := understand_code(written.code.zfill(5), catalogue)):
        return coded
    meanings = [meaning for name in written.names if (meaning := understand(name, catalogue))]
    if not meanings:
        return None
    # USGS has several codes for one name, such as calcium in rain. Those that the models may use are all listed.
    if written.code and (catalogue[meanings[0].name or ""].in_samples or meanings[0].name in ("alkalinity", "nox")):
        return None
    same = [meaning for meaning in meanings if meaning.name == meanings[0].name]
    meaning = replace(combined(same[0], Meaning(), *same[1:]), unit=next((one.unit for one in same if one.unit), None))
    is_other_thing = key(written.column_unit) in _OTHER_THINGS  # `Air` under `Temperature`
    is_other_duration = meaning.name == "bod5" and written.duration and not written.duration.startswith("5")
    return None if is_other_thing or is_other_duration else meaning


def label_of(written: Written, meaning: Meaning | None, count: int, context: Context) -> Label:
    fraction = _FRACTIONS.get(key(written.fraction), fold(written.fraction))
    fraction = "" if fraction == "none" or (fraction == "suspended" and meaning and meaning.name == "tss") else fraction
    unit = "" if written.is_unit_overruled else written.suffix or written.unit or written.column_unit
    found, fraction = _conversion(written, meaning, unit, fraction, context)
    if written.suffix and found.fault:
        plain = _conversion(written, meaning, written.unit or written.column_unit, fraction, context)[0]
        found = replace(
            plain,
            rule="unknown_unit",
            fault=f"{written.suffix!r} after the number is a slip, or a unit that is unknown",
        )
    limit = found
    if written.limit_unit and unit and not written.is_unit_overruled:
        limit = _conversion(written, meaning, written.limit_unit, fraction, context)[0]
    is_limit_usable = not limit.fault and limit.parameter.code == found.parameter.code
    in_name = split_unit(written.name)[1].unit
    in_brackets = [text for text in BRACKETS.findall(written.name) if understand_unit(text).unit or text == found.unit]
    verdict = Verdict(HELD, found.rule, found.fault) if found.fault else None
    if written.spec == IGNORE:
        verdict = Verdict(SET_ASIDE, "not_kept", "the source's `parameters` says to ignore it")
    elif not written.name:
        verdict = Verdict(HELD, "no_parameter", "the row does not name its parameter")
    statistic = STATISTICS.get(key(written.statistic), "other") if written.statistic else "none"
    return Label(
        raw_name=written.name,
        raw_unit=written.suffix
        or written.unit
        or written.column_unit
        or next(iter(in_brackets), in_name.text if in_name else ""),
        conversion=found,
        count=count,
        fraction=fraction,
        statistic={"none": "", "other": written.statistic}.get(statistic, statistic),
        limit_scale=limit.scale if is_limit_usable else np.nan,
        verdict=verdict,
    )


def _conversion(
    written: Written, meaning: Meaning | None, unit: str, fraction: str, context: Context
) -> tuple[Conversion, str]:
    """The conversion for results in this unit, and their fraction."""
    catalogue = context.catalogue
    name, in_name = split_unit(written.name)
    # A non-detect may give its unit only beside its limit.
    stated = unit or ("" if (meaning or in_name).unit or written.is_unit_overruled else written.limit_unit)
    beside = [understand_unit(text) for text in (stated, written.basis, written.unit, written.column_unit)]
    if meaning and fraction in ("", *FRACTIONS):
        whole = combined(
            meaning, *beside, Meaning(fraction=fraction or None), _of_method(written.method, meaning, context)
        )
        if parameter := parameter_of(whole, catalogue):
            return _catalogued(written, whole, parameter, context), whole.fraction or ""
    name = " ".join(filter(None, [name, written.duration, written.code if written.code != written.name else ""]))
    if key(written.column_unit) in _OTHER_THINGS:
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
    is_weighed = not meaning.unknown_unit and (meaning.unit is None or meaning.unit.kind == "mass")
    is_unclear = (
        parameter.needs_basis
        and is_weighed
        and (meaning.basis == "unknown" or not (meaning.basis or meaning.is_symbol))
    )
    if is_unclear and context.source.nutrients_as and meaning.basis is None:
        meaning, is_unclear = (
            replace(meaning, basis=element_of(parameter) if context.source.nutrients_as == "element" else None),
            False,
        )
    found = conversion(meaning, parameter, context.catalogue)
    if is_unclear and not found.fault:
        element = element_of(parameter).upper()
        cause = f"{written.name!r} does not say whether it is weighed as {element} or as {parameter.basis}"
        # What release 1.0.0 stored as the ion stays, and is told.
        if context.is_from_format_1:
            return replace(found, rule="unclear_basis")
        return replace(
            found,
            unit=f"{found.unit} as ?",
            rule="unclear_basis",
            fault=f"{cause}; the source's `nutrients_as` can say",
        )
    is_trace = parameter.unit == "µg/L" and not parameter.sensor and not parameter.is_own
    if is_trace and not (
        meaning.unit or found.fault or written.spec or ("_" in written.name and written.name == parameter.code)
    ):
        cause = f"{written.name!r} has no unit, and labs give it in both mg/L and µg/L"
        return replace(
            found, unit="?", rule="no_unit", fault=f"{cause}; state it in the source's `columns` or `parameters`"
        )
    return found
