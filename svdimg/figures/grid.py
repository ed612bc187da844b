"""A grid of labelled pictures: montages, eigenfaces and reconstructions."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from svdimg.arrays import Array
from svdimg.figures.canvas import GRAY, INK, house_style, titled_figure
from svdimg.figures.panel import Panel

# In inches.
_GAP, _TITLE, _LINE = 0.14, 0.6, 0.23
_SLIDE_WIDTH, _SLIDE_HEIGHT = 13.3, 7.5
_WIDTH_PER_CHARACTER = 0.088
_BAND = 0.22  # for singular vectors, as a share of the picture's longer side
_CHANNELS = ("#dd2222", "#009922", "#1155dd")


def _draw_vectors(
    axes: Axes, down: Array, across: Array, box: Sequence[float], band: float
) -> None:
    """In a `band` along the left and the top of `box`: left, right, bottom and top."""
    left, right, bottom, top = box
    for vector, start, end, edge in ((down, top, bottom, left), (across, left, right, top)):
        along = start + (end - start) * (np.arange(len(vector)) + 0.5) / len(vector)
        zero = np.full(len(vector), edge - band / 2)
        heights = zero - vector.T * (0.42 * band / np.abs(vector).max())
        colours = _CHANNELS if len(heights) == 3 else (INK,)
        for line, colour in ((zero, "#bbbbbb"), *zip(heights, colours, strict=True)):
            axes.plot(*((line, along) if vector is down else (along, line)), color=colour, lw=0.7)


def _best_columns(count: int, aspect: float, caption: float, narrowest: float) -> tuple[int, float]:
    """The column count at which pictures come out widest on a slide, and that width."""

    def width(columns: int) -> float:
        tallest = (_SLIDE_HEIGHT - _TITLE) / math.ceil(count / columns) - caption
        return min(_SLIDE_WIDTH / columns - _GAP, tallest * aspect)

    fitting = min(count, int(_SLIDE_WIDTH / (narrowest + _GAP)))
    # Full rows look better, and are worth a little size.
    columns = max(range(1, fitting + 1), key=lambda c: width(c) * (0.85 if count % c else 1))
    return columns, max(width(columns), min(1.2, 1.2 * aspect))


def draw_grid(panels: Sequence[Panel], title: str, columns: int = 0) -> Figure:
    rows_of_pixels, columns_of_pixels = panels[0].pixels.shape[:2]
    aspect = min(max(columns_of_pixels / rows_of_pixels, 1 / 20), 20)
    margin = _BAND * max(aspect, 1) if panels[0].vectors else 0  # in heights of the picture
    aspect = (aspect + margin) / (1 + margin)
    caption = _LINE * (1 + max(len(panel.details) for panel in panels)) + 1.5 * _GAP
    longest = max(len(line) for panel in panels for line in (panel.heading, *panel.details))
    narrowest = longest * _WIDTH_PER_CHARACTER
    if columns:
        width = min(_SLIDE_WIDTH / columns - _GAP, 3.5 * aspect)
    else:
        columns, width = _best_columns(len(panels), aspect, caption, narrowest)
    height, pitch = width / aspect, max(width, narrowest) + _GAP
    total_width = max(columns * pitch + _GAP, 7)
    total_height = _TITLE + math.ceil(len(panels) / columns) * (height + caption)
    total_height -= 0 if panels[-1].heading else caption - _GAP
    with house_style():
        figure = titled_figure(total_width, total_height, title)
        # One set of axes in inches is many times faster than one for each panel.
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        for index, panel in enumerate(panels):
            row, column = divmod(index, columns)
            middle = (
                total_width / 2
                + (column - (min(columns, len(panels) - row * columns) - 1) / 2) * pitch
            )
            bottom = _TITLE + row * (height + caption) + height
            extent = (middle - width / 2, middle + width / 2, bottom, bottom - height)
            if panel.vectors:
                band = height * margin / (1 + margin)
                extent = (extent[0] + band, extent[1], extent[2], extent[3] + band)
                _draw_vectors(axes, *panel.vectors, extent, band)
            axes.imshow(panel.pixels, "gray", vmin=0, vmax=255, extent=extent, aspect="auto")
            if panel.outline:
                left, top, wide, tall = np.multiply(panel.outline, (width, height) * 2)
                corner = (extent[0] + left, extent[3] + top)
                axes.add_patch(Rectangle(corner, wide, tall, fill=False, color="yellow", lw=1.5))
            axes.text(middle, bottom + _LINE, panel.heading, ha="center", weight="bold")
            for line, text in enumerate(panel.details, 2):
                axes.text(middle, bottom + line * _LINE, text, ha="center", size=11, color=GRAY)
        axes.set(xlim=(0, total_width), ylim=(total_height, 0))
    return figure
