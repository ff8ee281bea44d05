"""What the models on daily discharge take and give. `riverwq.flow` makes these from a station's own data."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from riverwq.models.flow_history import flow_history

BELOW, EXACT, ABOVE = -1, 0, 1  # where the true value lies, seen from the reported one
_REACH_90 = float(ndtri(0.95))  # in standard deviations


@dataclass(frozen=True, eq=False)
class Hydrograph:
    """A gauge's record. One serves all of a station's parameters, so what is derived from it is kept."""

    dates: pd.DatetimeIndex  # consecutive days
    discharge: np.ndarray  # in m³/s and above zero; NaN on a day that cannot be used
    outcome: np.ndarray  # what was found on each day, in words

    @cached_property
    def log_discharge(self) -> np.ndarray:
        return np.log(self.discharge)

    @cached_property
    def years(self) -> np.ndarray:
        """The decimal year at each day's noon."""
        return np.asarray(self.dates.year + (self.dates.day_of_year - 0.5) / (365 + self.dates.is_leap_year))

    @cached_property
    def water_years(self) -> np.ndarray:
        """A water year runs from October to September, and has the number of the year in which it ends."""
        return np.asarray(self.dates.year + (self.dates.month >= 10))

    @cached_property
    def history(self) -> pd.DataFrame:
        """The features of the flow's history, by date."""
        return flow_history(self.discharge, self.years).set_axis(self.dates)


@dataclass(frozen=True, eq=False)
class GaugedSamples:
    """One parameter's samples at one station, in order of time, each on a day with discharge."""

    flow: Hydrograph
    day: np.ndarray  # positions in the hydrograph
    value: np.ndarray  # above zero; of a censored sample, its bound
    side: np.ndarray  # BELOW, EXACT or ABOVE

    def __len__(self) -> int:
        return len(self.day)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return self.flow.dates[self.day]

    @property
    def detects(self) -> int:
        return int((self.side == EXACT).sum())

    def take(self, rows: np.ndarray | slice) -> GaugedSamples:
        return GaugedSamples(self.flow, self.day[rows], self.value[rows], self.side[rows])

    def one_a_day(self) -> GaugedSamples:
        """A day has the geometric mean of its detects, or with no detect its first bound."""
        days, first, group = np.unique(self.day, return_index=True, return_inverse=True)
        if len(days) == len(self):
            return self
        is_exact = self.side == EXACT
        detects = np.bincount(group, is_exact)
        means = np.exp(np.bincount(group, is_exact * np.log(self.value)) / np.maximum(detects, 1))
        value, side = np.where(detects, means, self.value[first]), np.where(detects, EXACT, self.side[first])
        return GaugedSamples(self.flow, days, value, side)


class Estimates(NamedTuple):
    """In the samples' unit, and NaN where there is none."""

    estimate: np.ndarray
    lower_90: np.ndarray
    upper_90: np.ndarray

    @classmethod
    def lognormal(cls, estimate: np.ndarray, log_mean: np.ndarray, log_deviation: np.ndarray) -> Estimates:
        return cls(estimate, np.exp(log_mean - _REACH_90 * log_deviation), np.exp(log_mean + _REACH_90 * log_deviation))

    def take(self, rows: np.ndarray | slice) -> Estimates:
        return Estimates(*(column[rows] for column in self))


class DailyModel(Protocol):
    """`fit` is the costly step. The others take the samples as they are now, which may be more than were fitted."""

    def fit(self, samples: GaugedSamples) -> Self:
        """It raises TooLittleDataError, with the reason, for a record that is too short."""

    def predict(self, samples: GaugedSamples, start: int = 0) -> Estimates:
        """For each day of the hydrograph, from the position `start` on."""

    def leave_one_out(self, samples: GaugedSamples) -> Estimates:
        """For each sample, from the others."""

    def one_step_ahead(self, samples: GaugedSamples) -> Estimates:
        """For each sample, from those of earlier days."""
