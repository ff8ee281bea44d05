"""M5P's steps after the tree is grown: a linear model at each node, pruning, and smoothing.

A node's model needs only the means and the co-moments (sums of products of deviations) of its rows. A parent's follow
exactly from its children's, so each row is read only at its leaf. The target is the last column of both.
"""

import numpy as np

from riverwq.models.growing import LEAF, compiled

_COLLINEAR = 1e-9  # an input is left out when the others explain all but this share of it
_EXACT = 1e-12  # an error under this share of the node's variance is rounding


@compiled
def _expected_error(squares: float, rows: float, terms: float) -> float:
    """The training RMSE with a penalty for the number of terms, since more terms fit better by chance alone."""
    return np.sqrt(max(squares, 0.0) / rows) * (rows + 2 * terms) / (rows - terms) if rows > terms else np.inf


@compiled
def _sweep(matrix: np.ndarray, size: int, k: int) -> None:
    """The sweep operator: add input k to the regression, or remove it if it is already there."""
    pivot = matrix[k, k]
    for i in range(size):
        if i != k:
            ratio = matrix[i, k] / pivot
            for j in range(size):
                if j != k:
                    matrix[i, j] -= ratio * matrix[k, j]
            matrix[i, k] = -ratio
    for j in range(size):
        matrix[k, j] /= pivot
    matrix[k, k] = 1 / pivot


@compiled
def fit_node_models(
    data: np.ndarray,  # row × (inputs, target), the rows of each leaf together
    first_row: np.ndarray,  # of each node in `data`
    feature: np.ndarray,  # pruned in place
    left: np.ndarray,
    prune: bool,
    models: np.ndarray,  # filled: node × (coefficients, intercept)
    rows: np.ndarray,  # filled: the rows that reach each node
    means: np.ndarray,  # the last three are stacks, with a level for each finished subtree whose parent is not
    moments: np.ndarray,
    tested: np.ndarray,
) -> None:
    target = data.shape[1] - 1
    squares, terms = np.empty(len(feature)), np.empty(len(feature))  # of each subtree, after its pruning
    work, inputs, kept = (np.empty((target + 1, target + 1)), np.empty(target + 1, np.int64), np.empty(target + 1))
    path = np.empty(2 * len(means) + 1, np.int64)  # ~node stands for a node whose children are done
    path[0], top, level = 0, 1, -1
    while top:
        top -= 1
        node = path[top]
        if node >= 0 and feature[node] != LEAF:
            path[top], path[top + 1], path[top + 2] = ~node, left[node] + 1, left[node]
            top += 3
            continue

        if node >= 0:
            level += 1
            start, stop = first_row[node], first_row[node + 1]
            rows[node] = stop - start
            for i in range(target + 1):
                summed = 0.0
                for row in range(start, stop):
                    summed += data[row, i] - data[start, i]
                means[level, i], tested[level, i] = data[start, i] + summed / rows[node], False
                for j in range(i + 1):
                    summed = 0.0
                    for row in range(start, stop):
                        summed += (data[row, i] - means[level, i]) * (data[row, j] - means[level, j])
                    moments[level, i, j] = moments[level, j, i] = summed
        else:
            node, level = ~node, level - 1
            on_left, on_right = rows[left[node]], rows[left[node] + 1]
            rows[node] = on_left + on_right
            for i in range(target + 1):
                pull = (means[level + 1, i] - means[level, i]) * on_left * on_right / rows[node]
                for j in range(target + 1):
                    moments[level, i, j] += moments[level + 1, i, j] + pull * (means[level + 1, j] - means[level, j])
            for i in range(target + 1):
                means[level, i] += (means[level + 1, i] - means[level, i]) * on_right / rows[node]
                tested[level, i] |= tested[level + 1, i] or i == feature[node]

        # Least squares on the inputs tested at or beneath this node.
        size = 0
        for i in range(target + 1):
            if tested[level, i] or i == target:
                inputs[size] = i
                size += 1
        for i in range(size):
            for j in range(size):
                work[i, j] = moments[level, inputs[i], inputs[j]]
        last, used, floor = size - 1, 1.0, _EXACT * moments[level, target, target]
        for k in range(last):
            kept[k] = work[k, k] > _COLLINEAR * moments[level, inputs[k], inputs[k]]
            if kept[k]:
                _sweep(work, size, k)
                used += 1

        # Drop the least useful term for as long as the expected error does not rise.
        while used > 1:
            cost, cheapest = np.inf, 0
            for k in range(last):
                if kept[k] and work[k, last] ** 2 / work[k, k] < cost:
                    cost, cheapest = work[k, last] ** 2 / work[k, k], k
            now = _expected_error(max(work[last, last], floor), rows[node], used)
            if _expected_error(max(work[last, last] + cost, floor), rows[node], used - 1) > now:
                break
            _sweep(work, size, cheapest)
            kept[cheapest] = False
            used -= 1
        models[node, target] = means[level, target]
        for k in range(last):
            if kept[k]:
                models[node, inputs[k]] = work[k, last]
                models[node, target] -= work[k, last] * means[level, inputs[k]]

        squares[node], terms[node] = max(work[last, last], floor), used
        if feature[node] != LEAF:
            below = squares[left[node]] + squares[left[node] + 1]
            terms_below = terms[left[node]] + terms[left[node] + 1] + 1
            own_error = _expected_error(squares[node], rows[node], used)
            if prune and own_error <= _expected_error(max(below, floor), rows[node], terms_below):
                feature[node] = LEAF
            else:
                squares[node], terms[node] = below, terms_below


@compiled
def smooth(
    feature: np.ndarray, left: np.ndarray, rows: np.ndarray, k: float, models: np.ndarray, share: np.ndarray
) -> None:
    """Replace each leaf's model with its smoothed model: (n·p + k·q)/(n + k), applied from the leaf up to the root.

    Pass `share` as 1 for the root and 0 for other nodes. Afterwards it is 0 only for nodes that pruning removed.
    """
    inherited = np.empty(models.shape)
    for j in range(models.shape[1]):
        inherited[0, j] = 0.0
    for node in range(len(feature)):  # parents come before their children
        if share[node] == 0:
            continue
        if feature[node] == LEAF:
            for j in range(models.shape[1]):
                models[node, j] = inherited[node, j] + share[node] * models[node, j]
            continue
        for child in range(left[node], left[node] + 2):
            share[child] = max(share[node] * rows[child] / (rows[child] + k), 1e-300)
            for j in range(models.shape[1]):
                inherited[child, j] = inherited[node, j] + (share[node] - share[child]) * models[node, j]


@compiled
def depth_of(feature: np.ndarray, left: np.ndarray) -> int:
    depths = np.empty(len(feature), np.int64)
    depths[0] = deepest = 0
    for node in range(len(feature)):
        deepest = max(deepest, depths[node])
        if feature[node] != LEAF:
            depths[left[node]] = depths[left[node] + 1] = depths[node] + 1
    return deepest
