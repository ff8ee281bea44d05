"""Rounding to significant digits."""

import numpy as np


def significant(values: np.ndarray, digits: int) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(values)))
        # Powers of ten above one are exact, so the result is the double nearest to the decimal number.
        up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
        rounded = np.round(values * up / down) * down / up
    return np.where(np.isfinite(rounded), rounded, values)
