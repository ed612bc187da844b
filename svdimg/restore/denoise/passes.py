"""Removes white noise by low-rank patch groups, in passes that each take out a part.

Planes (C, H, W) are brightness and then colour, and `levels` (H, W) is their noise, about 1.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array
from svdimg.restore.denoise.cosines import thresholded
from svdimg.restore.denoise.scales import halved, join_in_place
from svdimg.restore.groups import SHORTEST_SIDE, Gather, Grouping, filter_groups
from svdimg.restore.shrinkage import shrink_like


@dataclass(frozen=True)
class Recipe:
    passes: tuple[Grouping, ...]
    threshold: float  # of the first estimate, in standard deviations
    # Where that estimate's fine detail has less than this share of the noise's variance, it stands.
    faintest: float
    has_colour: bool  # whether colour gets groups at full size, where it has little detail


def _passes(reach: int, *each: tuple[int, int, int]) -> tuple[Grouping, ...]:
    return tuple(Grouping(side, size, stride, reach) for side, size, stride in each)


QUICK = Recipe(_passes(12, (6, 32, 5)), 2.8, 0.01, False)
LIGHT = Recipe(_passes(14, (8, 32, 7), (7, 32, 6), (5, 40, 5)), 3.2, 0.01, False)
COARSE = Recipe(_passes(14, (7, 32, 6), (5, 40, 5)), 3.2, 0.01, False)
FULL = Recipe(
    _passes(17, (7, 24, 7), (8, 40, 7), (6, 60, 6), (7, 32, 6), (4, 40, 4)), 2.7, 0.004, True
)
THOROUGH = Recipe(
    _passes(24, (7, 24, 4), (9, 60, 4), (8, 40, 3), (6, 60, 3), (7, 32, 3), (5, 40, 2), (4, 40, 2)),
    2.7,
    0.001,
    True,
)
# Colour plays no part in the matching, which picks patches whose noise agrees, so it has more.
PARTS = ((slice(0, 1), 1.0), (slice(1, 3), 1.18))
# The share of the noise that is left in after a pass falls from this to 0.
FIRST_LEFT = 0.7
# Over which of its frequencies the result at half the size fades out: for a first estimate, and for
# one that the groups have made.
WIDE_FADE, NARROW_FADE = (0.5, 1.0), (0.0, 0.3)
MAX_HALVINGS = 2
_NEIGHBOURHOOD = 15


def _wiener(noisy: Array, pilot: Array, noises: Array, gather: Gather) -> Array:
    groups, guides = gather(noisy), gather(pilot)
    noise = gather(noises[None], corners=True).mean(axis=1)
    for part, more in PARTS[: len(noisy)]:
        groups[:, :, part] = shrink_like(groups[:, :, part], guides[:, :, part], more * noise)
    return groups


def _noise_removed(noisy: Array, current: Array) -> Array:
    """Its local standard deviation."""
    squares = sum((a - b) ** 2 for a, b in zip(noisy, current, strict=True)) / len(noisy)
    return np.asarray(np.sqrt(np.abs(uniform_filter(squares, _NEIGHBOURHOOD))))


def _has_detail(pilot: Array, levels: Array, faintest: float) -> Array:
    """Marks the first pixel of each patch that is worth a group."""
    detail = sum((plane - uniform_filter(plane, 5)) ** 2 for plane in pilot)
    return np.asarray(uniform_filter(detail, 11, origin=-3) >= faintest * levels**2)


def _improve(noisy: Array, pilot: Array, levels: Array, recipe: Recipe) -> None:
    """Keeps `pilot`, the best estimate so far, and a partly denoised copy of `noisy`."""
    current, left = noisy.copy(), np.ones_like(levels)
    wanted = _has_detail(pilot, levels, recipe.faintest)
    for number, grouping in enumerate(recipe.passes, 1):
        aim = FIRST_LEFT * (1 - number / len(recipe.passes))
        if number > 1:
            left = np.maximum(1 - _noise_removed(noisy, current) / levels, aim + 0.01)
        guide, shrink = (
            (current if number > 1 else pilot)[0],
            partial(_wiener, current, pilot, left * levels),
        )
        totals, weights = filter_groups(
            noisy, guide, grouping, number, shrink, f"pass {number}", wanted
        )
        np.divide(totals, weights, out=pilot, where=weights > 0)
        current -= pilot
        current *= aim / left
        current += pilot


def cleaned(
    noisy: Array, levels: Array, recipe: Recipe, coarse_recipe: Recipe, halvings: int = 0
) -> Array:
    """Blotches are larger than a patch, so they are taken from the result at half the size."""
    pilot = np.array([thresholded(plane, recipe.threshold * levels) for plane in noisy])
    if halvings == MAX_HALVINGS or min(noisy.shape[1:]) < 2 * SHORTEST_SIDE:
        _improve(noisy, pilot, levels, recipe)
        return pilot
    half = halved(noisy)
    half_levels = levels[: 2 * half.shape[1] : 2, : 2 * half.shape[2] : 2]
    coarse = cleaned(half, half_levels, coarse_recipe, QUICK, halvings + 1)
    for plane, low in zip(pilot, coarse, strict=True):
        join_in_place(plane, low, WIDE_FADE)
    grouped = len(noisy) if halvings or recipe.has_colour else 1
    _improve(noisy[:grouped], pilot[:grouped], levels, recipe)
    for plane, low in zip(pilot[:grouped], coarse, strict=False):
        join_in_place(plane, low, NARROW_FADE)
    return pilot
