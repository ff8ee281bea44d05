"""The Canadian Water Quality Index (CCME WQI 1.0). Higher is better."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from riverwq.limits.ranges import CANNOT_TELL, FAIL
from riverwq.samples import month_number, month_start

WINDOW_MONTHS = 12
LEAST_PARAMETERS = LEAST_TESTS = 4
_BOUNDS = (45, 65, 80, 95)
_CLASSES = ("poor", "marginal", "fair", "good", "excellent")


def ccme_index(
    failed_parameters: np.ndarray, failed_tests: np.ndarray, mean_excursion: np.ndarray
) -> dict[str, np.ndarray]:
    """From the shares of parameters and of tests that failed, and the excursions' sum over all tests."""
    scope, frequency, amplitude = (
        100 * failed_parameters,
        100 * failed_tests,
        100 * mean_excursion / (mean_excursion + 1),
    )
    index = 100 - np.sqrt(scope**2 + frequency**2 + amplitude**2) / 1.732
    return {"ccme_wqi": np.maximum(index, 0), "f1_scope": scope, "f2_frequency": frequency, "f3_amplitude": amplitude}


def ccme_wqi(samples: pd.DataFrame, judged: Iterable[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    """For each month in which a station was sampled, the index of the twelve months that end with it.

    `judged` has each parameter's outcome and excursion in every sample. The outcome is negative where it has no test.
    """
    months = month_number(samples["sampled_at"])
    keys = pd.factorize(samples["station_id"])[0] * 100_000 + months
    ends = np.flatnonzero(np.diff(keys, append=np.iinfo(np.int64).max)) + 1
    starts = np.searchsorted(keys, keys[ends - 1] - WINDOW_MONTHS, side="right")

    def in_window(values: np.ndarray) -> np.ndarray:
        running = np.concatenate([[0], np.cumsum(values)])
        return running[ends] - running[starts]

    parameters, well_sampled, failed_parameters, tests, failures, excursions = np.zeros((6, len(ends)))
    for outcomes, excursion in judged:
        tested, failed = in_window((outcomes >= 0) & (outcomes != CANNOT_TELL)), in_window(outcomes == FAIL)
        parameters += tested > 0
        well_sampled += tested >= LEAST_TESTS
        failed_parameters += failed > 0
        tests += tested
        failures += failed
        excursions += in_window(excursion)

    kept = well_sampled >= LEAST_PARAMETERS
    index = ccme_index(
        failed_parameters[kept] / parameters[kept], failures[kept] / tests[kept], excursions[kept] / tests[kept]
    )
    last = ends[kept] - 1
    return (
        samples[["station_id"]]
        .iloc[last]
        .assign(
            month=month_start(months[last]),
            **index,
            ccme_class=pd.Categorical.from_codes(np.searchsorted(_BOUNDS, index["ccme_wqi"], side="right"), _CLASSES),
            parameters_tested=parameters[kept],
            tests=tests[kept],
            tests_failed=failures[kept],
        )
    )
