"""Duplicates and blanks that are named after their station, such as `Mill DUP`, `Mill rep 2` or `Mill-FB`."""

import re
from collections import Counter

from riverwq.reading.plan import Effect
from riverwq.reading.readings import SET_ASIDE, Verdict
from riverwq.reading.spelling.words import VOCABULARY, fold

_QC = VOCABULARY["quality_control"]
_WORDS = "|".join(word for word in _QC["duplicates"] if word != "split")  # `Mill split` may be where the river divides
_MARK = rf"(?:field[ _-]?)?(?:{_WORDS})\.?[ _#-]*(?P<number>\d{{0,2}})"
_STATION = r"(?P<station>.+?)(?:[ _,(/-]+|(?<=\d))"
_DUPLICATE = re.compile(rf"{_STATION}{_MARK}\)?", re.IGNORECASE)
_WITH_ENDING = re.compile(rf"{_STATION}(?P<ending>{'|'.join(_QC['duplicate_endings'] + _QC['blank_endings'])})", re.I)
_ALONE = re.compile(rf"(?!rep(?![a-z])){_MARK}", re.IGNORECASE)  # REP1 may be a station's code
_BLIND = Verdict(SET_ASIDE, "not_a_station", "it is a duplicate sample, and its name does not say of which station")
_BLANK = Verdict(SET_ASIDE, "quality_control", "its name is a station's with the letters of a field or trip blank")


def duplicated_stations(names: list[str]) -> dict[str, str]:
    """For each such name, its station. That station must be in the table too, or have several replicates."""
    replicates = {name: found["station"] for name in names if (found := _DUPLICATE.fullmatch(name))}
    stems = replicates | {name: found["station"] for name in names if (found := _WITH_ENDING.fullmatch(name))}
    spellings, counts = {fold(name): name for name in names if stems}, Counter(replicates.values())
    return {
        name: spellings.get(fold(stem), stem)
        for name, stem in stems.items()
        if fold(stem) in spellings or counts[stem] > 1
    }


def duplicate_effect(name: str, has_station: bool) -> Effect:
    """A duplicate stands only where the samples before it have no result."""
    if not has_station:
        return Effect(_BLIND if _ALONE.fullmatch(name) else None)
    if (found := _WITH_ENDING.fullmatch(name)) and fold(found["ending"]) in _QC["blank_endings"]:
        return Effect(_BLANK)
    found = _DUPLICATE.fullmatch(name)
    return Effect(demotion=2 if found and int(found["number"] or 1) > 1 else 1)
