"""Columns that change what a value means: its medium, its sample type, its status, its marks and its depth."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.headers import hints_at, rules_out
from riverwq.reading.plan import DEEPER, FLAGS, Doubt, Effect
from riverwq.reading.readings import HELD, REJECTED, SET_ASIDE, Verdict
from riverwq.reading.spelling.marks import is_missing, remark_in_cell, remarks_in_column
from riverwq.reading.spelling.names import understand_unit
from riverwq.reading.spelling.words import VOCABULARY, by_key, fold, header_words, key, keys, tokens
from schemas.errors import Suggestion

# Roles that only contents give. Their meaning is not sure, so the rows that they put in doubt are held.
UNSURE_MEDIUM, UNSURE_MARKS = "possible medium", "possible marks"
STATISTICS = by_key(VOCABULARY["statistics"])
_FRACTIONS = by_key(VOCABULARY["fractions"])
_MEDIA = {name: keys(words) for name, words in VOCABULARY["media"].items()}
_MEDIUM_WORDS = frozenset().union(*_MEDIA.values())
_WATER = {"water", "eau", "agua", "wasser"}
_NAMES_A_RIVER = {"river", "surface", "stream", "rio"}
_HARMLESS = {"sample", "de", "d", "raw", "natural"}
_QC = {name: keys(words) for name, words in VOCABULARY["quality_control"].items()}
_QC_PHRASES = re.compile("|".join(VOCABULARY["quality_control"]["phrases"]))
_DEPTHS = by_key(VOCABULARY["depths"])
_USUAL_SHARE, _LEAST_ROWS = 0.5, 20  # an unknown mark on most rows of a table this long is its normal state
_MOST_SUGGESTED = 8


def _words(text: str) -> set[str]:
    return {word for word in tokens(text) if not word.isdecimal()}


def _medium(text: str, is_sure: bool) -> str | None:
    """River, other, or None for one that is not known."""
    words = _words(text)
    if words & _MEDIA["other"] or (is_sure and words & _MEDIA["other_if_sure"]):
        return "other"
    # `Plant water` is some other water, where `Turbid river water` is still the river's.
    is_other_water = words & _WATER and not words & _NAMES_A_RIVER and words - _MEDIA["river"] - _HARMLESS
    return "river" if words & _MEDIA["river"] and not is_other_water else None


def _is_a_medium(text: str) -> bool:
    """Every word must be of a medium: `Avon below the sewage works` is a place."""
    return bool(_words(text)) and _words(text) <= _MEDIUM_WORDS and _medium(text, is_sure=True) is not None


def is_other_medium(text: str) -> bool:
    """Whether the text names something that is not river water, whatever column it stands in."""
    return _is_a_medium(text) and _medium(text, is_sure=False) == "other"


def _is_still_water(text: str) -> bool:
    return _is_a_medium(text) and bool(_words(text) & _MEDIA["still"])


def _is_a_check(text: str) -> bool:
    is_only_that = _words(text) & _QC["words"] and _words(text) <= _QC["words"] | _QC["filler"]
    return bool(is_only_that or _QC_PHRASES.match(" ".join(tokens(text))))


def role_by_contents(column: Contents, is_long: bool) -> str | None:
    """The role of a column whose header is not known, if its cells give it one."""
    if not column.has_few_texts or column.numbers > 0.5:
        return None
    return next((role for role, fits in _BY_CONTENTS if fits(column, is_long)), None)


def _holds_media(column: Contents, _: bool) -> bool:
    if hints_at(column.header, "medium"):
        return any(_medium(text, is_sure=True) for text in column.texts)
    media = list(filter(_is_a_medium, column.texts))
    is_plain = any(_medium(text, is_sure=False) and len(key(text)) > 2 and key(text) != "surface" for text in media)
    is_still = any(map(_is_still_water, media))
    return (is_plain or is_still) and 2 * len(media) >= len(column.texts) and not rules_out(column.header, "medium")


def _holds_some_media(column: Contents, _: bool) -> bool:
    """`Reservoir` alone may be a station's name, but not beside `Stream` or under a header with `type`."""
    lists_kinds = "type" in header_words(column.header) or any(
        _is_a_medium(text) and _medium(text, is_sure=True) == "river" for text in column.texts
    )
    has_other = any(is_other_medium(text) or (lists_kinds and _is_still_water(text)) for text in column.texts)
    return has_other and not rules_out(column.header, "medium")


def _remarks(column: Contents) -> set[str]:
    return {remark for text in column.texts for remark in remarks_in_column(text, column.header, column.source)}


