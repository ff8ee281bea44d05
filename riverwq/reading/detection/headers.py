"""What a header says of its column, before its contents are looked at."""

import re
from functools import lru_cache

from riverwq.reading.spelling.names import understand, understand_unit
from riverwq.reading.spelling.units import BASE_UNITS, parse_unit
from riverwq.reading.spelling.words import BRACKETS, VOCABULARY, header_words, key, keys, tokens
from schemas.errors import UsageError
from schemas.parameters import Catalogue
from schemas.settings import Settings
from schemas.sources import Source, presets

IGNORE, OTHER = "ignore", "other"
ROLES = (*VOCABULARY["roles"], IGNORE)
_HINTS = {name: keys(words) for name, words in VOCABULARY["hints"].items()}
_NOT_FOR = {name: keys(words) for name, words in VOCABULARY["not_for"].items()}
_DATE_ORDERS = {"ymd": r"yy ?mm? ?d", "dmy": r"(d|tt|jj) ?mm? ?(yy|jj|aa)", "mdy": r"m ?dd? ?yy"}
# Each known header's role, and its place among that role's headers.
_HEADERS = {
    key(header): (role, place) for role, headers in VOCABULARY["roles"].items() for place, header in enumerate(headers)
}
_USGS_HEADERS = (
    re.compile(r"(?:x|\d+)_(?:.+_)?(?P<code>\d{5})_(?P<statistic>\d{5})", re.IGNORECASE),
    re.compile(r"(?:p|\d+_)(?P<code>\d{5})(?P<statistic>)", re.IGNORECASE),
)


@lru_cache(maxsize=1 << 14)
def known_role(header: str) -> tuple[str, int] | None:
    return _HEADERS.get(key(header)) or _HEADERS.get(key(BRACKETS.sub("", header)) or "?")


def role_of(header: str) -> str | None:
    return (known_role(header) or (None,))[0]


def hints_at(header: str, role: str) -> bool:
    return not _HINTS[role].isdisjoint(header_words(header))


def rules_out(header: str, role: str) -> bool:
    return not _NOT_FOR[role].isdisjoint(header_words(BRACKETS.sub("", header)))


def date_order_in(header: str) -> str | None:
    """`Date (dd/mm/yyyy)` settles the order of its own cells."""
    words = " ".join(tokens(header))
    return next((order for order, pattern in _DATE_ORDERS.items() if re.search(pattern, words)), None)


def usgs_code_in(header: str) -> tuple[str, str] | None:
    """The parameter's code and the statistic's, from p00095, X_00060_00003 or 69928_00060_00003."""
    found = next(filter(None, (pattern.fullmatch(header) for pattern in _USGS_HEADERS)), None)
    return (found["code"], found["statistic"]) if found else None


def preset_of(header: list[str]) -> str | None:
    found = keys(header)
    return next((name for name, block in presets().items() if found >= keys(block.signature)), None)


def declared_role(spec: str) -> str | None:
    """The role in a right-hand side of `columns`. A depth may have its unit after it."""
    role, _, unit = spec.partition(" ")
    return role if role in ROLES and (not unit or (role == "depth" and understand_unit(unit).unit)) else None


def check_reading_settings(settings: Settings) -> None:
    """Refuse the declarations that only the reader can find fault with."""
    named: dict[str, str] = {}
    for code, block in settings.parameters.items():
        if not parse_unit(unit := settings.catalogue[code].unit):
            raise UsageError(
                f"riverwq.toml: parameters.{code}.unit: {unit!r} is not a known unit. Use one of "
                f"{', '.join(BASE_UNITS.values())}, or a multiple such as µg/L."
            )
        for name in (code, *block.names):
            if not tokens(name) or named.setdefault(key(name), code) != code:
                cause = f"also names parameters.{named[key(name)]}" if tokens(name) else "has no letters or digits"
                raise UsageError(f"riverwq.toml: parameters.{code}.names: {name!r} {cause}")
    for name, source in settings.sources.items():
        _check_source(name, source, settings.catalogue)


def _check_source(name: str, source: Source, catalogue: Catalogue) -> None:
    for table, words in (("columns", (*ROLES, OTHER)), ("parameters", (IGNORE, OTHER))):
        for left, spec in getattr(source, table).items():
            meaning = understand(spec, catalogue)
            is_word = spec in words or (table == "columns" and declared_role(spec))
            if not is_word and (meaning is None or meaning.unknown_unit):
                raise UsageError(
                    f'riverwq.toml: sources.{name}.{table}."{left}": {spec!r} is not one of {", ".join(words)}, nor '
                    "a parameter's code with a known unit. docs/parameters.md lists the codes."
                )
