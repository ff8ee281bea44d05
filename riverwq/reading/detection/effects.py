"""What each column of conditions does to a table's results, with the source's `keep` and `drop`."""

from riverwq.reading.detection.casting import Casting
from riverwq.reading.detection.conditions import UNSURE_MARKS, UNSURE_MEDIUM, effects_of, filter_effects
from riverwq.reading.plan import Doubt, Effect, Results
from riverwq.reading.readings import HELD, Verdict
from riverwq.reading.table import Table
from schemas.errors import Suggestion

_ROW_CONDITIONS = ("sample_type", "medium", "status", "depth", UNSURE_MEDIUM, UNSURE_MARKS)
Effects = dict[int, tuple[Effect, ...]]  # by a column's position, for each of its distinct texts


def table_effects(
    table: Table, casting: Casting, columns: list[Results], loose_marks: list[int]
) -> tuple[Effects, list[Doubt]]:
    """`loose_marks` are the columns of marks that could belong to any result of their row."""
    source = casting.context.source
    is_lenient = source.unknown_marks == "flag" or casting.context.is_from_format_1
    kept = _filters(table, casting, source.keep, is_kept=True)
    effects, doubts = kept | _filters(table, casting, source.drop, is_kept=False), []
    for at, role in _judged_columns(casting, columns, loose_marks).items():
        if at not in kept:  # what a person chose to keep is not judged again
            found, more = effects_of(casting.columns[at], table.title(at), role, is_lenient)
            filtered = effects.get(at, found)
            effects[at] = tuple(one if one.verdict else other for one, other in zip(filtered, found, strict=True))
            doubts += more
    for at in loose_marks:
        if any(effect.censoring for effect in effects[at]):
            effects[at], doubt = _with_bounds_held(effects[at], table.title(at))
            doubts.append(doubt)
    return effects, doubts


def _filters(table: Table, casting: Casting, filters: dict[str, list[str]], is_kept: bool) -> Effects:
    return {
        at: filter_effects(casting.columns[at], table.title(at), patterns, is_kept)
        for header, patterns in filters.items()
        for at in table.positions_of(header)
    }


def _judged_columns(casting: Casting, columns: list[Results], loose_marks: list[int]) -> dict[int, str]:
    """Each with its role. A depth in numbers is a fact of the reading, and has no effect of its own."""
    roles = {at: role for role in _ROW_CONDITIONS for at in casting.roles.get(role, [])}
    roles = {at: role for at, role in roles.items() if role != "depth" or casting.columns[at].numbers < 0.5}
    marks = [at for results in columns for at in results.beside.get("censoring", ())]
    return roles | dict.fromkeys([*marks, *loose_marks], "censoring")


def _with_bounds_held(effects: tuple[Effect, ...], title: str) -> tuple[tuple[Effect, ...], Doubt]:
    reason = f"{title} marks a bound, and nothing says which of the row's results it belongs to"
    unclear = Effect(Verdict(HELD, "unclear_mark", reason))
    line = Suggestion("columns", title, "censoring", why="if it belongs to the column beside it")
    held = tuple(unclear if effect.censoring else effect for effect in effects)
    return held, Doubt(f"{reason}. Those rows are held", (line,))
