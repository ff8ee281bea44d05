"""Seeded monthly series with a known trend, on which the test's false alarms and power are measured."""

import numpy as np
import pandas as pd

from riverwq.assessment.statistics.tables import trend_tables

NOTHING_HELD = pd.DataFrame({"station_id": [], "parameter": [], "sampled_at": pd.to_datetime([])})


def simulate(series: int, years: int, correlation: float, rise: float = 0, seed: int = 0) -> np.ndarray:
    """Series × month. Their logarithm is a seasonal wave, AR(1) noise of deviation 1, and `rise` over the record."""
    months = np.arange(12 * years)
    noise = np.random.default_rng(seed).normal(size=(len(months), series))
    for month in months[1:]:
        noise[month] = correlation * noise[month - 1] + np.sqrt(1 - correlation**2) * noise[month]
    return np.exp(noise.T + 0.5 * np.sin(months * np.pi / 6) + rise * months / len(months))


def as_results(values: np.ndarray, has_non_detects: bool = False) -> pd.DataFrame:
    """The detection limit falls from 1 to 0.5 halfway, which censors about 38% of a trend-free series."""
    series, months = values.shape
    limits = np.where(np.arange(months) < months // 2, 1, 0.5) * has_non_detects
    columns = {
        "station_id": pd.Categorical.from_codes(np.arange(series).repeat(months), [f"S{i}" for i in range(series)]),
        "parameter": pd.Categorical.from_codes(np.zeros(values.size, int), ["no3"]),
        "sampled_at": np.tile(pd.date_range("2000", periods=months, freq="MS", unit="us"), series),
        "value": np.maximum(values, limits).ravel(),
        "bound": -(values < limits).ravel().astype(np.int8),
    }
    return pd.DataFrame(columns)


def percent_significant(results: pd.DataFrame) -> float:
    return 100 * (trend_tables(results, NOTHING_HELD)["trends"]["trend"] != "no trend").mean()
