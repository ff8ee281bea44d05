"""How candidates are compared: on validation cases with sound inputs, each source against its own baseline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from riverwq.metrics import metric_ranks, rank_sum, scores
from riverwq.training.problem import Problem

_LEAST_UNIT = 0.002  # of a source's mean value: a baseline that is exact must not give its source all the say


def error_units(problem: Problem, baselines: Sequence[np.ndarray]) -> dict[str, float]:
    """Each source's least MAE among the baselines' predictions. With no baseline, its values' mean deviation.

    In plain units, a source of 3,000 µS/cm would choose the model for one of 150.
    """
    units = {}
    cases = problem.validation[problem.is_choosing]
    for source, rows in cases.groupby("source").indices.items():
        observed = cases["y"].to_numpy()[rows]
        answers = [predicted[problem.is_choosing][rows] for predicted in baselines] or [np.median(observed)]
        least = min(np.abs(observed - predicted).mean() for predicted in answers)
        units[str(source)] = float(max(least, _LEAST_UNIT * np.abs(observed).mean())) or 1.0
    return units


def relative_errors(problem: Problem, predicted: np.ndarray) -> pd.Series:
    """The absolute error of each case that chooses, in its source's unit."""
    observed, predicted = _in_units(problem, predicted)
    return pd.Series(np.abs(observed - predicted))


def rank_order(problem: Problem, predictions: Sequence[np.ndarray]) -> list[int]:
    """Their places, best first, by the paper's rank sum. Ties go to the lower MAE."""
    table = pd.DataFrame([scores(*_in_units(problem, predicted)) for predicted in predictions])
    table = table.loc[table["mae"].round(10).sort_values(kind="stable").index]
    return list(rank_sum(metric_ranks(table)).sort_values().index)


def validation_scores(problem: Problem, predicted: np.ndarray) -> dict[str, float]:
    """In plain units, over the cases that choose."""
    return scores(problem.validation["y"].to_numpy()[problem.is_choosing], predicted[problem.is_choosing])


def _in_units(problem: Problem, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cases = problem.validation
    units = cases["source"].map(problem.error_units).fillna(1).to_numpy(float)
    return (cases["y"].to_numpy() / units)[problem.is_choosing], (predicted / units)[problem.is_choosing]
