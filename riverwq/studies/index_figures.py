"""The WQI study's figures. `tables` holds each model's metrics, for the training and for the test part."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FormatStrFormatter, NullLocator

from riverwq.metrics import RANKED_METRICS, metric_ranks, scores
from riverwq.report.formats import number
from riverwq.studies.drawing import BLUE, INK, ORANGE, against_observed, panels
from riverwq.studies.terms import METRIC_TITLES, PART_TITLES

_PARTS = {part: f"{title.capitalize()} samples" for part, title in PART_TITLES.items()}
_CLASS_COLOURS = ["#a9d3ea", "#c5e3cb", "#fddf9a", "#f49a6c", "#b2182b"]


def class_shares(classes: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6, 2.6), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        classes["class"].astype(str), classes["share, %"], color=_CLASS_COLOURS, edgecolor=INK, linewidth=0.4
    )
    axes.bar_label(
        bars, [f"{share:.1f}% ({count:,})" for _, count, share in classes.itertuples(index=False)], padding=3
    )
    axes.set(xlabel="Share of samples (%)", xlim=(0, 1.25 * classes["share, %"].max()))
    axes.invert_yaxis()
    return figure


def log_scatter(observed: np.ndarray, predicted: dict[str, np.ndarray]) -> Figure:
    figure, panel = panels(predicted, 5, (10, 4.8), "Computed WQI (points)", "Predicted WQI (points)")
    positive = observed[observed > 0] if observed.max() > 0 else np.ones(1)
    limits = (positive.min() / 1.5, positive.max() * 1.5)
    ticks = [step * 10.0**power for power in range(-2, 8) for step in ((1, 3) if limits[1] / limits[0] < 500 else (1,))]
    for model, axes in panel.items():
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set(
                major_locator=FixedLocator(ticks), major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator()
            )
        # A prediction beyond the axes is drawn at their edge, and not left out.
        against_observed(
            axes,
            observed,
            np.clip(predicted[model], *limits),
            limits,
            f"RMSE {number(scores(observed, predicted[model])['rmse'])}",
        )
    return figure


def heat_maps(tables: dict[str, pd.DataFrame]) -> Figure:
    """Coloured by rank: one outlying model would otherwise make all the others look alike."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (part, table) in zip(figure.subplots(1, 2), tables.items(), strict=True):
        ranks = metric_ranks(table).to_numpy()
        image = axes.pcolormesh(ranks, cmap="RdYlBu_r", vmin=1, vmax=len(table), edgecolors="white", linewidth=1)
        for (row, column), value in np.ndenumerate(table[list(RANKED_METRICS)].to_numpy()):
            colour = "white" if ranks[row, column] in (1, 2, len(table) - 1, len(table)) else INK
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{value:.3f}" if abs(value) < 10 else number(value),
                ha="center",
                va="center",
                color=colour,
            )
        axes.set_xticks(np.arange(len(RANKED_METRICS)) + 0.5, [METRIC_TITLES[metric] for metric in RANKED_METRICS])
        axes.set_yticks(np.arange(len(table)) + 0.5, table.index)
        axes.set(title=_PARTS[part], ylim=(len(table), 0), frame_on=False)
        axes.tick_params(length=0)
    figure.colorbar(image, ax=figure.axes, label="Rank", aspect=30, pad=0.015).ax.invert_yaxis()
    return figure


def reliability(tables: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(tables["test"]))
    for (part, table), shift, colour in zip(tables.items(), (-0.2, 0.2), (BLUE, ORANGE), strict=True):
        bars = axes.barh(places + shift, table["reliability"].fillna(0), 0.38, color=colour, label=_PARTS[part])
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=7.5)
    axes.set_yticks(places, tables["test"].index)
    axes.set(xlabel="Predictions within 20% of the computed WQI (%)", xlim=(0, 107), ylim=(len(places) - 0.4, -0.6))
    figure.legend(loc="outside upper right", ncols=2)
    return figure
