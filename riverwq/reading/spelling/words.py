"""Comparing what people typed, whatever its case, accents, spacing and punctuation."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from schemas.declarations import declared

VOCABULARY = declared("vocabulary")
BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z]{4})(?=\d)")
_LOOKALIKES = str.maketrans({"μ": "u", "−": "-", "–": "-", "\u200b": None, "\ufeff": None})


@lru_cache(maxsize=1 << 16)
def fold(text: str) -> str:
    """Lower case, without accents or sub- and superscripts, and singly spaced."""
    text = html.unescape(text) if "&" in text and ";" in text else text  # web exports leave &deg;C and &micro;S
    if text.isascii():
        return " ".join(text.lower().split())
    text = re.sub("Â(?=[µ°²³])", "", text)  # a unit that was once saved in the wrong encoding, as Âµg/L
    letters = unicodedata.normalize("NFKD", text).casefold()
    letters = letters.replace("μ ", "μ").translate(_LOOKALIKES)  # or `µ g/L` would be read as g/L
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def tokens(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def with_spaces(header: str) -> str:
    """`sampleMaterialType` becomes `sample Material Type`."""
    return _JOINT.sub(" ", header)


def header_words(header: str) -> set[str]:
    """The words of a header, also where they are joined as in sampleMaterialType or depth1."""
    return {*tokens(header), *tokens(with_spaces(header))}


@lru_cache(maxsize=1 << 16)
def key(text: str) -> str:
    """Letters and digits alone; a text with none, such as `<`, keeps its signs."""
    return "".join(tokens(text)) or fold(text)


def by_key(groups: Mapping[str, Iterable[str]]) -> dict[str, str]:
    return {key(word): meaning for meaning, words in groups.items() for word in words}


def keys(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(key, words))


MONTHS = by_key(VOCABULARY["months"])
