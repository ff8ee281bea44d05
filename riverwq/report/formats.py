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


def long_day(value: Any) -> str:
    """For a sentence: 5 March 2024."""
    return f"{value.day} {value:%B %Y}"


def with_unit(value: Any, unit: Any, censoring: Any = None) -> str:
    text = bounded(value, censoring)
    return text if pd.isna(unit) or pd.isna(value) else f"{text} {unit}"


def past_limit(value: float, standard: float, is_minimum: bool) -> str:
    """Such as `4% over` or `13 times`, to be followed by the limit."""
    side, share = "under" if is_minimum else "over", abs(value / standard - 1) if standard > 0 else np.nan
    if np.isnan(share):
        return side
    if share >= 1 and not is_minimum:
        return f"{number(value / standard, 2)} times"
    return f"just {side}" if share < 0.005 else f"{share:.0%} {side}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
