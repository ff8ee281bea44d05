"""The days that are unlike any sampled day."""

import numpy as np

from riverwq.models.gauged import GaugedSamples

FAR_TIME, FAR_SEASON, FAR_FLOW = "over a year from any sample", "season never sampled", "flow far outside those sampled"
FAR_DAYS = 365
_FAR_DAYS_OF_SEASON = 50  # quarterly samples still cover the year
_FAR_FLOW_FACTOR = 2


def extrapolations(samples: GaugedSamples) -> dict[str, np.ndarray]:
    """For each reason, whether it holds on each day of the hydrograph."""
    flow = samples.flow
    sampled_flows, season = flow.discharge[samples.day], flow.dates.day_of_year.to_numpy()
    sampled_seasons = np.unique(season[samples.day] + np.array([[-365], [0], [365]]))
    return {
        FAR_TIME: _is_far(np.arange(len(season)), samples.day, FAR_DAYS),
        FAR_SEASON: _is_far(season, sampled_seasons, _FAR_DAYS_OF_SEASON),
        FAR_FLOW: (flow.discharge > _FAR_FLOW_FACTOR * sampled_flows.max())
        | (flow.discharge < sampled_flows.min() / _FAR_FLOW_FACTOR),
    }


def _is_far(days: np.ndarray, sampled: np.ndarray, reach: int) -> np.ndarray:
    return sampled.searchsorted(days - reach) == sampled.searchsorted(days + reach, side="right")
