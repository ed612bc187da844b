"""Draws a table's rows and columns on two components."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.plot.layout import AxesT, Rect, figure_or_axes, single_axes
from svdimg.plot.scores import (
    label_components,
    legend_width,
    on_components,
    plot_groups,
    two_components,
)
from svdimg.plot.style import (
    BLACK,
    BLUE,
    GRAY,
    POINTS_PER_INCH,
    SMALL_SIZE,
    VERMILION,
    max_text_width,
    shorten,
    text_style,
)
from svdimg.tables.pca import TableAnalysis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_POINT_LABELS = 40
MAX_ARROWS = 15
_LONGEST_ARROW = 0.9  # as a share of the largest score
# As a share of the longest. Shorter ones would only pile their labels on the origin.
_SHORTEST_ARROW = 0.05
# Around the points, as shares of their range along x and y. Labels need room at the sides.
_MARGINS = np.array([0.2, 0.08])
_MAX_LABEL_LENGTH = 24

# In inches. The legend is taken out of the width of the axes.
_FIGURE_SIZE = (9, 6.9)
_AXES_RECT = Rect(left=1.35, bottom=0.68, width=7.3, height=6.15)
# In points.
_LABEL_GAP = 5  # from its point
_LABEL_SPACE = 3  # between two labels in a line
_LABEL_HEIGHT = 10.5
_LABEL_SHIFTS = (0, 11, -11, 22, -22)  # upwards, which are tried in turn


class _Label(NamedTuple):
    """A name to write beside a `point`, which is an x and a y in the units of the scores."""

    point: Array
    name: str
    colour: str


@with_shared_parameters
def plot_biplot(
    analysis: TableAnalysis,
    components: Sequence[int] | None = None,
    group: Sequence[str] = (),
    *,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
    title: str | None = None,
    ax: AxesT | None = None,
) -> Figure | AxesT:
    """Draw a table's rows and columns on two components, as ``svdimg table pca`` does.

    The rows are points and the columns are arrows. In a correspondence analysis the columns are
    points too, on the rows' scale.

    Parameters
    ----------
    analysis : TableAnalysis
    components : (int, int), optional
        Counted from 1. By default the first two.
    group : sequence of str, optional
        A label for each row of the scores, which gives its colour.
    rows, columns : sequence of str, optional
        Their names. By default they are numbered from 1.
    {title}
    {ax}

    Returns
    -------
    matplotlib.figure.Figure
        Or `ax`, if it was given.

    Examples
    --------
    >>> result = svdimg.table_pca([[1, 2, 0], [2, 4, 1], [3, 5, 7], [0, 1, 1]])
    >>> svdimg.plot_biplot(result, (2, 3), ["a", "a", "b", "b"]).savefig("biplot.png")
    """
    groups = _checked_names("group", group, len(analysis.scores))
    row_names = _checked_names("rows", rows, len(analysis.scores))
    column_names = _checked_names("columns", columns, len(analysis.loadings))
    components = two_components("components", components, analysis.rank)
    scores = on_components(analysis.scores, components)
    loadings = on_components(analysis.loadings, components)

    rect = _AXES_RECT._replace(width=_AXES_RECT.width - legend_width(groups))
    axes = single_axes(ax, "Biplot" if title is None else title, _FIGURE_SIZE, rect)
    axes.axhline(0, color=GRAY, linewidth=0.5)
    axes.axvline(0, color=GRAY, linewidth=0.5)
    plot_groups(axes, scores, groups)

    column_colour = BLACK if groups else VERMILION
    if analysis.method == "correspondence":
        shown = _outermost(loadings, MAX_POINT_LABELS)
        axes.plot(*loadings[shown].T, "^", color=column_colour, markeredgewidth=0)
    else:
        # Loadings are in other units than scores, so the arrows are scaled to fit among the points.
        loadings = loadings * (_LONGEST_ARROW * np.abs(scores).max() / np.abs(loadings).max())
        shown = _draw_arrows(axes, loadings, column_colour)
    _set_equal_limits(axes, np.vstack([scores, loadings[shown], [0, 0]]))
    label_components(axes, components, analysis.shares)

    labels = _labels(loadings, shown, column_names, column_colour)
    labelled_rows = _outermost(scores, MAX_POINT_LABELS)
    labels += _labels(scores, labelled_rows, row_names, GRAY if groups else BLUE)
    _place_labels(axes, labels)
    return figure_or_axes(axes, ax)


def _checked_names(parameter: str, names: Sequence[str], count: int) -> list[str]:
    """Return `names` as strings. Raise an error for `parameter` unless there are 0 or `count`."""
    strings = [str(name) for name in names]
    if len(strings) not in (0, count):
        raise SvdimgError(f"`{parameter}` must have {count} names, not {len(strings)}")
    return strings


def _outermost(points: Array, count: int) -> list[int]:
    """Return the indices of the `count` of `points` (N, 2) that are furthest from the origin."""
    distances = np.hypot(points[:, 0], points[:, 1])
    return [int(index) for index in np.argsort(-distances, kind="stable")[:count]]


def _draw_arrows(axes: Axes, tips: Array, colour: str) -> list[int]:
    """Draw arrows from the origin to the furthest of `tips` (N, 2), and return their indices."""
    lengths = np.hypot(tips[:, 0], tips[:, 1])
    min_length = _SHORTEST_ARROW * lengths.max()
    shown = [index for index in _outermost(tips, MAX_ARROWS) if lengths[index] >= min_length]
    style = {"arrowstyle": "->", "color": colour, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    for index in shown:
        axes.annotate("", tuple(tips[index]), (0, 0), arrowprops=style, **text_style())
    return shown


def _set_equal_limits(axes: Axes, points: Array) -> None:
    """Set limits that hold `points` (N, 2), with a unit as long on one axis as on the other."""
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    spans = np.ptp(points, axis=0) * (1 + 2 * _MARGINS)
    # The sides are in pixels. Both axes take the units per pixel of the one that needs more.
    sides = axes.bbox.size
    half_spans = sides * (spans / sides).max() / 2
    axes.set_xlim(centre[0] - half_spans[0], centre[0] + half_spans[0])
    axes.set_ylim(centre[1] - half_spans[1], centre[1] + half_spans[1])
    axes.set_aspect("equal", adjustable="box")


def _labels(points: Array, shown: Sequence[int], names: Sequence[str], colour: str) -> list[_Label]:
    """Return labels for the `points` at the indices `shown`, but for those with an empty name.

    With no `names` at all, the points are numbered from 1.
    """
    labels = []
    for index in shown:
        name = names[index] if names else str(index + 1)
        if name:
            labels.append(_Label(points[index], shorten(name, _MAX_LABEL_LENGTH), colour))
    return labels


def _place_labels(axes: Axes, labels: Sequence[_Label]) -> None:
    """Write each label beside its point, moved up or down if an earlier one is in the way.

    A label for which there is no room is left out.
    """
    from matplotlib.patheffects import withStroke
    from matplotlib.transforms import Bbox

    # Places on the page are in typographic points, of 1/72 inch. A label's `point` is in data
    # units.
    points_per_pixel = POINTS_PER_INCH / axes.figure.dpi
    left_edge, right_edge = axes.bbox.intervalx * points_per_pixel
    halo = [withStroke(linewidth=2, foreground="white")]
    taken: list[Bbox] = []
    for point, name, colour in labels:
        x, y = axes.transData.transform(point) * points_per_pixel
        width = POINTS_PER_INCH * max_text_width([name], SMALL_SIZE)
        # A label goes on the side away from the origin and its arrows, unless it would not fit.
        goes_left = x - width > left_edge if point[0] < 0 else x + width > right_edge
        left = x - _LABEL_GAP - width if goes_left else x + _LABEL_GAP
        for shift in _LABEL_SHIFTS:
            box = Bbox.from_bounds(left, y + shift, width + _LABEL_SPACE, _LABEL_HEIGHT)
            if box.count_overlaps(taken):
                continue
            taken.append(box)
            axes.annotate(
                name,
                tuple(point),
                (-_LABEL_GAP if goes_left else _LABEL_GAP, shift),
                textcoords="offset points",
                ha="right" if goes_left else "left",
                va="center",
                path_effects=halo,
                **text_style(SMALL_SIZE, colour),
            )
            break
