"""Makes figures, axes and legends at fixed places.

matplotlib's automatic layouts draw a figure several times over, so the places are worked out
beforehand. All lengths are in inches.
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from svdimg._shared.arrays import Array
from svdimg._shared.units import printable
from svdimg.plot.style import (
    BLACK,
    GRAY,
    TEXT_SIZE,
    TITLE_SIZE,
    max_text_width,
    plain_text,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

# A function that takes `ax` returns those axes if they are given, and otherwise a new figure.
AxesT = TypeVar("AxesT", bound="Axes")

_TOP_MARGIN = 0.16
_TITLE_LINE_HEIGHT = 0.27
_BELOW_TITLE = 0.17
_TITLE_SHARE_OF_WIDTH = 0.94
# What a title of one line takes of a figure's height.
TITLE_HEIGHT = _TOP_MARGIN + _TITLE_LINE_HEIGHT + _BELOW_TITLE


class Rect(NamedTuple):
    """A rectangle in a figure, in inches from the figure's bottom left corner."""

    left: float
    bottom: float
    width: float
    height: float


def new_figure(width: float, height: float, title: str) -> Figure:
    """Return a figure with an empty area of `width` by `height`, and `title` above that.

    The figure is taller by the lines that the title needs. An empty title is left out.
    """
    from svdimg.plot.display import open_figure

    lines = _wrap_title(title, _TITLE_SHARE_OF_WIDTH * width)
    if not lines:
        return open_figure(width, height + _TOP_MARGIN)
    full_height = height + _BELOW_TITLE + len(lines) * _TITLE_LINE_HEIGHT + _TOP_MARGIN
    figure = open_figure(width, full_height)
    top = 1 - _TOP_MARGIN / full_height
    figure.suptitle("\n".join(lines), y=top, **text_style(TITLE_SIZE))
    return figure


def _wrap_title(title: str, width: float) -> list[str]:
    """Split `title` into lines no wider than `width`, and escape its control characters."""
    wrapped = []
    for line in map(printable, title.splitlines()):
        pieces = [line]
        max_length = len(line)
        while max_length > 1 and max_text_width(pieces, TITLE_SIZE) > width:
            # Letters differ in width, so try a tenth fewer until all the pieces fit.
            max_length = max_length * 9 // 10
            pieces = textwrap.wrap(line, max_length)
        wrapped.extend(pieces)
    return wrapped


def _add_axes(figure: Figure, rect: Rect) -> Axes:
    """Add axes that cover `rect` to the figure."""
    width, height = figure.get_size_inches()
    return figure.add_axes(
        (rect.left / width, rect.bottom / height, rect.width / width, rect.height / height)
    )


def add_image_axes(figure: Figure, rect: Rect, pixels: Array) -> Axes:
    """Add axes with no frame that show 8-bit gray or RGB `pixels`, stretched over `rect`."""
    from svdimg.plot.image_artist import FastImage

    axes = _add_axes(figure, rect)
    axes.set_axis_off()
    image = FastImage(axes, cmap="gray", origin="upper", interpolation="antialiased")
    image.set_data(pixels)
    image.set_clim(0, 255)
    axes.add_image(image)
    image.set_extent(image.get_extent())  # setting it fits the limits of the axes to the image
    axes.set_box_aspect(rect.height / rect.width)  # keeps the shape when a window is resized
    return axes


def add_plot_axes(figure: Figure, rect: Rect, tick_size: float = TEXT_SIZE) -> Axes:
    """Add axes for a plot, with a frame on two sides and tick labels of `tick_size` points."""
    axes = _add_axes(figure, rect)
    axes.set_facecolor("white")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(BLACK)
    axes.tick_params(colors=BLACK, labelsize=tick_size, grid_color=GRAY, grid_alpha=0.15)
    for axis in (axes.xaxis, axes.yaxis):
        # Later ticks copy the first. With LaTeX, a label such as "20%" would lose its sign.
        axis.get_major_ticks(1)[0].label1.set_usetex(False)
        axis.get_offset_text().set(usetex=False, color=BLACK)
        axis.label.set(**text_style())
    return axes


def single_axes(ax: Axes | None, title: str, size: tuple[float, float], rect: Rect) -> Axes:
    """Return the axes for a plot of one panel, with its `title`.

    They are the caller's `ax` if that is given. Otherwise they cover `rect` in a new figure, whose
    width and height below the title are `size`.
    """
    if ax is None:
        return add_plot_axes(new_figure(*size, title), rect)
    ax.set_title(title, **plain_text())
    return ax


def figure_or_axes(axes: Axes, ax: AxesT | None) -> Figure | AxesT:
    """Return the caller's `ax` if it was given, or else the figure that was made for `axes`.

    Returning the caller's own figure would make Jupyter show it twice.
    """
    if ax is not None:
        return ax
    return cast("Figure", axes.figure)


def label_axis(axis: Axis, label: str) -> None:
    """Write `label` along `axis` as plain text."""
    axis.set_label_text(label, **plain_text())


def use_integer_ticks(axis: Axis) -> None:
    """Put the ticks of `axis` at whole numbers only, as for ranks or frames."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")


def add_legend(
    parent: Figure | Axes, handles: Sequence[Artist], size: float, **placement: Any
) -> Legend:
    """Add a legend of the labels of `handles`, as plain text of `size` points.

    `placement` are keywords of matplotlib's `legend`.
    """
    # matplotlib 3.9 leaves out a label that starts with "_", so the labels are set afterwards.
    placeholders = [" "] * len(handles)
    legend = parent.legend(handles, placeholders, fontsize=size, frameon=False, **placement)
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), **text_style(size))
    return legend
