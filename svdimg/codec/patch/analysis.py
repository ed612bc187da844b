"""The part of encoding that does not depend on the step: the three SVDs and the transform."""

from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array
from svdimg.codec.header import Header
from svdimg.codec.patch.payload import COLOUR_UNIT
from svdimg.codec.patch.tiles import CACHED_TILE, Tile, patch_count, tiles
from svdimg.codec.patch.transform import (
    MEANS,
    OVERLAP,
    SIDE,
    Transform,
    across_edges,
    pad_to_patches,
    singular_mix,
)
from svdimg.parallel import map_threads
from svdimg.pixels.colour import colour_axes

# The eye, like SSIM, forgives more in colour than in brightness.
COLOUR_STEP = 1.2
# Texture hides error, so a bit is dearer in a busy patch: by its energy to this power.
MASKING = 0.25
_QUIET_PATCH = 3000
_SAMPLED_SPOTS = 400
# Patches count in proportion to their energy only up to about this, so edges do not rule.
_STRONG_PATCH = 6400


@dataclass(frozen=True, eq=False)
class Analysis:
    """On a scale where black is 0 and white 255."""

    axes: Array  # integers (C, C): row i is the colour of one unit of plane i, in 1/COLOUR_UNIT
    mixes: Array  # integers (2, MIX_COUNT)
    to_planes: Array  # from colours to planes
    fine: Array  # (C, 64, rows, columns): the bands of the picture's patches
    coarse: Array  # the same for the image of their means
    masking: Array  # (rows, columns): the relative price of a bit


def _sample_spots(planes: Array) -> Array:
    """Squares of 2x2 patches spread over `planes` (H, W, C), as (spots, 16, 16, C)."""
    rng, reach = np.random.default_rng(0), np.arange(2 * SIDE)
    rows, columns = (
        np.minimum(rng.integers(0, patch_count(n), (_SAMPLED_SPOTS, 1)) * SIDE + reach, n - 1)
        for n in planes.shape[:2]
    )
    spots: Array = planes[rows[:, :, None], columns[:, None, :]]
    return spots


def _bases(spots: Array) -> tuple[Array, Array]:
    """The SVD along the colour, row and column ways of the patches less their means."""
    count = spots.shape[3]
    stack = np.ascontiguousarray(np.moveaxis(spots, 3, 1)).reshape(-1, 2 * SIDE, 2 * SIDE)
    across_edges(stack, OVERLAP)
    patches = stack[:, :SIDE, :SIDE].reshape(-1, count, SIDE, SIDE)
    detail = patches - patches.mean(axis=(2, 3), keepdims=True)
    detail /= np.sqrt(np.sum(detail**2, axis=(1, 2, 3), keepdims=True) + _STRONG_PATCH)
    axes = colour_axes(np.moveaxis(detail, 1, 3).reshape(-1, count))
    axes[1:] *= COLOUR_STEP
    mixes = [singular_mix(lines.reshape(-1, SIDE)) for lines in (detail.swapaxes(2, 3), detail)]
    return np.rint(axes * COLOUR_UNIT).astype(int), np.array(mixes)


def colours_to_planes(colours: Array, to_planes: Array) -> Array:
    """Float32 `colours` (H, W, C) as planes (C, H, W) that are padded to whole patches."""
    planes = to_planes @ colours.reshape(-1, len(to_planes)).T
    return pad_to_patches(planes.reshape(-1, *colours.shape[:2]))


def _masking(energies: Array) -> Array:
    busyness = np.log(energies + _QUIET_PATCH)
    relative: Array = np.exp(MASKING * (busyness - busyness.mean()))
    return relative.clip(0.5, 2)


def analyse(planes: Array, header: Header) -> Analysis:
    """`planes` is (H, W, C)."""
    axes, mixes = _bases(header.in_units(_sample_spots(planes)))
    to_planes = np.linalg.inv(axes / COLOUR_UNIT).T.astype(np.float32)
    transform = Transform.from_mixes(mixes)
    shape = (planes.shape[2], SIDE * SIDE, *map(patch_count, planes.shape[:2]))
    fine, energies = np.empty(shape, np.float32), np.empty(shape[2:], np.float32)

    def transform_tile(tile: Tile) -> None:
        outer, inner = tile.widened(1)
        colours = header.in_units(planes[outer.finer().pixels])
        fine[tile.index] = bands = transform.forward(colours_to_planes(colours, to_planes))[
            inner.index
        ]
        energies[tile.index] = np.einsum("bij,bij->ij", bands[0, 1:], bands[0, 1:])

    map_threads(transform_tile, tiles(shape, CACHED_TILE), "transforming")
    coarse = MEANS.forward(pad_to_patches(fine[:, 0].copy()))
    return Analysis(axes, mixes, to_planes, fine, coarse, _masking(energies))
