"""Stations that share a name, such as `Source` or `1`, and lie on different rivers."""

from collections import Counter, defaultdict

import numpy as np

from riverwq.reading.cells.column import Cells, combinations
from riverwq.reading.detection.casting import Casting
from riverwq.reading.detection.contents import Contents
from riverwq.reading.plan import Doubt, Effect
from riverwq.reading.readings import HELD, Verdict
from riverwq.reading.spelling.words import VOCABULARY, keys, tokens
from schemas.errors import Suggestion

_RIVER_WORDS = keys(VOCABULARY["river_words"])
_LEAST_SHARE = 0.1  # of a station's rows; a river on fewer is a slip
_MOST_NAMED = 5


def namesake_effects(casting: Casting, title: str) -> tuple[tuple[Effect, ...], Doubt] | None:
    """For each text of the column of stations, whether its rows are held. `title` is that column's."""
    (station, *_), rivers = casting.of("station"), casting.of("river") or list(filter(_names_rivers, casting.free))
    if not rivers or station.position in casting.declared:
        return None
    if not (shared := _on_several_rivers(station.cells, rivers[0].cells)):
        return None
    reason = f"its station's name is used on several rivers in {rivers[0].header[:40]!r}; give each its own id"
    held = Effect(Verdict(HELD, "unclear_station", reason))
    names = ", ".join(map(repr, shared[:_MOST_NAMED]))
    doubt = Doubt(
        f"the stations {names} each lie on several rivers, so one name may stand for several places. They are held",
        (Suggestion("columns", title, "station", why="if each name is one place"),),
    )
    return tuple(held if text in shared else Effect() for text in station.cells.texts), doubt


def _names_rivers(column: Contents) -> bool:
    return column.has_few_texts and column.share(_is_a_river) > 0.5


def _is_a_river(text: str) -> bool:
    words = tokens(text)
    return 1 < len(words) <= 4 and (words[0] in _RIVER_WORDS or words[-1] in _RIVER_WORDS)


def _on_several_rivers(stations: Cells, rivers: Cells) -> list[str]:
    """`Avon` and `River Avon` are one river, since they have a word in common."""
    codes, pairs = combinations([stations, rivers])
    counts: dict[str, Counter[frozenset[str]]] = defaultdict(Counter)
    for (station, river), count in zip(pairs, np.bincount(codes).tolist(), strict=True):
        if station and (words := frozenset(word for word in tokens(river) if len(word) > 2) - _RIVER_WORDS):
            counts[station][words] += count

    def has_several(by_river: Counter[frozenset[str]]) -> bool:
        usual, *others = (words for words, _ in by_river.most_common())
        return sum(by_river[words] for words in others if usual.isdisjoint(words)) >= _LEAST_SHARE * by_river.total()

    return [station for station, by_river in counts.items() if has_several(by_river)]
