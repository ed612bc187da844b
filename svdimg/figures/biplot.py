"""A table's rows and columns on two components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svdimg.arrays import Array
from svdimg.figures.canvas import COLOURS, GRAY, INK, house_style, titled_figure
from svdimg.figures.groups import plot_groups
from svdimg.tables.analysis import TableAnalysis
from svdimg.units import printable, share_text

MOST_ROW_LABELS, MOST_COLUMNS = 40, 15
# As a share of the longest. Shorter ones would only pile their labels on the origin.
_SHORTEST_ARROW = 0.05


@dataclass(frozen=True)
class Names:
    """Any of them may be left empty."""

    rows: Sequence[str]
    columns: Sequence[str]
    groups: Sequence[str]  # of each row


def _on(components: Sequence[int], values: Array) -> Array:
    """Zero on a second component where there is only one."""
    columns = [
        values[:, n - 1] if n <= values.shape[1] else np.zeros(len(values)) for n in components
    ]
    return np.transpose(columns)


def _outermost(points: Array, count: int) -> list[int]:
    return [int(index) for index in np.argsort(-np.hypot(*points.T), kind="stable")[:count]]


def _label(axes: Axes, labels: Sequence[tuple[Array, str, str]]) -> None:
    """Each beside its point, moved up or down a little where that place is taken."""
    taken: list[tuple[float, float, float]] = []
    left_edge, right_edge = axes.bbox.intervalx * 72 / axes.figure.dpi
    for point, name, colour in labels:
        text = printable(name if len(name) <= 24 else f"{name[:23]}…")
        x, y = axes.transData.transform(point) * 72 / axes.figure.dpi
        width = 5.8 * len(text)
        # Away from the origin, and so from the arrows, unless that leaves the figure.
        is_left = x - width > left_edge if point[0] < 0 else x + width > right_edge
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
    analysis: TableAnalysis, components: Sequence[int], names: Names, title: str
) -> Figure:
    """In a correspondence analysis the columns are points on the rows' scale; else directions."""
    points, tips = _on(components, analysis.scores), _on(components, analysis.loadings)
    one_map = analysis.method == "correspondence"
    rows, columns = (
        given or [*map(str, range(1, len(a) + 1))]
        for given, a in ((names.rows, points), (names.columns, tips))
    )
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
        plot_groups(figure, axes, points, names.groups)
        ink = INK if names.groups else COLOURS[1]
        if one_map:
            axes.scatter(tips[shown, 0], tips[shown, 1], marker="^", color=ink, s=36)
        else:
            axes.update_datalim(tips[shown])
            for tip in tips[shown]:
                arrow = {"arrowstyle": "->", "color": ink}
                axes.annotate("", tuple(tip), (0, 0), arrowprops=arrow)
        x_label, y_label = (
            f"Component {n} ({share_text(analysis.shares[n - 1])})" if n <= analysis.rank else ""
            for n in components
        )
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.margins(0.2, 0.08)
        axes.set_aspect("equal", "datalim")
        axes.apply_aspect()
        labels = [(tips[index], columns[index], ink) for index in shown]
        _label(
            axes,
            labels
            + [
                (points[i], rows[i], GRAY if names.groups else COLOURS[0])
                for i in _outermost(points, MOST_ROW_LABELS)
                if rows[i]
            ],
        )
    return figure
