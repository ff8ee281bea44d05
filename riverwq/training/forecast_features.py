"""What a forecast knows in its month of issue: the station's past, its other parameters, and the other stations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.training.past import earlier_years, network_means, recent_months, season_waves, so_far
from riverwq.training.tracking import FIRST_SCATTER, LIVELY, STEADY, Track
from riverwq.training.wrappers import LOG_SHIFT

# The parameters that move with each quantity. Discharge goes with both, and the WQI also has its sub-indices.
COMPANIONS = {"ec": ("tds", "cl", "so4"), "wqi": ("ec",)}
SUB_INDEX = "sub-index of "
# How far these move the level before any model is fitted: about what the validation folds of real networks gave.
_WEIGHTS = {"x_companions": 0.3, "x_sub_indices": 0.25, "x_network_season": 0.25}
_SUB_INDEX_SHIFT = 0.3
_DISCHARGE_SHIFT = 0.01

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Asked:
    """Forecasts, as the numbers of their station, their month of issue and the month that they are for."""

    station: np.ndarray
    origin: np.ndarray
    month: np.ndarray

    def of(self, track: Track, figure: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """One of the track's figures as it stood in the month of issue, or NaN where the station had no value yet."""
        rows, found = track.last_row(self.station, self.origin), np.full(len(self.month), np.nan)
        found[rows >= 0] = figure(rows[rows >= 0], self.month[rows >= 0])
        return found


def features(own: Track, means: pd.DataFrame, stations: pd.DataFrame, quantity: str, asked: Asked) -> Columns:
    """The `level` that is expected, the `spread` about it, and the inputs from which a model corrects it."""
    steady = Track(means[quantity], LOG_SHIFT, STEADY)
    expected = (asked.of(own, own.expected) + asked.of(steady, steady.expected)) / 2
    inputs = {
        "x_lively_over_steady": asked.of(own, own.expected) - expected,
        "x_departure": asked.of(own, own.departure),
        "x_last_surprise": asked.of(own, own.news),
        "x_own_season": asked.of(own, own.season),
        "x_season_sine": season_waves(asked.month)[:, 0],
        "x_season_cosine": season_waves(asked.month)[:, 1],
        **_other_stations(own, stations, asked),
        **_other_parameters(means, "companions", COMPANIONS[quantity], LOG_SHIFT, asked),
        **_other_parameters(means, "discharge", ("discharge",), _DISCHARGE_SHIFT, asked),
    }
    if quantity == "wqi":
        inputs["x_sub_indices"] = _from_sub_indices(own, means, asked) - expected
    inputs = {name: np.nan_to_num(values) for name, values in inputs.items()}
    expected += sum(weight * inputs.get(name, 0) for name, weight in _WEIGHTS.items())
    return {"level": np.maximum(np.exp(expected) - LOG_SHIFT, 0), "spread": _spread(own, asked), **inputs}


def _other_parameters(means: pd.DataFrame, name: str, codes: tuple[str, ...], shift: float, asked: Asked) -> Columns:
    tracks = [Track(means[code], shift, STEADY) for code in codes]
    return {
        f"x_{name}": _mean_of_known([asked.of(track, track.departure) for track in tracks]),
        f"x_{name}_surprise": _mean_of_known([asked.of(track, track.news) for track in tracks]),
    }


def _mean_of_known(columns: list[np.ndarray]) -> np.ndarray:
    return np.nansum(columns, axis=0) / np.maximum(np.isfinite(columns).sum(axis=0), 1)


def _from_sub_indices(own: Track, means: pd.DataFrame, asked: Asked) -> np.ndarray:
    """Each sub-index has its own season and outliers, and most of them are known before BOD5 is."""
    observed = Asked(own.station, own.month, own.month)
    ahead, past = np.zeros(len(asked.month)), np.zeros(len(own.month))
    for name in means.filter(like=SUB_INDEX):
        track = Track(means[name], _SUB_INDEX_SHIFT, LIVELY)
        for total, when in ((ahead, asked), (past, observed)):
            total += np.fmax(np.exp(when.of(track, track.expected)) - _SUB_INDEX_SHIFT, 0)
    # A sum of typical values is less than the typical sum.
    shortfall = so_far(observed.of(own, own.expected) - np.log(past + LOG_SHIFT), own.station, 0.05, inclusive=True)
    return np.log(ahead + LOG_SHIFT) + shortfall[own.last_row(asked.station, asked.origin)]


def _other_stations(own: Track, stations: pd.DataFrame, asked: Asked) -> Columns:
    """The next station upstream, and the surprises of the whole source: lately, and in this month of earlier years."""
    sources, first = pd.factorize(stations["source"])[0], own.month.min() // 12 * 12
    span = int(max(asked.month.max(), own.month.max()) - first) // 12 * 12 + 12
    surprises = np.where(own.is_first, np.nan, np.clip(own.counted, -2 * own.scatters, 2 * own.scatters))
    network = network_means(surprises, sources[own.station], own.month - first, span)
    upstream = Asked(_next_upstream(stations)[asked.station], asked.origin, asked.month)
    return {
        "x_upstream": upstream.of(own, own.departure),
        "x_upstream_surprise": upstream.of(own, own.news),
        "x_network_season": earlier_years(network)[sources[asked.station], asked.month - first],
        "x_network_lately": recent_months(network, 0.4)[sources[asked.station], asked.origin - first],
    }


def _next_upstream(stations: pd.DataFrame) -> np.ndarray:
    """The number of the next station up the same river in the same source, or -1. Kilometres count from the mouth."""
    placed = stations.assign(number=np.arange(len(stations))).dropna(subset="river_km").sort_values("river_km")
    above = placed.groupby(["source", "river"], dropna=False)["number"].shift(-1)
    return above.reindex(stations.index).fillna(-1).to_numpy(int)


def _spread(own: Track, asked: Asked) -> np.ndarray:
    """How large the station's surprises are: over years, lately, and in the season asked about."""
    rows = own.last_row(asked.station, asked.origin)
    sizes = np.where(own.is_first, np.nan, np.minimum(np.abs(own.surprises), 4 * own.scatters))
    slow, fast = (
        so_far(sizes - FIRST_SCATTER, own.station, alpha, shrink=1, inclusive=True) + FIRST_SCATTER + 0.02
        for alpha in (0.04, 0.2)
    )
    excess = (sizes / slow - 1)[:, None] * season_waves(own.month)[:, :2]
    season = so_far(excess, own.station, 0.01, shrink=12, inclusive=True)[rows] * season_waves(asked.month)[:, :2]
    months_since = asked.month - own.month[rows]
    return slow[rows] ** 0.5 * fast[rows] ** 0.35 * np.exp(season.sum(axis=1)) * months_since**0.08
