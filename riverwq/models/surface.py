"""WRTDS's grid over time and discharge, and what is read from it."""

from dataclasses import dataclass

import numpy as np

from riverwq.models.gauged import Hydrograph

KG_PER_DAY = 86.4  # in 1 mg/L × 1 m³/s
_FLOW_NODES = 14
_FLOW_MARGIN = 0.05
_NODES_A_YEAR = 16


@dataclass(frozen=True)
class Grid:
    """Tables on it have a row for each time and a column for each discharge. Past an edge, the edge's value holds."""

    years: np.ndarray
    log_discharge: np.ndarray

    @classmethod
    def over(cls, flow: Hydrograph) -> Grid:
        first, last = np.floor(flow.years[0]), np.ceil(flow.years[-1])
        lowest, highest = np.nanmin(flow.log_discharge), np.nanmax(flow.log_discharge)
        return cls(
            np.linspace(first, last, int(last - first) * _NODES_A_YEAR + 1),
            np.linspace(lowest - _FLOW_MARGIN, highest + _FLOW_MARGIN, _FLOW_NODES),
        )

    def daily(self, tables: np.ndarray, flow: Hydrograph) -> np.ndarray:
        """Each table of a stack, interpolated bilinearly at each day's time and discharge."""
        row, later = _between(self.years, flow.years)
        column, higher = _between(self.log_discharge, flow.log_discharge)
        low = (1 - later) * tables[:, row, column] + later * tables[:, row + 1, column]
        high = (1 - later) * tables[:, row, column + 1] + later * tables[:, row + 1, column + 1]
        return (1 - higher) * low + higher * high

    def normalising_weights(self, flow: Hydrograph, water_years: np.ndarray) -> np.ndarray:
        """Each node's weight in a year's flow-normalised concentration and load: 2 × water year × time × discharge.

        Both are linear in the table of concentrations, so a bootstrap needs these weights only once.
        """
        calendar_day = np.asarray(flow.dates.day_of_year - (flow.dates.is_leap_year & (flow.dates.day_of_year >= 60)))
        known = np.isfinite(flow.discharge)
        column, higher = _between(self.log_discharge, flow.log_discharge[known])
        factors = np.ones(known.sum()), KG_PER_DAY * flow.discharge[known]
        pools = np.zeros((2, 366, len(self.log_discharge)))
        for pool, factor in zip(pools, factors, strict=True):
            np.add.at(pool, (calendar_day[known], column), (1 - higher) * factor)
            np.add.at(pool, (calendar_day[known], column + 1), higher * factor)
        pool_sizes = np.bincount(calendar_day[known], minlength=366)
        pools /= np.maximum(pool_sizes, 1)[:, None]

        weights = np.zeros((2, len(water_years), len(self.years), len(self.log_discharge)))
        for place, water_year in enumerate(water_years):
            days = np.flatnonzero((flow.water_years == water_year) & (pool_sizes[calendar_day] > 0))
            row, later = _between(self.years, flow.years[days])
            rows = np.arange(row[0], row[-1] + 2)
            shares = np.maximum(1 - np.abs(rows[:, None] - row - later), 0)
            weights[:, place, rows] = shares @ pools[:, calendar_day[days]] / len(days)
        return weights


def _between(nodes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The node under each value, and the share of the way to the next one, which is NaN for a missing value."""
    position = np.clip((values - nodes[0]) / (nodes[1] - nodes[0]), 0, len(nodes) - 1)
    under = np.minimum(np.nan_to_num(position).astype(int), len(nodes) - 2)
    return under, position - under
