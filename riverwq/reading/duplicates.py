"""One value for each station, time and parameter within a delivery."""

import numpy as np
import pandas as pd

from riverwq.reading.ledger import Ledger
from riverwq.reading.names import NITRATE_PLUS_NITRITE
from schemas.parameters import CODES, PARAMETERS

_REPLICATE_GAPS = np.array([parameter.replicate_gap or np.nan for parameter in PARAMETERS.values()])


def sample_numbers(values: pd.DataFrame) -> np.ndarray:
    """The same number, from 0, for the values of one sample."""
    stations = values["station_id"].cat.codes.to_numpy().astype(np.int64)
    times, distinct = pd.factorize(values["sampled_at"].to_numpy().view(np.int64))
    return pd.factorize(stations * len(distinct) + times)[0].astype(np.int32)


def keep_one_of_each(ledger: Ledger, samples: np.ndarray) -> None:
    keys = samples.astype(np.int64) * len(CODES) + ledger.values["parameter"].cat.codes.to_numpy()
    rows = np.flatnonzero(ledger.open)
    rows = rows[_is_repeated(keys[rows], (samples.max(initial=0) + 1) * len(CODES))]
    if len(rows):
        repeats = ledger.values.iloc[rows].assign(key=keys[rows], depth=lambda frame: frame["depth"].fillna(0).abs())
        repeats = _keep_lowest(ledger, repeats, repeats["preference"], "another result of the sample is preferred")
        repeats = _keep_lowest(ledger, repeats, repeats["depth"], "a reading nearer the surface is kept")
        _merge_replicates(ledger, _hold_conflicts(ledger, repeats[repeats["key"].duplicated(keep=False)]))
    _take_nitrite_off(ledger, samples)


def _is_repeated(keys: np.ndarray, size: int) -> np.ndarray:
    positions = np.arange(len(keys), dtype=np.int32)
    last = np.empty(size, np.int32)
    last[keys] = positions
    repeated = np.zeros(size, bool)
    repeated[keys[last[keys] != positions]] = True
    return repeated[keys]


def _keep_lowest(ledger: Ledger, repeats: pd.DataFrame, order: pd.Series, reason: str) -> pd.DataFrame:
    beaten = order > order.groupby(repeats["key"]).transform("min")
    ledger.set_aside(repeats.index[beaten].to_numpy(), reason)
    return repeats[~beaten]


def _hold_conflicts(ledger: Ledger, repeats: pd.DataFrame) -> pd.DataFrame:
    """A `<` value sets no floor and a `>` value no ceiling."""
    highest = repeats["value"].where(repeats["censoring"] != "<").groupby(repeats["key"]).transform("max")
    lowest = repeats["value"].where(repeats["censoring"] != ">").groupby(repeats["key"]).transform("min")
    gap = _REPLICATE_GAPS[repeats["parameter"].cat.codes]
    conflicting = np.where(np.isnan(gap), highest > 2 * lowest, highest - lowest > gap)

    def message(held: pd.DataFrame) -> list[str]:
        methods = held.groupby(repeats["key"])["source_column"].transform("nunique") > 1
        advice = np.where(
            methods, '; if two columns are two methods, mark one ", choice 2" in the source\'s `columns`', ""
        )
        causes = zip(lowest[held.index], highest[held.index], advice, strict=True)
        return [
            f"the sample has both {low:.6g} and {high:.6g}, too far apart for replicates{more}"
            for low, high, more in causes
        ]

    ledger.hold(repeats.index[conflicting].to_numpy(), "conflicting_replicates", message)
    return repeats[~conflicting]


def _merge_replicates(ledger: Ledger, repeats: pd.DataFrame) -> None:
    # A measured value says more than a bound, and a bound more than a non-detect with no limit.
    vagueness = repeats["censoring"].notna().astype(int) + repeats["value"].isna()
    repeats = _keep_lowest(ledger, repeats, vagueness, "a replicate has a more definite value")
    respelled = repeats["spelling"] != repeats.groupby("key")["spelling"].transform("first")
    repeats = _keep_lowest(ledger, repeats, respelled, "a second spelling of one result")
    tightness = (
        repeats["value"].where(repeats["censoring"] == "<", -repeats["value"]).where(repeats["censoring"].notna())
    )
    repeats = _keep_lowest(ledger, repeats, tightness, "a replicate has a more definite value")
    later = repeats["key"].duplicated()
    ledger.set(
        "value", repeats.index[~later].to_numpy(), repeats.groupby("key")["value"].transform("mean")[~later].to_numpy()
    )
    ledger.set_aside(repeats.index[later].to_numpy(), "averaged with its replicate")


def _take_nitrite_off(ledger: Ledger, samples: np.ndarray) -> None:
    values, preference = ledger.values["value"].to_numpy(), ledger.values["preference"].to_numpy()
    measured = ledger.values["censoring"].isna().to_numpy()
    sums = ledger.rows_of("no3")
    sums = sums[(preference[sums] >= NITRATE_PLUS_NITRITE) & measured[sums]]
    if not len(sums):
        return
    nitrites = ledger.rows_of("no2")
    nitrites = nitrites[measured[nitrites]]
    as_nitrate = np.zeros(samples.max() + 1)
    as_nitrate[samples[nitrites]] = values[nitrites] * PARAMETERS["no3"].molar_mass / PARAMETERS["no2"].molar_mass
    ledger.set("value", sums, np.maximum(values[sums] - as_nitrate[samples[sums]], 0))
