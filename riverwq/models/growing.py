"""The compiled tree grower that M5P, the forest and the boosted models share.

The rows are sorted by each input once. A node's rows are one slice of each of those orders. A split divides
each slice into a left and a right part and keeps the order within them, so nothing is sorted again.
"""

import numpy as np
from numba import njit, uint32, uint64

LEAF = -1
# In an M5P split, each side keeps at least this share of the rows. Otherwise it often cuts off a few similar rows.
_LEAST_SIDE = 0.2

compiled = njit(cache=True, nogil=True, error_model="numpy")
_inlined = njit(inline="always")


@_inlined
def _draw(state: np.ndarray, below: int) -> int:
    """A random whole number under `below`, from a 64-bit linear congruential generator's top bits."""
    state[0] = state[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
    return ((state[0] >> uint64(32)) * uint64(below)) >> uint64(32)


@compiled
def grow_trees(
    inputs: np.ndarray,  # input × row
    sorted_rows: np.ndarray,  # input × rank
    y: np.ndarray,
    weights: np.ndarray,  # overwritten for each tree where `bootstrap` is set
    bootstrap: bool,
    max_features: int,
    min_split: int,
    max_depth: int,
    min_variance: float,
    by_deviation: bool,
    state: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    left: np.ndarray,  # the right child is the next node
    value: np.ndarray,  # a split's threshold, or a leaf's mean
) -> int:
    """Fill the last four arrays, and return the number of nodes."""
    n_inputs, n_rows = inputs.shape
    order = np.empty((n_inputs, n_rows + 1), np.uint32)
    spare = np.empty(n_rows + 1, np.uint32)
    goes_left = np.empty(n_rows, np.uint32)
    residual = np.empty(n_rows)
    candidates = np.empty(n_inputs, np.uint32)
    pending = np.empty((n_rows + 1, 4), np.uint32)  # node, start, stop, depth
    for f in range(n_inputs):
        candidates[f] = f
    nodes = 0
    one = uint64(1)

    for tree in range(len(roots)):
        if bootstrap:
            for row in range(n_rows):
                weights[row] = 0.0
            for _ in range(n_rows):
                weights[_draw(state, n_rows)] += 1.0
        size = uint64(0)
        for f in range(n_inputs):
            size = uint64(0)
            for i in range(n_rows):
                row = sorted_rows[f, i]
                order[f, size] = row
                size += uint64(weights[row] > 0)
        roots[tree] = nodes
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = nodes, 0, size, 0
        nodes += 1
        top = 1

        while top:
            top -= 1
            node, depth = pending[top, 0], pending[top, 3]
            start, stop = uint64(pending[top, 1]), uint64(pending[top, 2])
            # Sums are of differences from the node's first value, so that equal values have a variance of exactly 0.
            origin = y[order[0, start]]
            total = offset = squares = 0.0
            for j in range(start, stop):
                row = order[0, j]
                gap = y[row] - origin
                total += weights[row]
                offset += weights[row] * gap
                squares += weights[row] * gap * gap
            offset /= total
            squares -= total * offset * offset
            feature[node], left[node], value[node] = LEAF, 0, origin + offset
            if stop - start < uint64(min_split) or depth >= max_depth or squares <= min_variance * total:
                continue
            for j in range(start, stop):
                row = order[0, j]
                residual[row] = weights[row] * (y[row] - origin - offset)

            best_gain, best_input, best_cut = -1.0, uint32(0), uint64(0)
            for tried in range(n_inputs):
                if tried >= max_features and best_cut:
                    break
                if max_features < n_inputs:
                    pick = uint64(tried) + _draw(state, n_inputs - tried)
                    candidates[tried], candidates[pick] = candidates[pick], candidates[tried]
                g = candidates[tried]
                weight = summed = squared = 0.0
                for j in range(start, stop - one):
                    row = order[g, j]
                    weight += weights[row]
                    summed += residual[row]
                    rest = total - weight
                    if by_deviation:  # standard-deviation reduction, times the node's weight
                        squared += residual[row] * residual[row] / weights[row]
                        if min(weight, rest) < max(2.0, _LEAST_SIDE * total):
                            continue
                        gain = np.sqrt(squares * total) - np.sqrt(abs(squared * weight - summed * summed))
                        gain -= np.sqrt(abs((squares - squared) * rest - summed * summed))
                    else:  # variance reduction, divided by the node's weight
                        gain = summed * summed / (weight * rest)
                    if gain > best_gain and inputs[g, row] < inputs[g, order[g, j + one]]:
                        best_gain, best_input, best_cut = gain, g, j + one
            if not best_cut:
                continue

            below, above = (
                inputs[best_input, order[best_input, best_cut - one]],
                inputs[best_input, order[best_input, best_cut]],
            )
            middle = below / 2 + above / 2
            feature[node], left[node], value[node] = best_input, nodes, middle if middle < above else below
            for j in range(start, stop):
                goes_left[order[best_input, j]] = j < best_cut
            # If neither child can split, only the first input's order is divided: their means are taken from it.
            splits_again = depth + 1 < max_depth and max(best_cut - start, stop - best_cut) >= uint64(min_split)
            for f in range(n_inputs if splits_again else 1):
                if f == best_input:
                    continue
                kept, moved = start, uint64(0)
                for j in range(start, stop):  # no `if` here: the processor cannot predict the side
                    row = order[f, j]
                    order[f, kept] = spare[moved] = row
                    kept += uint64(goes_left[row])
                    moved += one - uint64(goes_left[row])
                for j in range(moved):
                    order[f, kept + j] = spare[j]
            pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3] = (nodes + 1, best_cut, stop, depth + 1)
            top += 1
            pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3] = (nodes, start, best_cut, depth + 1)
            top += 1
            nodes += 2
    return nodes


@compiled
def find_leaves(
    X: np.ndarray, roots: np.ndarray, feature: np.ndarray, left: np.ndarray, value: np.ndarray
) -> np.ndarray:
    """The leaf that each row reaches in each tree, as tree × row."""
    leaves = np.empty((len(roots), len(X)), np.uint32)
    descending = np.empty(len(X), np.uint32)  # the rows that have not reached a leaf
    for tree in range(len(roots)):
        for row in range(len(X)):
            leaves[tree, row], descending[row] = roots[tree], row
        # All rows descend a level at a time, so that the processor overlaps their walks.
        count = uint64(len(X) if feature[roots[tree]] != LEAF else 0)
        while count:
            kept = uint64(0)
            for place in range(count):
                row = descending[place]
                node = leaves[tree, row]
                child = left[node] + uint32(X[row, uint32(feature[node])] > value[node])
                leaves[tree, row], descending[kept] = child, row
                kept += uint64(feature[child] != LEAF)
            count = kept
    return leaves