def _holds_signs(column: Contents, is_long: bool) -> bool:
    bounds = [text for text in column.texts if remark_in_cell(text, column.source) in ("<", ">") and key(text) != "u"]
    # In a wide table, a whole column of ND is a parameter that was never found.
    is_a_parameter = (
        not is_long
        and column.results == 1
        and not hints_at(column.header, "marks")
        and any(map(tokens, bounds))
        and (column.numbers > 0 or column.filled == len(column.cells.codes))
    )
    return bool(bounds) and not is_a_parameter


def _holds_statuses(column: Contents, _: bool) -> bool:
    """Words such as Rejected. `Poor` and `Bad` may be said of the weather or the water."""
    words = [text for text in column.texts if len(text) > 2 and key(text) not in ("poor", "bad", "fail", "error")]
    is_hinted = hints_at(column.header, "status") and not hints_at(column.header, "station")
    texts = list(column.texts) if is_hinted and not {"water", "ecological"} & _words(column.header) else words
    doubting = {"rejected", "suspect", "contaminated", "estimated"}
    remarks = (remarks_in_column(text, column.header, column.source) for text in texts)
    return any(doubting & found and "unknown" not in found for found in remarks)  # the J of `J HUNTER` is no mark


def _holds_unsure_marks(column: Contents, _: bool) -> bool:
    """A few known letters, or Left and Right, among empty cells."""
    is_sides = keys(column.texts) <= {"left", "right"} and column.filled < len(column.cells.codes)
    is_letters = _remarks(column) and "unknown" not in _remarks(column) and max(map(len, column.texts)) <= 4
    is_a_place = "location" in header_words(column.header)
    return bool(is_sides or is_letters) and not is_a_place and not rules_out(column.header, "medium")


def _holds_statistics(column: Contents, _: bool) -> bool:
    kinds = [STATISTICS.get(key(text)) for text in column.texts if len(text) > 2]
    return bool({"minimum", "maximum", "other"} & set(kinds)) and kinds.count(None) <= len(kinds) / 3


def _holds_fractions(column: Contents, _: bool) -> bool:
    """Whole words, since T and D may be anything."""
    kinds = [_FRACTIONS.get(key(text)) for text in column.texts if len(text) > 3]
    return "dissolved" in kinds and len(kinds) == len(column.texts) and None not in kinds


def _holds_bases(column: Contents, is_long: bool) -> bool:
    return is_long and all(re.fullmatch(r"as \w+", text) and understand_unit(text).basis for text in column.texts)


_BY_CONTENTS: list[tuple[str, Callable[[Contents, bool], object]]] = [
    ("sample_type", lambda column, _: any(map(_is_a_check, column.texts))),
    (
        "depth",
        lambda column, _: "deeper" in map(_DEPTHS.get, keys(column.texts)) and keys(column.texts) <= set(_DEPTHS),
    ),
    ("medium", _holds_media),
    (UNSURE_MEDIUM, _holds_some_media),
    ("censoring", _holds_signs),
    ("censoring", lambda column, _: hints_at(column.header, "marks") and _remarks(column) - {"unknown"}),
    ("status", _holds_statuses),
    ("statistic", _holds_statistics),
    ("fraction", _holds_fractions),
    ("basis", _holds_bases),
    (UNSURE_MARKS, _holds_unsure_marks),
]


def effects_of(column: Contents, title: str, role: str, is_lenient: bool) -> tuple[tuple[Effect, ...], list[Doubt]]:
    """What each distinct text of a column does. With `is_lenient`, a mark that is not known is flagged and not held."""
    effects = {text: _effect(text, column, title, role, is_lenient) for text in column.cells.texts}
    unknown = [
        text
        for text in column.texts
        if role in ("censoring", "status")
        and _is_code(text)
        and "unknown" in remarks_in_column(text, column.header, column.source)
    ]
    return tuple(effects.values()), list(_doubts(column, title, role, effects, unknown))


def _is_code(text: str) -> bool:
    """Whether the text is a short code. A comment, such as `2 m deep`, is kept and changes nothing."""
    return len(text) <= 3 or (len(text) <= 12 and text.isupper() and " " not in text)


