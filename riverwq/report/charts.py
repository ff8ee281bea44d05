"""Coordinates for the report's inline SVG charts. The templates draw them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riverwq.report.formats import number
from riverwq.samples import month_number


def _scale(low: float, high: float, start: float, end: float) -> Callable[[Any], np.ndarray]:
    return lambda values: np.round(start + (np.asarray(values, float) - low) / ((high - low) or 1) * (end - start), 1)


def _points(xs: np.ndarray, ys: np.ndarray) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in zip(xs, ys, strict=True))


def _ticks(high: float) -> np.ndarray:
    """Round values from 0 to just past `high`."""
    magnitude = 10 ** np.floor(np.log10(max(high, 1e-9) / 4))
    step = next(size * magnitude for size in (1, 2, 5, 10, 20) if high <= 4 * size * magnitude)
    return step * np.arange(max(np.ceil(high / step), 1) + 1)


@dataclass(frozen=True)
class RiverChart:
    """360 × 190: one quantity's median at each station, with the source on the left."""

    title: str
    line: str
    stations: list[tuple[float, float, str]]
    y_ticks: list[tuple[float, str]]
    x_ticks: list[tuple[float, str]]
    jumps: list[tuple[Any, ...]]  # x1, y1, x2, y2 and a label


def river_chart(title: str, profile: pd.DataFrame, quantity: str, notable: pd.DataFrame) -> RiverChart:
    rows = profile[profile[quantity].notna()]
    y_ticks, km = _ticks(rows[quantity].max()), profile["river_km"]
    x, y = _scale(km.max(), km.min(), 50, 348), _scale(0, y_ticks[-1], 156, 16)
    xs, ys = x(rows["river_km"]), y(rows[quantity])
    at = dict(zip(rows["station_id"], zip(xs, ys, strict=True), strict=True))
    labels = [f"{row.station_id}, km {row.river_km:g}: {number(getattr(row, quantity))}" for row in rows.itertuples()]
    # Only the sharpest change is labelled, so that labels never collide.
    jumps = notable[notable["parameter"] == quantity].sort_values("ratio", ascending=quantity == "o2").head(1)
    return RiverChart(
        title,
        _points(xs, ys),
        list(zip(xs, ys, labels, strict=True)),
        [(float(y(tick)), number(tick)) for tick in y_ticks],
        [(float(x(tick)), number(tick)) for tick in _ticks(km.max()) if km.min() - 1 <= tick <= km.max()],
        [
            (*at[row.upstream_station_id], *at[row.station_id], f"{row.upstream_station_id} → {row.station_id}")
            for row in jumps.itertuples()
        ],
    )


@dataclass(frozen=True)
class Sparkline:
    """180 × 36: two years of monthly means, and then the forecast inside its interval."""

    past: str
    forecast: str
    band: str
    boundary: float | None


def sparkline(months: np.ndarray, means: np.ndarray, forecasts: list[Any]) -> Sparkline:
    ahead = month_number(np.array([row.month.to_datetime64() for row in forecasts]))
    lower, predicted, upper, boundary = np.array(
        [(row.lower_90, row.predicted, row.upper_90, row.next_boundary) for row in forecasts], float
    ).T
    low, high = min(means.min(initial=np.inf), lower.min()), max(means.max(initial=0), upper.max())
    x, y = _scale(ahead[-1] - 26, ahead[-1], 2, 178), _scale(low, high, 33, 3)
    return Sparkline(
        _points(x(months), y(means)),
        _points(x(ahead), y(predicted)),
        _points(x([*ahead, *ahead[::-1]]), y([*upper, *lower[::-1]])),
        float(y(boundary[0])) if low <= boundary[0] <= high else None,
    )
