"""The part of encoding that does not depend on the step: the three SVDs and the transform."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.header import Header
from svdimg.codec.patch.adaptation import GROUPS
from svdimg.codec.patch.payload import COLOUR_UNIT
from svdimg.codec.patch.style import Style
from svdimg.codec.patch.tiles import CACHED_TILE, Tile, patch_count, tiles
from svdimg.codec.patch.transform import (
    DETAIL_BANDS,
    MEANS,
    MIX_COUNT,
    OVERLAP,
    SIDE,
    Transform,
    across_edges,
    pad_to_patches,
    singular_mix,
)
from svdimg.image.colour import colour_axes

# The eye, like SSIM, forgives more in colour than in brightness.
COLOUR_STEP = 1.2
_SAMPLED_SPOTS = 400
# Patches count in proportion to their energy only up to about this, so edges do not rule.
_STRONG_PATCH = 6400
_IN_GROUP = np.array(
    [np.eye(DETAIL_BANDS, dtype=np.float32)[group].sum(axis=0) for group in GROUPS]
)


@dataclass(frozen=True, eq=False)
class Analysis:
    """On a scale where black is 0 and white 255."""

    style: Style
    axes: Array  # integers (C, C): row i is the colour of one unit of plane i, in 1/COLOUR_UNIT
    mixes: Array  # integers (2, MIX_COUNT)
    fine: Array  # (C, 64, rows, columns): the bands of the picture's patches
    coarse: Array  # the same for the image of their means
    energies: Array  # (groups, rows, columns): of the first plane's fine bands


def _sample_spots(pixels: Array) -> Array:
    """Squares of 2x2 patches spread over `pixels` (H, W, C), one below another."""
    rng, reach = np.random.default_rng(0), np.arange(2 * SIDE)
    rows, columns = (
        np.minimum(rng.integers(0, patch_count(n), (_SAMPLED_SPOTS, 1)) * SIDE + reach, n - 1)
        for n in pixels.shape[:2]
    )
    places = rows[:, :, None] * pixels.shape[1] + columns[:, None, :]
    spots: Array = pixels.reshape(-1, pixels.shape[2]).take(places, axis=0)
    return spots.reshape(-1, 2 * SIDE, pixels.shape[2])


def _axes(colours: Array, style: Style) -> Array:
    """For the details `colours` (N, C)."""
    if not style.is_for_eye:
        axes = colour_axes(colours)
        axes[1:] *= COLOUR_STEP
        return axes
    # XYB's planes already have the eye's weights, so colour is only predicted from brightness.
    axes, products = np.eye(colours.shape[1]), colours[:, 0] @ colours
    axes[0, 1:] = (products[1:] / (products[0] + 0.1)).clip(-2, 2)
    return axes


def _bases(spots: Array, style: Style) -> tuple[Array, Array]:
    """The SVD along the colour, row and column ways of the patches less their means."""
    count, stack = len(spots), np.ascontiguousarray(spots).reshape(-1, 2 * SIDE, 2 * SIDE)
    across_edges(stack, OVERLAP)
    patches = stack[:, :SIDE, :SIDE].reshape(count, -1, SIDE, SIDE)
    detail = patches - patches.mean(axis=(2, 3), keepdims=True)
    detail /= np.sqrt(np.sum(detail**2, axis=(0, 2, 3), keepdims=True) + _STRONG_PATCH)
    axes = _axes(detail.reshape(count, -1).T, style)
    mixes = np.zeros((2, MIX_COUNT), int)
    if not style.is_for_eye:  # whose steps and predictions are fitted to plain cosines
        mixes[:] = [singular_mix(way.reshape(-1, SIDE)) for way in (detail.swapaxes(2, 3), detail)]
    return np.rint(axes * COLOUR_UNIT).astype(int), mixes


def planes_of(pixels: Array, header: Header, style: Style, axes: Array) -> Array:
    """`pixels` (H, W, C) as planes (C, H, W) along the `axes`, padded to whole patches."""
    to_planes = np.linalg.inv(axes / COLOUR_UNIT).T.astype(np.float32)
    planes = style.planes_of(pixels, to_planes, header)
    return pad_to_patches(planes.reshape(-1, *pixels.shape[:2]))


def analyse(pixels: Array, header: Header, style: Style) -> Analysis:
    """`pixels` is (H, W, C)."""
    unmixed = np.eye(pixels.shape[2], dtype=np.float32)
    axes, mixes = _bases(style.planes_of(_sample_spots(pixels), unmixed, header), style)
    transform, grid = Transform.from_mixes(mixes), tuple(map(patch_count, pixels.shape[:2]))
    fine = np.empty((pixels.shape[2], SIDE * SIDE, *grid), np.float32)
    energies = np.empty((len(GROUPS), *grid), np.float32)

    def transform_tile(tile: Tile) -> None:
        outer, inner = tile.widened(1)
        planes = planes_of(pixels[outer.finer().pixels], header, style, axes)
        bands = transform.forward(planes)
        fine[tile.index] = bands[inner.index]
        sums = _IN_GROUP @ np.square(bands[0, 1:]).reshape(DETAIL_BANDS, -1)
        energies[tile.index] = sums.reshape(-1, *bands.shape[2:])[inner.index]

    map_threads(transform_tile, tiles(grid, CACHED_TILE), "transforming")
    coarse = MEANS.forward(pad_to_patches(fine[:, 0].copy()))
    return Analysis(style, axes, mixes, fine, coarse, energies)
