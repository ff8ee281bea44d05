"""WRTDS's speed beside PyPI's wrtds, and daily estimates beside two daily records: python -m benchmarks.flow.

With the argument `accuracy`, it leaves out the timings.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import HERE, output, peer_python, report, seconds, shared
from riverwq.flow.discharge import gauged_samples, hydrograph
from riverwq.flow.loads import loads
from riverwq.models import WRTDS, FlowProcess, WRTDSKalman
from riverwq.models.gauged import Estimates, GaugedSamples


def inputs(river: str) -> list[Path]:
    return [shared(f"reference/flow/{river}_in_{part}.csv") for part in ("discharge", "samples")]


def tables(river: str) -> list[pd.DataFrame]:
    return [pd.read_csv(path, parse_dates=["date"]) for path in inputs(river)]


def prepared(daily: pd.DataFrame, samples: pd.DataFrame) -> GaugedSamples:
    names = {"date": "sampled_at", "conc_high": "value", "remark": "censoring"}
    return gauged_samples(hydrograph(daily.set_index("date")["q_m3s"]), samples.rename(columns=names))


def speed(river: str = "choptank_nitrate") -> None:
    read = tables(river)

    def estimate() -> None:
        samples = prepared(*read)
        model = WRTDS().fit(samples)
        model.leave_one_out(samples)
        model.water_years(samples)

    theirs = float(output(peer_python("wrtds==0.1.0"), HERE / "peers" / "time_wrtds.py", *inputs(river)))
    ours, samples = seconds(estimate, 5), prepared(*read)
    report(
        "WRTDS on the Choptank, × PyPI wrtds's speed", theirs / ours, least=100, detail=f"{ours:.3f}, {theirs:.1f} s"
    )
    report("its loads with 100 bootstrap refits, s", seconds(lambda: loads(samples)))
    process = FlowProcess()
    report("the flow process there: learning, s", seconds(lambda: process.fit(samples)))
    report("the flow process there: every day's estimate, s", seconds(lambda: process.predict(samples)))


def as_if_live(samples: GaugedSamples) -> tuple[np.ndarray, Estimates, np.ndarray]:
    """The days after the first half of the samples, their estimates from earlier samples, and the last sample.

    The hyperparameters are learnt once, on that half.
    """
    half = len(samples) // 2
    model, ends = FlowProcess().fit(samples.take(slice(half))), [*samples.day[1:], len(samples.flow.dates)]
    days, estimates, last = [], [], []
    for row in range(half - 1, len(samples)):
        start, count = samples.day[row] + 1, ends[row] - samples.day[row] - 1
        days.append(start + np.arange(count))
        estimates.append(model.predict(samples.take(slice(row + 1)), start).take(slice(count)))
        last.append(np.full(count, samples.value[row]))
    return np.concatenate(days), Estimates(*np.hstack(estimates)), np.concatenate(last)


def report_coverage(what: str, estimates: Estimates, truth: np.ndarray) -> None:
    held = ((estimates.lower_90 <= truth) & (truth <= estimates.upper_90))[np.isfinite(truth)].mean()
    report(f"{what}: days within the 90% interval, %", 100 * held, least=85, most=95)


def gain(ours: np.ndarray, theirs: np.ndarray, truth: np.ndarray) -> tuple[float, str]:
    """The percentage by which our MAE is lower, and both MAEs."""
    our_error, their_error = (np.nanmean(np.abs(estimate - truth)) for estimate in (ours, theirs))
    return 100 * (1 - our_error / their_error), f"{our_error:.2f}, {their_error:.2f} µS/cm"


def accuracy() -> None:
    between_gains, live_gains = [], []
    for river in ("trenton", "brandywine"):
        samples = prepared(*tables(f"{river}_ec"))
        daily = pd.read_csv(shared(f"reference/flow/{river}_ec_truth.csv"), index_col="date", parse_dates=True)["ec"]
        truth = daily.drop(samples.dates).reindex(samples.flow.dates).to_numpy()
        ours, kalman = (model.fit(samples).predict(samples) for model in (FlowProcess(), WRTDSKalman()))
        between, detail = gain(ours.estimate, kalman.estimate, truth)
        report(f"{river}: MAE under WRTDS-Kalman's, %", between, detail=detail)
        report_coverage(river, ours, truth)

        days, ours, last = as_if_live(samples)
        live, detail = gain(ours.estimate, last, truth[days])
        report(f"{river}, as if live: MAE under the last sample's, %", live, detail=detail)
        report_coverage(f"{river}, as if live", ours, truth[days])
        between_gains.append(between)
        live_gains.append(live)
    report("both rivers: MAE under WRTDS-Kalman's, %", float(np.mean(between_gains)), least=15)
    report("both rivers, as if live: MAE under the last sample's, %", float(np.mean(live_gains)), least=45)


if __name__ == "__main__":
    with threadpool_limits(1):
        if "accuracy" not in sys.argv:
            speed()
        accuracy()
