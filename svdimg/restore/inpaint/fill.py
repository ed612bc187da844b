"""Chooses the boxes of a picture in which values are missing, and fills its colour and alpha."""

from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.colour import distinct_planes, join_alpha
from svdimg.image.dtypes import full_value, stored_as
from svdimg.image.float_planes import ValueScale
from svdimg.image.picture import Picture, avoiding
from svdimg.restore.block_matching import MIN_SIDE, pad_to_min_side
from svdimg.restore.inpaint.low_rank_fill import MATCHING, low_rank_fill
from svdimg.restore.inpaint.smooth_fill import smooth_fill

# A box has this many known pixels around its holes, which is room for block matching.
_MARGIN = MATCHING.search_radius + MATCHING.patch_side + MIN_SIDE // 2


def fill_picture(picture: Picture, mask: Array) -> Picture:
    """Return `picture` with the pixels of `mask` (H, W), and any missing values, filled in."""
    colours = np.atleast_3d(picture.colour).copy()
    to_replace = np.broadcast_to(mask[..., None], colours.shape)
    if picture.missing is not None:
        to_replace = to_replace | np.atleast_3d(picture.missing)
    # A pixel that lacks one channel is estimated whole, but keeps the channels that it has.
    holes = np.asarray(to_replace.any(axis=2))

    # What lies under the mask must not matter, not even for the range or for being gray.
    visible = ~holes if picture.alpha is None else ~holes & (picture.alpha != 0)
    known = Picture(join_alpha(picture.colour, visible.astype(picture.dtype)))
    scale = ValueScale(known)
    alpha = None
    if picture.alpha is not None:
        alpha = picture.alpha.copy()
        # The colour under a transparent pixel is arbitrary, so a smooth guess takes its place.
        colours[alpha == 0] = known.planes[alpha == 0]

    for box in _boxes_around(holes):
        box_colours = colours[box]  # a view
        box_holes = holes[box]
        estimates = _estimate_colours(box_colours, box_holes, scale)
        # An estimate must not equal the value that marks a pixel as missing.
        estimates = avoiding(picture.no_data, stored_as(picture.dtype, estimates))
        is_replaced = to_replace[box][box_holes]
        box_colours[box_holes] = np.where(is_replaced, estimates, box_colours[box_holes])
        if alpha is not None:
            _fill_alpha_in_place(alpha[box], box_holes)
    return replace(picture, pixels=join_alpha(colours.reshape(picture.colour.shape), alpha))


def _boxes_around(holes: Array) -> list[tuple[slice, slice]]:
    """Return the rows and columns of disjoint boxes that cover the mask `holes`, with a margin."""
    return [(rows, columns) for rows in _row_spans(holes) for columns in _row_spans(holes[rows].T)]


def _row_spans(holes: Array) -> list[slice]:
    """Return disjoint spans of rows that cover the mask `holes` (H, W), with a margin."""
    rows = np.flatnonzero(holes.any(axis=1))
    if len(rows) == 0:
        return []
    run_starts = np.flatnonzero(np.diff(rows) > 2 * _MARGIN) + 1
    runs = np.split(rows, run_starts)
    return [slice(max(run[0] - _MARGIN, 0), run[-1] + _MARGIN + 1) for run in runs]


def _estimate_colours(colours: Array, holes: Array, scale: ValueScale) -> Array:
    """Estimate the pixels of `colours` (H, W, C) at the mask `holes`, as floats (holes, 1 or C).

    There is one column if all the channels are equal. `scale` maps the values to working units.
    """
    height, width = holes.shape
    planes = scale.to_planes(distinct_planes(np.where(holes[..., None], 0, colours)))
    planes = low_rank_fill(pad_to_min_side(planes), pad_to_min_side(holes), scale.gray_level)
    return scale.to_colours(planes[:, :height, :width][:, holes])


def _fill_alpha_in_place(alpha: Array, holes: Array) -> None:
    """Interpolate `alpha` (H, W) at those of the `holes` that are not opaque.

    What is opaque stays so, or a mask that reaches a cut-out's rim would eat into it.
    """
    opaque = full_value(alpha.dtype)
    gaps = holes & (alpha < opaque)
    if gaps.any():
        opacity = smooth_fill((alpha[None] / opaque).astype(np.float32), gaps)[0]
        alpha[gaps] = stored_as(alpha.dtype, opacity[gaps].astype(np.float64).clip(0, 1) * opaque)
