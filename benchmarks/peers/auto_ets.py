"""AutoETS forecasts: python auto_ets.py MEANS.csv CASES.csv prints one number for each case.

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
def fitted(station, issued):
    past = means[(means["station_id"] == station) & (means["month"] <= issued)]
    months, last = past["month"].to_numpy(), past["month"].iloc[-1]
    step = round(np.median(np.diff(months))) if len(past) > 1 else 1
    values = np.interp(np.arange(last, months[0] - 1, -step)[::-1], months, past["y"])
    model = AutoETS(season_length=max(12 // step, 1)).fit(values) if len(values) > 8 else None
    return model, step, last, values.mean()


for case in cases.itertuples():
    model, step, last, mean = fitted(case.station_id, case.issued)
    print(model.predict(max(round((case.month - last) / step), 1))["mean"][-1] if model else mean)
