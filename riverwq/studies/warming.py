"""Loading what the libraries load on first use, while a study waits for its files to be read."""

import numpy as np
from matplotlib.figure import Figure

from riverwq.models import M5PRegressor
from riverwq.studies.drawing import picture_of


def warm_up() -> None:
    """A tiny fit loads the compiled tree code. A tiny figure loads the fonts and the PNG and PDF writers."""
    M5PRegressor().fit(np.eye(2), np.arange(2))
    picture_of(_tiny_figure)


def _tiny_figure() -> Figure:
    figure = Figure(figsize=(1, 1))
    figure.text(0, 0, "EC")
    return figure
