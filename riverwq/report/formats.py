"""Numbers, dates and counts as people read them."""

from typing import Any

import numpy as np
import pandas as pd


def number(value: Any, digits: int = 3) -> str:
    """That many significant digits, never fewer than the whole part has, and no exponent."""
    if pd.isna(value):
        return "–"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(round(float(value), 6) + 0.0, digits, fractional=False, trim="-")


def day(value: Any) -> str:
    return "–" if pd.isna(value) else pd.Timestamp(value).date().isoformat()


def bounded(value: Any, censoring: Any) -> str:
    sign = "" if pd.isna(censoring) else censoring
    return "not detected" if pd.isna(value) else f"{sign}{number(value, 4)}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def total(frame: pd.DataFrame) -> int:
    """The length of a list that may have been cut."""
    return int(frame["total"].iloc[0]) if "total" in frame and len(frame) else len(frame)
