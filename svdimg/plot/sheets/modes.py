"""A stack's mean beside its singular values, and its first modes beside their time courses."""

from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.linalg.rules import Spectrum
from svdimg.plot.sheets.marks import COLOURS, GRAY, PALE, POINTS_AN_INCH, Box, Pen, Raster, Text
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.plot import Plot, count_axis, limits, number_axis
from svdimg.plot.sheets.sheet import TITLE_HEIGHT, Sheet

# In inches.
_WIDTH, _ROW, _TALL, _PICTURE, _MIDDLE = 11, 1.95, 1.4, 2.8, 1.6
_MAX_VALUES = 50


def _bars(box: Box, values: Array, rank: int) -> Plot:
    x, y = count_axis(len(values)), number_axis(0, 1.25 * float(values[0]) or 1, most=4)
    plot = Plot(box, x, y, label_size=10)
    width = 0.8 * POINTS_AN_INCH * box[2] / (x.high - x.low)
    for number, value in enumerate(values, 1):
        plot.draw(number, [0, value], Pen(COLOURS[0] if number <= rank else PALE, width))
    note = f"Singular values: {rank} kept"
    plot.texts.append(Text((x.high, y.high), note, align="right", nudge=(0, -7)))
    return plot


def _course(box: Box, scores: Array, title: str) -> Plot:
    x, y = count_axis(len(scores), title), number_axis(*limits(scores), most=4)
    plot = Plot(box, x, y, label_size=10)
    plot.rule_across(0, Pen(GRAY, 0.5))
    plot.draw(np.arange(1, len(scores) + 1), scores, Pen(COLOURS[0]))
    return plot


def draw_modes(panels: Sequence[Panel], scores: Array, spectrum: Spectrum) -> Sheet:
    """The first of `panels` is the mean, and `scores` is (frames, rank)."""
    title = "The mean, and each mode beside its time course"
    sheet = Sheet.titled(_WIDTH, TITLE_HEIGHT + _ROW * len(panels), title)
    for row, panel in enumerate(panels):
        top, shape = TITLE_HEIGHT + _ROW * row, np.array(panel.pixels.shape[:2])
        height, width = shape * min(_TALL / shape[0], _PICTURE / shape[1])
        place = (_MIDDLE - width / 2, top + (_TALL - height) / 2, width, height)
        sheet.rasters.append(Raster(panel.pixels, place))
        label = ": ".join([panel.heading, *panel.details])
        sheet.texts.append(Text((_MIDDLE, top + _TALL + 0.2), label))
        box = (4.3, top, 6.4, _TALL)
        if row == 0:
            plot = _bars(box, spectrum.singular_values[:_MAX_VALUES], scores.shape[1])
        else:
            plot = _course(box, scores[:, row - 1], "Frame" if row == len(panels) - 1 else "")
        sheet.plots.append(plot)
    return sheet
