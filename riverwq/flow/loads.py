"""One series' loads by water year, and the change in its flow-normalised figures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riverwq.flow.discharge import DRY
from riverwq.flow.extrapolation import extrapolations
from riverwq.models import WRTDS
from riverwq.models.gauged import GaugedSamples
from schemas.errors import TooLittleDataError

NORMALISED = ["normalised_concentration", "normalised_load_kg_per_day"]
BLOCK_DAYS = 200
_LEAST_SHARE_REFITTED = 0.8
_MOST_DRY = 0.01  # of the days; flow normalisation averages over them too


@dataclass(frozen=True)
class Change:
    """From the first water year to the last. Its limits are NaN where too many of the bootstrap's refits failed."""

    change: float
    lower_90: float
    upper_90: float
    chance_of_rise: float


@dataclass(frozen=True)
class Loads:
    years: pd.DataFrame
    flux_bias: float
    concentration_change: Change | None  # None with only one water year
    load_change: Change | None


def loads(samples: GaugedSamples, *, mg_per_litre: float = 1.0, replicates: int = 100, seed: int = 0) -> Loads:
    """It raises TooLittleDataError, with the reason, where there are none.

    mg_per_litre: in one of the samples' units: 0.001 for µg/L, and NaN for a unit that is no mass, such as µS/cm.
    """
    model = WRTDS().fit(samples)
    years = model.water_years(samples).join(_support(samples), how="inner").reset_index()
    if years.empty:
        raise TooLittleDataError("no whole water year has both a sample and discharge on over 90% of its days")
    years[["load_kg_per_day", "normalised_load_kg_per_day"]] *= mg_per_litre
    is_dry = samples.flow.outcome == DRY
    if is_dry.any():  # a dry bed has no concentration, and WRTDS would extrapolate one
        flowing = pd.Series(model.predict(samples).estimate).mask(is_dry).groupby(samples.flow.water_years).mean()
        years["concentration"] = years["water_year"].map(flowing)
    if is_often_dry := is_dry.mean() > _MOST_DRY:
        years["normalised_concentration"] = np.nan
    if len(years) == 1:
        return Loads(years, model.flux_bias(samples), None, None)

    ends = years.iloc[[0, -1]]
    weights = model.grid_.normalising_weights(samples.flow, ends["water_year"].to_numpy())
    rng, refitted = np.random.default_rng(seed), np.empty((replicates, 2))
    for changes in refitted:
        first, last = model.refit_normalised(weights, resampled(samples, rng)).T
        changes[:] = (last - first) * [1, mg_per_litre]
    concentration, load = map(_change, ends[NORMALISED].diff().iloc[-1], refitted.T, strict=True)
    return Loads(
        years,
        model.flux_bias(samples),
        None if is_often_dry else concentration,
        None if np.isnan(mg_per_litre) else load,
    )


def resampled(samples: GaugedSamples, rng: np.random.Generator) -> GaugedSamples:
    """As many samples again, drawn in blocks of days, since samples close in time share their errors."""
    rows: list[int] = []
    while len(rows) < len(samples):
        # A block may overhang either end, so that each sample has the same chance.
        start = rng.integers(samples.day[0] - BLOCK_DAYS + 1, samples.day[-1] + 1)
        rows.extend(range(*samples.day.searchsorted([start, start + BLOCK_DAYS])))
    return samples.take(np.sort(rows[: len(samples)]))


def _support(samples: GaugedSamples) -> pd.DataFrame:
    """What the figures of each water year with samples rest on."""
    flow = samples.flow
    discharge = pd.Series(flow.discharge)
    is_extrapolated = np.any(list(extrapolations(samples).values()), axis=0)
    far = (discharge * is_extrapolated).groupby(flow.water_years).sum()
    counts = pd.Series(flow.water_years[samples.day]).value_counts()
    shares = far / discharge.groupby(flow.water_years).sum()
    return pd.DataFrame({"samples": counts, "share_extrapolated": shares[counts.index]}).rename_axis("water_year")


def _change(change: float, refitted: np.ndarray) -> Change:
    found = refitted[np.isfinite(refitted)]
    if len(found) < max(_LEAST_SHARE_REFITTED * len(refitted), 1):
        return Change(change, np.nan, np.nan, np.nan)
    lower, upper = np.quantile(found, [0.05, 0.95], method="weibull")
    return Change(
        change, float(lower), float(upper), float((np.heaviside(found.round(9), 0.5).sum() + 0.5) / (len(found) + 1))
    )
