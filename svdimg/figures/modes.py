"""A stack's mean beside its singular values, and its first modes beside their time courses."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from svdimg.arrays import Array
from svdimg.figures.canvas import COLOURS, GRAY, house_style, titled_figure
from svdimg.figures.panel import Panel
from svdimg.lowrank.rules import Spectrum

# In inches.
_WIDTH, _ROW, _GAP, _TITLE, _PICTURE = 11, 1.95, 0.55, 0.6, 2.8
_MOST_VALUES = 50


def draw_modes(panels: Sequence[Panel], scores: Array, spectrum: Spectrum) -> Figure:
    """The first of `panels` is the mean, and `scores` is (frames, rank)."""
    height, rank = _TITLE + _ROW * len(panels), scores.shape[1]
    with house_style():
        figure = titled_figure(_WIDTH, height, "The mean, and each mode beside its time course")
        for row, panel in enumerate(panels):
            bottom, tall = (
                (height - _TITLE - _ROW * (row + 1) + _GAP) / height,
                (_ROW - _GAP) / height,
            )
            picture = figure.add_axes((0.2 / _WIDTH, bottom, _PICTURE / _WIDTH, tall))
            picture.imshow(panel.pixels, "gray", vmin=0, vmax=255)
            picture.set_axis_off()
            label = ": ".join([panel.heading, *panel.details])
            figure.text((0.2 + _PICTURE / 2) / _WIDTH, bottom - 0.25 / height, label, ha="center")
            axes = figure.add_axes((0.39, bottom, 0.58, tall))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.tick_params(labelsize=10)
            if row:
                axes.axhline(0, color=GRAY, lw=0.5)
                axes.plot(np.arange(1, len(scores) + 1), scores[:, row - 1], color=COLOURS[0])
                axes.set_xlabel("Frame" if row == len(panels) - 1 else "", size=10)
                continue
            values = spectrum.singular_values[:_MOST_VALUES]
            colours = [COLOURS[0] if index < rank else "#bbbbbb" for index in range(len(values))]
            axes.bar(np.arange(1, len(values) + 1), values, color=colours)
            axes.margins(y=0.25)
            axes.text(
                1,
                1,
                f"Singular values: {rank} kept",
                ha="right",
                va="top",
                transform=axes.transAxes,
            )
    return figure
