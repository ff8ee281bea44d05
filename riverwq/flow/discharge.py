"""A gauge's daily discharge, made ready for the models, and a station's samples placed on it."""

import numpy as np
import pandas as pd

from riverwq.models.gauged import ABOVE, BELOW, EXACT, GaugedSamples, Hydrograph
from schemas.errors import TooLittleDataError

GAUGED, FILLED, MISSING, DRY, REVERSED = "gauged", "discharge filled in", "no discharge", "no flow", "reversed flow"
LONGEST_FILLED_GAP = 3  # days; a longer gap could hide a whole flood
LEAST_DAYS = 365
_ZERO_FLOW_SHIFT = 0.001  # of the mean discharge, as in EGRET


def hydrograph(discharge: pd.Series) -> Hydrograph:
    """From m³/s indexed by date, in any order. Several values on one day are averaged."""
    discharge = discharge.astype(float)
    discharge = discharge[np.isfinite(discharge) & discharge.index.notna()]
    daily = discharge.groupby(_days(discharge.index)).mean()
    if (flowing := int((daily > 0).sum())) < LEAST_DAYS:
        raise TooLittleDataError(f"the gauge has {flowing} days with a flow above zero, where {LEAST_DAYS} are needed")
    daily = daily.asfreq("D")
    is_missing, is_dry, is_reversed = daily.isna(), daily == 0, daily < 0

    usable = daily.mask(is_reversed)
    if is_dry.any():
        usable += _ZERO_FLOW_SHIFT * usable.mean()  # zero has no logarithm
    is_unusable = usable.isna()
    gap_lengths = is_unusable.groupby((~is_unusable).cumsum()).transform("sum")
    between = np.exp(np.log(usable).interpolate(limit_area="inside"))
    is_filled = is_missing & (gap_lengths <= LONGEST_FILLED_GAP) & between.notna()
    outcome = np.select([is_filled, is_missing, is_dry, is_reversed], [FILLED, MISSING, DRY, REVERSED], GAUGED)
    return Hydrograph(daily.index, usable.mask(is_filled, between).to_numpy(), outcome.astype(object))


def gauged_samples(flow: Hydrograph, measurements: pd.DataFrame) -> GaugedSamples:
    """From one parameter's `sampled_at`, `value` and, if any is a bound, `censoring` (< or >).

    A sample is left out if its day has no usable discharge, or if its value is missing or not above zero.
    """
    day = flow.dates.get_indexer(_days(measurements["sampled_at"]))
    value = measurements["value"].to_numpy(float, na_value=np.nan)
    side = np.full(len(day), EXACT)
    if "censoring" in measurements:
        side[measurements["censoring"].isin(["<"])] = BELOW
        side[measurements["censoring"].isin([">"])] = ABOVE
    usable = np.flatnonzero((day >= 0) & np.isfinite(flow.discharge[day]) & np.isfinite(value) & (value > 0))
    return GaugedSamples(flow, day, value, side).take(usable[np.argsort(day[usable], kind="stable")])


def _days(times: pd.Index | pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(times).tz_localize(None).normalize()
