"""Points that are told apart by colour and marker, with a legend."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import count_text, share_text
from svdimg.plot.sheets.marks import COLOURS, INK, Box, Line, Pen, shortened, widest
from svdimg.plot.sheets.plot import Axis, number_axis
from svdimg.plot.sheets.sheet import Sheet

_COLOURS = (*COLOURS, "#E69F00", "#56B4E9", INK, "#8C6D31")
_PENS = [Pen(colour, 0, marker=marker) for marker in "o^sDv" for colour in _COLOURS]
_OTHERS = replace(_PENS[0], colour="#cccccc")
_ROWS, _MANY_POINTS, _MAX_POINTS = 21, 2000, 20_000
_LINE_HEIGHT = 0.26  # in inches


def on_components(values: Array, components: Sequence[int]) -> Array:
    """Those two columns, counted from 1. One that there is not is zero."""
    padded = np.pad(values[:, : max(components)], [(0, 0), (0, 1)])
    return padded[:, [min(number, padded.shape[1]) - 1 for number in components]].astype(float)


def component_titles(shares: Array, components: Sequence[int]) -> list[str]:
    return [
        f"Component {n} ({share_text(shares[n - 1])})" if n <= len(shares) else ""
        for n in components
    ]


def component_axis(low: float, high: float, title: str, inches: float) -> Axis:
    """One with no title stands for no component, and has no numbers."""
    return number_axis(low, high, title, round(inches)) if title else Axis(low, high, [], [])


def _thinned(points: Array) -> Array:
    """Of very many, one for each spot that a marker covers."""
    if len(points) < _MAX_POINTS:
        return points
    spots = np.rint((points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-300) * 300)
    return points[np.unique(spots @ [1, 301], return_index=True)[1]]


def _pens(groups: Sequence[str]) -> dict[str, Pen]:
    """For the largest groups, in the order in which they come."""
    counts = Counter(groups)
    largest = {name for name, _ in counts.most_common(len(_PENS))}
    return dict(zip((name for name in counts if name in largest), _PENS, strict=False))


def add_legend(sheet: Sheet, box: Box, groups: Sequence[str]) -> Box:
    """At the right of `box`. Returns what is left of that."""
    if not (pens := _pens(groups)):
        return box
    keys = [(shortened(name, 16) or "(none)", pen) for name, pen in pens.items()]
    if others := len({*groups}) - len(pens):
        keys.append((count_text(others, "other"), _OTHERS))
    left, top, width, height = box
    pitch = 0.45 + widest([label for label, _ in keys], 10)
    width -= -(-len(keys) // _ROWS) * pitch
    for index, (label, pen) in enumerate(keys):
        column, row = divmod(index, _ROWS)
        place = left + width + column * pitch, top + (row + 0.5) * _LINE_HEIGHT
        sheet.add_key(place, label, pen, size=10)
    return left, top, width - 0.2, height


def dots(points: Array, groups: Sequence[str]) -> list[Line]:
    """`groups` may be empty. Beyond 40, the smaller are gray."""
    size, opacity = (3, 0.3) if len(points) > _MANY_POINTS else (6.5, 0.85)

    def cloud(own: Array, pen: Pen) -> Line:
        return Line(_thinned(own), replace(pen, marker_size=size, opacity=opacity))

    if not groups:
        return [cloud(points, _PENS[0])]
    pens, names = _pens(groups), np.array(groups, object)
    lines = [cloud(points[names == name], pen) for name, pen in pens.items()]
    rest = points[[name not in pens for name in groups]]
    return [cloud(rest, _OTHERS), *lines] if len(rest) else lines
