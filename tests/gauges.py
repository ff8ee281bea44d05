"""Gauged rivers for tests: a generated one whose every day is known, and the reference ones."""

import numpy as np
import pandas as pd
from helpers import shared
from scipy.signal import lfilter

from riverwq.flow.discharge import gauged_samples, hydrograph


def generated(years=12, seed=0, trend=0.0):
    """Daily discharge, and a concentration that floods dilute. `trend` is the log concentration's, for each year."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2000-10-01", f"{2000 + years}-09-30")
    time = np.arange(len(dates)) / 365.25
    storms = rng.exponential(size=len(dates)) * (rng.random(len(dates)) < 0.12)
    discharge = 1 + lfilter([12], [1, -0.8], storms) + lfilter([1], [1, -0.98], storms)
    spells = lfilter([0.015], [1, -0.97], rng.normal(size=len(dates)))
    logs = 6 - 0.4 * np.log(discharge) + 0.1 * np.sin(2 * np.pi * time) + trend * time + spells
    return pd.Series(discharge, dates), pd.Series(np.exp(logs + rng.normal(0, 0.03, len(dates))), dates)


def sampled(discharge, truth, every=30, limit=0.0, ceiling=np.inf):
    values = truth.iloc[14::every]
    censoring = np.select([values < limit, values > ceiling], ["<", ">"], "")
    measurements = {"sampled_at": values.index, "value": values.clip(limit, ceiling), "censoring": censoring}
    return gauged_samples(hydrograph(discharge), pd.DataFrame(measurements))


def reference(river, part):
    return pd.read_csv(shared(f"reference/flow/{river}_{part}.csv"))


def reference_samples(river):
    names = {"date": "sampled_at", "conc_high": "value", "remark": "censoring"}
    flow = hydrograph(reference(river, "in_discharge").set_index("date")["q_m3s"])
    return gauged_samples(flow, reference(river, "in_samples").rename(columns=names))
