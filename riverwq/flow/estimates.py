"""One series' daily estimates, each with what it rests on."""

from datetime import date

import numpy as np
import pandas as pd

from riverwq.flow.discharge import DRY, FILLED, GAUGED
from riverwq.flow.extrapolation import FAR_DAYS, extrapolations
from riverwq.models.gauged import EXACT, DailyModel, GaugedSamples
from schemas.errors import TooLittleDataError

SAMPLED, ESTIMATED = "sampled", "estimated"


def daily_estimates(model: DailyModel, samples: GaugedSamples, since: date | None = None) -> pd.DataFrame:
    """`date`, `estimate`, `lower_90`, `upper_90` and `outcome`, from a fitted model.

    The days run from a year before the first sample, or from `since` if that is later, to the gauge's last day.
    A day without flowing water, or without discharge, has an outcome and no estimate.
    """
    if not len(samples):
        raise TooLittleDataError("no sample has a value above zero on a day with discharge")
    flow = samples.flow
    start = max(samples.day[0] - FAR_DAYS, flow.dates.searchsorted(pd.Timestamp(since)) if since else 0)
    is_dry = flow.outcome[start:] == DRY
    estimates, days = model.predict(samples, start), samples.one_a_day()
    detects = days.take((days.side == EXACT) & (days.day >= start))
    for values in estimates:
        values[detects.day - start] = detects.value  # whatever the model, a sampled day has its sample
    columns = {name: np.where(is_dry, np.nan, values) for name, values in estimates._asdict().items()}
    return pd.DataFrame({"date": flow.dates[start:], **columns, "outcome": _outcomes(samples)[start:]})


def _outcomes(samples: GaugedSamples) -> np.ndarray:
    """Where several hold, a later one here replaces an earlier one."""
    gauge = samples.flow.outcome
    is_gauged = gauge == GAUGED
    is_flowing = is_gauged | (gauge == FILLED)
    outcomes = np.where(is_gauged, ESTIMATED, gauge)
    for reason, holds in extrapolations(samples).items():
        outcomes[is_flowing & holds] = reason
    outcomes[samples.day[is_flowing[samples.day]]] = SAMPLED
    return outcomes