def _effect(text: str, column: Contents, title: str, role: str, is_lenient: bool) -> Effect:
    if not text or (is_missing(text, column.source) and role not in ("censoring", "status")):
        return Effect()
    said = f"{title} is {text[:80]!r}"
    if role in ("censoring", "status"):
        return _mark_effect(text, column, said, role, is_lenient)
    if role == UNSURE_MARKS:
        doubt = Verdict(HELD, "unclear_mark", f"{said}, which may be a mark on the result")
        return Effect(doubt if remarks_in_column(text, column.header, column.source) else None)
    if role == "depth":
        return Effect(demotion=DEEPER * (_DEPTHS.get(key(text)) == "deeper"))
    is_check = _words(text) & _QC["words"] or _QC_PHRASES.search(" ".join(tokens(text)))
    if is_check or (role == "sample_type" and key(text) in _QC["codes"]):
        return Effect(_quality_control(said))
    if role == "medium" and _medium(text, is_sure=True) != "river":
        if _medium(text, is_sure=True):
            return Effect(Verdict(SET_ASIDE, "other_medium", f"{said}, which is not river water"))
        return Effect(
            Verdict(HELD, "unknown_medium", f"{said}; if that is river water, list it in the source's `keep`")
        )
    if role != "medium" and (is_other_medium(text) or _is_still_water(text)):
        outcome, how = (HELD, "may not be") if role == UNSURE_MEDIUM else (SET_ASIDE, "is not")
        return Effect(Verdict(outcome, "other_medium", f"{said}, which {how} river water"))
    return Effect(demotion=int(role == "sample_type" and bool(_words(text) & _QC["duplicates"])))


def _quality_control(said: str) -> Verdict:
    return Verdict(SET_ASIDE, "quality_control", f"{said}: a check of the method, and not a sample of the river")


def _mark_effect(text: str, column: Contents, said: str, role: str, is_lenient: bool) -> Effect:
    remarks = remarks_in_column(text, column.header, column.source)
    censoring = "<" if "<" in remarks else ">" if ">" in remarks else ""
    flags, verdict = [flag for flag in FLAGS if flag in remarks], None
    is_usual = column.texts.get(text, 0) > max(_USUAL_SHARE * len(column.cells.codes), _LEAST_ROWS)
    has_no_comments = role == "status" or "condition" in key(column.header)
    if "rejected" in remarks:
        verdict = Verdict(REJECTED, "rejected_by_lab", f"{said}: the lab rejected it")
    elif "suspect" in remarks or {"<", ">"} <= remarks:
        verdict = Verdict(HELD, "doubted_by_lab", f"{said}, so the value is in doubt")
    elif "unknown" in remarks and not is_usual and (_is_code(text) or has_no_comments):
        if is_lenient:
            flags.append("qualified")
        else:
            verdict = Verdict(
                HELD, "unknown_mark", f"{said}, which is not known; the source's `remarks` can say what it means"
            )
    if _is_a_check(text):
        verdict = _quality_control(said)
    is_no_result = "no result" in remarks or ("unknown" in remarks and (is_usual or role == "status"))
    return Effect(verdict, censoring, tuple(dict.fromkeys(flags)), is_no_result=is_no_result)


def _doubts(column: Contents, title: str, role: str, effects: dict[str, Effect], unknown: list[str]) -> Iterator[Doubt]:
    def with_rule(*rules: str) -> list[str]:
        return [
            text
            for text in column.texts
            if (verdict := effects[text].verdict) and verdict.outcome == HELD and verdict.rule in rules
        ]

    def listed(texts: list[str]) -> str:
        return ", ".join(repr(text[:30]) for text in texts[:_MOST_SUGGESTED]) + ", …" * (len(texts) > _MOST_SUGGESTED)

    held = with_rule("unknown_mark")
    for marks, outcome in ((held, "are held"), ([mark for mark in unknown if not effects[mark].verdict], "stand")):
        if marks:
            why = 'if it changes nothing; or "<", ">", "estimated" or "rejected"'
            lines = tuple(Suggestion("remarks", mark, "ok", why=why) for mark in marks[:_MOST_SUGGESTED])
            yield Doubt(f"under {title!r}, the marks {listed(marks)} are not known, and their values {outcome}", lines)
    if media := with_rule("unknown_medium"):
        river = [text for text in column.texts if effects[text].verdict is None]
        line = Suggestion("keep", title, [*river, *media[:_MOST_SUGGESTED]], why="list only those that are river water")
        yield Doubt(f"under {title!r}, the media {listed(media)} are not known, and their values are held", (line,))
    if texts := with_rule("other_medium", "unclear_mark"):
        meant = "medium" if role == UNSURE_MEDIUM else "censoring"
        choices = (Suggestion("columns", title, meant), Suggestion("columns", title, "ignore"))
        yield Doubt(f"{title!r} has {listed(texts)}, and the values of those rows are held", choices)


def filter_effects(column: Contents, title: str, patterns: list[str], is_kept: bool) -> tuple[Effect, ...]:
    """For a column that the source's `keep` or `drop` names."""
    wildcards = [fold(pattern).replace("[", "[[]") for pattern in patterns]
    return tuple(
        Effect()
        if any(fnmatchcase(fold(text), pattern) for pattern in wildcards) == is_kept
        else Effect(Verdict(SET_ASIDE, "not_kept", f"{title} is {text[:80]!r}, which is not of a kind that is kept"))
        for text in column.cells.texts
    )
