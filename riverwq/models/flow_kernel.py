"""The covariance of standardised log concentrations between two days. It is the sum of:

- the response: a Matérn (ν = 2.5) term on the flow's history and the season, which fades over decades;
- a linear term on the same features, and a constant;
- the level, which wanders over years;
- the spell, a departure that lasts for weeks, and each day's own noise. Both grow and shrink with season and flow.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from riverwq.models.flow_history import SEASONS, STORES
from riverwq.models.gauged import Hydrograph

# Each feature's weight before any learning. Those of the flow are also divided by the deviation of log discharge.
_FLOW_WEIGHTS = {"flow": 1, "rise": 2, "rise_before": 2, "above_recent": 1} | {f"store_{days}": 1 for days in STORES}
_WEIGHTS = _FLOW_WEIGHTS | dict(zip(SEASONS, (1, 1, 0.5, 0.5), strict=True))
_SCATTER_COLUMNS = [list(_WEIGHTS).index(name) for name in ("flow", "rise", "above_recent", "store_70", *SEASONS)]
_LEAST_FLOW_DEVIATION = 0.05
_MOST_DECAY = 30  # a smaller exponential is as good as zero, and slow in single precision

# Hyperparameters are logs with normal priors, which are what lets three years of samples serve.
_SIZES = {"response": 0.55, "level": 0.35, "spell": 0.25, "noise": 0.2}
_YEARS = {"response": 60, "level": 10, "spell": 0.12}
_TYPICAL = [*_SIZES.values(), *_YEARS.values(), *[0.3] * len(_WEIGHTS), *[0.2] * len(_WEIGHTS)]
PRIOR_MEAN = np.concatenate([np.log(_TYPICAL), np.zeros(len(_SCATTER_COLUMNS))])
PRIOR_DEVIATION = np.concatenate([np.ones(len(_TYPICAL)), np.full(len(_SCATTER_COLUMNS), 0.35)])


class Days(NamedTuple):
    features: np.ndarray
    years: np.ndarray

    @classmethod
    def of(cls, flow: Hydrograph) -> Days:
        features = flow.history[list(_WEIGHTS)].to_numpy() * list(_WEIGHTS.values())
        of_flow = features[:, : len(_FLOW_WEIGHTS)]
        of_flow -= np.nanmean(of_flow, axis=0)
        of_flow /= max(np.nanstd(flow.log_discharge), _LEAST_FLOW_DEVIATION)
        return cls(features, flow.years - flow.years[-1])

    def take(self, rows: np.ndarray | slice) -> Days:
        return Days(self.features[rows], self.years[rows])

    def single(self) -> Days:
        """In single precision, which is over twice as fast and enough for predictions."""
        return Days(self.features.astype(np.float32), self.years.astype(np.float32))


class _Terms(NamedTuple):
    apart: np.ndarray  # in years
    distance: np.ndarray  # between features
    decay: np.ndarray  # the response without the Matérn's polynomial
    response: np.ndarray
    level: np.ndarray
    spell: np.ndarray
    total: np.ndarray  # without the noise


class Kernel:
    def __init__(self, hyperparameters: np.ndarray) -> None:
        ends = np.cumsum([len(_SIZES), len(_YEARS), len(_WEIGHTS), len(_WEIGHTS)])
        sizes, years, relevances, slopes, self.scatter_slopes = np.split(hyperparameters, ends)
        self.response, self.level, self.spell, self.noise = np.exp(2 * sizes).tolist()  # variances
        self.response_years, self.level_years, self.spell_years = np.exp(years).tolist()
        self.relevances, self.slopes = 5**0.5 * np.exp(relevances), np.exp(slopes)

    def between(self, these: Days, those: Days) -> np.ndarray:
        return self._terms(these, those).total

    def variance(self, days: Days) -> np.ndarray:
        linear = (days.features**2) @ self.slopes**2
        return 1 + self.response + self.level + linear + (self.spell + self.noise) * self._scatter(days) ** 2

    def noise_variance(self, days: Days) -> np.ndarray:
        return self.noise * self._scatter(days) ** 2

    def among(self, days: Days) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """The covariance with noise, and the gradient in the hyperparameters of its weighted sum."""
        terms, noise = self._terms(days, days), self.noise_variance(days)

        def gradient(weights: np.ndarray) -> np.ndarray:
            in_time, by_year = (terms.response, terms.level, terms.spell), weights * terms.apart
            sizes = [*(np.vdot(weights, term) for term in in_time), weights.diagonal() @ noise]
            spans = self.response_years, self.level_years, self.spell_years
            years = [np.vdot(by_year, term) / span for term, span in zip(in_time, spans, strict=True)]
            pull = weights * terms.decay * (1 + terms.distance)
            scaled, sloped = days.features * self.relevances, days.features * self.slopes
            relevances = 2 / 3 * ((scaled * (pull @ scaled)).sum(axis=0) - pull.sum(axis=1) @ scaled**2)
            slopes = 2 * (sloped * (weights @ sloped)).sum(axis=0)
            scattered = np.einsum("ij,ij->i", weights, terms.spell) + weights.diagonal() * noise
            scatter = 2 * scattered @ days.features[:, _SCATTER_COLUMNS]
            return np.concatenate([2 * np.array(sizes), years, relevances, slopes, scatter])

        return terms.total + np.diag(noise), gradient

    def _scatter(self, days: Days) -> np.ndarray:
        # Limited, so that one wild day's interval stays a finite number.
        log_scatter = np.clip(days.features[:, _SCATTER_COLUMNS] @ self.scatter_slopes, -2.5, 2.5)
        return np.exp(log_scatter).astype(days.features.dtype)

    def _terms(self, these: Days, those: Days) -> _Terms:
        precision = these.features.dtype
        first, second = (days.features * self.relevances.astype(precision) for days in (these, those))
        squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - (2 * first) @ second.T
        distance = np.sqrt(np.abs(squares))
        apart = np.abs(these.years[:, None] - those.years)

        decay = self.response * _faded(distance + apart * (1 / self.response_years))
        response = decay * (1 + distance + squares * (1 / 3))
        level = self.level * _faded(apart * (1 / self.level_years))
        spell = _faded(apart * (1 / self.spell_years)) * (self.spell * self._scatter(these)[:, None])
        spell *= self._scatter(those)
        total = (these.features * (self.slopes**2).astype(precision)) @ those.features.T
        for term in (1, response, level, spell):
            total += term
        return _Terms(apart, distance, decay, response, level, spell, total)


def _faded(decay: np.ndarray) -> np.ndarray:
    """exp(−decay), in place."""
    return np.exp(np.negative(decay.clip(0, _MOST_DECAY, out=decay), out=decay), out=decay)
