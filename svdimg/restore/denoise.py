"""Removes white Gaussian noise by low-rank patch groups, in passes that each take out a part."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.choices import Effort
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import is_display_type, store, type_range
from svdimg.restore.groups import Gather, GroupFilter, Grouping, filter_groups, pad_to_shortest_side
from svdimg.restore.noise import estimate_noise, unclipped
from svdimg.restore.planes import FURTHEST, Units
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


def _lacks_noise(picture: Picture) -> Array:
    """Marks the pixels that were filled in, or clipped at an end of their type."""
    low, high = type_range(picture.dtype)
    marks: Array = ((picture.planes == low) | (picture.planes == high)).any(axis=2)
    if picture.unseen is not None:
        marks |= np.atleast_3d(picture.unseen).any(axis=2)
    return marks


def denoise(picture: Picture, noise: float | None, effort: Effort) -> tuple[Picture, float]:
    """The picture, and the noise's standard deviation in its units, as given or estimated."""
    colours, units = picture.planes, Units(picture)
    planes = units.to_planes(colours)
    if noise is None:
        noise = estimate_noise(planes[0], _lacks_noise(picture)) * units.size
    if noise <= (1e-6 * picture.peak if picture.dtype.kind == "f" else WEAKEST):
        return picture.with_planes(colours.copy()), noise
    level = min(noise / units.size, FURTHEST)
    planes /= level
    clean = _denoise_planes(pad_to_shortest_side(planes), RECIPES[effort])
    clean = clean[:, : picture.height, : picture.width]
    clean *= level
    result = np.empty(colours.shape, picture.dtype)
    for rows in spans(picture.height, 2**18 // picture.width):
        values = units.to_colours(clean[:, rows])
        if is_display_type(picture.dtype):
            values = unclipped(values, level, type_range(picture.dtype)[1])
        else:
            values = np.where(units.reaches(colours[rows]), values, colours[rows])
        store(result[rows], values)
    return picture.with_planes(result), noise
