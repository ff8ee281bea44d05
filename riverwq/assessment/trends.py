"""Seasonal Kendall trends (Hirsch et al. 1982), with Sen's slope per year of real time."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from scipy.special import erfc

from riverwq.samples import by_station, is_censored, month_number
from riverwq.wqi import with_wqi
from schemas.parameters import CODES, NON_DETECT_SHARE
from schemas.settings import WqiSettings

QUANTITIES = (*CODES, "wqi")
LEAST_PAIRS = 10
SIGNIFICANCE = 0.05
_COLUMNS = ["slope_per_year", "score", "variance", "pairs", "first_year", "last_year", "share_censored"]


def trends(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    samples, below = _at_highest_limits(samples, settings)
    values, months = samples[list(QUANTITIES)].to_numpy(), month_number(samples["sampled_at"])
    stations = dict(by_station(samples))
    with ThreadPoolExecutor(2) as pool:  # sorting the slopes frees the interpreter
        tests = list(pool.map(lambda rows: _station_tests(values[rows], below[rows], months[rows]), stations.values()))
    table = pd.DataFrame(np.concatenate([np.empty((0, len(_COLUMNS))), *tests]), columns=_COLUMNS)
    table["station_id"] = pd.Index(list(stations), dtype="str").repeat(len(QUANTITIES))
    table["parameter"] = np.tile(QUANTITIES, len(stations))
    table = table[table["pairs"] >= LEAST_PAIRS]
    z = (table["score"].abs() - 1).clip(lower=0) / np.sqrt(table["variance"].clip(lower=1e-12))
    p_value = erfc(z / np.sqrt(2))
    direction = np.where(p_value < SIGNIFICANCE, np.where(table["score"] > 0, "rising", "falling"), "no trend")
    return table.assign(p_value=p_value, kendall_tau=table["score"] / table["pairs"], trend=direction)


def _station_tests(values: np.ndarray, below: np.ndarray, months: np.ndarray) -> np.ndarray:
    """One row of _COLUMNS for each quantity."""
    tests = np.zeros((values.shape[1], len(_COLUMNS)))
    present = np.flatnonzero(~np.isnan(values).all(axis=0))
    years, year = np.unique(months // 12 + 1970, return_inverse=True)
    if len(years) < 2 or not len(present):
        return tests
    values = values[:, present]
    censored = below[:, present].sum(axis=0) / (~np.isnan(values)).sum(axis=0)
    seasons = 12 if np.median(np.diff(np.unique(months))) < 2 else 4
    cube = _season_medians(values, months % 12 * seasons // 12, year, seasons, len(years))

    earlier, later = np.triu_indices(len(years), 1)
    slopes = np.sort(((cube[..., later] - cube[..., earlier]) / (years[later] - years[earlier])).reshape(len(cube), -1))
    pairs = np.array([np.searchsorted(row, np.inf) for row in slopes])
    score = pairs - np.array([np.searchsorted(row, 0) + np.searchsorted(row, 0, "right") for row in slopes])
    rows = np.arange(len(cube))
    sen = (slopes[rows, (pairs - 1) // 2] + slopes[rows, np.minimum(pairs // 2, slopes.shape[1] - 1)]) / 2

    sampled = ~np.isnan(cube)
    counts, ties = sampled.sum(axis=2), (cube[..., None] == cube[..., None, :]).sum(axis=3)
    variance = (counts * (counts - 1) * (2 * counts + 5) - (sampled * (ties - 1) * (2 * ties + 5)).sum(axis=2)).sum(
        axis=1
    ) / 18
    in_year = sampled.any(axis=1)
    span = years[in_year.argmax(axis=1)], years[-1 - in_year[:, ::-1].argmax(axis=1)]
    tests[present] = np.column_stack([sen, score, variance, pairs, *span, censored])
    return tests


def _at_highest_limits(samples: pd.DataFrame, settings: WqiSettings) -> tuple[pd.DataFrame, np.ndarray]:
    """All under a station's highest detection limit is a tie, so a better method is no trend, nor one in the WQI."""
    below, tied = np.zeros((len(samples), len(QUANTITIES)), bool), {}
    for place, code in enumerate(CODES):
        if (censored := is_censored(samples, code)).any():
            floor = samples[code].where(censored).groupby(samples["station_id"]).transform("max")
            below[:, place] = samples[code] < floor / NON_DETECT_SHARE
            tied[code] = samples[code].mask(below[:, place], floor)
    return (with_wqi(samples.assign(**tied), settings) if tied else samples), below


def _season_medians(values: np.ndarray, season: np.ndarray, year: np.ndarray, seasons: int, years: int) -> np.ndarray:
    """Quantity × season × year."""
    cells = season * years + year
    if np.bincount(cells).max() > 1:
        medians = pd.DataFrame(values).groupby(cells).median()
        values, cells = medians.to_numpy(), medians.index.to_numpy()
    cube = np.full((values.shape[1], seasons * years), np.nan)
    cube[:, cells] = values.T
    return cube.reshape(-1, seasons, years)
