"""Daily concentrations from a Gaussian process on time, the season and the history of the flow."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy.linalg import blas
from scipy.special import ndtri
from sklearn.base import BaseEstimator

from riverwq.models.conditioning import OUTLIER, Conditioned, condition
from riverwq.models.flow_kernel import Days, Kernel
from riverwq.models.flow_learning import learn
from riverwq.models.gauged import ABOVE, BELOW, EXACT, Estimates, GaugedSamples
from riverwq.models.tobit import censored_normal
from schemas.errors import TooLittleDataError

_LEAST_SCALE = 0.01
_PRIOR_SAMPLES = 30  # the weight of the belief that the process's own intervals are right
_SPENT_SAMPLES = 12  # errors at the n samples that were learnt from are smaller than later ones, by about this / n
_STRETCH, _OVERLAP = 300, 80  # samples; conditioning on a long record a stretch at a time keeps the cost linear
_CELLS_AT_ONCE = 50_000  # a block of the kernel then stays in the processor's cache


class FlowProcess(BaseEstimator):
    """A `DailyModel` whose estimate is the median concentration.

    `fit` learns only `state_`, a few dozen floats, and `restored` makes the model again from them.

    min_samples, min_detects: the least numbers of sampled days that it learns from.
    """

    def __init__(self, *, min_samples: int = 20, min_detects: int = 10) -> None:
        self.min_samples = min_samples
        self.min_detects = min_detects

    @classmethod
    def restored(cls, state: list[float]) -> Self:
        model = cls()
        model.state_ = list(state)
        return model

    def fit(self, samples: GaugedSamples) -> Self:
        samples = samples.one_a_day()
        if len(samples) < self.min_samples or samples.detects < self.min_detects:
            raise TooLittleDataError(
                f"daily estimates need {self.min_samples} sampled days with discharge and {self.min_detects} detects, "
                f"and there are {len(samples)} and {samples.detects}"
            )
        logs = np.log(samples.value)
        centre, scale = censored_normal(logs, samples.side)
        scale = max(scale, _LEAST_SCALE)
        values = (logs - centre) / scale
        learnt = learn(Days.of(samples.flow).take(samples.day), values, samples.side).tolist()
        self.state_ = [centre, scale, 1.0, *learnt]
        mean, variance = self._at_samples(samples, from_later=False)
        errors = (np.abs(values - mean) / np.sqrt(variance))[samples.side == EXACT]
        self.state_ = [centre, scale, _widening(errors), *learnt]
        return self

    def predict(self, samples: GaugedSamples, start: int = 0) -> Estimates:
        """A sampled day has its sample, or keeps within its bound."""
        samples, days = samples.one_a_day(), Days.of(samples.flow)
        mean, variance = np.full((2, len(days.years)), np.nan)
        gauged = start + np.flatnonzero(np.isfinite(samples.flow.discharge[start:]))
        latest_sample = np.maximum(np.searchsorted(samples.day, gauged, side="right") - 1, 0)
        for own, known in _stretches(len(samples)):
            wanted = gauged[(latest_sample >= own.start) & (latest_sample < own.stop)]
            if len(wanted):
                mean[wanted], variance[wanted] = self._on_days(samples.take(known), days, days.take(wanted))
        estimates = self._estimates(mean, variance)
        least = np.where(samples.side == BELOW, 0, samples.value)
        most = np.where(samples.side == ABOVE, np.inf, samples.value)
        for column in estimates:
            column[samples.day] = column[samples.day].clip(least, most)
        return estimates.take(slice(start, None))

    def leave_one_out(self, samples: GaugedSamples) -> Estimates:
        """Slightly optimistic: a sample still has a say in which of the later ones count as outliers."""
        return self._out_of_sample(samples, from_later=True)

    def one_step_ahead(self, samples: GaugedSamples) -> Estimates:
        """It is as if live for the samples that came after those of `fit`."""
        return self._out_of_sample(samples, from_later=False)

    @property
    def _kernel(self) -> Kernel:
        return Kernel(np.array(self.state_[3:]))

    def _out_of_sample(self, samples: GaugedSamples, *, from_later: bool) -> Estimates:
        daily = samples.one_a_day()
        estimates = self._estimates(*self._at_samples(daily, from_later=from_later))
        return estimates.take(np.searchsorted(daily.day, samples.day))

    def _at_samples(self, samples: GaugedSamples, *, from_later: bool) -> tuple[np.ndarray, np.ndarray]:
        days, moments = Days.of(samples.flow), np.empty((2, len(samples)))
        for own, known in _stretches(len(samples)):
            conditioned = self._condition(samples.take(known), days)
            found = conditioned.left_out() if from_later else (conditioned.ahead_mean, conditioned.ahead_variance)
            moments[:, own] = np.array(found)[:, own.start - known.start : own.stop - known.start]
        return moments[0], moments[1]

    def _condition(self, samples: GaugedSamples, days: Days) -> Conditioned:
        centre, scale = self.state_[:2]
        covariance, _ = self._kernel.among(days.take(samples.day))
        return condition(covariance, (np.log(samples.value) - centre) / scale, samples.side, OUTLIER)

    def _on_days(self, samples: GaugedSamples, days: Days, wanted: Days) -> tuple[np.ndarray, np.ndarray]:
        conditioned = self._condition(samples, days)
        kernel, whitener = self._kernel, conditioned.whitener()
        pull = whitener @ conditioned.values @ whitener
        whitener, sampled = np.asfortranarray(whitener, np.float32), days.take(samples.day).single()
        mean, explained = np.empty((2, len(wanted.years)))
        step = _CELLS_AT_ONCE // len(pull)
        for start in range(0, len(mean), step):
            block = slice(start, start + step)
            covariance = kernel.between(wanted.take(block).single(), sampled)
            mean[block] = covariance @ pull
            whitened = blas.strmm(1.0, whitener, covariance.T, lower=True, overwrite_b=True)
            explained[block] = np.einsum("ij,ij->j", whitened, whitened)
        return mean, np.maximum(kernel.variance(wanted) - explained, kernel.noise_variance(wanted))

    def _estimates(self, mean: np.ndarray, variance: np.ndarray) -> Estimates:
        centre, scale, widening = self.state_[:3]
        logs = centre + scale * mean
        return Estimates.lognormal(np.exp(logs), logs, widening * scale * np.sqrt(variance))


def _stretches(samples: int) -> Iterator[tuple[slice, slice]]:
    """The samples that each stretch answers for, and those on which it is conditioned."""
    for start in range(0, samples, _STRETCH):
        stop = min(start + _STRETCH, samples)
        # A short last stretch reaches further back, so that the latest days rest on as many samples as any.
        yield slice(start, stop), slice(max(stop - _STRETCH - _OVERLAP, 0), stop + _OVERLAP)


def _widening(errors: np.ndarray) -> float:
    """The factor by which intervals hold 90% of later samples, from the learnt ones' standardised errors."""
    found = np.quantile(errors, 0.9) / ndtri(0.95)
    believed = np.average([found, 1], weights=[len(errors), _PRIOR_SAMPLES])
    return float(believed * (1 + _SPENT_SAMPLES / len(errors)))
