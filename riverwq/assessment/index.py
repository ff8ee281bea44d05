"""The published tables of the WQI: `wqi`, `sub_indices` and `wqi_programmes`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from riverwq.programmes import LEAST_PARAMETERS
from riverwq.samples import KEYS
from riverwq.wqi import by_profile, codes_of, index_of, is_enough, ratings, shares, wants_estimate, wqi_class
from schemas.parameters import NON_DETECT_SHARE
from schemas.profiles import Profile
from schemas.settings import WqiSettings

_COMMON_LIMIT = 0.05  # of a station's results: a rarer detection limit is a diluted sample, and no method


def index_tables(
    samples: pd.DataFrame, breaches: np.ndarray, estimates: pd.DataFrame, settings: WqiSettings
) -> Iterator[tuple[str, pd.DataFrame]]:
    """`estimates` are predictions of `wqi_partial`."""
    samples = samples.assign(breaches=breaches)
    for name, profile, rows in by_profile(samples, settings):
        index = _with_estimates(rows, profile, estimates)
        rated = ratings(rows.loc[index.index], profile)
        parts = rated * shares(profile)
        for column in ("wqi", "lower_90", "upper_90"):
            index[column] = index[column].mask(index["is_estimate"], index[column].clip(lower=parts.sum(axis=1)))
        worst = pd.Categorical.from_codes(rated.fillna(-1).to_numpy().argmax(axis=1), list(profile))
        yield (
            "wqi",
            index.assign(
                wqi_class=wqi_class(index["wqi"]),
                worst_parameter=worst,
                parameters_missing=rated.isna().sum(axis=1),
                profile=name,
                parameters_used=rows["wqi_set"],
            ),
        )
        yield "sub_indices", index[KEYS].join(parts)
    yield "wqi_programmes", _programmes(samples, settings)


def _with_estimates(rows: pd.DataFrame, profile: Profile, estimates: pd.DataFrame) -> pd.DataFrame:
    index = rows[[*KEYS, "wqi", "breaches"]].assign(is_estimate=rows["wqi"].isna(), lower_90=np.nan, upper_90=np.nan)
    found = rows.loc[wants_estimate(rows, profile), KEYS].reset_index(names="row").merge(estimates, on=KEYS)
    estimated = found[["predicted", "lower_90", "upper_90"]].to_numpy(float)
    index.loc[found["row"], ["wqi", "lower_90", "upper_90"]] = estimated
    return index[index["wqi"].notna()]


def _programmes(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    starts = samples[["station_id", "wqi_set"]].ne(samples[["station_id", "wqi_set"]].shift()).any(axis=1)
    stretches = samples.groupby(starts.cumsum()).agg(
        first_sample=("sampled_at", "first"),
        last_sample=("sampled_at", "last"),
        samples=("wqi", "size"),
        samples_with_wqi=("wqi", "count"),
    )
    stretches = stretches.set_axis(samples.index[starts]).join(samples[["station_id", "profile", "wqi_set"]])
    return pd.concat(
        _described(rows, codes_of(wqi_set), settings.in_use[name])
        for (name, wqi_set), rows in stretches.groupby(["profile", "wqi_set"], observed=True)
    )


def _described(stretches: pd.DataFrame, codes: list[str], profile: Profile) -> pd.DataFrame:
    lacking, share = [code for code in profile if code not in codes], shares(profile)[codes].sum()
    note = f"no sample has all of {', '.join(codes)}"
    if not is_enough(codes, profile):
        note = (
            f"lacking {', '.join(lacking)} leaves {len(codes)} of the {len(profile)} parameters and "
            f"{share:.0%} of their weight, where {LEAST_PARAMETERS} and half are needed"
        )
    return stretches.assign(
        parameters_used=", ".join(codes) or None,
        parameters_lacking=", ".join(lacking) or None,
        weight_share=share,
        has_wqi=is_enough(codes, profile),
        note=pd.Series(note, stretches.index).where(stretches["samples_with_wqi"] == 0),
    )


def like_for_like(samples: pd.DataFrame, measurements: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """The samples with a WQI for comparing years: neither a change of programme nor a lower detection limit moves it.

    It is over one set of parameters at each station. Every value under a station's highest common detection limit
    counts as a non-detect at that limit.
    """
    station = pd.factorize(samples["station_id"])[0]
    changes = {} if samples["is_present_set"].all() else {"wqi_set": _fullest_sets(samples, station)}
    used = {code for profile in settings.in_use.values() for code in profile}
    non_detects = measurements[measurements["bound"] < 0]
    for code, rows in non_detects[non_detects["parameter"].isin(used)].groupby("parameter", observed=True):
        ordered = pd.DataFrame({"station": station[rows["sample"]], "limit": rows["value"]}).sort_values("limit")
        at_or_above = ordered.groupby("station").cumcount(ascending=False) + 1
        results = np.bincount(station, samples[code].notna())[ordered["station"]]
        limits = ordered[at_or_above >= _COMMON_LIMIT * results].groupby("station")["limit"].max()
        limit = limits.reindex(station).to_numpy()
        changes[code] = samples[code].mask(samples[code] < limit, limit * NON_DETECT_SHARE)
    if not changes:
        return samples
    changed = samples.assign(**changes)
    return samples.assign(wqi=index_of(changed, settings), wqi_set=changed["wqi_set"])


def _fullest_sets(samples: pd.DataFrame, station: np.ndarray) -> pd.Categorical:
    """Of the sets that have given a station an index, the one that the most of its samples are complete in."""
    sets, has_index = samples["wqi_set"].array, samples["wqi"].notna().to_numpy()
    best, most = np.full(station.max() + 1, -1), np.zeros(station.max() + 1)
    for number in np.unique(sets.codes[has_index]):
        is_complete = samples[codes_of(sets.categories[number])].notna().all(axis=1)
        counts = np.bincount(station, is_complete) * (np.bincount(station, has_index & (sets.codes == number)) > 0)
        best, most = np.where(counts > most, number, best), np.maximum(counts, most)
    return pd.Categorical.from_codes(best[station], sets.categories)
