"""Draws a stack's mean beside its singular values, and its modes beside their time courses."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import share_text
from svdimg.image.dtypes import stored_as
from svdimg.image.layers import magnitude_quantile, signed_to_gray
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.image.resize import PREVIEW_SIDE, limited, preview
from svdimg.plot.grid import Panel, set_caption
from svdimg.plot.layout import (
    Rect,
    add_image_axes,
    add_plot_axes,
    label_axis,
    new_figure,
    use_integer_ticks,
)
from svdimg.plot.style import BLUE, GRAY, LIGHT_GRAY, SMALL_SIZE, text_style
from svdimg.restore.stack.result import LowRankStack

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_MODES_DRAWN = 6
_MAX_BARS = 50
_MODE_QUANTILE = 0.999  # the share of a mode's values that lie between black and white
# Lengths, in inches.
_FIGURE_WIDTH = 11
_ROW_PITCH = 1.95
_ROW_HEIGHT = 1.4
_MAX_PICTURE_WIDTH = 2.8
_PICTURE_CENTRE = 1.6
_PLOT_LEFT = 4.3
_PLOT_WIDTH = 6.4


@with_shared_parameters
def plot_modes(result: LowRankStack, *, title: str | None = None) -> Figure:
    """Draw a stack's mean and first modes beside their time courses, as ``--components`` does.

    Parameters
    ----------
    result : LowRankStack
        From `stack`.
    {title}

    Returns
    -------
    matplotlib.figure.Figure
        With two Axes in each row: a picture and a plot.

    Examples
    --------
    >>> svdimg.plot_modes(svdimg.stack("faces/s5", rank=3)).savefig("modes.png")
    """
    panels = [_mean_panel(result), *_mode_panels(result)]
    if title is None:
        title = "The mean, and each mode beside its time course"

    height = _ROW_PITCH * len(panels)
    figure = new_figure(_FIGURE_WIDTH, height, title)
    for row, panel in enumerate(panels):
        bottom = height - row * _ROW_PITCH - _ROW_HEIGHT
        picture_axes = add_image_axes(figure, _picture_rect(panel.pixels, bottom), panel.pixels)
        set_caption(picture_axes, panel.heading)
        axes = add_plot_axes(figure, Rect(_PLOT_LEFT, bottom, _PLOT_WIDTH, _ROW_HEIGHT), SMALL_SIZE)
        axes.margins(x=0.025)
        use_integer_ticks(axes.xaxis)
        if row == 0:
            _plot_singular_values(axes, result.spectrum.singular_values[:_MAX_BARS], result.rank)
        else:
            _plot_time_course(axes, result.scores[:, row - 1])
    # `axes` is the bottom plot. With no modes it shows the singular values, and not frames.
    if result.rank:
        label_axis(axes.xaxis, "Frame")
    return figure


def _mean_panel(result: LowRankStack) -> Panel:
    """Return the mean frame of a stack, shown as its frames are."""
    mean = result.mean_picture
    planes = _most_varied_slice(mean.pixels, len(mean.axes))
    pixels = stored_as(result.picture.dtype, planes[..., 0] if planes.shape[2] == 1 else planes)
    metadata = Metadata().with_inversion(result.original.metadata.is_inverted)
    return Panel(preview(Picture(pixels, metadata)), "Mean")


def _mode_panels(result: LowRankStack) -> list[Panel]:
    """Return the first modes of a stack, with zero as gray and each one's share of the variance.

    A mode is a principal component of the frames, and has the shape of one frame.
    """
    if not result.rank:
        return []
    modes = replace(result, modes=result.modes[:MAX_MODES_DRAWN]).modes_picture
    shares = result.spectrum.own_variances
    panels = []
    for index, mode in enumerate(modes.pixels):
        planes = _most_varied_slice(mode, len(modes.axes) - 1)  # the first axis counted the modes
        pixels = limited(
            signed_to_gray(planes, magnitude_quantile(planes, _MODE_QUANTILE)), PREVIEW_SIDE
        )
        panels.append(Panel(pixels, f"Mode {index + 1}: {share_text(shares[index])}"))
    return panels


def _most_varied_slice(frame: Array, leading_axes: int) -> Array:
    """Return the slice or channel of `frame` that has the greatest variance, as (H, W, planes).

    A frame of a hyperstack has a number of `leading_axes`, such as Z and C, before its rows.
    """
    height, width = frame.shape[leading_axes : leading_axes + 2]
    slices = frame.reshape(math.prod(frame.shape[:leading_axes]), height, width, -1)
    return np.asarray(slices[slices.var(axis=(1, 2, 3)).argmax()])


def _picture_rect(pixels: Array, row_bottom: float) -> Rect:
    """Return the largest place for `pixels` in the row whose bottom is at `row_bottom` inches."""
    rows, columns = pixels.shape[:2]
    inches_per_pixel = min(_ROW_HEIGHT / rows, _MAX_PICTURE_WIDTH / columns)
    width = columns * inches_per_pixel
    height = rows * inches_per_pixel
    return Rect(_PICTURE_CENTRE - width / 2, row_bottom + (_ROW_HEIGHT - height) / 2, width, height)


def _plot_singular_values(axes: Axes, values: Array, rank: int) -> None:
    """Draw singular `values` as bars, of which the first `rank` are in colour."""
    numbers = np.arange(1, len(values) + 1)
    axes.bar(numbers, values, color=[BLUE if number <= rank else LIGHT_GRAY for number in numbers])
    axes.set_ylim(0, 1.25 * float(values[0]) or 1)  # with room for the note
    note = f"Singular values: {rank} kept"
    axes.text(1, 1, note, ha="right", va="top", transform=axes.transAxes, **text_style())


def _plot_time_course(axes: Axes, scores: Array) -> None:
    """Plot one mode's `scores` against the number of the frame, from 1."""
    axes.axhline(0, color=GRAY, linewidth=0.5)
    axes.plot(np.arange(1, len(scores) + 1), scores, color=BLUE, linewidth=1.5)
