"""The Water Quality Index: Σ (weight / Σ weights) × rating. Lower is better."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from riverwq.samples import is_measured, outcomes
from schemas.profiles import WQI_BOUNDS, WQI_CLASSES, Profile, Standard
from schemas.settings import WqiSettings

LEAST_KNOWN_SHARE = 0.5  # of the weight, for an estimate at a station with no complete sample yet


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
    """Samples that lack some results which their source does measure. A held value may mean a shifted row."""
    present = samples[list(profile)].notna()
    measured = present.groupby(samples["source"]).agg(is_measured).all(axis=1)
    is_complete, known = present.all(axis=1), present.to_numpy() @ shares(profile).to_numpy()
    has_past = is_complete.groupby(samples["station_id"], sort=False).cummax()
    is_partial = ~is_complete & (known > np.where(has_past, 0, LEAST_KNOWN_SHARE - 1e-9))
    return (is_partial & ~samples["is_held"] & samples["source"].isin(measured.index[measured])).to_numpy()


def class_number(values: pd.Series | np.ndarray) -> np.ndarray:
    """0 for excellent, up to 4. Rounding error must not carry a value of 100 into the next class."""
    return np.searchsorted(WQI_BOUNDS, np.round(values, 9))


def wqi_class(values: pd.Series | np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(np.where(np.isnan(values), -1, class_number(values)), WQI_CLASSES)


def by_profile(samples: pd.DataFrame, settings: WqiSettings) -> Iterator[tuple[str, Profile, pd.DataFrame]]:
    """Each profile in use, with the samples of its stations."""
    names = samples["station_id"].map(settings.stations).fillna(settings.profile) if settings.stations else None
    for name, profile in settings.in_use.items():
        yield name, profile, samples if names is None else samples[names == name]


def with_wqi(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    return samples.assign(wqi=pd.concat([wqi(rows, profile) for _, profile, rows in by_profile(samples, settings)]))


def standing(samples: pd.DataFrame, profile: Profile) -> pd.DataFrame:
    """What a mean hides: how many standards a sample breaches, and which parameter rates worst."""
    rated = ratings(samples, profile)
    return pd.DataFrame(
        {
            "breaches": sum(outcomes(samples, code, standard)[0].astype(int) for code, standard in profile.items()),
            "worst_parameter": pd.Categorical.from_codes(rated.fillna(-1).to_numpy().argmax(axis=1), list(profile)),
            "parameters_missing": rated.isna().sum(axis=1),
        },
        index=samples.index,
    )
