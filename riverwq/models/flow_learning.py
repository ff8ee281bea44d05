"""The flow process's hyperparameters: the most probable ones, by the marginal likelihood and their priors."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import Bounds, minimize

from riverwq.models.conditioning import OUTLIER, Conditioned, condition
from riverwq.models.flow_kernel import PRIOR_DEVIATION, PRIOR_MEAN, Days, Kernel

_BLOCK = 320  # samples; longer records are cut into blocks that count as independent, so the cost is linear
_MOST_BLOCKS = 4
_FURTHEST = 3.5  # from the prior's mean, in its standard deviations


class _Block(NamedTuple):
    days: Days
    values: np.ndarray
    sides: np.ndarray


def learn(days: Days, values: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """From the latest samples. The first round finds the usual scatter, which the second needs to tell outliers."""
    rows = np.arange(len(values))[-_BLOCK * _MOST_BLOCKS :]
    parts = np.array_split(rows, -(-len(rows) // _BLOCK))
    blocks = [_Block(days.take(part), values[part], sides[part]) for part in parts]
    offsets = np.zeros(len(PRIOR_MEAN))
    for outlier in (np.inf, OUTLIER):
        kernel = Kernel(PRIOR_MEAN + PRIOR_DEVIATION * offsets)
        judged = [condition(kernel.among(block.days)[0], block.values, block.sides, outlier) for block in blocks]
        offsets = minimize(
            _cost,
            offsets,
            (blocks, judged),
            method="L-BFGS-B",
            jac=True,
            bounds=Bounds(-_FURTHEST, _FURTHEST),
            options={"maxiter": 30, "ftol": 1e-4},
        ).x
    return PRIOR_MEAN + PRIOR_DEVIATION * offsets


def _cost(offsets: np.ndarray, blocks: list[_Block], judged: list[Conditioned]) -> tuple[float, np.ndarray]:
    """The negative log posterior, and its gradient."""
    kernel = Kernel(PRIOR_MEAN + PRIOR_DEVIATION * offsets)
    cost, slope = offsets @ offsets / 2, offsets.copy()
    for block, samples in zip(blocks, judged, strict=True):
        covariance, gradient = kernel.among(block.days)
        factor = np.linalg.cholesky(covariance + np.diag(samples.extra_noise))
        triangle = lapack.dpotri(factor.T)[0]
        inverse = triangle + np.triu(triangle, 1).T
        pull = inverse @ samples.values
        cost += samples.values @ pull / 2 + np.log(factor.diagonal()).sum()
        slope += PRIOR_DEVIATION * gradient(inverse - np.outer(pull, pull)) / 2
    return cost, slope
