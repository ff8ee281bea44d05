"""The Water Quality Index: Σ (weight / Σ weights) × rating. Lower is better."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from riverwq.programmes import LEAST_PARAMETERS, programmes
from schemas.profiles import WQI_BOUNDS, WQI_CLASSES, Profile, Standard
from schemas.settings import WqiSettings

LEAST_SHARE = 0.5 - 1e-9  # of the weight: for an index over fewer parameters, and for an estimate


def rating(values: pd.Series, code: str, standard: Standard) -> pd.Series:
    """0 at the ideal value and 100 at the standard."""
    ideal = standard.ideal_of(code)
    ratio = (values - ideal) / (standard.standard - ideal)
    return 100 * (ratio.abs() if code == "ph" else ratio.clip(lower=0))


def ratings(samples: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    return pd.DataFrame({code: rating(samples[code], code, standard) for code, standard in profile.items()})


def shares(profile: Profile) -> pd.Series:
    weights = pd.Series({code: standard.weight for code, standard in profile.items()})
    return weights / weights.sum()


def sub_indices(samples: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    return ratings(samples, profile) * shares(profile)


def wqi(samples: pd.DataFrame, profile: Profile) -> pd.Series:
    """Missing where any of the profile's parameters is."""
    return sub_indices(samples, profile).sum(axis=1, skipna=False)


def wants_estimate(samples: pd.DataFrame, profile: Profile) -> np.ndarray:
    """Samples that lack some results, and have half of the weight. A held value may mean a shifted row."""
    present = samples[list(profile)].notna().to_numpy()
    is_partial = ~present.all(axis=1) & (present @ shares(profile).to_numpy() >= LEAST_SHARE)
    return is_partial & ~samples["is_held"].to_numpy()


def class_number(values: pd.Series | np.ndarray) -> np.ndarray:
    """0 for excellent, up to 4. Rounding error must not carry a value of 100 into the next class."""
    return np.searchsorted(WQI_BOUNDS, np.round(values, 9))


def wqi_class(values: pd.Series | np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(np.where(np.isnan(values), -1, class_number(values)), WQI_CLASSES)


def is_enough(codes: list[str], profile: Profile) -> bool:
    """Whether an index may be taken over just these of the profile's parameters."""
    return len(codes) == len(profile) or (
        len(codes) >= LEAST_PARAMETERS and shares(profile)[codes].sum() >= LEAST_SHARE
    )


def codes_of(wqi_set: str) -> list[str]:
    return wqi_set.split(", ") if wqi_set else []


def with_wqi(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """Adds the `profile` of each sample, the `wqi_set` of those of its parameters that count then, and the `wqi`.

    `is_present_set` tells whether that set is the one of the station's latest sample.
    """
    station, ids = pd.factorize(samples["station_id"])
    names = list(settings.in_use)
    places = np.array([names.index(settings.stations.get(one, settings.profile)) for one in ids], int)[station]
    sets, texts = np.zeros(len(samples), int), dict[str, int]()
    for place in np.unique(places):
        rows, codes = places == place, list(settings.in_use[names[place]])
        if names[place] in settings.over_measured:
            bits = 1 << np.arange(len(codes))
            which, masks = pd.factorize(programmes(samples if rows.all() else samples[rows], codes) @ bits)
            found = [", ".join(np.array(codes)[mask & bits > 0]) for mask in masks]
        else:
            which, found = np.zeros(rows.sum(), int), [", ".join(codes)]
        sets[rows] = np.array([texts.setdefault(text, len(texts)) for text in found])[which]
    latest = np.searchsorted(station, station, side="right") - 1
    samples = samples.assign(
        profile=pd.Categorical.from_codes(places, names),
        wqi_set=pd.Categorical.from_codes(sets, list(texts)),
        is_present_set=sets == sets[latest],
    )
    return samples.assign(wqi=index_of(samples, settings))


def by_profile(samples: pd.DataFrame, settings: WqiSettings) -> Iterator[tuple[str, Profile, pd.DataFrame]]:
    """The samples that share a profile and a set of its parameters, with the profile cut down to that set."""
    groups = samples.groupby(["profile", "wqi_set"], observed=True).indices
    for (name, wqi_set), rows in groups.items():
        profile, codes = settings.in_use[name], codes_of(wqi_set)
        if is_enough(codes, profile):
            yield name, {code: profile[code] for code in codes}, samples if len(groups) == 1 else samples.iloc[rows]


def index_of(samples: pd.DataFrame, settings: WqiSettings) -> pd.Series:
    """Each sample's WQI over its `wqi_set`."""
    parts = [wqi(rows, profile) for _, profile, rows in by_profile(samples, settings)]
    return pd.concat([pd.Series(dtype=float), *parts]).reindex(samples.index)
