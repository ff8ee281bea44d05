"""What changes between neighbouring stations of one river."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from riverwq.samples import by_station, month_number
from schemas.parameters import CODES

QUANTITIES = (*CODES, "wqi")
LEAST_MONTHS = 4
NOTABLE_FACTOR = 2
NOTABLE_P = 0.01
_COLUMNS = ["upstream_median", "downstream_median", "months_compared", "months_higher", "months_lower"]


def reach_changes(samples: pd.DataFrame, stations: pd.DataFrame) -> pd.DataFrame:
    """Compared in the months when both were sampled. Kilometres count from the mouth.

    The WQI is compared only between stations that take it over the same parameters.
    """
    samples = samples[samples["station_id"].isin(stations.loc[stations["river_km"].notna(), "station_id"])]
    by_month = samples[list(QUANTITIES)].groupby(
        [samples["station_id"], month_number(samples["sampled_at"])], sort=False
    )
    firsts = by_month.first().rename_axis(["station_id", "month"]).reset_index()
    rows = dict(by_station(firsts))
    placed = stations[stations["station_id"].isin(list(rows))]
    placed = placed.assign(river=placed["river"].fillna(placed["source"])).sort_values(
        ["river", "river_km", "station_id"]
    )
    upstream = placed.groupby("river")[["station_id", "river_km"]].shift(-1)
    reaches = placed[["station_id", "river", "river_km"]].assign(
        upstream_station_id=upstream["station_id"], upstream_km=upstream["river_km"]
    )
    reaches = reaches.dropna(subset="upstream_station_id")

    values, months = firsts[list(QUANTITIES)].to_numpy(), firsts["month"].to_numpy()
    pairs = zip(reaches["upstream_station_id"], reaches["station_id"], strict=True)
    compared = [_compare(values, months, rows[above], rows[below]) for above, below in pairs]
    table = reaches.loc[reaches.index.repeat(len(QUANTITIES))].assign(parameter=np.tile(QUANTITIES, len(reaches)))
    table[_COLUMNS] = np.concatenate([np.empty((0, len(_COLUMNS))), *compared])
    sets = samples.groupby("station_id")["wqi_set"].last().astype("str")
    is_alike = (table["station_id"].map(sets) == table["upstream_station_id"].map(sets)) | (table["parameter"] != "wqi")
    table = table[(table["months_compared"] >= LEAST_MONTHS) & is_alike]

    higher, lower = table["months_higher"].astype(int), table["months_lower"].astype(int)
    p_value = np.minimum(2 * bdtr(np.minimum(higher, lower), higher + lower, 0.5), 1)  # the sign test
    ratio = table["downstream_median"] / table["upstream_median"].where(table["upstream_median"] > 0)
    is_worse = (ratio >= NOTABLE_FACTOR).where(table["parameter"] != "o2", ratio <= 1 / NOTABLE_FACTOR)
    is_notable = is_worse & (p_value < NOTABLE_P) & ~table["parameter"].isin(["discharge", "water_temp"])
    change = table["downstream_median"] - table["upstream_median"]
    return table.assign(change=change, ratio=ratio, p_value=p_value, is_notable=is_notable)


def _compare(values: np.ndarray, months: np.ndarray, above: slice, below: slice) -> np.ndarray:
    """One row of _COLUMNS for each quantity, from each station's first result of a month."""
    _, first_above, first_below = np.intersect1d(months[above], months[below], return_indices=True)
    both = np.stack([values[above][first_above], values[below][first_below]])
    both[:, np.isnan(both).any(axis=0)] = np.nan
    counts = (~np.isnan(both[0])).sum(axis=0)
    if not counts.any():
        return np.zeros((len(counts), len(_COLUMNS)))
    ordered, columns = np.sort(both, axis=1), np.arange(len(counts))
    medians = (ordered[:, (counts - 1) // 2, columns] + ordered[:, counts // 2, columns]) / 2
    return np.column_stack([*medians, counts, (both[1] > both[0]).sum(axis=0), (both[1] < both[0]).sum(axis=0)])
