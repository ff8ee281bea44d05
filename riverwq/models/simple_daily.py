"""Daily models with no method of their own for time: the two baselines, and any regressor on the flow's history."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from riverwq.models.gauged import BELOW, Estimates, GaugedSamples
from schemas.errors import TooLittleDataError
from schemas.parameters import NON_DETECT_SHARE

_LEAST_SAMPLES = 10
_FOLDS = 4
_MOST_ROWS = 400  # that a regressor is fitted on, spread evenly over the record
_REFIT_GROWTH = 1.15  # as if live, a regressor is fitted again when its samples have grown by this factor


def _logs(samples: GaugedSamples) -> np.ndarray:
    return np.log(samples.value * np.where(samples.side == BELOW, NON_DETECT_SHARE, 1))


class _FromOthers(BaseEstimator):
    """A `DailyModel` whose interval is the 5th to the 95th percentile of its errors on samples that it had not seen."""

    def _on_days(self, known: GaugedSamples, days: np.ndarray) -> np.ndarray:
        """The log concentration on those days."""
        raise NotImplementedError

    def _left_out(self, samples: GaugedSamples) -> np.ndarray:
        """Samples far apart are left out together, so that each keeps its neighbours."""
        logs, fold = np.empty(len(samples)), np.arange(len(samples)) % _FOLDS
        for number in range(_FOLDS):
            logs[fold == number] = self._on_days(samples.take(fold != number), samples.day[fold == number])
        return logs

    def _ahead(self, samples: GaugedSamples) -> np.ndarray:
        return np.append(np.nan, _logs(samples)[:-1])

    def fit(self, samples: GaugedSamples) -> Self:
        if len(samples := samples.one_a_day()) < _LEAST_SAMPLES:
            raise TooLittleDataError(f"it needs {_LEAST_SAMPLES} sampled days, and there are {len(samples)}")
        below, above = np.quantile(_logs(samples) - self._left_out(samples), [0.05, 0.95])
        self.reach_, self.fitted_on_ = (min(below, 0), max(above, 0)), len(samples)
        return self

    def predict(self, samples: GaugedSamples, start: int = 0) -> Estimates:
        logs = np.full(len(samples.flow.dates), np.nan)
        days = start + np.flatnonzero(np.isfinite(samples.flow.discharge[start:]))
        logs[days] = self._on_days(samples.one_a_day(), days)
        return self._estimates(logs[start:])

    def leave_one_out(self, samples: GaugedSamples) -> Estimates:
        daily = samples.one_a_day()
        return self._estimates(self._left_out(daily)[np.searchsorted(daily.day, samples.day)])

    def one_step_ahead(self, samples: GaugedSamples) -> Estimates:
        daily = samples.one_a_day()
        return self._estimates(self._ahead(daily)[np.searchsorted(daily.day, samples.day)])

    def _estimates(self, logs: np.ndarray) -> Estimates:
        return Estimates(*(np.exp(logs + shift) for shift in (0, *self.reach_)))


class LastSample(_FromOthers):
    def _on_days(self, known: GaugedSamples, days: np.ndarray) -> np.ndarray:
        return _logs(known)[np.maximum(np.searchsorted(known.day, days, side="right") - 1, 0)]


class Interpolation(_FromOthers):
    """A straight line between samples, and the last sample after them."""

    def _on_days(self, known: GaugedSamples, days: np.ndarray) -> np.ndarray:
        return np.log(np.interp(days, known.day, np.exp(_logs(known))))


class OnFlowHistory(_FromOthers):
    """A regressor of the log concentration on time and the features of `Hydrograph.history`."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def _on_days(self, known: GaugedSamples, days: np.ndarray) -> np.ndarray:
        known = known.take(np.linspace(0, len(known) - 1, min(len(known), _MOST_ROWS)).round().astype(int))
        features = np.column_stack([known.flow.history, known.flow.years])
        sampled = features[known.day]
        # Neither kind of model can be trusted past the inputs that it has seen.
        low, high = sampled.min(axis=0), sampled.max(axis=0)
        scaled = (features.clip(low, high) - low) / np.where(high > low, high - low, 1)
        return clone(self.model).fit(scaled[known.day], _logs(known)).predict(scaled[days])

    def _ahead(self, samples: GaugedSamples) -> np.ndarray:
        logs, start = np.full(len(samples), np.nan), self.fitted_on_
        while start < len(samples):
            stop = int(np.ceil(start * _REFIT_GROWTH))
            logs[start:stop] = self._on_days(samples.take(slice(start)), samples.day[start:stop])
            start = stop
        return logs
