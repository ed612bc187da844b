"""Fills missing pixels by denoising their patch groups again and again, ever more gently."""

from functools import partial

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.pixels.colour import distinct_planes, join_alpha, split_alpha
from svdimg.pixels.picture import bulk_range, round_into
from svdimg.restore.groups import SHORTEST_SIDE, Gather, Grouping, filter_groups, padded
from svdimg.restore.planes import to_colours, to_planes
from svdimg.restore.shrinkage import shrink_like
from svdimg.restore.smooth_fill import smooth_fill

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
    runs = (
        np.split(places, np.flatnonzero(np.diff(places) > 2 * _MARGIN) + 1) if len(places) else []
    )
    return [slice(max(run[0] - _MARGIN, 0), run[-1] + _MARGIN + 1) for run in runs]


def transparent_pixels(image: Array) -> Array:
    if (alpha := split_alpha(image)[1]) is None:
        raise SvdimgError("it has no transparency, so nothing is marked as missing; give --mask")
    return np.asarray(alpha == 0)


def inpaint(image: Array, mask: Array | None = None) -> Array:
    """`mask` (H, W) is true where pixels are missing. Without one, the transparent pixels are."""
    colour, alpha = split_alpha(image)
    if alpha is not None:
        alpha = np.full_like(alpha, 255) if mask is None else alpha.copy()
    mask = transparent_pixels(image) if mask is None else mask
    if mask.shape != image.shape[:2]:
        given, needed = ("x".join(map(str, shape[::-1])) for shape in (mask.shape, image.shape[:2]))
        raise SvdimgError(f"the mask is {given}, and the image {needed}; they must be the same")
    if mask.all():
        raise SvdimgError("every pixel is marked as missing; white in a mask means missing")
    result = np.atleast_3d(colour).copy()
    low, high = bulk_range(colour[~mask] if image.dtype == np.uint16 else colour)
    for rows in _runs(mask):
        for columns in _runs(mask[rows].T):
            box, missing = result[rows, columns], mask[rows, columns]
            # What lies under the mask must not matter, not even for whether the image is gray.
            known = distinct_planes(box * ~missing[..., None])
            planes = _fill(padded(to_planes(known)), padded(missing), max(high - low, 1) / 255)
            values = to_colours(planes[:, : box.shape[0], : box.shape[1]][:, missing])
            round_into(filled := np.empty(values.shape, image.dtype), values)
            box[missing] = filled
            if alpha is not None:
                opacity = alpha[rows, columns]
                round_into(opacity, smooth_fill(opacity[None].astype(np.float32), missing)[0])
    return join_alpha(result.reshape(colour.shape), alpha)
