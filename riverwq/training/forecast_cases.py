"""Cases for forecasts of a station's monthly mean, from what was known in the month of issue."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from riverwq.samples import month_number, month_start
from riverwq.training.cases import as_cases
from riverwq.training.past import earlier_years, network_means, recent_months, season_waves, so_far
from riverwq.training.wrappers import LOG_SHIFT

HORIZONS = (1, 2, 3)
ACTIVE_WITHIN = 3  # usual intervals
SMOOTHINGS = {"fast": 0.5, "medium": 0.25, "slow": 0.08}
_CLIP = 1.0  # an anomaly past a factor of e is a spike, and says no more about the months after it


def monthly_means(samples: pd.DataFrame, quantity: str) -> pd.DataFrame:
    rows = samples.loc[samples[quantity].notna(), ["station_id", "source", "sampled_at", quantity]]
    months = rows.groupby(["station_id", month_number(rows["sampled_at"])], sort=False)
    means = months.agg(source=("source", "first"), y=(quantity, "mean"))
    return means.rename_axis(["station_id", "month"]).reset_index()


@dataclass
class _Series:
    """The monthly means, with what each station's record said at each of them."""

    means: pd.DataFrame

    def __post_init__(self) -> None:
        self.station, self.source = (pd.factorize(self.means[name])[0] for name in ("station_id", "source"))
        self.month, self.y = self.means["month"].to_numpy(), self.means["y"].to_numpy()
        self.logs = np.log(self.y + LOG_SHIFT)
        self.is_first = np.diff(self.station, prepend=-1) != 0

    @cached_property
    def usual_interval(self) -> np.ndarray:
        """In months: the median of the last five gaps. A station seen once is taken as monthly."""
        gaps = pd.Series(np.where(self.is_first, np.nan, np.diff(self.month, prepend=0)))
        return gaps.groupby(self.station).rolling(5, min_periods=1).median().fillna(1).to_numpy()

    def median_so_far(self, last: np.ndarray, season: np.ndarray | None = None) -> np.ndarray:
        """The station's median up to row `last`, within one quarter of the year if that is given."""
        groups = self.station if season is None else self.station * 4 + self.month % 12 // 3
        medians = pd.Series(self.y).groupby(groups).expanding().median()
        keys = medians.index.get_level_values(0).to_numpy() * len(self.y) + medians.index.get_level_values(1).to_numpy()
        wanted = self.station[last] if season is None else self.station[last] * 4 + season
        found = np.searchsorted(keys, wanted * len(self.y) + last, side="right") - 1
        return np.where(keys[found] // len(self.y) == wanted, medians.to_numpy()[found], np.nan)


def forecast_cases(samples: pd.DataFrame, quantity: str) -> pd.DataFrame:
    """Each observed month, as forecast from each of the three months before it."""
    series = _Series(monthly_means(samples, quantity))
    target = np.repeat(np.flatnonzero(~series.is_first), len(HORIZONS))
    origin = series.month[target] - np.resize(HORIZONS, len(target))
    keys = series.station * 100_000 + series.month
    last = np.searchsorted(keys, series.station[target] * 100_000 + origin, side="right") - 1
    known = (last >= 0) & (series.station[last] == series.station[target])
    return _cases(series, last[known], origin[known], series.month[target[known]], series.y[target[known]])


def forecast_questions(samples: pd.DataFrame, quantity: str) -> pd.DataFrame:
    """The three months after each source's latest one."""
    series = _Series(monthly_means(samples, quantity))
    last = np.repeat(np.flatnonzero(np.roll(series.is_first, -1)), len(HORIZONS))
    latest = samples.groupby("source")["sampled_at"].max()
    origin = month_number(latest[series.means["source"].iloc[last]])
    return _cases(series, last, origin, origin + np.resize(HORIZONS, len(last)), np.full(len(last), np.nan))


def _cases(series: _Series, last: np.ndarray, origin: np.ndarray, month: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    if not len(last):
        return as_cases(series.means.iloc[:0].assign(sampled_at=month_start(month)), y=y)
    active = origin - series.month[last] <= ACTIVE_WITHIN * series.usual_interval[last]
    last, origin, month, y = last[active], origin[active], month[active], y[active]
    station_median = series.median_so_far(last)
    seasonal_median = series.median_so_far(last, month % 12 // 3)
    seasonal_median = np.where(np.isnan(seasonal_median), station_median, seasonal_median)
    features = _features(series, last, origin, month)
    log_level = np.log(features["level"] + LOG_SHIFT)
    return as_cases(
        series.means.iloc[last].reset_index(drop=True).assign(sampled_at=month_start(month)),
        y=y,
        asked_at=month_start(origin + 1),
        issued_month=month_start(origin),
        situation=np.array(["", "1 month ahead", "2 months ahead", "3 months ahead"])[month - origin],
        b_last=series.y[last],
        b_station_median=station_median,
        b_seasonal_median=seasonal_median,
        **{
            f"b_{name}": so_far(series.y, series.station, alpha, inclusive=True)[last]
            for name, alpha in SMOOTHINGS.items()
        },
        x_station_median=np.log(station_median + LOG_SHIFT) - log_level,
        x_seasonal_median=np.log((seasonal_median + LOG_SHIFT) / (station_median + LOG_SHIFT)),
        **features,
    )


def _features(series: _Series, last: np.ndarray, origin: np.ndarray, month: np.ndarray) -> dict[str, np.ndarray]:
    station, logs = series.station, series.logs
    anomaly = np.clip(logs - so_far(logs, station, 0.15), -_CLIP, _CLIP)

    # The station's own seasons: harmonics of its anomalies, and each visit with them taken out.
    waves = season_waves(series.month)
    amplitudes = 2 * so_far(anomaly[:, None] * waves, station, 0.02, shrink=6, inclusive=True)
    own_season = (amplitudes * waves).sum(axis=1)
    adjusted = logs - own_season
    levels = {name: so_far(adjusted, station, alpha, inclusive=True)[last] for name, alpha in SMOOTHINGS.items()}
    level = levels.pop("medium")

    # What all stations of the source did lately, and do in this calendar month.
    first = series.month.min() // 12 * 12
    span = (max(month.max(initial=first), series.month.max()) - first) // 12 * 12 + 12
    network = network_means(anomaly, series.source, series.month - first, span)
    network_season = earlier_years(network)
    source, since = series.source[last], month - series.month[last]
    volatility = (so_far(np.abs(anomaly - own_season) - 0.2, station, 0.08, shrink=1, inclusive=True) + 0.2)[last]
    previous = np.where(series.is_first[last], last, last - 1)
    return {
        "level": np.maximum(np.exp(level) - LOG_SHIFT, 0),
        "spread": volatility + 0.02,
        "x_last": adjusted[last] - level,
        "x_last_fading": (adjusted[last] - level) / since,
        "x_before_last": adjusted[previous] - level,
        **{f"x_{name}_level": value - level for name, value in levels.items()},
        "x_own_season": (amplitudes[last] * season_waves(month)).sum(axis=1),
        "x_network_season": network_season[source, month - first],
        "x_network_season_last": network_season[source, series.month[last] - first],
        "x_network_lately": recent_months(network - network_season, 0.4)[source, origin - first],
        "x_season_sine": season_waves(month)[:, 0],
        "x_season_cosine": season_waves(month)[:, 1],
    }
