"""A table's rows and columns on its first two components."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svdimg.arrays import Array
from svdimg.figures.canvas import COLOURS, GRAY, house_style, titled_figure
from svdimg.tables.analysis import TableAnalysis
from svdimg.units import printable, share_text

MOST_ROW_LABELS, MOST_COLUMNS = 40, 15
_LEFT, _RIGHT = 85, 640  # in points
# As a share of the longest. Shorter ones would only pile their labels on the origin.
_SHORTEST_ARROW = 0.05


def _first_two(components: Array) -> Array:
    """The second is zero where there is only one."""
    return np.pad(components[:, :2], ((0, 0), (0, 1)))[:, :2]


def _outermost(points: Array, count: int) -> list[int]:
    return [int(index) for index in np.argsort(-np.hypot(*points.T), kind="stable")[:count]]


def _label(axes: Axes, labels: Sequence[tuple[Array, str, str]]) -> None:
    """Each beside its point, moved up or down a little where that place is taken."""
    taken: list[tuple[float, float, float]] = []
    for point, name, colour in labels:
        text = printable(name if len(name) <= 24 else f"{name[:23]}…")
        x, y = axes.transData.transform(point) * 72 / axes.figure.dpi
        width = 5.8 * len(text)
        # Away from the origin, and so from the arrows, unless that leaves the figure.
        is_left = x - width > _LEFT if point[0] < 0 else x + width > _RIGHT
        start = x - 5 - width if is_left else x + 5
        for lift in (0, 11, -11, 22, -22):
            if not any(
                start < right and left < start + width and abs(y + lift - level) < 10.5
                for left, right, level in taken
            ):
                taken.append((start, start + width, y + lift))
                style = {
                    "color": colour,
                    "size": 10,
                    "ha": "right" if is_left else "left",
                    "va": "center",
                }
                offset = (-5 if is_left else 5, lift)
                axes.annotate(
                    text, tuple(point), offset, textcoords="offset points", parse_math=False
                ).set(**style)
                break


def draw_biplot(
    analysis: TableAnalysis,
    rows: Sequence[str],
    columns: Sequence[str],
    title: str,
    *,
    one_map: bool,
) -> Figure:
    """With `one_map` the columns are points on the rows' scale; otherwise they are directions."""
    points, tips = _first_two(analysis.scores), _first_two(analysis.loadings)
    shown = _outermost(tips, MOST_ROW_LABELS if one_map else MOST_COLUMNS)
    if not one_map:
        tips = tips * (0.9 * np.abs(points).max() / np.abs(tips).max())
        lengths = np.hypot(*tips.T)
        shown = [index for index in shown if lengths[index] >= _SHORTEST_ARROW * lengths.max()]
    with house_style():
        figure = titled_figure(9, 7.5, title)
        axes = figure.add_axes((0.12, 0.09, 0.84, 0.82))
        axes.axhline(0, color=GRAY, lw=0.5)
        axes.axvline(0, color=GRAY, lw=0.5)
        axes.scatter(
            points[:, 0],
            points[:, 1],
            s=28 if len(points) < 300 else 6,
            color=COLOURS[0],
            alpha=0.7,
            lw=0,
        )
        if one_map:
            axes.scatter(tips[shown, 0], tips[shown, 1], marker="^", color=COLOURS[1], s=36)
        else:
            axes.update_datalim(tips[shown])
            for tip in tips[shown]:
                arrow = {"arrowstyle": "->", "color": COLOURS[1]}
                axes.annotate("", tuple(tip), (0, 0), arrowprops=arrow)
        names = [f"Component {i + 1} ({share_text(s)})" for i, s in enumerate(analysis.shares[:2])]
        axes.set(xlabel=names[0], ylabel=names[1] if analysis.rank > 1 else "")
        axes.margins(0.2, 0.08)
        axes.set_aspect("equal", "datalim")
        axes.apply_aspect()
        labels = [(tips[index], columns[index], COLOURS[1]) for index in shown]
        _label(
            axes,
            labels
            + [(points[i], rows[i], COLOURS[0]) for i in _outermost(points, MOST_ROW_LABELS)],
        )
    return figure
