"""Plots scores on two components, with a colour and a marker for each group of samples."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import count_text, share_text
from svdimg.errors import SvdimgError
from svdimg.plot.layout import add_legend, label_axis
from svdimg.plot.style import BLACK, COLOURS, ORANGE, SKY_BLUE, SMALL_SIZE, max_text_width, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_BROWN = "#8C6D31"
_GROUP_STYLES = [
    {"color": colour, "marker": marker}
    for marker in "o^sDv"
    for colour in (*COLOURS, ORANGE, SKY_BLUE, BLACK, _BROWN)
]
_OTHERS_STYLE = {"color": "#cccccc", "marker": "o"}  # for the smallest groups, if there are more
_POINT_STYLE = {"linestyle": "", "markersize": 6.5, "markeredgewidth": 0, "alpha": 0.85}
_CROWDED_STYLE = _POINT_STYLE | {"markersize": 3, "alpha": 0.3}
# With more points than this, they are small and faint, and a PDF or SVG holds them as a picture.
_MAX_UNCROWDED = 2000
# With this many in a group, only one is drawn in each cell of a fine grid.
_MIN_THINNED = 20_000
_THINNING_CELLS = 300  # along each axis, which makes a cell smaller than a marker

_MAX_TICK_INTERVALS = 6  # more long numbers would meet beside a wide legend
_MAX_LABEL_LENGTH = 16
_LEGEND_ROWS = 21
_LEGEND_HANDLE_WIDTH = 0.42  # in inches, with the gaps on both sides
_LEGEND_GAP = 0.1  # in inches


def two_components(name: str, asked: Sequence[int] | None, rank: int) -> Sequence[int]:
    """Return the two components to plot, counted from 1: those `asked` for, or the first two.

    They must not exceed `rank`. `name` is the parameter that the error message blames.
    """
    if asked is None:
        return (1, 2)
    if len(asked) != 2 or not 0 < min(asked) <= max(asked) <= rank:
        raise SvdimgError(f"`{name}` must be two components from 1 to {rank}, the rank")
    return asked


def on_components(values: Array, components: Sequence[int]) -> Array:
    """Return the columns `components`, counted from 1, of `values` (N, rank).

    A component above the rank, such as the second of a model of rank 1, is all zeros.
    """
    points = np.zeros((len(values), len(components)))
    for column, component in enumerate(components):
        if component <= values.shape[1]:
            points[:, column] = values[:, component - 1]
    return points


def label_components(axes: Axes, components: Sequence[int], shares: Array) -> None:
    """Label the x and y axes with their `components`, from 1, and their `shares` of the variance.

    `shares` has one for each component that there is. An axis that has none gets no numbers.
    """
    from matplotlib.ticker import MaxNLocator

    for axis, component in zip((axes.xaxis, axes.yaxis), components, strict=True):
        if component <= len(shares):
            label_axis(axis, f"Component {component} ({share_text(shares[component - 1])})")
            axis.set_major_locator(MaxNLocator(_MAX_TICK_INTERVALS, steps=[1, 2, 5, 10]))
        else:
            axis.set_ticks([])


def legend_width(groups: Sequence[str]) -> float:
    """Return the inches that `plot_groups` needs at the right of its axes for the legend."""
    labels = _legend_labels(groups)
    if not labels:
        return 0
    column_width = _LEGEND_HANDLE_WIDTH + max_text_width(labels, SMALL_SIZE)
    return _LEGEND_GAP + math.ceil(len(labels) / _LEGEND_ROWS) * column_width


def plot_groups(axes: Axes, points: Array, groups: Sequence[str]) -> None:
    """Plot `points` (N, 2), with a legend of their `groups` at the right of the axes.

    `groups` has the name of each point's group, or is empty. Beyond 40, the smallest are gray.
    """
    point_style = _CROWDED_STYLE if len(points) > _MAX_UNCROWDED else _POINT_STYLE
    if not groups:
        _plot_points(axes, points, point_style | _GROUP_STYLES[0])
        return

    largest = _largest_groups(groups)
    numbers = {name: number for number, name in enumerate(largest)}
    group_of_point = np.array([numbers.get(name, len(largest)) for name in groups])
    # The other groups, if there are any, come last in the legend and lie behind the rest.
    styles: list[dict[str, Any]] = [*_GROUP_STYLES[: len(largest)], _OTHERS_STYLE | {"zorder": 1}]
    handles = []
    for number, label in enumerate(_legend_labels(groups)):
        style = point_style | styles[number] | {"label": label}
        handles.append(_plot_points(axes, points[group_of_point == number], style))

    legend = add_legend(
        axes,
        handles,
        SMALL_SIZE,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=math.ceil(len(handles) / _LEGEND_ROWS),
        handlelength=1,
        handletextpad=0.6,
        columnspacing=1.2,
        labelspacing=0.8,
    )
    for handle in legend.get_lines():  # faint points would not show their colours
        handle.set(alpha=1, markersize=6)


def _largest_groups(groups: Sequence[str]) -> list[str]:
    """Return the names of the groups that get a style of their own, as they first appear."""
    sizes = Counter(groups)
    largest = {name for name, _ in sizes.most_common(len(_GROUP_STYLES))}
    return [name for name in sizes if name in largest]


def _legend_labels(groups: Sequence[str]) -> list[str]:
    """Return a label for each of the largest groups, and one for any others together."""
    labels = [shorten(name, _MAX_LABEL_LENGTH) or "(none)" for name in _largest_groups(groups)]
    other_count = len(set(groups)) - len(labels)
    if other_count:
        labels.append(count_text(other_count, "other"))
    return labels


def _plot_points(axes: Axes, points: Array, style: dict[str, Any]) -> Line2D:
    """Plot `points` (N, 2) with the keywords `style`, leaving out any that would be hidden."""
    if len(points) >= _MIN_THINNED:
        # Keep one point in each cell of a grid that is finer than a marker.
        spans = np.ptp(points, axis=0)
        spans[spans == 0] = 1
        cells = np.rint((points - points.min(axis=0)) / spans * _THINNING_CELLS)
        cell_numbers = cells[:, 0] + cells[:, 1] * (_THINNING_CELLS + 1)
        _, first_in_cell = np.unique(cell_numbers, return_index=True)
        points = points[first_in_cell]
    [line] = axes.plot(points[:, 0], points[:, 1], rasterized=len(points) > _MAX_UNCROWDED, **style)
    return line
