"""Both papers' metrics, and the WQI paper's ranking."""

import numpy as np
import pandas as pd

RELIABLE_WITHIN = 0.20
RANKED_METRICS = ("rmse", "mae", "nse", "r2", "mare", "mxare")
HIGHER_IS_BETTER = ("nse", "r2", "reliability")


def scores(observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """NSE and PBIAS divide by observations, and relative errors leave out observations of zero."""
    errors = observed - predicted
    relative = np.abs(errors[observed != 0] / observed[observed != 0]) if observed.any() else np.array([np.nan])
    spread, predicted_spread = observed - observed.mean(), predicted - predicted.mean()
    variance = spread @ spread if np.ptp(observed) else np.nan
    # A constant prediction explains nothing.
    explained = (spread @ predicted_spread) ** 2 / (predicted_spread @ predicted_spread) if np.ptp(predicted) else 0.0
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mae": float(np.mean(np.abs(errors))),
        "nse": float(1 - errors @ errors / variance),
        "r2": float(explained / variance),
        "pbias": float(100 * errors.sum() / (observed.sum() or np.nan)),
        "mare": float(relative.mean()),
        "mxare": float(relative.max()),
        "reliability": float(100 * np.mean(relative <= RELIABLE_WITHIN + 1e-12)),
    }


def metric_ranks(table: pd.DataFrame) -> pd.DataFrame:
    """For a table of model × metric, each model's rank on each of the six ranked metrics."""
    ranks = {
        metric: table[metric].round(10).rank(method="min", ascending=metric not in HIGHER_IS_BETTER, na_option="bottom")
        for metric in RANKED_METRICS
    }
    return pd.DataFrame(ranks).astype(int)


def rank_sum(ranks: pd.DataFrame) -> pd.Series:
    """The rank of each model's summed ranks. Ties go by listed order."""
    return ranks.sum(axis=1).rank(method="first").astype(int)


def final_rank(train_ranks: pd.DataFrame, test_ranks: pd.DataFrame) -> pd.Series:
    """The paper's last step, where ties share the lower rank."""
    return (rank_sum(train_ranks) + rank_sum(test_ranks)).rank(method="min").astype(int)
