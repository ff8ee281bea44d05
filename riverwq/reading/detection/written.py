"""All that a table writes about each kind of result: its names, unit, fraction and method."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from riverwq.reading.detection.headers import usgs_code_in
from riverwq.reading.detection.surroundings import titled
from riverwq.reading.plan import Results
from riverwq.reading.spelling.marks import fraction_answered, is_missing
from riverwq.reading.spelling.names import understand_unit
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import BRACKETS, VOCABULARY, key, keys
from riverwq.reading.table import Table
from schemas.sources import Source

_ROLES = ("code", "parameter", "unit", "limit_unit", "basis", "fraction", "method", "duration", "statistic")
_AFTER_FILTRATION = re.compile(r"([NPC]?)nf")  # the Dutch give a basis and a fraction in one: Nnf is N, filtered
_TEST_GROUPS = keys(VOCABULARY["test_groups"])


@dataclass(frozen=True)
class Written:
    """All that a table writes about one kind of result."""

    names: tuple[str, ...]  # the fullest first
    count: int  # of results
    is_unit_overruled: bool
    spec: str = ""  # what the source's `columns` or `parameters` gives for it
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
    is_long: bool = False

    @property
    def stated_unit(self) -> str:
        return self.suffix or self.unit or self.column_unit

    @property
    def name(self) -> str:
        return next(filter(None, (*self.names, self.code)), "")


def with_label_columns(table: Table, results: Results, source: Source) -> Results:
    return replace(results, label_columns=tuple(at for _, at in _label_columns(table, results, source)))


def written_labels(
    table: Table, results: Results, spec: str, legend: Mapping[str, str], source: Source
) -> list[Written]:
    """In the order of Table.labels. `spec` is the source's word for the column."""
    columns = _label_columns(table, results, source)
    codes, distinct = table.labels(results.position, results.label_columns, source)
    numbers = table.numbers(results.position, source)
    counts = np.bincount(codes, ~numbers.missing[numbers.cells.codes], len(distinct)).astype(int).tolist()
    specs = {key(name): spec for name, spec in source.parameters.items()}
    limit_unit = _unit_in_limit_header(table, results)

    labels = []
    for (suffix, *texts), count in zip(distinct, counts, strict=True):
        cells = list(zip(columns, texts, strict=True))
        facts = {role: text for (role, _), text in cells if role != "parameter" and not is_missing(text, source)}
        if "fraction" in facts:
            facts["fraction"] = fraction_answered(facts["fraction"], table.header[results.beside["fraction"][0]])
        in_limit = split_unit(f"limit {facts.pop('limit', '')}")[1].unit
        facts.setdefault("limit_unit", in_limit.text if in_limit else limit_unit)
        if filtered := _AFTER_FILTRATION.fullmatch(facts.get("basis", "")):
            facts |= {"basis": filtered[1], "fraction": "dissolved"}
        written = Written((), count, False, suffix=suffix, column_unit=results.unit, is_long=results.is_long, **facts)
        if results.is_long:
            named = [(table.header[at], text) for (role, at), text in cells if role == "parameter"]
            labels.append(_named_by_row(written, named, table, legend, specs))
        else:
            labels.append(_named_by_header(written, table.title(results.position), legend, spec))
    return labels


def _label_columns(table: Table, results: Results, source: Source) -> list[tuple[str, int]]:
    """Each with its role. Only the parameter may have several."""
    columns = [
        (role, at) for role in _ROLES for at in results.beside.get(role, ())[: None if role == "parameter" else 1]
    ]
    # A limit's own cell may give its unit, as in `5 ug/L`.
    limits = results.beside.get("detection_limit", ())[:1]
    return columns + [("limit", at) for at in limits if any(table.numbers(at, source).suffixes.texts)]


def _unit_in_limit_header(table: Table, results: Results) -> str:
    headers = [table.header[at] for at in results.beside.get("detection_limit", ())[:1]]
    return "".join(text for header in headers for text in BRACKETS.findall(header) if understand_unit(text).unit)


def _named_by_header(written: Written, header: str, legend: Mapping[str, str], spec: str) -> Written:
    code, statistic = usgs_code_in(header) or ("", "")
    statistic = statistic if statistic.strip("0") else written.statistic
    return replace(written, names=(legend.get(code) or header,), spec=spec, code=code, statistic=statistic)


def _named_by_row(
    written: Written, named: list[tuple[str, str]], table: Table, legend: Mapping[str, str], specs: dict[str, str]
) -> Written:
    """`named` has the header and the cell of each column of parameters. Where there is none, a title may serve."""
    texts = [text for _, text in named]
    code = _five_digits(written.code) or next((text for text in texts if text.zfill(5) in legend), "")
    names = tuple(filter(None, [legend.get(code.zfill(5)), *_fullest_first(named)])) or (titled(table, "parameter"),)
    spec, is_overruled = _spec_of([code, *texts], written.unit, specs)
    unit = written.column_unit or ("" if named else titled(table, "unit"))
    return replace(written, names=names, code=code, spec=spec, is_unit_overruled=is_overruled, column_unit=unit)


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
