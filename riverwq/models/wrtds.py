"""Weighted Regressions on Time, Discharge and Season (Hirsch, Moyer and Archfield 2010), as EGRET computes it."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from riverwq.models.gauged import BELOW, Estimates, GaugedSamples, Hydrograph
from riverwq.models.local_regression import Points, Windows, fit_points
from riverwq.models.surface import KG_PER_DAY, Grid
from schemas.errors import TooLittleDataError

_LEAST_SHARE_OF_DAYS = 0.9


class WRTDS(BaseEstimator):
    """A `DailyModel` whose estimate is the mean concentration. `fit` makes the grid, and `predict` reads it.

    year_window, flow_window, season_window: half-widths in years, in log discharge, and in shares of a year.
    min_samples, min_detects: the windows widen until they hold this many. A record needs more than this.
    adjust_edges: whether the window of years widens near the ends of the record.
    """

    def __init__(
        self,
        *,
        year_window: float = 7.0,
        flow_window: float = 2.0,
        season_window: float = 0.5,
        min_samples: int = 100,
        min_detects: int = 50,
        adjust_edges: bool = True,
    ) -> None:
        self.year_window = year_window
        self.flow_window = flow_window
        self.season_window = season_window
        self.min_samples = min_samples
        self.min_detects = min_detects
        self.adjust_edges = adjust_edges

    def fit(self, samples: GaugedSamples) -> Self:
        if len(samples) <= self.min_samples or samples.detects <= self.min_detects:
            raise TooLittleDataError(
                f"WRTDS needs over {self.min_samples} samples with discharge and over {self.min_detects} detects, "
                f"and there are {len(samples)} and {samples.detects}"
            )
        self.grid_ = Grid.over(samples.flow)
        first, last = samples.flow.water_years[samples.day[[0, -1]]]
        self.edges_ = float(first - 0.25), float(last + 0.75)
        shape = len(self.grid_.years), len(self.grid_.log_discharge)
        fitted, deviation = self._fit_nodes(samples, *np.indices(shape).reshape(2, -1))
        if np.isnan(fitted).any():
            raise TooLittleDataError("WRTDS found no fit for some times and flows: the samples are too few or alike")
        self.tables_ = np.stack([_mean(fitted, deviation), fitted, deviation]).reshape(3, *shape)
        return self

    def predict(self, samples: GaugedSamples, start: int = 0) -> Estimates:
        return Estimates.lognormal(*self.grid_.daily(self.tables_, samples.flow)[:, start:])

    def leave_one_out(self, samples: GaugedSamples) -> Estimates:
        fitted, deviation = self.log_leave_one_out(samples)
        return Estimates.lognormal(_mean(fitted, deviation), fitted, deviation)

    def one_step_ahead(self, samples: GaugedSamples) -> Estimates:
        """NaN until enough samples have gone before. Each sample is at the edge of the record of its time."""
        same_day, end = np.searchsorted(samples.day, samples.day), np.full(len(samples), len(samples))
        fitted, deviation = self._fit_samples(samples, np.zeros(len(samples)), same_day, end)
        return Estimates.lognormal(_mean(fitted, deviation), fitted, deviation)

    def log_leave_one_out(self, samples: GaugedSamples) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's fitted log concentration and deviation, from a regression without it."""
        years, own = samples.flow.years, np.arange(len(samples))
        return self._fit_samples(samples, _to_edge(years[samples.day], years[0], years[-1]), own, own + 1)

    def flux_bias(self, samples: GaugedSamples) -> float:
        """The share by which leave-one-out loads exceed the sampled ones, with a non-detect at half its limit."""
        observed = np.where(samples.side == BELOW, samples.value / 2, samples.value)
        discharge = samples.flow.discharge[samples.day]
        return float(1 - observed @ discharge / (self.leave_one_out(samples).estimate @ discharge))

    def water_years(self, samples: GaugedSamples) -> pd.DataFrame:
        """Means over each water year that is wholly in the record, with discharge on over 90% of its days."""
        flow, concentration = samples.flow, self.predict(samples).estimate
        daily = {"concentration": concentration, "load_kg_per_day": KG_PER_DAY * concentration * flow.discharge}
        figures = pd.DataFrame(daily).groupby(flow.water_years).mean().loc[whole_water_years(flow)]
        normalised = np.tensordot(self.grid_.normalising_weights(flow, figures.index.to_numpy()), self.tables_[0])
        figures["normalised_concentration"], figures["normalised_load_kg_per_day"] = normalised
        return figures.rename_axis("water_year")

    def refit_normalised(self, weights: np.ndarray, samples: GaugedSamples) -> np.ndarray:
        """Flow-normalised figures from other samples. Only the nodes that the grid's weights use are fitted."""
        rows, columns = np.nonzero(weights[0].any(axis=0))
        return weights[..., rows, columns] @ _mean(*self._fit_nodes(samples, rows, columns))

    def _fit_nodes(self, samples: GaugedSamples, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        years, none = self.grid_.years[rows], np.zeros(len(rows), int)
        to_edge = _to_edge(years, *self.edges_)
        return self._fit_points(samples, Points(years, self.grid_.log_discharge[columns], to_edge, none, none))

    def _fit_samples(
        self, samples: GaugedSamples, to_edge: np.ndarray, hidden_from: np.ndarray, hidden_to: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        years, flows = samples.flow.years[samples.day], samples.flow.log_discharge[samples.day]
        return self._fit_points(samples, Points(years, flows, to_edge, hidden_from, hidden_to))

    def _fit_points(self, samples: GaugedSamples, points: Points) -> tuple[np.ndarray, np.ndarray]:
        widths = float(self.year_window), float(self.flow_window), float(self.season_window)
        if not min(widths) > 0:
            raise ValueError(f"the windows must be above 0, and are {widths}")
        if not self.adjust_edges:
            points = points._replace(to_edge=np.full(len(points.years), np.inf))
        return fit_points(samples, points, Windows(*widths, self.min_samples, self.min_detects))


def whole_water_years(flow: Hydrograph) -> np.ndarray:
    days = pd.Series(np.isfinite(flow.discharge)).groupby(flow.water_years).agg(["size", "mean"])
    lengths = 365 + pd.to_datetime(days.index.astype(str), format="%Y").is_leap_year
    return days.index[(days["size"] == lengths) & (days["mean"] > _LEAST_SHARE_OF_DAYS)].to_numpy()


def _to_edge(years: np.ndarray, first: float, last: float) -> np.ndarray:
    return np.minimum(years - first, last - years)


def _mean(fitted: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    return np.exp(fitted + deviation**2 / 2)
