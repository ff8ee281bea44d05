"""A word that a table puts before or after the names of all its parameters, as in `FLD2_PH` and `FLD2_CHLORIDE`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from riverwq.reading.detection.contents import contents_of
from riverwq.reading.detection.labels import USUAL_UNITS
from riverwq.reading.plan import Context, Doubt, Results
from riverwq.reading.spelling.names import understand
from riverwq.reading.spelling.words import VOCABULARY, key, keys
from riverwq.reading.table import Table
from schemas.errors import Suggestion

_CUTS = (re.compile(r"(?P<word>[^\W_]+)[_. :-]+(?P<name>.+)"), re.compile(r"(?P<name>.+?)[_. :-]+(?P<word>[^\W_]+)"))
_TELLING_WORDS = keys(
    [*VOCABULARY["other_things"], *VOCABULARY["media"]["other"], *VOCABULARY["media"]["other_if_sure"]]
)
_LEAST_NAMES = 3


@dataclass(frozen=True)
class Affix:
    word: str
    names: dict[int, str]  # by position, each header of a parameter without that word
    is_idle: bool  # it says nothing of the results


def shared_affix(table: Table, columns: list[Results], declared: dict[int, str], context: Context) -> Affix | None:
    """None unless one word alone hides the table's parameters: `Inlet pH` beside `Outlet pH` are two things."""
    catalogue = context.catalogue
    headers = {one.position: table.title(one.position) for one in columns if one.position not in declared}
    if any(one.is_long for one in columns) or any(understand(header, catalogue) for header in headers.values()):
        return None
    hidden: dict[str, dict[int, str]] = defaultdict(dict)
    for position, header in headers.items():
        for word, name in _cuts(header):
            if understand(name, catalogue):
                hidden[word][position] = name
    shared = [word for word, names in hidden.items() if len(names) >= _LEAST_NAMES]
    if len(shared) != 1 or key(shared[0]) in _TELLING_WORDS:
        return None
    return Affix(shared[0], hidden[shared[0]], _names_the_table(shared[0], table, context))


def _cuts(header: str) -> list[tuple[str, str]]:
    return [(found["word"], found["name"]) for cut in _CUTS if (found := cut.fullmatch(header))]


def _names_the_table(word: str, table: Table, context: Context) -> bool:
    """A database puts its table's name on most columns, those of words too. `EFF` on results alone may be sewage."""
    marked = [one for one in contents_of(table, context.source) if word in dict(_cuts(one.header))]
    return len(marked) > len(table.header) / 2 and sum(bool(one.filled) and not one.results for one in marked) > 1


def affix_doubt(affix: Affix, table: Table, context: Context) -> Doubt:
    def lines() -> Iterator[Suggestion]:
        for position, name in affix.names.items():
            meaning = understand(name, context.catalogue)
            assert meaning and meaning.name
            needs_unit = context.catalogue[meaning.name].unit in USUAL_UNITS and not meaning.unit
            if not needs_unit and not meaning.unknown_unit:
                yield Suggestion("columns", table.title(position), name, why="if it is of the river's water")

    cause = f"{len(affix.names)} headers name a parameter beside {affix.word!r}, which is not known"
    return Doubt(f"{cause}. Their results are kept under their own names", tuple(lines()))
