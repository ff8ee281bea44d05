"""What the flow has done up to each day. No feature looks at a later day, except through the record's mean."""

import numpy as np
import pandas as pd

from riverwq.models.growing import compiled

STORES = (1, 2, 7, 70)  # volumes, in days of mean flow
SEASONS = ("season_sine", "season_cosine", "half_season_sine", "half_season_cosine")
_RECENT_HALF_LIFE = 15  # days


def flow_history(discharge: np.ndarray, years: np.ndarray) -> pd.DataFrame:
    """A row for each day, which is NaN without discharge. Flows are logs of the ratio to the mean, so gauges compare.

    flow: the day's own.
    rise, rise_before: its change since yesterday, and yesterday's change.
    above_recent: its height above its recent average.
    store_N: the mean flow at which the water in a well-mixed store arrived. A flood flushes a store in a day, and a
        drought leaves it as it is, as they do a catchment's salts.
    """
    known = np.isfinite(discharge)
    # The averages stand still during a gap, and the day after it has no rise.
    relative = discharge[known] / discharge[known].mean()
    flow = pd.Series(np.log(relative))
    rise = flow.diff().where(np.diff(np.flatnonzero(known), prepend=-2) == 1, 0)
    angle = 2 * np.pi * years[known]
    columns = {
        "flow": flow,
        "rise": rise,
        "rise_before": rise.shift(fill_value=0),
        "above_recent": flow - flow.ewm(halflife=_RECENT_HALF_LIFE).mean(),
        **{f"store_{volume}": _mixed(flow.to_numpy(copy=True), -np.expm1(-relative / volume)) for volume in STORES},
        **dict(zip(SEASONS, (np.sin(angle), np.cos(angle), np.sin(2 * angle), np.cos(2 * angle)), strict=True)),
    }
    return pd.DataFrame(columns).set_axis(np.flatnonzero(known)).reindex(range(len(discharge)))


@compiled
def _mixed(inflow: np.ndarray, share_replaced: np.ndarray) -> np.ndarray:
    mixed, held = np.empty(len(inflow)), 0.0
    for day in range(len(inflow)):
        held += share_replaced[day] * (inflow[day] - held)
        mixed[day] = held
    return mixed
