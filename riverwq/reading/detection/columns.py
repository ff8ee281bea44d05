"""Which columns hold results, and which marks, limits and units belong to each."""

import re
from dataclasses import replace

import numpy as np

from riverwq.reading.detection.casting import Casting
from riverwq.reading.detection.conditions import UNSURE_MARKS
from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.headers import IGNORE, declared_role, hints_at, role_of, rules_out
from riverwq.reading.plan import Results
from riverwq.reading.spelling.marks import question_in
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.numbers import looks_like_date, starts_with_number
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import BRACKETS, key, tokens
from riverwq.reading.table import Table

COMPANIONS = ("censoring", "detection_limit", "unit")  # in a wide table, each belongs to one column of results
_BESIDE_A_VALUE = (
    "code", "parameter", *COMPANIONS, "limit_unit", "limit_type", "basis", "fraction", "method", "duration",
    "statistic",
)  # fmt: skip


def result_columns(table: Table, casting: Casting) -> tuple[list[Results], list[int]]:
    """The columns of results; and those of marks that could belong to any of them."""
    declared = [at for at, spec in casting.declared.items() if not declared_role(spec)]
    if "value" in casting.roles and (casting.is_long or not _wide_positions(casting, {})):
        beside = {role: tuple(casting.roles[role]) for role in _BESIDE_A_VALUE if role in casting.roles}
        position = casting.roles["value"][0]
        unit = "".join(BRACKETS.findall(table.header[position]))
        return [*map(Results, declared), Results(position, True, beside, unit)], []

    casting.release("value", "parameter", "code", "limit_unit", "limit_type", "basis", "duration")
    named = _named_companions(casting)
    positions = _wide_positions(casting, named)
    beside_each: dict[int, dict[str, list[int]]] = {position: {} for position in positions}
    for position, (role, owner) in named.items():
        casting.roles = {given: [at for at in ats if at != position] for given, ats in casting.roles.items()}
        casting.evidence[position] = "its header names that column"
        if owner in beside_each:
            beside_each[owner].setdefault(role, []).append(position)
    loose = []
    for role in COMPANIONS:
        bare = [position for position in casting.roles.pop(role, []) if position not in named]
        for position in bare:
            owners = _owners(table, casting, role, position, bare, positions)
            loose += [position] if not owners and role == "censoring" else []
            for owner in owners:
                beside_each[owner].setdefault(role, []).append(position)
    shared = {role: tuple(casting.roles[role]) for role in ("fraction", "statistic") if role in casting.roles}
    return [
        Results(position, beside=shared | {role: tuple(columns) for role, columns in beside.items()})
        for position, beside in beside_each.items()
    ], loose


def _wide_positions(casting: Casting, companions: dict[int, tuple[str, int]]) -> list[int]:
    def holds_results(column: Contents) -> bool:
        if column.position in casting.declared:
            return casting.declared[column.position] != IGNORE and not declared_role(casting.declared[column.position])
        if column.position in casting.evidence or column.position in companions or not column.header:
            return False
        if casting.names_parameter(column):  # unless it has only words, as `Flow` may: high, low, dry
            return column.filled < 3 or column.results + column.share(_is_mangled) > 0.05
        has_unit = split_unit(column.header)[1].unit
        return column.results >= 0.5 and bool(has_unit or not (_is_a_label(column) or _counts_rows(column)))

    return [column.position for column in casting.columns if holds_results(column)]


def _is_mangled(text: str) -> bool:
    return starts_with_number(text) or looks_like_date(text) or text.startswith("#")


def _is_a_label(column: Contents) -> bool:
    """Numbers that measure nothing: an id, a coordinate, a year, a second depth."""
    is_a_depth = hints_at(column.header, "depth") and not rules_out(column.header, "depth")
    header = re.sub(r"^X\.(?=\w)", "", column.header)  # R writes %DO as X.DO, which is no coordinate
    is_numbering = rules_out(header, "result") or column.header.endswith("#") or not tokens(column.header)
    return is_numbering or is_a_depth or bool(role_of(column.header))


def _counts_rows(column: Contents) -> bool:
    texts = column.cells.distinct[:50].to_pylist()
    is_whole = len(texts) > 3 and all(text.isdecimal() for text in texts)
    return is_whole and bool((np.diff(np.array(texts, float)) == 1).all())


