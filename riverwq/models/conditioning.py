"""A Gaussian process conditioned on samples one at a time, in order, with censored values and outliers.

Each sample is judged against what the earlier ones predict. A censored one is replaced by the noisy value that would
teach the same mean and variance (assumed density filtering). An outlier gets extra noise, so that a spill or a slip
moves its neighbours little.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from riverwq.models.gauged import EXACT
from riverwq.models.growing import compiled
from riverwq.models.tobit import censored_moments

OUTLIER = 2.0  # standard deviations


class Conditioned(NamedTuple):
    factor: np.ndarray  # the lower Cholesky factor of the covariance with the extra noise
    values: np.ndarray  # with the censored ones replaced
    extra_noise: np.ndarray
    ahead_mean: np.ndarray  # each sample's, from the earlier ones
    ahead_variance: np.ndarray

    def whitener(self) -> np.ndarray:
        """The factor's inverse."""
        return lapack.dtrtri(self.factor.T)[0].T

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's mean and variance from the others, whose replaced values and extra noise stay as they are."""
        whitener = self.whitener()
        variance = 1 / (whitener**2).sum(axis=0)
        return self.values - variance * (whitener @ self.values @ whitener), variance - self.extra_noise


@compiled
def condition(covariance: np.ndarray, values: np.ndarray, sides: np.ndarray, outlier: float) -> Conditioned:
    size = len(values)
    factor, values, whitened = np.zeros((size, size)), values.copy(), np.zeros(size)
    extra_noise, means, variances = np.zeros(size), np.empty(size), np.empty(size)
    for new in range(size):
        row = factor[new]
        for old in range(new):
            row[old] = (covariance[new, old] - row[:old] @ factor[old, :old]) / factor[old, old]
        means[new] = mean = row @ whitened
        variances[new] = variance = covariance[new, new] - row @ row
        z = (values[new] - mean) / math.sqrt(variance)
        if sides[new] != EXACT:
            shift, share_left = censored_moments(z, sides[new])
            values[new] = mean + math.sqrt(variance) * shift / (1 - share_left)
            extra_noise[new] = variance * share_left / (1 - share_left)
        if (surprise := abs(z) if sides[new] == EXACT else sides[new] * z) > outlier:
            extra_noise[new] += variance * (surprise / outlier - 1)
        row[new] = math.sqrt(variance + extra_noise[new])
        whitened[new] = (values[new] - mean) / row[new]
    return Conditioned(factor, values, extra_noise, means, variances)
