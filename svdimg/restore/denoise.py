"""Removes white Gaussian noise by low-rank patch groups, in passes that each take out a part."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.choices import Effort, check_choice
from svdimg.lowrank.rules import check_noise
from svdimg.pixels.colour import distinct_planes, like
from svdimg.pixels.picture import round_into
from svdimg.restore.groups import Gather, GroupFilter, Grouping, filter_groups, padded
from svdimg.restore.noise import estimate_noise, unclipped
from svdimg.restore.planes import to_colours, to_planes
from svdimg.restore.shrinkage import shrink_like, shrink_optimally


@dataclass(frozen=True)
class Recipe:
    pilot: Grouping
    passes: tuple[Grouping, ...]
    strength: float


def _recipe(
    pilot: tuple[int, int, int], passes: list[tuple[int, int, int]], reach: int, strength: float
) -> Recipe:
    return Recipe(
        Grouping(*pilot, reach), tuple(Grouping(*each, reach) for each in passes), strength
    )


RECIPES = {
    "normal": _recipe((7, 20, 6), [(8, 40, 6), (6, 60, 5), (7, 32, 5), (4, 40, 4)], 14, 0.92),
    "high": _recipe(
        (7, 20, 3),
        [(9, 60, 4), (8, 40, 3), (6, 60, 3), (7, 32, 3), (5, 40, 2), (4, 40, 2)],
        24,
        0.95,
    ),
}
# Matching picks patches whose noise agrees, so less of it is left in a group than in the image.
PILOT_NOISE = 0.83
# Brightness is filtered apart from colour. Colour played no part in the matching, so it has more.
PARTS = ((slice(0, 1), 1.0), (slice(1, 3), 1.18))
# The share of the noise that is left in after a pass falls from this to 0.
FIRST_LEFT = 0.6
# Below this, in pixel values, the result would round back to the input.
WEAKEST = 0.3
_NEIGHBOURHOOD = 15


@dataclass(frozen=True, eq=False)
class Denoised:
    """`noise` is the standard deviation that was given or estimated, in pixel values."""

    pixels: Array = field(repr=False)
    noise: float


def _pass(
    planes: Array, guide: Array, grouping: Grouping, index: int, filter_: GroupFilter
) -> Array:
    totals, weights = filter_groups(planes, guide, grouping, index, filter_, f"pass {index + 1}")
    totals /= weights
    return totals


def _optimal(noisy: Array, gather: Gather) -> Array:
    groups, parts = gather(noisy), PARTS[: len(noisy)]
    shrunk = [shrink_optimally(groups[:, :, part], more * PILOT_NOISE) for part, more in parts]
    return np.concatenate(shrunk, axis=2)


def _wiener(noisy: Array, pilot: Array, noises: Array, gather: Gather) -> Array:
    groups, guides, parts = gather(noisy), gather(pilot), PARTS[: len(noisy)]
    noise = gather(noises[None], corners=True).mean(axis=1)
    shrunk = [
        shrink_like(groups[:, :, part], guides[:, :, part], more * noise) for part, more in parts
    ]
    return np.concatenate(shrunk, axis=2)


def _noise_removed(noisy: Array, current: Array) -> Array:
    """Its local standard deviation."""
    from scipy.ndimage import uniform_filter

    squares = sum((a - b) ** 2 for a, b in zip(noisy, current, strict=True)) / len(noisy)
    return np.asarray(np.sqrt(np.abs(uniform_filter(squares, _NEIGHBOURHOOD))))


def _denoise_planes(noisy: Array, recipe: Recipe) -> Array:
    """For noise of 1. Keeps a `pilot`, the best estimate so far, and a partly denoised copy."""
    pilot = _pass(noisy, noisy[0], recipe.pilot, 0, partial(_optimal, noisy))
    current = noisy.copy()
    for index, grouping in enumerate(recipe.passes, 1):
        aim = FIRST_LEFT * (1 - index / len(recipe.passes))
        left = np.maximum(1 - _noise_removed(noisy, current), aim + 0.01)
        guide = (pilot if index == 1 else current)[0]
        pilot = _pass(
            noisy, guide, grouping, index, partial(_wiener, current, pilot, recipe.strength * left)
        )
        current -= pilot
        current *= aim / left
        current += pilot
    return pilot


def denoise(image: Array, noise: float | None = None, effort: Effort = "normal") -> Denoised:
    """`image` may also be float, in which case nothing is rounded or clipped."""
    check_noise(noise)
    check_choice("effort", effort, Effort)
    colours, is_float = distinct_planes(image), image.dtype.kind == "f"
    top = 0 if is_float else int(np.iinfo(image.dtype).max)
    planes = to_planes(colours)
    if noise is None:
        clipped = None if is_float else ((colours == 0) | (colours == top)).any(axis=2)
        noise = estimate_noise(planes[0], clipped)
    if noise <= (1e-6 * np.abs(planes).max() if is_float else WEAKEST):
        return Denoised(image.copy(), noise)
    height, width = image.shape[:2]
    planes /= noise  # which keeps their squares within float32 on any scale
    clean = _denoise_planes(padded(planes), RECIPES[effort])[:, :height, :width]
    clean *= noise
    if is_float:
        return Denoised(like(image, to_colours(clean).astype(image.dtype)), noise)
    result = np.empty(colours.shape, image.dtype)
    for rows in spans(height, 2**18 // width):
        round_into(result[rows], unclipped(to_colours(clean[:, rows]), noise, top))
    return Denoised(like(image, result), noise)
