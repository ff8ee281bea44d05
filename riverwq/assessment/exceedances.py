"""The results that do not surely meet their standard."""

import numpy as np
import pandas as pd

from riverwq.samples import KEYS, is_censored, outcomes, reported
from schemas.profiles import Profile


def exceedances(samples: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """A result equal to its standard passes, and has no row."""
    frames = []
    for code, standard in profile.items():
        fails, is_open = outcomes(samples, code, standard)
        rows = samples.loc[fails | is_open, [*KEYS, code, "below", "above"]]
        value, (low, high) = reported(rows, code), standard.limits_of(code)
        is_minimum = (value <= low) | (high == np.inf)
        censoring = is_censored(rows, code) + 2 * is_censored(rows, code, "above")
        frames.append(
            rows[KEYS].assign(
                parameter=code,
                value=value,
                censoring=pd.Categorical.from_codes(censoring - 1, ["<", ">"]),
                standard=np.where(is_minimum, low, high),
                is_minimum=is_minimum,
                outcome=pd.Categorical.from_codes(fails[fails | is_open].astype(int), ["cannot tell", "fail"]),
                excursion=np.where(fails[fails | is_open], excursion(value, low, high), np.nan),
            )
        )
    return pd.concat(frames)


def excursion(value: np.ndarray, low: float, high: float) -> np.ndarray:
    """By how many times its limit a value is past it. A zero under a minimum counts as 1% of that minimum."""
    under = low / np.maximum(value, low / 100) if low > 0 else 0
    return np.maximum(np.maximum(value / high, under) - 1, 0)
