"""One column of results: which of its cells are readings, and what the cells beside them do to each."""

from dataclasses import dataclass, replace

import numpy as np

from riverwq.reading.cells.column import Cells, combinations, side_by_side
from riverwq.reading.plan import FLAGS, Effect, Plan, Results
from riverwq.reading.readings import HELD, REJECTED, SET_ASIDE, Verdict
from riverwq.reading.spelling.numbers import read_numbers
from riverwq.reading.spelling.words import key
from riverwq.reading.table import Table

_IN_CELL = {
    "<": Effect(censoring="<"),
    ">": Effect(censoring=">"),
    "rejected": Effect(Verdict(REJECTED, "rejected_by_lab", "the lab rejected it")),
    "suspect": Effect(Verdict(HELD, "doubted_by_lab", "the lab doubts it")),
    "no result": Effect(is_no_result=True),
} | {flag: Effect(flags=(flag,)) for flag in FLAGS}
_NO_LIMIT = (9999, 99999, 999999, 9999999)  # what databases write where a limit is not known
_TWO_LIMITS = Verdict(
    HELD, "limit_disagrees", "its mark and the kind of its limit disagree: one is upper and one lower"
)


@dataclass(frozen=True)
class Column:
    """The cells of one column that are readings."""

    rows: np.ndarray
    labels: np.ndarray
    written: np.ndarray  # the number, before it is converted
    limits: np.ndarray | None
    raw: Cells
    qualifiers: Cells
    effect_codes: np.ndarray
    effects: list[Effect]


def read_column(table: Table, plan: Plan, results: Results, is_undated: np.ndarray, is_misshapen: np.ndarray) -> Column:
    numbers = table.numbers(results.position, plan.source)
    written, is_blank = numbers.values(results.decimal), numbers.missing[numbers.cells.codes]
    effect_codes, effects = _effects(table, plan, results)
    is_bound = np.array([bool(effect.censoring) for effect in effects])[effect_codes]
    says_no_result = np.array([effect.is_no_result for effect in effects])[effect_codes]
    is_empty = is_blank | numbers.by_row(numbers.remarks).is_filled

    # Words in a row with no date are a footer, or a repeated header.
    is_attempted = (~is_blank | _is_marked(table, plan, results)) & ~is_undated & ~(says_no_result & is_empty)
    is_reading = ~np.isnan(written) | is_bound | is_attempted
    if results.is_long:
        is_reading |= is_misshapen & table.columns[(*results.label_columns, results.position)[0]].is_filled
    rows, limits = np.flatnonzero(is_reading).astype(np.int32), _limits(table, plan, results)
    marks = [table.columns[at] for at in (*results.beside.get("censoring", ()), *plan.roles.get("status", ()))]
    return Column(
        rows,
        table.labels(results.position, results.label_columns, plan.source)[0][rows],
        written[rows],
        None if limits is None else limits[rows],
        numbers.cells.at(rows),
        side_by_side([cells.at(rows) for cells in marks]) if marks else Cells.repeating("", len(rows)),
        effect_codes[rows],
        effects,
    )


def _effects(table: Table, plan: Plan, results: Results) -> tuple[np.ndarray, list[Effect]]:
    """Each row's place among the distinct effects, and those effects."""
    numbers = table.numbers(results.position, plan.source)
    in_cell = numbers.by_row(numbers.remarks)
    columns, by_text = [in_cell], [{text: _IN_CELL.get(text, Effect()) for text in in_cell.texts}]
    marks = {at for other in plan.results for at in other.beside.get("censoring", ())}
    of_others = marks - set(results.beside.get("censoring", ()))
    for at, found in plan.effects.items():
        if at not in of_others and any(effect != Effect() for effect in found):
            columns.append(table.columns[at])
            by_text.append(dict(zip(table.columns[at].texts, found, strict=True)))
    limit_types = [table.columns[at] for at in results.beside.get("limit_type", ())]

    codes, distinct = combinations([*columns, *limit_types])
    effects = [_together([found[text] for found, text in zip(by_text, texts, strict=False)]) for texts in distinct]
    if limit_types:
        effects = [_with_limit_type(effect, texts[-1]) for effect, texts in zip(effects, distinct, strict=True)]
    return codes, effects


def _is_marked(table: Table, plan: Plan, results: Results) -> np.ndarray:
    """The rows whose mark stands for a result, even beside an empty cell."""
    own = results.beside.get("censoring", ())
    statuses = plan.roles.get("status", ()) if results.is_long else ()
    is_marked = np.zeros(len(table), bool)
    for at in (*own, *statuses):
        outcomes = np.array([effect.verdict.outcome if effect.verdict else "" for effect in plan.effects[at]])
        is_marked |= (outcomes != "" if at in own else outcomes == REJECTED)[table.columns[at].codes]
    return is_marked


def _together(effects: list[Effect]) -> Effect:
    """A row that is not river water is set aside, whatever else is doubtful about it."""
    verdicts = sorted(
        (one.verdict for one in effects if one.verdict),
        key=lambda verdict: (SET_ASIDE, REJECTED, HELD).index(verdict.outcome),
    )
    return Effect(
        next(iter(verdicts), None),
        next((one.censoring for one in effects if one.censoring), ""),
        tuple({flag for one in effects for flag in one.flags}),
        max(one.demotion for one in effects),
        any(one.is_no_result for one in effects),
    )


def _with_limit_type(effect: Effect, kind: str) -> Effect:
    """`Not Detected` beside an upper limit of 2,000 is not a value under 2,000."""
    if kind and effect.censoring and (effect.censoring == ">") != ("upper" in key(kind)):
        return replace(effect, verdict=effect.verdict or _TWO_LIMITS)
    return effect


def _limits(table: Table, plan: Plan, results: Results) -> np.ndarray | None:
    """Each row's detection limit, from the first of its columns that has one."""
    columns = [table.numbers(at, plan.source) for at in results.beside.get("detection_limit", ())]
    if results.limit:
        columns.append(read_numbers(Cells.repeating(results.limit, len(table)), plan.source))
    if not columns:
        return None
    limits = np.full(len(table), np.nan)
    for numbers in reversed(columns):
        values = numbers.values(results.decimal)
        np.copyto(limits, values, where=(values > 0) & ~np.isin(values, _NO_LIMIT))
    return limits
