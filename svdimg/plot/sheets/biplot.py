"""A table's rows and columns on two components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import printable
from svdimg.plot.sheets.groups import (
    add_legend,
    component_axis,
    component_titles,
    dots,
    on_components,
)
from svdimg.plot.sheets.marks import (
    COLOURS,
    GRAY,
    INK,
    POINTS_AN_INCH,
    Alignment,
    Box,
    Pen,
    Text,
    widest,
)
from svdimg.plot.sheets.plot import Axis, Plot, limits
from svdimg.plot.sheets.sheet import Sheet
from svdimg.tables.analysis import TableAnalysis

MAX_ROW_LABELS, MAX_COLUMNS = 40, 15
# As a share of the longest. Shorter ones would only pile their labels on the origin.
_SHORTEST_ARROW = 0.05


@dataclass(frozen=True)
class Names:
    """Any of them may be left empty."""

    rows: Sequence[str]
    columns: Sequence[str]
    groups: Sequence[str]  # of each row


def _outermost(points: Array, count: int) -> list[int]:
    return [int(index) for index in np.argsort(-np.hypot(*points.T), kind="stable")[:count]]


def _label(plot: Plot, labels: Sequence[tuple[Array, str, str]]) -> None:
    """Each beside its point, moved up or down a little where that place is taken."""
    taken: list[tuple[float, float, float]] = []
    left_edge, right_edge = np.cumsum(plot.box[::2]) * POINTS_AN_INCH
    for point, name, colour in labels:
        text = printable(name if len(name) <= 24 else f"{name[:23]}…")
        x, y = plot.on_sheet(point) * POINTS_AN_INCH
        width = POINTS_AN_INCH * widest([text], 10)
        # Away from the origin, and so from the arrows, unless that leaves the figure.
        is_left = x - width > left_edge if point[0] < 0 else x + width > right_edge
        start = x - 5 - width if is_left else x + 5
        for lift in (0, 11, -11, 22, -22):
            if not any(
                start < right and left < start + width and abs(y - lift - level) < 10.5
                for left, right, level in taken
            ):
                taken.append((start, start + width, y - lift))
                align: Alignment = "right" if is_left else "left"
                nudge = (-5 if is_left else 5, lift)
                plot.texts.append(
                    Text(tuple(point), text, 10, colour, align, has_halo=True, nudge=nudge)
                )
                break


def _equal_axes(points: Array, box: Box, titles: Sequence[str]) -> list[Axis]:
    """A unit is as long on one as on the other. There is room for labels at the sides."""
    ends = np.array([limits(points[:, 0], 0.2), limits(points[:, 1], 0.08)])
    spans = np.ptp(ends, axis=1) * points.any(axis=0)
    halves = np.multiply(box[2:], (spans / box[2:]).max() / 2)
    each = zip(ends.mean(axis=1), halves, titles, box[2:], strict=True)
    return [component_axis(mid - half, mid + half, title, side) for mid, half, title, side in each]


def _draw_arrow(plot: Plot, tip: Array, pen: Pen) -> None:
    end = complex(*tip)
    back = end / abs(end) * 0.09 * (plot.x.high - plot.x.low) / plot.box[2]
    path = np.array([0, end, end - back * (1 + 0.45j), end, end - back * (1 - 0.45j)])
    plot.draw(path.real, path.imag, pen)


def draw_biplot(
    analysis: TableAnalysis, components: Sequence[int], names: Names, title: str
) -> Sheet:
    """In a correspondence analysis the columns are points on the rows' scale; else directions."""
    points, tips = (
        on_components(analysis.scores, components),
        on_components(analysis.loadings, components),
    )
    one_map = analysis.method == "correspondence"
    rows, columns = (
        given or [*map(str, range(1, len(a) + 1))]
        for given, a in ((names.rows, points), (names.columns, tips))
    )
    shown = _outermost(tips, MAX_ROW_LABELS if one_map else MAX_COLUMNS)
    if not one_map:
        tips = tips * (0.9 * np.abs(points).max() / np.abs(tips).max())
        lengths = np.hypot(*tips.T)
        shown = [index for index in shown if lengths[index] >= _SHORTEST_ARROW * lengths.max()]
    sheet = Sheet.titled(9, 7.5, title)
    box = add_legend(sheet, (1.35, 0.67, 7.3, 6.15), names.groups)
    titles = component_titles(analysis.shares[: analysis.rank], components)
    x, y = _equal_axes(np.vstack([points, tips[shown], [0, 0]]), box, titles)
    sheet.plots.append(plot := Plot(box, x, y))
    plot.rule_across(0, Pen(GRAY, 0.5))
    plot.rule_up(0, Pen(GRAY, 0.5))
    plot.lines.extend(dots(points, names.groups))
    column_ink, row_ink = (INK, GRAY) if names.groups else (COLOURS[1], COLOURS[0])
    if one_map:
        plot.draw(tips[shown, 0], tips[shown, 1], Pen(column_ink, 0, marker="^"))
    else:
        for tip in tips[shown]:
            _draw_arrow(plot, tip, Pen(column_ink, 1))
    labels = [(tips[index], columns[index], column_ink) for index in shown]
    labels += [(points[i], rows[i], row_ink) for i in _outermost(points, MAX_ROW_LABELS) if rows[i]]
    _label(plot, labels)
    return sheet