def _named_companions(casting: Casting) -> dict[int, tuple[str, int]]:
    """`NO3 flag`, `< NO3`, USGS's `r00618` and `X_00060_00003_cd` each name the column that they belong to."""
    catalogue, found = casting.context.catalogue, {}
    by_name: dict[str, list[int]] = {}
    for column in casting.columns:
        meaning = understand(column.header, catalogue) if not re.search("[<>]", column.header) else None
        names = {key(column.header), key(split_unit(column.header)[0]), *([f"={meaning.name}"] if meaning else [])}
        for name in names if not role_of(column.header) else ():
            by_name.setdefault(name, []).append(column.position)
    for column in casting.columns:
        is_a_result = casting.names_parameter(column) and not re.search("[<>]", column.header)
        if column.position in casting.declared or is_a_result or role_of(column.header):
            continue
        for role, name, rest in _splits(column, holds_marks=column in casting.of("censoring", UNSURE_MARKS)):
            meaning = understand(name, catalogue)
            owners = by_name.get(key(name)) or by_name.get(f"={meaning and meaning.name}", [])
            if owners := [owner for owner in owners if owner != column.position]:
                found[column.position] = (role, min(owners, key=lambda owner: abs(owner - column.position)))
                if question_in(rest):  # the cells of `Cl BDL` answer the question `BDL`
                    casting.columns[column.position] = replace(column, header=rest)
                break
            if re.fullmatch(r"(?i)x?\d*_.*\d{5}_cd", column.header):  # its own column was renamed
                found[column.position] = (role, column.position - 1)
    return found


def _splits(column: Contents, holds_marks: bool) -> list[tuple[str, str, str]]:
    """Each way to cut a header: a companion's role, the name of another column, and the words that give that role.

    Where the cells are known to be marks, any word may stand beside that name, as in `NitrateCode`.
    """
    if code := re.fullmatch(r"r(\d{5})", column.header, re.IGNORECASE):
        return [("censoring", f"p{code[1]}", "")]
    words = re.findall(r"[<>]|[^\W_]+", re.sub(r"(?<=[A-Za-z\d])(?=[A-Z][a-z]{2})", " ", column.header))[:10]
    splits = []
    for cut in range(1, len(words)):
        for name, rest in ((words[:cut], " ".join(words[cut:])), (words[cut:], " ".join(words[:cut]))):
            role = role_of(rest)
            is_word_for_marks = " " not in rest and (hints_at(rest, "marks") or (holds_marks and not role))
            if role == "status" or is_word_for_marks or (column.has_only_answers and question_in(rest)):
                role = "censoring"
            if role in COMPANIONS:
                splits.append((role, " ".join(name), rest))
    return splits


def _owners(table: Table, casting: Casting, role: str, position: int, bare: list[int], results: list[int]) -> list[int]:
    """The results that a column such as `Flag` or `Unit` belongs to, by its place. Empty where that is unclear."""
    header = table.header[position]
    is_sign = not key(header).isalnum() or key(header) in ("sign", "prefix")
    is_placed = len(bare) > 1 or is_sign or role != "censoring" or position in casting.declared
    is_before_numbers = position + 1 < len(table.header) and casting.columns[position + 1].numbers > 0.5
    if len(results) == 1 and not (is_sign and is_before_numbers):
        return results
    is_named_as_marks = role_of(header) or hints_at(header, "marks")
    if not is_placed and not (is_named_as_marks and results[0] < position < results[-1]):
        return []
    # A sign stands before its number and a remark after it, unless the table shows otherwise.
    before, after = (sum(other + step in results for other in bare) for step in (1, -1))
    owner = position + (1 if before > after or (before == after and is_sign) else -1)
    if role == "unit" and len(bare) == 1 and _is_bare_ion(table, casting, owner):
        return [at for at in results if _is_bare_ion(table, casting, at)]
    return [owner] if owner in results else []


def _is_bare_ion(table: Table, casting: Casting, position: int) -> bool:
    """An ion whose header has no unit. A table's only column of units applies to all of these."""
    catalogue = casting.context.catalogue
    meaning = understand(casting.declared.get(position) or table.header[position], catalogue)
    return bool(meaning and not meaning.unit and catalogue[meaning.name or ""].charge)


def without_empty(columns: list[Results], table: Table) -> list[Results]:
    """A column that is empty throughout needs no labels. One is kept, so that the table is still one of results."""

    def is_used(results: Results) -> bool:
        return any(table.columns[at].filled for at in (results.position, *results.beside.get("censoring", ())))

    return list(filter(is_used, columns)) or columns[:1]
