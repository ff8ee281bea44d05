"""Filling a sample's missing inputs from the ones that it has."""

from typing import Self

import numpy as np

from riverwq.models.base import column_means, filled

_ROUNDS = 15
_RIDGE = 1e-3


class LogNormalImputer:
    """Fills each missing input with its expected value, assuming that the inputs' logarithms are jointly normal.

    Dissolved ions rise and fall together, so this is much more accurate than filling with the median.
    """

    def fit(self, X: np.ndarray) -> Self:
        # A logarithm needs positive values, so each input is shifted: zeros and temperatures below zero do occur.
        self.shift_ = np.maximum(column_means(np.abs(X)) / 100, 1e-9) - np.fmin(np.fmin.reduce(X), 0)
        logs = self._logs(X)
        self.mean_ = column_means(logs)
        self._set_covariance(filled(logs, self.mean_), 0)
        for _ in range(_ROUNDS if np.isnan(X).any() else 0):  # expectation-maximisation
            expected, uncertainty = self._expect(logs)
            self.mean_ = expected.mean(axis=0)
            self._set_covariance(expected, uncertainty)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        missing = np.isnan(X)
        return np.where(missing, np.exp(self._expect(self._logs(X))[0]) - self.shift_, X) if missing.any() else X

    def _logs(self, X: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(X + self.shift_, 1e-9))

    def _set_covariance(self, logs: np.ndarray, uncertainty: np.ndarray | float) -> None:
        centred = logs - self.mean_
        covariance = (centred.T @ centred + uncertainty) / len(logs)
        self.covariance_ = covariance + np.diag(_RIDGE * np.diag(covariance) + 1e-9)

    def _expect(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows with missing values filled in, and the covariance of the filled values, summed over the rows."""
        missing = np.isnan(logs)
        _, first, pattern, counts = np.unique(missing @ (1 << np.arange(logs.shape[1])), True, True, True)
        gaps = missing[first].astype(float)
        both_missing = gaps[:, :, None] * gaps[:, None, :]
        precision = np.linalg.inv(self.covariance_)
        # For each set of missing inputs: their covariance given the other inputs, whose entries are 0.
        given = np.linalg.inv(precision * both_missing + np.eye(len(precision)) * (1 - gaps)[:, None, :]) * both_missing
        pull = np.where(missing, 0, logs - self.mean_) @ precision
        expected, rows = logs.copy(), np.flatnonzero(missing.any(axis=1))
        guess = self.mean_ - np.einsum("rij,rj->ri", given[pattern[rows]], pull[rows])
        expected[rows] = np.where(missing[rows], guess, logs[rows])
        return expected, np.tensordot(counts, given, 1)
