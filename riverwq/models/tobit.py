"""Weighted regression with censored values, by maximum likelihood (Tobin 1958).

It is solved for θ = (coefficients, 1) / deviation, in which the likelihood is concave (Olsen 1978). A sample's row is
(−inputs, value), so that row · θ is its standardised residual. The first input is the intercept's 1.
"""

import math

import numpy as np

from riverwq.models.gauged import EXACT
from riverwq.models.growing import compiled

_RIDGE = 1e-11  # an input that never varies gets no slope, and a value that never varies a tiny deviation
_MOST_STEPS = 60
_LEAST_GAIN = 1e-13  # in the log likelihood, for each unit of weight
_FAR_TAIL = -30.0  # erfc underflows a little beyond this


@compiled
def normal_tail(z: float) -> tuple[float, float]:
    """ln Φ(z), and its slope φ(z) / Φ(z)."""
    log_density = -0.5 * z * z - 0.5 * math.log(2 * math.pi)
    if z < _FAR_TAIL:
        slope = -z - 1 / z + 2 / z**3
        return log_density - math.log(slope), slope
    share = 0.5 * math.erfc(-z / math.sqrt(2))
    return math.log(share), math.exp(log_density) / share


@compiled
def censored_moments(bound: float, side: int) -> tuple[float, float]:
    """The mean and variance of a standard normal value that is known to lie on one side of a bound."""
    z = -side * bound
    slope = normal_tail(z)[1]
    return side * slope, min(max(1 - slope * (z + slope), 1e-9), 1 - 1e-9)


@compiled
def _solve(matrix: np.ndarray, vector: np.ndarray) -> None:
    """In place, for a small positive definite matrix. LAPACK's overhead would be most of a fit's time."""
    size = len(vector)
    for pivot in range(size):
        for row in range(pivot + 1, size):
            factor = matrix[row, pivot] / matrix[pivot, pivot]
            vector[row] -= factor * vector[pivot]
            for column in range(pivot + 1, size):
                matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            vector[row] -= matrix[row, column] * vector[column]
        vector[row] /= matrix[row, row]


@compiled
def _least_squares(products: np.ndarray, bounds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """θ with each bound taken as a value."""
    size, matrix = len(products), products.copy()
    for sample in range(len(bounds)):
        if weights[sample] > 0:
            for row in range(size):
                for column in range(size):
                    matrix[row, column] += weights[sample] * bounds[sample, row] * bounds[sample, column]
    theta = np.zeros(size)
    theta[-1] = matrix[0, 0]
    _solve(matrix, theta)
    theta /= math.sqrt(theta[-1])
    return theta


@compiled
def fit_tobit(products: np.ndarray, bounds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """θ by Newton's method, or NaN where that does not converge.

    products: the weighted sum of the detects' outer products, which is all that the likelihood needs of them.
    bounds, weights: the censored samples' rows, negated for a value above its bound, and their weights.
    """
    size, detected = len(products), products[0, 0]
    for place in range(1, size):
        products[place, place] += _RIDGE * detected
    theta = _least_squares(products, bounds, weights)
    if weights.sum() == 0:
        return theta
    slope, step, curvature = np.empty(size), np.empty(size), np.empty((size, size))
    for _ in range(_MOST_STEPS):
        slope[:] = 0
        for row in range(size):
            for column in range(size):
                slope[row] -= products[row, column] * theta[column]
                curvature[row, column] = products[row, column]
        slope[-1] += detected / theta[-1]
        curvature[-1, -1] += detected / theta[-1] ** 2
        for sample in range(len(bounds)):
            if weights[sample] > 0:
                _add_bound(bounds[sample], weights[sample], theta, slope, curvature)
        step[:] = slope
        _solve(curvature, step)
        # 1 / deviation must stay above zero, so one step may at most halve it.
        length, gain = 1 / max(1, -2 * step[-1] / theta[-1]), 0.0
        for place in range(size):
            theta[place] += length * step[place]
            gain += slope[place] * step[place]
        if gain < _LEAST_GAIN * detected:
            return theta
    return np.full(size, np.nan)


@compiled
def _add_bound(row: np.ndarray, weight: float, theta: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> None:
    z = 0.0
    for place in range(len(row)):
        z += row[place] * theta[place]
    pull = normal_tail(z)[1]
    bend = weight * pull * (z + pull)
    for place in range(len(row)):
        slope[place] += weight * pull * row[place]
        for other in range(len(row)):
            curvature[place, other] += bend * row[place] * row[other]


def censored_normal(values: np.ndarray, sides: np.ndarray) -> tuple[float, float]:
    """The most likely mean and deviation of values of which some are bounds."""
    rows, is_exact = np.column_stack([-np.ones(len(values)), values - values.mean()]), sides == EXACT
    bounds = -sides[~is_exact, None] * rows[~is_exact]
    mean, precision = fit_tobit(rows[is_exact].T @ rows[is_exact], bounds, np.ones(len(bounds)))
    return float(values.mean() + mean / precision), float(1 / precision)
