"""AutoETS forecasts: python auto_ets.py MEANS.csv CASES.csv prints each case's forecast and its 90% interval.

It needs evenly spaced values, so each station's past is laid on its own usual interval, with gaps interpolated.
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
from statsforecast.models import AutoETS

warnings.simplefilter("ignore")
means, cases = (pd.read_csv(path, dtype={"station_id": str}) for path in sys.argv[1:])


@cache
def fitted(station, last):
    past = means[(means["station_id"] == station) & (means["month"] <= last)]
    months = past["month"].to_numpy()
    step = round(np.median(np.diff(months))) if len(past) > 1 else 1
    values = np.interp(np.arange(last, months[0] - 1, -step)[::-1], months, past["y"])
    model = AutoETS(season_length=max(12 // step, 1)).fit(values) if len(values) > 8 else None
    return model, step, values


for case in cases.itertuples():
    last = means.loc[(means["station_id"] == case.station_id) & (means["month"] <= case.issued), "month"].max()
    model, step, values = fitted(case.station_id, last)
    if model:
        forecast = model.predict(max(round((case.month - last) / step), 1), level=[90])
        print(*(np.asarray(forecast[name])[-1] for name in ("mean", "lo-90", "hi-90")))
    else:  # too short for AutoETS
        print(*(values.mean() + np.array([0, -1.645, 1.645]) * values.std() * np.sqrt(1 + 1 / len(values))))
