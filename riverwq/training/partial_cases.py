"""Cases for a WQI with results missing: the known sub-indices are summed, and the rest is modelled."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from riverwq.samples import KEYS, month_number
from riverwq.training.cases import as_cases
from riverwq.training.past import earlier_years, network_means, recent_months, season_waves, so_far
from riverwq.wqi import by_profile, shares, sub_indices, wants_estimate
from schemas.profiles import Profile
from schemas.settings import WqiSettings

BOD_PENDING = "BOD5 pending"
_SHIFT = 0.3  # index points: keeps a sub-index of zero inside the logarithm
_CLIP = 1.5

# Given the rows and their profile: the rows to pose, and the results to hide in each.
Gaps = Callable[[pd.DataFrame, Profile], tuple[np.ndarray, np.ndarray]]


def partial_cases(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """Each complete sample without its BOD5, and again with one of the gaps that its source has had before it."""
    return _over_profiles(samples, settings, _planted_gaps)


def partial_questions(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    return _over_profiles(samples, settings, _real_gaps)


def _real_gaps(rows: pd.DataFrame, profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    wanted = wants_estimate(rows, profile)
    return np.flatnonzero(wanted), rows.loc[wanted, list(profile)].isna().to_numpy()


def _planted_gaps(rows: pd.DataFrame, profile: Profile) -> tuple[np.ndarray, np.ndarray]:
    missing, times = rows[list(profile)].isna().to_numpy(), rows["sampled_at"].to_numpy()
    pending, is_complete = np.array(list(profile)) == "bod5", ~missing.any(axis=1)
    is_real = wants_estimate(rows, profile) & (missing != pending).any(axis=1)
    draws = (pd.util.hash_pandas_object(rows[KEYS], index=False).to_numpy() >> 1).astype(np.int64)
    # Until a gap has been seen, any one result may be the first.
    other = np.eye(len(pending), dtype=bool)[draws % len(pending)] & ~pending.any()
    for at in rows.groupby("source").indices.values():
        real = at[is_real[at]]
        real = real[times[real].argsort(kind="stable")]
        earlier = np.searchsorted(times[real], times[at])
        at, earlier = at[earlier > 0], earlier[earlier > 0]
        other[at] = missing[real[draws[at] % earlier]]
    hidden = np.concatenate([np.tile(pending, (len(rows), 1)), other])
    posed = np.flatnonzero(np.tile(is_complete, 2) & hidden.any(axis=1))
    return posed % len(rows), hidden[posed]


def _over_profiles(samples: pd.DataFrame, settings: WqiSettings, gaps: Gaps) -> pd.DataFrame:
    codes = list(dict.fromkeys(code for profile in settings.in_use.values() for code in profile))
    frames = []
    for _, profile, rows in by_profile(samples, settings):
        rows = rows[rows[list(profile)].notna().any(axis=1)]
        if len(rows) and len(profile) > 1 and len((posed := gaps(rows, profile))[0]):
            frames.append(_cases(rows, profile, codes, *posed))
    return pd.concat(frames, ignore_index=True) if frames else as_cases(samples.iloc[:0], y=np.nan)


def _cases(rows: pd.DataFrame, profile: Profile, codes: list[str], at: np.ndarray, hidden: np.ndarray) -> pd.DataFrame:
    indices = sub_indices(rows, profile).to_numpy()
    logs, station = np.log(indices + _SHIFT), pd.factorize(rows["station_id"])[0]
    known = np.where(hidden, 0, indices[at]).sum(axis=1)
    weights = shares(profile).to_numpy()
    rescaled = known / (~hidden @ weights)

    # With no past at its station, a parameter starts from the rating that the sample's others have.
    unseen = np.log(weights * rescaled[:, None] + _SHIFT)

    def past(alpha: float) -> np.ndarray:
        means = so_far(logs, station, alpha)[at]
        return np.where(np.isnan(means), unseen, means)

    levels = past(0.25)
    parts = np.where(hidden, np.exp(levels), 0)
    level = parts.sum(axis=1)

    def of_hidden(values: np.ndarray) -> np.ndarray:
        """The mean over the hidden parameters, each counted by its usual share of what is missing."""
        return (np.nan_to_num(values) * parts).sum(axis=1) / level

    anomalies = np.clip(logs - so_far(logs, station, 0.25), -_CLIP, _CLIP)
    shown = np.where(hidden, np.nan, anomalies[at])
    months = month_number(rows["sampled_at"])
    season, lately = _network(anomalies, pd.factorize(rows["source"])[0], months, at)
    waves = season_waves(months)
    own_season = sum(
        2 * so_far(anomalies * wave[:, None], station, 0.02, shrink=6)[at] * wave[at, None] for wave in waves.T[:2]
    )
    volatility = of_hidden(so_far(np.abs(anomalies) - 0.4, station, 0.1, shrink=1)[at] + 0.4)
    is_pending = (hidden == (np.array(list(profile)) == "bod5")).all(axis=1)

    def per_parameter(name: str, values: np.ndarray) -> dict[str, np.ndarray | float]:
        columns = dict(zip(profile, values.T, strict=True))
        return {f"x_{code}_{name}": columns.get(code, np.nan) for code in codes}

    return as_cases(
        rows.iloc[at].reset_index(drop=True),
        y=rows["wqi"].to_numpy()[at],
        situation=np.where(is_pending, BOD_PENDING, "other gaps"),
        known=known,
        spread=volatility + 0.05,
        level=np.maximum(level - _SHIFT * hidden.sum(axis=1), 0),
        b_rescaled=rescaled,
        x_size_of_level=np.log(level),
        x_last=of_hidden(past(1) - levels),
        x_fast_level=of_hidden(past(0.5) - levels),
        x_slow_level=of_hidden(past(0.08) - levels),
        x_own_season=of_hidden(np.asarray(own_season)),
        x_network_season=of_hidden(season),
        x_network_lately=of_hidden(lately),
        x_volatility=volatility,
        x_season_sine=waves[at, 0],
        x_season_cosine=waves[at, 1],
        **per_parameter("missing", parts / level[:, None]),
        **per_parameter("change", shown),
        **per_parameter("value", np.where(hidden, np.nan, logs[at])),
    )


def _network(
    anomalies: np.ndarray, sources: np.ndarray, months: np.ndarray, at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each parameter, the source's anomaly in this month of earlier years, and in the months just before."""
    months = months - (months.min() // 12 - 1) * 12
    tables = [network_means(column, sources, months, months.max() // 12 * 12 + 12) for column in anomalies.T]
    season = [earlier_years(table)[sources[at], months[at]] for table in tables]
    lately = [recent_months(table, 0.5)[sources[at], months[at] - 1] for table in tables]
    return np.column_stack(season), np.column_stack(lately)
