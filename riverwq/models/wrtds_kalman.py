"""WRTDS-Kalman (Zhang and Hirsch 2019), with the mean of EGRET's simulations worked out in closed form."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr
from sklearn.base import BaseEstimator, clone

from riverwq.models.gauged import EXACT, Estimates, GaugedSamples
from riverwq.models.tobit import censored_moments
from riverwq.models.wrtds import WRTDS


class _Residuals(NamedTuple):
    """Each sample's standardised residual: centre + spread × a standard normal value on one side of a bound.

    A detect has no spread.
    """

    centre: np.ndarray
    spread: np.ndarray
    bound: np.ndarray
    side: np.ndarray

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        mean, variance = np.array(list(map(censored_moments, self.bound, self.side, strict=True))).T
        return self.centre + self.spread * mean, self.spread**2 * variance

    def log_mean_exp(self, rows: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """ln E[exp(factor × residual)]."""
        centre, spread, bound, side = (column[rows] for column in self)
        shift = factor * spread
        return factor * centre + shift**2 / 2 + log_ndtr(side * (shift - bound)) - log_ndtr(-side * bound)


class WRTDSKalman(BaseEstimator):
    """A `DailyModel`: WRTDS, with its residuals carried between samples as an AR(1) process.

    As in EGRET, nothing is carried past the last sample.

    rho: the correlation of residuals a day apart.
    """

    def __init__(self, wrtds: WRTDS | None = None, *, rho: float = 0.9) -> None:
        self.wrtds = wrtds
        self.rho = rho

    def fit(self, samples: GaugedSamples) -> Self:
        if not 0 <= self.rho < 1:
            raise ValueError(f"rho must be at least 0 and under 1, and is {self.rho!r}")
        self.wrtds_ = clone(self.wrtds or WRTDS()).fit(samples)
        return self

    def predict(self, samples: GaugedSamples, start: int = 0) -> Estimates:
        samples = samples.one_a_day()
        _, fitted, deviation = self.wrtds_.grid_.daily(self.wrtds_.tables_, samples.flow)
        residuals = self._residuals(samples, fitted[samples.day], deviation[samples.day])
        days = np.arange(start, len(fitted))
        before, after = np.searchsorted(samples.day, days, side="right") - 1, np.searchsorted(samples.day, days)
        return self._bridge(samples, residuals, days, before, after, fitted[start:], deviation[start:])

    def leave_one_out(self, samples: GaugedSamples) -> Estimates:
        """The neighbours' residuals are their own leave-one-out residuals."""
        daily = samples.one_a_day()
        fitted, deviation = self.wrtds_.log_leave_one_out(daily)
        residuals, own = self._residuals(daily, fitted, deviation), np.arange(len(daily))
        estimates = self._bridge(daily, residuals, daily.day, own - 1, own + 1, fitted, deviation)
        return estimates.take(np.searchsorted(daily.day, samples.day))

    def one_step_ahead(self, samples: GaugedSamples) -> Estimates:
        return self.wrtds_.one_step_ahead(samples)

    def _residuals(self, samples: GaugedSamples, fitted: np.ndarray, deviation: np.ndarray) -> _Residuals:
        """A censored value follows its leave-one-out distribution, cut off at its bound."""
        logs, is_exact = np.log(samples.value), samples.side == EXACT
        mean, spread = fitted, deviation
        if not is_exact.all():
            left_out = np.array(self.wrtds_.log_leave_one_out(samples))
            mean, spread = np.where(np.isnan(left_out), [fitted, deviation], left_out)
        centre = (np.where(is_exact, logs, mean) - fitted) / deviation
        return _Residuals(centre, ~is_exact * spread / deviation, (logs - mean) / spread, samples.side)

    def _bridge(
        self,
        samples: GaugedSamples,
        residuals: _Residuals,
        days: np.ndarray,
        before: np.ndarray,
        after: np.ndarray,
        fitted: np.ndarray,
        deviation: np.ndarray,
    ) -> Estimates:
        """The estimates on days whose residual is tied to those of the samples before and after."""
        is_between = (before >= 0) & (after < len(samples))
        before, after = np.where(is_between, before, 0), np.where(is_between, after, 0)
        back = is_between * self.rho ** np.abs(days - samples.day[before])
        ahead = (before != after) * self.rho ** np.abs(samples.day[after] - days)  # a sampled day has one end only
        both = 1 - (back * ahead) ** 2
        ends = (before, back * (1 - ahead**2) / both), (after, ahead * (1 - back**2) / both)
        free = (1 - back**2) * (1 - ahead**2) / both

        means, variances = residuals.moments()
        mean = sum(share * means[rows] for rows, share in ends)
        variance = free + sum(share**2 * variances[rows] for rows, share in ends)
        carried = sum(residuals.log_mean_exp(rows, deviation * share) for rows, share in ends)
        estimate = np.exp(fitted + carried + deviation**2 * free / 2)
        return Estimates.lognormal(estimate, fitted + deviation * mean, deviation * np.sqrt(variance))
