"""Compiled sorting and selection. Numba's own take longer to compile, and longer to run."""

import numpy as np
from numba import int64, njit, uint64

# Not imported from riverwq.models, which loads scikit-learn.
compiled = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


@compiled
def scatter(keys: np.ndarray, starts: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    """The second half of a counting sort: copy each item to its key's next free place. `starts` is used up."""
    for row in range(len(keys)):
        target[starts[keys[row]]] = source[row]
        starts[keys[row]] += 1


@compiled
def shell_sort(values: np.ndarray) -> None:
    """In place. It is quick on the few results of one year."""
    gap = 1
    while gap < len(values) // 9:
        gap = 3 * gap + 1
    while gap:
        for row in range(gap, len(values)):
            value, place = values[row], row
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3


@compiled
def select(values: np.ndarray, places: np.ndarray) -> None:
    """Reorder the values so that each of the ascending `places` holds what a full sort would put there."""
    start = 0
    stops = np.empty(len(values) + 1, np.int64)  # a stack of the cuts to the right of `start`
    stops[0], top = len(values), 0
    for place in places:
        while start <= place:
            stop = stops[top]
            if stop <= place or stop - start == 1:
                start, top = stop, top - 1
                continue
            quarter = (stop - start) // 4
            a, b, c = values[start + quarter], values[start + 2 * quarter], values[stop - 1 - quarter]
            pivot = max(min(a, b), min(max(a, b), c))
            # No branch in these loops: the side cannot be predicted.
            cut = uint64(start)
            for row in range(uint64(start), uint64(stop)):
                value = values[row]
                values[row], values[cut] = values[cut], value
                cut += uint64(value < pivot)
            if cut == start:  # the pivot is the least value, so all that equal it go first and are in place
                for row in range(uint64(start), uint64(stop)):
                    value = values[row]
                    values[row], values[cut] = values[cut], value
                    cut += uint64(value == pivot)
                start = int64(cut)
            else:
                top += 1
                stops[top] = cut


@compiled
def between(values: np.ndarray, place: float) -> float:
    """The value at a fractional place of ordered values, by linear interpolation."""
    below = int(place)
    share = place - below
    if share == 0 or values[below] == values[below + 1]:
        return values[below]
    return (1 - share) * values[below] + share * values[below + 1]
