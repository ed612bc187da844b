"""Draws a grid of captioned pictures, such as a montage or a set of eigenfaces."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.plot.layout import TITLE_HEIGHT, Rect, add_image_axes, new_figure
from svdimg.plot.style import BLACK, GRAY, LIGHT_GRAY, POINTS_PER_INCH, TEXT_SIZE, text_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Lengths, in inches.
_SLIDE_WIDTH = 13.3
_SLIDE_HEIGHT = 7.5
_MIN_FIGURE_WIDTH = 7
_GAP = 0.14
_LINE_HEIGHT = 0.23
_CHARACTER_WIDTH = 0.088
_MIN_PICTURE_SIDE = 1.2  # of its longer side. Many pictures make the figure taller than a slide.
_MAX_PICTURE_HEIGHT = 3.5  # where the number of columns is given

_DETAILS_SIZE = 11  # in points
_MAX_ASPECT = 20  # a thinner picture is stretched, so that it can be seen
# Full rows look better, and are worth this much of the pictures' width.
_RAGGED_ROW_PENALTY = 0.15
# The strips for singular vectors, as a share of the picture's longer side.
_STRIP_SHARE = 0.22
_VECTOR_AMPLITUDE = 0.42  # as a share of the strip
_RGB_COLOURS = ("#dd2222", "#009922", "#1155dd")


@dataclass(frozen=True, eq=False)
class Panel:
    """One captioned picture of a figure or an animation.

    Attributes
    ----------
    pixels : ndarray
        8-bit, gray or RGB.
    heading : str
        The first line of the caption.
    details : sequence of str
        Its further lines.
    outline : (left, top, width, height), optional
        A rectangle to draw on the picture, in shares of its width and height.
    vectors : (ndarray, ndarray), optional
        Singular vectors to plot down its left side and across its top, with a column a channel.
    """

    pixels: Array
    heading: str = ""
    details: Sequence[str] = ()
    outline: tuple[float, float, float, float] | None = None
    vectors: tuple[Array, Array] | None = None


def draw_grid(panels: Sequence[Panel], title: str, columns: int | None = None) -> Figure:
    """Draw `panels` of one shape in rows, each in its own axes, in a figure about a slide's size.

    By default the number of `columns` is the one at which the pictures come out largest.
    """
    pixel_rows, pixel_columns = panels[0].pixels.shape[:2]
    picture_aspect = min(max(pixel_columns / pixel_rows, 1 / _MAX_ASPECT), _MAX_ASPECT)
    # Singular vectors are plotted in strips left of a picture and above it. `strip_share` is their
    # thickness in heights of the picture. `aspect`, `width` and `height` include the strips.
    strip_share = _STRIP_SHARE * max(picture_aspect, 1) if panels[0].vectors else 0
    aspect = (picture_aspect + strip_share) / (1 + strip_share)

    caption_lines = 1 + max(len(panel.details) for panel in panels)
    caption_height = caption_lines * _LINE_HEIGHT + 1.5 * _GAP
    longest_line = max(len(line) for panel in panels for line in (panel.heading, *panel.details))
    caption_width = longest_line * _CHARACTER_WIDTH

    if columns:
        width = min(_SLIDE_WIDTH / columns - _GAP, _MAX_PICTURE_HEIGHT * aspect)
    else:
        columns, width = _best_columns(len(panels), aspect, caption_width, caption_height)
    height = width / aspect
    strip = height * strip_share / (1 + strip_share)
    column_pitch = max(width, caption_width) + _GAP
    row_pitch = height + caption_height

    grid_width = max(columns * column_pitch + _GAP, _MIN_FIGURE_WIDTH)
    grid_height = math.ceil(len(panels) / columns) * row_pitch
    if not panels[-1].heading:  # the last row has no captions to leave room for
        grid_height -= caption_height - _GAP
    figure = new_figure(grid_width, grid_height, title)
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        panels_in_row = min(columns, len(panels) - row * columns)  # a short row is centred
        centre = grid_width / 2 + (column - (panels_in_row - 1) / 2) * column_pitch
        bottom = grid_height - row * row_pitch - height
        rect = Rect(centre - width / 2 + strip, bottom, width - strip, height - strip)
        _draw_panel(figure, panel, rect, strip)
    return figure


def _best_columns(
    count: int, aspect: float, caption_width: float, caption_height: float
) -> tuple[int, float]:
    """Return the number of columns at which `count` pictures on a slide are widest, and that width.

    `aspect` is a picture's width over its height. Lengths are in inches.
    """

    def picture_width(columns: int) -> float:
        """Return the widest that the pictures can be in that many columns."""
        row_height = (_SLIDE_HEIGHT - TITLE_HEIGHT) / math.ceil(count / columns)
        return min(_SLIDE_WIDTH / columns - _GAP, (row_height - caption_height) * aspect)

    def merit(columns: int) -> float:
        """Return the pictures' width, less a penalty if the last row is not full."""
        penalty = _RAGGED_ROW_PENALTY if count % columns else 0
        return picture_width(columns) * (1 - penalty)

    max_columns = min(count, int(_SLIDE_WIDTH / (caption_width + _GAP)))
    columns = max(range(1, max_columns + 1), key=merit)
    return columns, max(picture_width(columns), _MIN_PICTURE_SIDE * min(aspect, 1))


