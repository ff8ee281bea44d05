"""Months as users type them."""

import re
from datetime import date

from schemas.errors import UsageError


def parse_month(text: str) -> date:
    if not (found := re.fullmatch(r"(1[89]\d\d|2[01]\d\d)-(0?[1-9]|1[0-2])", text)):
        raise UsageError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2024-03.")
    return date(int(found[1]), int(found[2]), 1)
