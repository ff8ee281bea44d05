"""False alarms, power and speed of the trend test, beside pymannkendall: python -m benchmarks.trends [SERIES].

The peer is given SERIES series (10,000 unless told), and its time is scaled to 10,000.
"""

import sys
import time
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
import pymannkendall

from benchmarks.measure import report
from riverwq.assessment.statistics.simulation import NOTHING_HELD, as_results, percent_significant, simulate
from riverwq.assessment.statistics.tables import trend_tables

SERIES = 10_000


def peer_percentages(results: pd.DataFrame, months: int, count: int) -> str:
    """The peer knows no non-detects, so it gets half of the limit."""
    values = (results["value"] / np.where(results["bound"] < 0, 2, 1)).to_numpy().reshape(-1, months)[:count]
    tests = {"plain": pymannkendall.seasonal_test, "correlated": pymannkendall.correlated_seasonal_test}
    return ", ".join(f"{name} {100 * np.mean([test(row).h for row in values]):.1f}" for name, test in tests.items())


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def false_alarms_and_power(peer_series: int) -> None:
    for rise, years, has_non_detects, correlation in product((0, 1), (15, 5), (False, True), (0, 0.3, 0.6)):
        results = as_results(simulate(SERIES, years, correlation, rise), has_non_detects)
        case = f"{years} years, lag-1 {correlation}{', non-detects' * has_non_detects}"
        report(
            f"{'power' if rise else 'false alarms'}, {case}, %",
            percent_significant(results),
            most=None if rise else 7,
            detail=f"pymannkendall: {peer_percentages(results, 12 * years, peer_series)}",
        )


def speed(peer_series: int) -> None:
    values = simulate(SERIES, 15, 0.3)
    results, sample = as_results(values), values[:peer_series]
    ours = cpu_seconds(lambda: trend_tables(results, NOTHING_HELD))
    theirs = cpu_seconds(lambda: list(map(pymannkendall.correlated_seasonal_test, sample))) * SERIES / len(sample)
    report("10,000 series, × pymannkendall's speed", theirs / ours, least=50, detail=f"{ours:.2f} s, {theirs:.1f} s")


if __name__ == "__main__":
    peer_series = int(sys.argv[1]) if len(sys.argv) > 1 else SERIES
    false_alarms_and_power(peer_series)  # first, so that compilation is not timed
    speed(peer_series)
