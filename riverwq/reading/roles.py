"""What a header's column is for: the station, the date, a unit, or a parameter's results."""

import re

from riverwq.reading.names import Meaning, understand
from riverwq.reading.words import BRACKETS, VOCABULARY, key, tokens
from schemas.errors import UsageError
from schemas.parameters import PARAMETERS
from schemas.sources import Source

IGNORE = "ignore"
ROLES = (*VOCABULARY["roles"], IGNORE)
COMPANIONS = ("censoring", "detection_limit", "unit")  # in a wide table, each belongs to one parameter

_DATE_ORDERS = {"ymd": r"yy ?mm? ?d", "dmy": r"(d|tt|jj) ?mm? ?(yy|jj|aa)", "mdy": r"m ?dd? ?yy"}

# Header: its role, and its place among that role's headers.
_HEADERS = {
    key(header): (role, place) for role, headers in VOCABULARY["roles"].items() for place, header in enumerate(headers)
}


def known_role(header: str) -> tuple[str, int] | None:
    return _HEADERS.get(key(header)) or _HEADERS.get(key(BRACKETS.sub("", header)) or "?")


def companion_of(header: str) -> tuple[str, Meaning] | None:
    """`NO3 flag`, `< NO3` and USGS's `r00618` each say something of another column's results."""
    if found := re.fullmatch(r"r(\d{5})", header, re.IGNORECASE):
        header = f"{found[1]} remark"
    words = re.findall(r"[<>]|[^\W_]+", header)[:8]
    for cut in range(1, len(words)):
        for name, rest in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
            role = known_role(" ".join(rest))
            if role and role[0] in COMPANIONS and (meaning := understand(" ".join(name))):
                return role[0], meaning
    return None


def date_order_in(header: str) -> str | None:
    """`Date (dd/mm/yyyy)` settles the order of its own cells."""
    words = " ".join(tokens(header))
    return next((order for order, pattern in _DATE_ORDERS.items() if re.search(pattern, words)), None)


def check_source(name: str, source: Source) -> None:
    """Refuse a block whose right-hand sides mean nothing."""
    for table, roles in (("columns", ROLES), ("parameters", (IGNORE,))):
        for left, spec in getattr(source, table).items():
            meaning = understand(spec)
            if spec not in roles and (meaning is None or meaning.unknown_unit):
                raise UsageError(
                    f'riverwq.toml: sources.{name}.{table}."{left}": {spec!r} is not one of {", ".join(roles)}, '
                    f"nor a parameter's code ({', '.join(PARAMETERS)}) with a known unit"
                )
