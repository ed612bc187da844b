"""Fills missing pixels by denoising their patch groups again and again, ever more gently."""

from dataclasses import replace
from functools import partial

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.colour import distinct_planes, join_alpha
from svdimg.image.dtypes import full_value, stored_as
from svdimg.image.picture import Picture, avoiding
from svdimg.restore.groups import (
    SHORTEST_SIDE,
    Gather,
    Grouping,
    filter_groups,
    pad_to_shortest_side,
)
from svdimg.restore.inpaint.smooth_fill import smooth_fill
from svdimg.restore.planes import Units
from svdimg.restore.shrinkage import shrink_like

GROUPING = Grouping(side=8, size=40, stride=6, reach=12)
# The noise that each round assumes, on the 0-255 scale.
NOISES = np.geomspace(18, 3.5, 20).tolist()
MOMENTUM = 0.8
# Missing pixels are worked on in boxes, cut apart wherever this many rows or columns are whole.
_MARGIN = GROUPING.reach + GROUPING.side + SHORTEST_SIDE // 2


def _self_guided(planes: Array, noise: float, gather: Gather) -> Array:
    groups = gather(planes)
    return shrink_like(groups, groups, noise)


def _touching(missing: Array) -> Array:
    """Marks the first pixel of every patch that holds a missing one."""
    marks = missing.copy()
    for lines in (marks, marks.T):
        source = lines.copy(order="K")
        for shift in range(1, GROUPING.side):
            lines[:-shift] |= source[shift:]
    return marks


def _fill(planes: Array, missing: Array, scale: float) -> Array:
    planes, wanted, holes = (
        smooth_fill(planes, missing),
        _touching(missing),
        np.flatnonzero(missing),
    )
    flat = planes.reshape(len(planes), -1)
    current = previous = flat[:, holes]
    for turn, noise in enumerate(NOISES):
        flat[:, holes] = current + MOMENTUM * (current - previous)
        shrink, stage = (
            partial(_self_guided, planes, noise * scale),
            f"round {turn + 1} of {len(NOISES)}",
        )
        totals, weights = filter_groups(planes, planes[0], GROUPING, turn, shrink, stage, wanted)
        previous, current = current, totals.reshape(flat.shape)[:, holes] / weights.take(holes)
    flat[:, holes] = current
    return planes


def _runs(missing: Array) -> list[slice]:
    """Spans of rows that cover what is missing, with a margin, and do not overlap."""
    places = np.flatnonzero(missing.any(axis=1))
    if not len(places):
        return []
    runs = np.split(places, np.flatnonzero(np.diff(places) > 2 * _MARGIN) + 1)
    return [slice(max(run[0] - _MARGIN, 0), run[-1] + _MARGIN + 1) for run in runs]


def _filled_alpha(alpha: Array, missing: Array) -> Array:
    full = full_value(alpha.dtype)
    opacity = smooth_fill((alpha[None] / full).astype(np.float32), missing)[0]
    return stored_as(alpha.dtype, opacity[missing].astype(np.float64).clip(0, 1) * full)


def inpaint(picture: Picture, mask: Array) -> Picture:
    """Fills the pixels where `mask` (H, W) is true, and the values that are missing."""
    wanted = np.broadcast_to(mask[..., None], np.atleast_3d(picture.colour).shape)
    if picture.missing is not None:
        wanted = wanted | np.atleast_3d(picture.missing)
    holes = np.asarray(wanted.any(axis=2))
    # What lies under the mask must not matter, not even for the range or for being gray.
    visible = ~holes if picture.alpha is None else ~holes & (picture.alpha != 0)
    known = Picture(join_alpha(picture.colour, visible.astype(picture.dtype)))
    result = np.atleast_3d(picture.colour).copy()
    if picture.alpha is not None:
        result[picture.alpha == 0] = known.planes[picture.alpha == 0]
    alpha, units = None if picture.alpha is None else picture.alpha.copy(), Units(known)
    for rows in _runs(holes):
        for columns in _runs(holes[rows].T):
            box, missing = result[rows, columns], holes[rows, columns]
            planes = units.to_planes(distinct_planes(np.where(missing[..., None], 0, box)))
            scale = known.peak / 255 / units.size
            planes = _fill(pad_to_shortest_side(planes), pad_to_shortest_side(missing), scale)
            values = units.to_colours(planes[:, : box.shape[0], : box.shape[1]][:, missing])
            values = avoiding(picture.no_data, stored_as(picture.dtype, values))
            box[missing] = np.where(wanted[rows, columns][missing], values, box[missing])
            # What is opaque stays so, or a mask that reaches a cut-out's rim would eat into it.
            if (
                alpha is not None
                and (gaps := missing & (alpha[rows, columns] < full_value(alpha.dtype))).any()
            ):
                alpha[rows, columns][gaps] = _filled_alpha(alpha[rows, columns], gaps)
    return replace(picture, pixels=join_alpha(result.reshape(picture.colour.shape), alpha))
