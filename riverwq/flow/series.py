"""A gauged station's series: each of its parameters that daily estimates are made for."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from riverwq.flow.candidates import LEAST_DAYS, LEAST_DETECTS
from riverwq.flow.discharge import gauged_samples, hydrograph
from riverwq.models.gauged import EXACT, GaugedSamples
from schemas.errors import TooLittleDataError


@dataclass(frozen=True, eq=False)
class Series:
    station_id: str
    parameter: str
    gauge: str
    discharge: pd.Series  # in m³/s by date, as the gauge gave it
    measurements: pd.DataFrame  # sampled_at, value and censoring
    samples: GaugedSamples | None
    lack: str | None  # why it can have no estimates

    @property
    def typical(self) -> float:
        """The median of its first detects. Errors are in per cent of it, so that parameters can be compared."""
        assert self.samples is not None
        return float(np.median(self.samples.value[self.samples.side == EXACT][:LEAST_DAYS]))

    def fingerprint(self, before: date | None = None) -> str:
        """Changes with any discharge or sample before that day."""
        end, digest = np.datetime64(before or date.max), hashlib.sha256(self.gauge.encode())
        flow_days, sample_days = (
            self.discharge.index.to_numpy("M8[D]"),
            self.measurements["sampled_at"].to_numpy("M8[D]"),
        )
        for column in (flow_days, self.discharge.to_numpy(np.float32)):
            digest.update(column[flow_days < end].tobytes())
        censoring = self.measurements["censoring"].to_numpy("U1", na_value="")
        for column in (sample_days, self.measurements["value"].to_numpy(np.float32), censoring):
            digest.update(column[sample_days < end].tobytes())
        return digest.hexdigest()[:16]


def series_of(station: str, gauge: str, discharge: pd.Series, measurements: pd.DataFrame) -> Iterator[Series]:
    """`measurements` has the station's `parameter`, `sampled_at`, `value` and `censoring`, in order of time."""
    try:
        flow, lack = hydrograph(discharge), None
    except TooLittleDataError as error:
        flow, lack = None, f"{gauge} has no daily discharge" if discharge.empty else str(error)
    for parameter, rows in measurements.groupby("parameter"):
        samples = gauged_samples(flow, rows) if flow else None
        yield Series(station, parameter, gauge, discharge, rows, samples, lack or _lack(samples))


def _lack(samples: GaugedSamples | None) -> str | None:
    assert samples is not None
    days = samples.one_a_day()
    if len(days) >= LEAST_DAYS and days.detects >= LEAST_DETECTS:
        return None
    return (
        f"{len(days)} sampled days have discharge and {days.detects} of them a detect, where {LEAST_DAYS} and "
        f"{LEAST_DETECTS} are needed"
    )
