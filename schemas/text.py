"""Text from users' files, made safe to show."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey, and without bytes that are not text."""
    return _CONTROL.sub("\ufffd", text)
