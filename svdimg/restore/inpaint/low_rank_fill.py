"""Estimates missing pixels by iterated singular value shrinkage of groups of similar patches.

The error of a first, smooth fill is treated as noise. Each iteration denoises the patches that hold
a missing pixel, for less noise than the last one did, and keeps the known pixels as they are.
"""

from functools import partial

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.restore.block_matching import Matching, PatchGroups, filter_groups
from svdimg.restore.inpaint.smooth_fill import smooth_fill
from svdimg.restore.shrinkage import shrink_singular_values

MATCHING = Matching(patch_side=8, group_size=40, stride=6, search_radius=12)
# The standard deviation of the noise that each iteration assumes, on the 0-255 scale.
_SIGMAS = np.geomspace(18, 3.5, 20).tolist()
_MOMENTUM = 0.8


def low_rank_fill(planes: Array, missing: Array, gray_level: float) -> Array:
    """Return `planes` (C, H, W) with estimates for the pixels of the mask `missing` (H, W).

    The error of a smooth fill is treated as noise, of which each round assumes less. The first
    plane is luminance. `gray_level` is one 255th of the picture's range, in the planes' units.
    """
    planes = smooth_fill(planes, missing)
    reference_mask = _patches_with_holes(missing)
    holes = np.flatnonzero(missing)
    pixels = planes.reshape(len(planes), -1)  # a view
    current = pixels[:, holes]
    previous = current
    for index, sigma in enumerate(_SIGMAS):
        # Going on in the direction of the last change speeds up convergence.
        pixels[:, holes] = current + _MOMENTUM * (current - previous)
        totals, weights = filter_groups(
            partial(_shrink_groups, planes, sigma * gray_level),
            planes[0],
            MATCHING,
            channels=len(planes),
            grid_shift=index,
            reference_mask=reference_mask,
            stage=f"round {index + 1} of {len(_SIGMAS)}",
        )
        previous = current
        current = totals.reshape(pixels.shape)[:, holes] / weights.take(holes)
    pixels[:, holes] = current
    return planes


def _shrink_groups(planes: Array, sigma: float, groups: PatchGroups) -> Array:
    """Gather the `groups` of `planes`, and remove noise of standard deviation `sigma` from them.

    The planes are (C, H, W), and the result is (groups, patches, C, pixels).
    """
    return shrink_singular_values(groups.gather(planes), sigma)


def _patches_with_holes(missing: Array) -> Array:
    """Return a mask (H, W) of the top left pixel of every patch that holds a `missing` pixel."""
    # The mask is dilated upwards, and then to the left.
    above = missing.copy()
    for shift in range(1, MATCHING.patch_side):
        above[:-shift] |= missing[shift:]
    corners = above.copy()
    for shift in range(1, MATCHING.patch_side):
        corners[:, :-shift] |= above[:, shift:]
    return corners
