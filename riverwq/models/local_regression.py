"""WRTDS's regression at a point of time and discharge, on the samples that are near it in time, flow and season."""

from typing import NamedTuple

import numpy as np

from riverwq.models.gauged import EXACT, GaugedSamples
from riverwq.models.growing import compiled
from riverwq.models.tobit import fit_tobit

_WIDENING = 1.1
_MOST_WIDENINGS = 100  # by then every window holds every sample that it ever will
_WIDEST_SEASON = 0.5


class Windows(NamedTuple):
    """Half-widths, and what they must hold."""

    years: float
    log_discharge: float
    season: float
    min_samples: int
    min_detects: int


class Points(NamedTuple):
    years: np.ndarray
    log_discharge: np.ndarray
    to_edge: np.ndarray  # years to the nearer end of the record
    hidden_from: np.ndarray  # each point's fit leaves out the samples from this position
    hidden_to: np.ndarray  # up to, but not including, this one


def fit_points(samples: GaugedSamples, points: Points, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
    """The fitted log concentration and the residuals' deviation at each point; NaN where there is no fit."""
    years, flows = samples.flow.years[samples.day], samples.flow.log_discharge[samples.day]
    logs = np.log(samples.value)

    def inputs(at_years: np.ndarray, at_flows: np.ndarray) -> np.ndarray:
        angle = 2 * np.pi * at_years
        centred = at_years - years.mean(), at_flows - flows.mean()
        return np.column_stack([np.ones(len(angle)), *centred, np.sin(angle), np.cos(angle)])

    rows = np.column_stack([-inputs(years, flows), logs - logs.mean()])
    is_exact = samples.side == EXACT
    products = np.einsum("i,ij,ik->ijk", is_exact, rows, rows).reshape(len(rows), -1)
    bounds = -samples.side[~is_exact, None] * rows[~is_exact]
    theta = _fit_each(years, flows, is_exact, products, bounds, points, windows)
    deviation = 1 / theta[:, -1]
    return logs.mean() + deviation * (theta[:, :-1] * inputs(points.years, points.log_discharge)).sum(axis=1), deviation


@compiled
def _fit_each(
    years: np.ndarray,
    flows: np.ndarray,
    is_exact: np.ndarray,
    products: np.ndarray,
    bounds: np.ndarray,
    points: Points,
    windows: Windows,
) -> np.ndarray:
    size, censored = bounds.shape[1], np.flatnonzero(~is_exact)
    theta, weights = np.full((len(points.years), size), np.nan), np.empty(len(years))
    for point in range(len(theta)):
        if _weigh(years, flows, is_exact, points, point, windows, weights):
            theta[point] = fit_tobit((weights @ products).reshape(size, size), bounds, weights[censored])
    return theta


@compiled
def _weigh(
    years: np.ndarray,
    flows: np.ndarray,
    is_exact: np.ndarray,
    points: Points,
    point: int,
    windows: Windows,
    weights: np.ndarray,
) -> bool:
    """Fill the weights, with windows widened until they hold enough samples. It returns whether they ever do."""
    year, flow = points.years[point], points.log_discharge[point]
    year_width = max(windows.years, 2 * windows.years - points.to_edge[point])
    flow_width, season_width = windows.log_discharge, windows.season
    for _ in range(_MOST_WIDENINGS):
        for sample in range(len(years)):
            apart = years[sample] - year
            weights[sample] = (
                _tricube(apart, year_width)
                * _tricube(flows[sample] - flow, flow_width)
                * _tricube(apart - np.rint(apart), season_width)
            )
        weights[points.hidden_from[point] : points.hidden_to[point]] = 0
        held = detects = 0
        for sample in range(len(years)):
            held += weights[sample] > 0
            detects += (weights[sample] > 0) & is_exact[sample]
        if held >= windows.min_samples and detects >= windows.min_detects:
            return True
        year_width, flow_width = _WIDENING * year_width, _WIDENING * flow_width
        season_width = min(_WIDENING * season_width, _WIDEST_SEASON)
    return False


@compiled
def _tricube(distance: float, width: float) -> float:
    return max(1 - (abs(distance) * (1 / width)) ** 3, 0.0) ** 3
