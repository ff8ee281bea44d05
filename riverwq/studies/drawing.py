"""The look that all of the studies' figures share, and saving them."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, BLUE, ORANGE, GREY = "#1c2733", "#1f6aa5", "#d9730d", "#8a97a4"
MANY_POINTS = 300  # above this, points are smaller, and a PDF holds them as an image
_DOTS_PER_INCH = 200
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals ask for embedded TrueType
}


@dataclass(frozen=True)
class Picture:
    png: bytes
    pdf: bytes
    inches_wide: float


def picture_of(draw: Callable[[], Figure]) -> Picture:
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure = draw()
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        figure.set_layout_engine(None)  # with any engine, even "none", each format is drawn twice
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH)
        figure.savefig(pdf, format="pdf", dpi=_DOTS_PER_INCH, metadata={"CreationDate": None})
    return Picture(png.getvalue(), pdf.getvalue(), figure.get_figwidth())


def panels(
    names: Iterable[str], columns: int, size: tuple[float, float], x_label: str, y_label: str
) -> tuple[Figure, dict[str, Axes]]:
    """One panel for each name, all with the same scales. Margins are set by hand: an automatic layout takes seconds."""
    names, (width, height) = list(names), size
    figure = Figure(figsize=size)
    margins = {"left": 0.75 / width, "right": 1 - 0.15 / width, "bottom": 0.6 / height, "top": 1 - 0.3 / height}
    grid = figure.subplots(
        -(-len(names) // columns),
        columns,
        sharex=True,
        sharey=True,
        gridspec_kw=margins | {"hspace": 0.25, "wspace": 0.1},
    )
    for axes, name in zip(np.ravel(grid), names, strict=True):
        axes.set_title(name, y=1, pad=4)
    figure.supxlabel(x_label, fontsize=9.5)
    figure.supylabel(y_label, fontsize=9.5, x=0.1 / width)
    return figure, dict(zip(names, np.ravel(grid), strict=True))


def against_observed(
    axes: Axes, observed: np.ndarray, predicted: np.ndarray, limits: tuple[float, float], note: str
) -> None:
    axes.plot(limits, limits, color=GREY, linewidth=0.8, zorder=1)
    is_many = len(observed) > MANY_POINTS
    axes.plot(
        observed,
        predicted,
        "o",
        color=BLUE,
        markersize=2 if is_many else 3,
        alpha=0.55,
        markeredgewidth=0,
        rasterized=is_many,
    )
    axes.set(xlim=limits, ylim=limits)
    axes.text(0.05, 0.95, note, transform=axes.transAxes, va="top", fontsize=8)
