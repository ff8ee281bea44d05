"""What a lab's mark says of a result. The marks themselves are in schemas/marks.toml."""

import re
from functools import cache, lru_cache

from riverwq.reading.spelling.words import VOCABULARY, by_key, fold, key, tokens, with_spaces
from schemas.declarations import declared
from schemas.sources import Source

_MISSING = {fold(word) for word in VOCABULARY["missing"]}
_ANSWERS = by_key(VOCABULARY["answers"])
_QUESTIONS = {
    header: (remark, answer)
    for answer in ("yes", "no")
    for header, remark in by_key(VOCABULARY[f"if_{answer}"]).items()
}
_IF_NOT_FILTERED = by_key(VOCABULARY["if_not_filtered"])
_SEVERAL_CODES = re.compile(r"(?:[A-Z<>][A-Z\d+-]{0,5}[,;:/ ]+)+[A-Za-z<>][A-Z\d+-]{0,5}")
# `Below the limit of quantification` and its opposite, in the languages of the usual exports.
_SUBJECT = r"(?:(?:result\w*|val\w+|(?:mess)?wert) )?(?:is )?"
_KINDS_OF_LIMIT = r"detec|[qc]uanti|report|bestimmungs|nachweis|rapport|rileva|\b(?:lo[dqr]|l[dqc]|mdl)\b"
_LIMIT = rf"[^\d<>]{{0,25}}(?:{_KINDS_OF_LIMIT})[^\d<>]*"
_PHRASES = {
    "<": re.compile(rf"{_SUBJECT}(?:<|below|less than|under|unter|kleiner|inferi\w+|menor|abaixo){_LIMIT}"),
    # A value that is merely above the detection limit is an ordinary one.
    ">": re.compile(rf"{_SUBJECT}above (?:the )?(?:upper |detection/){_LIMIT}"),
}
_AROUND_A_QUESTION = re.compile(r"^(?:is|was|result|value) | (?:flag|indicator|ind|y n|yn|yes no)$")
_AGENCY_HEADERS = {"wqx": "measurequalifier", "usgs_daily": r"\d{10}cd$"}  # these keep their codes in any file
_SIDES = {"left": "<", "right": ">"}  # as statisticians name censored values
_SIDE_HEADERS = ("symbol", "censoring", "censored", "censor", "cen")


def _compact(text: str) -> str:
    """`< R.L.` is `<RL`. Elsewhere stops count: `n.d.` need not be `ND`."""
    compact = fold(text).replace(" ", "")
    return compact.replace(".", "") if text.startswith("<") else compact


@cache
def _words(name: str) -> dict[str, str]:
    return {_compact(mark): remark for remark, marks in declared("marks")[name].items() for mark in marks}


@cache
def _agency_codes(name: str | None) -> dict[str, str]:
    return {mark: remark for remark, marks in declared("marks")[name].items() for mark in marks} if name else {}


def _agency_of(header: str) -> str | None:
    return next((name for name, pattern in _AGENCY_HEADERS.items() if re.search(pattern, key(header))), None)


def is_missing(text: str, source: Source) -> bool:
    """NM is "not measured", but nM is nanomoles in a litre."""
    return (fold(text) in _MISSING and text != "nM") or any(fold(text) == fold(word) for word in source.missing)


def remark_in_cell(text: str, source: Source) -> str:
    """What a word in a result's own cell says, such as ND. It is empty for a word that is not known."""
    known = source.remarks.get(text) or _words("anywhere").get(_compact(text))
    return known or next((sign for sign, phrase in _PHRASES.items() if phrase.fullmatch(fold(text))), "")


@lru_cache(maxsize=1 << 12)
def question_in(header: str) -> tuple[str, str] | None:
    """For a header such as `Less than detection limit?`: the remark that it asks about, and the answer for it."""
    words = " ".join(re.findall(r"[<>]|[^\W_]+", fold(with_spaces(header))))
    words = _AROUND_A_QUESTION.sub("", words).strip()
    if known := _QUESTIONS.get(key(header)) or _QUESTIONS.get(key(words)):
        return known
    sign = _words("anywhere").get(_compact(words)) if len(words) > 1 or words in ("<", ">") else None
    sign = sign or next((sign for sign, phrase in _PHRASES.items() if phrase.fullmatch(words)), None)
    return (sign, "yes") if sign in ("<", ">") else None


def asks_if_filtered(header: str) -> bool:
    return _question_key(header) in _IF_NOT_FILTERED


def fraction_answered(text: str, header: str) -> str:
    """The fraction that a yes or a no gives under a header such as `Filtered?`. Any other text stays as it is."""
    if not asks_if_filtered(header) or not is_answer(text):
        return text
    return "dissolved" if _ANSWERS[key(text)] == "yes" else _IF_NOT_FILTERED[_question_key(header)]


def _question_key(header: str) -> str:
    return key(_AROUND_A_QUESTION.sub("", " ".join(tokens(with_spaces(header)))))


def is_answer(text: str) -> bool:
    return key(text) in _ANSWERS


def remarks_in_column(text: str, header: str, source: Source) -> frozenset[str]:
    """What a cell in a column of marks says. It may hold several marks, or answer its header with yes or no.

    A mark that is not known gives the remark "unknown".
    """
    if text not in source.remarks:
        if key(header) in _SIDE_HEADERS and key(text) in _SIDES:
            return frozenset([_SIDES[key(text)]])
        if (question := question_in(header)) and (answer := _ANSWERS.get(key(text))):
            remark, telling_answer = question
            return frozenset([remark] if answer == telling_answer else [])
    agency = _agency_codes(source.marks or _agency_of(header))

    def remark_of(mark: str) -> str:
        if mark not in source.remarks and mark not in agency and is_missing(mark, source):
            return "ok"
        known = source.remarks.get(mark) or agency.get(mark) or remark_in_cell(mark, source)
        return known or _words("in_a_column").get(_compact(mark), "unknown")

    is_several = remark_of(text) == "unknown" and _SEVERAL_CODES.fullmatch(text)
    return frozenset(map(remark_of, re.split(r"[,;:/ ]+", text) if is_several else [text])) - {"ok"}
