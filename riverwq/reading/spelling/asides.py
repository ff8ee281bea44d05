"""What a header may say beside its parameter and unit: a serial number, a tag, a replicate's number or a depth."""

import re

_SERIAL = re.compile(r"\((?:lgr|sen) s/n[^)]*\)", re.IGNORECASE)  # of HOBO's loggers
_TAG = re.compile(r"[(\[](?:[a-z]+ ?[:=] ?|#)\d+[)\]]", re.IGNORECASE)  # a database's key, as in [p:708] or (id=12)
_METRES = r"(?P<metres>-?\d+(?:[.,]\d+)?) ?m"
_DEPTH_WORD = r"(?:depth|deep|tiefe|profondeur|profundidad|diepte|djup)"
_DEPTH = re.compile(rf"(?:[(\[]|@ ?|\bat )(?:{_DEPTH_WORD}:? )?{_METRES}(?: {_DEPTH_WORD})?(?:[)\]]|$)", re.IGNORECASE)
_ABOVE_BED = re.compile(rf"[(\[]{_METRES} (?:ü\.|über|above) (?:grund|bottom|bed)[)\]]", re.IGNORECASE)
_TRIAL = r"(?:trial|rep|replicate|replica|repeat|wiederholung)[ _.#-]*\d\d?"
_REPLICATE = re.compile(rf"[(\[]{_TRIAL}[)\]]|(?<![^\W_]){_TRIAL}(?![^\W_])", re.IGNORECASE)


def without_replicate(label: str) -> str:
    """`pH (Trial 2)` is pH."""
    return _REPLICATE.sub("", label)


def without_asides(label: str) -> str:
    for pattern in (_SERIAL, _TAG, _REPLICATE, _DEPTH, _ABOVE_BED):
        label = pattern.sub("", label)
    return label


def depth_in(label: str) -> float | None:
    """In metres, from `Oxygen (2.0 m depth)` or `Oxygen at 2 m`."""
    found = _DEPTH.search(label)
    return abs(float(found["metres"].replace(",", "."))) if found else None


def is_near_the_bed(label: str) -> bool:
    return bool(_ABOVE_BED.search(label))
