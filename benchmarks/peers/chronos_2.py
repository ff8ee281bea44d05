"""Chronos-2 forecasts: python chronos_2.py MEANS.csv CASES.csv prints each case's median and its 90% interval.

It is not trained on the river. It is given each station's monthly means up to the month of issue, with gaps left empty.
"""

import sys

import numpy as np
import pandas as pd
from chronos import Chronos2Pipeline

means, cases = (pd.read_csv(path, dtype={"station_id": str}) for path in sys.argv[1:])
series = {station: rows.set_index("month")["y"] for station, rows in means.groupby("station_id")}
origins = list(dict.fromkeys(zip(cases["station_id"], cases["issued"], strict=True)))
pasts = [
    series[station].reindex(range(series[station].index[0], issued + 1)).to_numpy(np.float32)
    for station, issued in origins
]
quantiles, _ = Chronos2Pipeline.from_pretrained("amazon/chronos-2").predict_quantiles(
    pasts, prediction_length=3, quantile_levels=[0.5, 0.05, 0.95], batch_size=32
)
forecasts = dict(zip(origins, quantiles, strict=True))
for case in cases.itertuples():
    print(*forecasts[case.station_id, case.issued][0, case.month - case.issued - 1].tolist())
