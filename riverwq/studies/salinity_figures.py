"""The salinity study's figures. `predicted` holds each model's predictions of the test part."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from riverwq.metrics import scores
from riverwq.report.formats import number
from riverwq.studies.drawing import BLUE, GREY, INK, MANY_POINTS, ORANGE, against_observed, panels

_EC = "EC (µS/cm)"
_MARKERS = {"": "o", "BA": "s", "RS": "^", "RC": "D", "AR": "v"}
_CORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


def _colour(model: str) -> str:
    return BLUE if model.endswith("M5P") else ORANGE


def time_series(test: pd.DataFrame, predicted: dict[str, np.ndarray]) -> Figure:
    figure, panel = panels(predicted, 2, (10, 9), "Date sampled", _EC)
    times, observed = test["sampled_at"].to_numpy(), test["y"].to_numpy()
    is_many = len(test) > MANY_POINTS
    # The line breaks between stations: joining two stations' samples would draw swings that neither had.
    stations = list(test.groupby("station_id").indices.values())
    order, breaks = np.concatenate(stations), np.cumsum([len(rows) for rows in stations])[:-1]
    line = np.insert(times[order], breaks, times[0]), np.insert(observed[order], breaks, np.nan)
    for model, axes in panel.items():
        (measured,) = axes.plot(*line, color=INK, linewidth=0.7, marker=".", markersize=2, rasterized=is_many)
        (modelled,) = axes.plot(
            times,
            predicted[model],
            "o",
            color=_colour(model),
            markersize=2 if is_many else 3.5,
            markerfacecolor="none",
            markeredgewidth=0.8,
            rasterized=is_many,
        )
        axes.legend(
            [measured, modelled],
            ["measured", "predicted"],
            loc="lower right",
            bbox_to_anchor=(1, 0.97),
            ncols=2,
            borderaxespad=0,
        )
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=8))
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return figure


def scatter(observed: np.ndarray, predicted: dict[str, np.ndarray]) -> Figure:
    by_learner = sorted(predicted, key=lambda model: model.endswith("RF"))
    figure, panel = panels(by_learner, 5, (10, 4.8), f"Measured {_EC}", f"Predicted {_EC}")
    values = np.concatenate([observed, *predicted.values()])
    margin = 0.05 * (np.ptp(values) or 1)
    for model, axes in panel.items():
        fit = scores(observed, predicted[model])
        note = f"R² {fit['r2']:.3f}\nRMSE {number(fit['rmse'])}"
        against_observed(axes, observed, predicted[model], (values.min() - margin, values.max() + margin), note)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4))
    return figure


def box_plot(observed: np.ndarray, predicted: dict[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(8.5, 4), layout="constrained")
    axes = figure.subplots()
    boxes = axes.boxplot(
        [observed, *predicted.values()], tick_labels=["Measured", *predicted], patch_artist=True,
        medianprops={"color": INK}, flierprops={"markersize": 3, "markeredgewidth": 0.6},
    )  # fmt: skip
    for box, colour in zip(boxes["boxes"], [GREY, *map(_colour, predicted)], strict=True):
        box.set_facecolor((colour, 0.45))
    axes.axhline(float(np.median(observed)), color=GREY, linewidth=0.7, linestyle="--", zorder=0)
    axes.set_ylabel(_EC)
    return figure


def taylor_diagram(observed: np.ndarray, predicted: dict[str, np.ndarray]) -> Figure:
    """A model's distance from the origin is its standard deviation. Its distance from the star is its centred RMSE."""
    spread = float(observed.std()) or 1.0
    points = {}
    for model, values in predicted.items():
        along = float(np.mean((values - values.mean()) * (observed - observed.mean()))) / spread
        points[model] = along, np.sqrt(max(values.var() - along**2, 0))
    figure = Figure(figsize=(10, 5), layout="constrained")
    whole, near = figure.subplots(1, 2)
    reach = 1.15 * max(spread, *(np.hypot(*point) for point in points.values()))
    farthest = 1.25 * max(np.hypot(x - spread, y) for x, y in points.values()) or 0.1 * spread
    for axes, extent in ((whole, reach), (near, farthest)):
        _taylor_grid(axes, spread, reach, extent)
        for model, point in points.items():
            marker = _MARKERS[model.rpartition("-")[0]]
            axes.plot(*point, marker, color=_colour(model), markerfacecolor="none", markeredgewidth=1.3, label=model)
        axes.plot(spread, 0, "*", color=INK, markersize=11, clip_on=False, label="Measured")
        axes.set_aspect("equal")
    for correlation in _CORRELATIONS[1:]:
        whole.text(
            1.01 * reach * correlation, 1.01 * reach * np.sqrt(1 - correlation**2), f"{correlation:g}", fontsize=8
        )
    whole.text(0.79 * reach, 0.79 * reach, "Correlation", rotation=-45, ha="center", va="center")
    left = min(0, *(x for x, _ in points.values()))
    whole.set(
        xlim=(left, 1.06 * reach),
        ylim=(0, 1.06 * reach),
        xlabel="Standard deviation (µS/cm)",
        ylabel="Standard deviation (µS/cm)",
    )
    near.set(
        xlim=(spread - farthest, spread + farthest),
        ylim=(0, farthest),
        xlabel="µS/cm",
        title="Near the measured point; dashed arcs are centred RMSE",
    )
    near.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=4)
    return figure


def _taylor_grid(axes: Axes, spread: float, reach: float, extent: float) -> None:
    quarter, half = np.linspace(0, np.pi / 2, 200), np.linspace(0, np.pi, 200)
    for radius, colour in ((spread, GREY), (reach, INK)):
        axes.plot(radius * np.cos(quarter), radius * np.sin(quarter), color=colour, linewidth=0.8)
    for correlation in _CORRELATIONS:
        axes.plot(
            [0, reach * correlation], [0, reach * np.sqrt(1 - correlation**2)], color=GREY, linewidth=0.4, linestyle=":"
        )
    for error in MaxNLocator(5).tick_values(0, extent)[1:-1]:
        x, y = spread + error * np.cos(half), error * np.sin(half)
        inside = (np.hypot(x, y) <= reach) & (x >= 0)
        axes.plot(np.where(inside, x, np.nan), y, color=GREY, linewidth=0.6, linestyle="--")
        if inside[150]:
            axes.text(
                x[150],
                y[150],
                number(error),
                color=GREY,
                fontsize=7.5,
                ha="center",
                va="center",
                clip_on=True,
                bbox={"color": "white", "pad": 0.5},
            )
