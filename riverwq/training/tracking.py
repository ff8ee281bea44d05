"""A Kalman filter that follows a station's monthly means, and is not carried away by one outlier.

The logarithm of a mean is a wandering level, plus a departure that fades, plus three harmonics of the year, plus noise.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from riverwq.models.growing import compiled

_ANGLES = 2 * np.pi * np.arange(12) / 12
# By calendar month: how much of each state is in a value.
_LOADINGS = np.column_stack([np.ones((12, 2)), *(wave(k * _ANGLES) for k in (1, 2, 3) for wave in (np.sin, np.cos))])
_FIRST_VARIANCES = np.array([1000, 0.95, 0.6, 0.6, 0.065, 0.065, 0.035, 0.035])  # the noise has a variance of 1
FIRST_SCATTER = 0.2
_LEAST_SCATTER = 0.02
_FAR, _SHIFT_AFTER = 3.0, 4  # so many scatters out on one side, so many times in a row, is a new level


class Temper(NamedTuple):
    """How readily a filter moves. Surprises are counted in scatters, the station's mean absolute surprise."""

    level_drift: float  # the variance that a month adds to the level
    season_drift: float  # the same for the harmonics, as a share of their first variance
    persistence: float  # the share of a departure that is left after a month
    most: float  # no unconfirmed surprise counts for more
    outlier: float  # past it, a surprise counts the less the larger it is
    confirmed: float  # a surprise may count for this share of the one before it, if that was on the same side


# Fitted to the validation folds of seven real networks: the first to their EC, and the second to their WQI.
STEADY = Temper(0.013, 0.001, 0.85, 2.5, 2.7, 0.3)
LIVELY = Temper(0.018, 0.003, 0.6, 1.2, 5.0, 0.8)


@compiled
def _filtered(
    logs: np.ndarray, stations: np.ndarray, months: np.ndarray, temper: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    level_drift, season_drift, persistence, most, outlier, confirmed = temper
    states, size = np.empty((len(logs), 8)), 8
    surprises, counted, scatters = np.empty(len(logs)), np.empty(len(logs)), np.empty(len(logs))
    state, gain, covariance = np.empty(size), np.empty(size), np.empty((size, size))
    seen, scatter, before, far_in_a_row = 0, FIRST_SCATTER, 0.0, 0
    for row in range(len(logs)):
        is_first = row == 0 or stations[row] != stations[row - 1]
        if is_first:
            seen, scatter, before, far_in_a_row = 0, FIRST_SCATTER, 0.0, 0
            for i in range(size):
                state[i] = logs[row] if i == 0 else 0.0
                for j in range(size):
                    covariance[i, j] = _FIRST_VARIANCES[i] if i == j else 0.0
        else:
            gap = months[row] - months[row - 1]
            left = persistence**gap
            state[1] *= left
            for i in range(size):
                covariance[1, i] *= left
                covariance[i, 1] *= left
            covariance[0, 0] += level_drift * gap
            covariance[1, 1] += _FIRST_VARIANCES[1] * (1 - left**2)
            for i in range(2, size):
                covariance[i, i] += season_drift * _FIRST_VARIANCES[i] * gap

        loadings, surprise, variance = _LOADINGS[months[row] % 12], logs[row], 1.0
        for i in range(size):
            surprise -= state[i] * loadings[i]
        distance, weight = abs(surprise) / scatter, 1.0
        support = before if surprise > 0 else -before
        far_in_a_row = 0 if distance < _FAR else far_in_a_row + 1 if support > 0 else 1
        if far_in_a_row >= _SHIFT_AFTER:
            covariance[0, 0] += min(distance, support) ** 2  # so that the level takes it, and not the season
        elif seen >= 2 and distance > most:
            alone = most * min(1.0, (outlier / distance) ** 2)
            weight = min(1.0, max(alone, confirmed * support) / distance)

        for i in range(size):
            gain[i] = 0.0
            for j in range(size):
                gain[i] += covariance[i, j] * loadings[j]
            variance += gain[i] * loadings[i]
        for i in range(size):
            state[i] += weight * gain[i] * surprise / variance
            states[row, i] = state[i]
            for j in range(size):
                covariance[i, j] -= weight * gain[i] * gain[j] / variance

        before, seen = surprise / scatter, seen + 1
        if not is_first:
            scatter += max(1 / seen, 0.05) * (min(distance, outlier) * scatter - scatter)
            scatter = max(scatter, _LEAST_SCATTER)
        surprises[row], scatters[row] = surprise, scatter
        counted[row] = weight * surprise if distance > outlier else surprise
    return states, surprises, counted, scatters


class Track:
    """One column of monthly means, filtered. Each row holds what was known once that month's mean had come."""

    def __init__(self, means: pd.Series, shift: float, temper: Temper) -> None:
        """`means` is indexed and sorted by station number and month. `shift` keeps a zero inside the logarithm."""
        means = means.dropna()
        self.station, self.month = (np.array(means.index.get_level_values(level), np.int64) for level in (0, 1))
        self.values, self.shift, self.persistence = means.to_numpy(float), shift, temper.persistence
        self.logs = np.log(np.maximum(self.values, 0) + shift)
        self.states, self.surprises, self.counted, self.scatters = _filtered(
            self.logs, self.station, self.month, np.array(temper)
        )
        self.is_first = np.diff(self.station, prepend=-1) != 0

    @property
    def tempered(self) -> np.ndarray:
        """The means, with each outlier drawn back to what it counted for."""
        drawn = np.maximum(np.exp(self.logs - self.surprises + self.counted) - self.shift, 0)
        return np.where(self.counted == self.surprises, self.values, drawn)

    def last_row(self, station: np.ndarray, month: np.ndarray) -> np.ndarray:
        """Each station's last row up to and with that month, or -1."""
        rows = np.searchsorted(self.station * 100_000 + self.month, station * 100_000 + month, side="right") - 1
        return np.where(np.append(self.station, -1)[rows] == station, rows, -1)

    def departure(self, rows: np.ndarray, month: np.ndarray) -> np.ndarray:
        """What is left in that month of how far the station was from its level and season."""
        return self.states[rows, 1] * self.persistence ** (month - self.month[rows])

    def season(self, rows: np.ndarray, month: np.ndarray) -> np.ndarray:
        return (self.states[rows, 2:] * _LOADINGS[month % 12, 2:]).sum(axis=1)

    def news(self, rows: np.ndarray, month: np.ndarray) -> np.ndarray:
        """The last surprise, halved for each month after the next."""
        return self.counted[rows] * 0.5 ** (month - self.month[rows] - 1)

    def expected(self, rows: np.ndarray, month: np.ndarray) -> np.ndarray:
        """The logarithm of that month's mean."""
        return self.states[rows, 0] + self.departure(rows, month) + self.season(rows, month)
