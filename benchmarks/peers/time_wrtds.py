"""Prints the seconds that PyPI's wrtds takes for leave-one-out, the grid, daily values and flow normalisation."""

import sys
import time
import warnings

import pandas as pd
from wrtds import WRTDS

warnings.simplefilter("ignore")
daily, samples = (pd.read_csv(path, parse_dates=["date"]) for path in sys.argv[1:3])
daily = daily.rename(columns={"date": "Date", "q_m3s": "Q"})
samples = pd.DataFrame({"Date": samples["date"], "Conc": samples["conc_high"], "Remark": samples["remark"].fillna("")})
started = time.perf_counter()
WRTDS(daily, samples).fit()
print(time.perf_counter() - started)
