"""Prints the seconds that harmonize-wq takes to read a Water Quality Portal file and convert its conductivity."""

import sys
import time
import warnings

import pandas as pd
from harmonize_wq.harmonize import harmonize

warnings.simplefilter("ignore")
started = time.perf_counter()
harmonize(pd.read_csv(sys.argv[1], low_memory=False), "Conductivity", errors="ignore")
print(time.perf_counter() - started)