def _draw_panel(figure: Figure, panel: Panel, rect: Rect, strip: float) -> None:
    """Draw `panel` with its picture over `rect`, and any vectors in strips `strip` inches wide."""
    axes = add_image_axes(figure, rect, panel.pixels)
    set_caption(axes, panel.heading, fontweight="bold")
    for number, line in enumerate(panel.details, 1):
        drop = (number + 0.75) * _LINE_HEIGHT * POINTS_PER_INCH
        axes.annotate(
            line,
            (0.5, 0),
            (0, -drop),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="center",
            va="center",
            **text_style(_DETAILS_SIZE, GRAY),
        )
    if panel.vectors:
        down, across = panel.vectors
        _draw_vector(axes, down, strip / rect.width, is_vertical=True)
        _draw_vector(axes, across, strip / rect.height, is_vertical=False)
    if panel.outline:
        left, top, width, height = panel.outline
        x = left + width * np.array([0, 1, 1, 0, 0])
        # The outline's top counts downwards, and the axes' y upwards.
        y = 1 - top - height * np.array([0, 0, 1, 1, 0])
        axes.plot(x, y, color="yellow", linewidth=1.5, transform=axes.transAxes)


def set_caption(
    axes: Axes, caption: str, size: float = TEXT_SIZE, fontweight: str = "normal"
) -> None:
    """Make `caption` the title of `axes`, and put it below them, in letters of `size` points."""
    axes.set_title(caption, y=0, pad=-size / 2, va="top", fontweight=fontweight, **text_style(size))


def _draw_vector(axes: Axes, vector: Array, strip: float, is_vertical: bool) -> None:
    """Plot a singular vector (length, channels) in a strip left of the picture, or above it.

    `strip` is the strip's thickness, as a share of the picture's side across it.
    """
    positions = (np.arange(len(vector)) + 0.5) / len(vector)
    channels = vector.T * (_VECTOR_AMPLITUDE * strip / np.abs(vector).max())
    colours = _RGB_COLOURS if len(channels) == len(_RGB_COLOURS) else (BLACK,)
    zero_line = (np.zeros(len(vector)), LIGHT_GRAY)
    for values, colour in (zero_line, *zip(channels, colours, strict=True)):
        distances = strip / 2 + values  # from the picture's edge
        points = (-distances, 1 - positions) if is_vertical else (positions, 1 + distances)
        axes.plot(*points, color=colour, linewidth=0.7, transform=axes.transAxes, clip_on=False)
