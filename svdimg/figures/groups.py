"""Points that are told apart by colour and marker, with a legend."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svdimg.arrays import Array
from svdimg.figures.canvas import COLOURS, add_key, shortened

_COLOURS = (*COLOURS, "#E69F00", "#56B4E9", "#1a1a1a", "#8C6D31")
_MARKERS = "o^sDv"
_ROWS, _MOST_POINTS = 20, 20_000


def _thinned(points: Array) -> Array:
    """Of very many, one for each spot that a marker covers."""
    if len(points) < _MOST_POINTS:
        return points
    spots = np.rint((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-300) * 300)
    return points[np.unique(spots @ [1, 301], return_index=True)[1]]


def plot_groups(figure: Figure, axes: Axes, points: Array, groups: Sequence[str]) -> None:
    """`groups` may be empty. Beyond 40, the smaller are gray. The legend is at the right."""
    counts, names = Counter(groups), np.array(groups, object)
    largest = {name for name, _ in counts.most_common(len(_COLOURS) * len(_MARKERS))}
    many = len(points) > 2000
    style: dict[str, Any] = {
        "ls": "",
        "mew": 0,
        "ms": 3 if many else 6.5,
        "alpha": 0.3 if many else 0.85,
        "rasterized": many,
    }
    if not groups:
        axes.plot(*_thinned(points).T, color=COLOURS[0], marker="o", **style)
        return
    shown, lines = [name for name in counts if name in largest], []
    if len(counts) > len(largest):
        rest = np.array([name not in largest for name in groups])
        axes.plot(*points[rest].T, color="#cccccc", marker=".", **style)
    for index, name in enumerate(shown):
        marker, colour = divmod(index, len(_COLOURS))
        own = _thinned(points[names == name]).T
        lines += axes.plot(*own, color=_COLOURS[colour], marker=_MARKERS[marker], **style)
    labels, columns = [shortened(name, 16) for name in shown], -(-len(shown) // _ROWS)
    pitch, line_height = 0.4 + 0.085 * max(map(len, labels)), 0.26  # in inches
    (width, height), box = figure.get_size_inches(), axes.get_position()
    left = box.x1 * width - columns * pitch
    axes.set_position((box.x0, box.y0, left / width - box.x0 - 0.02, box.height))
    for index, (line, label) in enumerate(zip(lines, labels, strict=True)):
        column, row = divmod(index, _ROWS)
        place = left + column * pitch, box.y1 * height - (row + 0.5) * line_height
        add_key(figure, place, label, 10, color=line.get_color(), marker=line.get_marker(), ls="")
