"""The part of encoding that does not depend on the quantisation step, and so is done only once.

A sample of patches, less their means, is a four-way array: patch, row, column, colour. In the flat
style, its SVDs along the last three ways give the colour axes and the bases down and along a patch.
The perceptual style keeps XYB and the plain DCT, which its tables were fitted to. The picture is
then transformed at both scales.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.header import Header
from svdimg.codec.patch.adaptation import BAND_GROUPS
from svdimg.codec.patch.chroma import perceptual_axes
from svdimg.codec.patch.payload import COLOUR_DIVISOR, Parameters
from svdimg.codec.patch.small_things import SmallThings, find_small_things
from svdimg.codec.patch.style import Style
from svdimg.codec.patch.tiles import WORKING_TILE_SIDE, Tile, patch_grid, split_into_tiles
from svdimg.codec.patch.transform import (
    AC_BANDS,
    BANDS,
    OVERLAP_FILTER,
    PATCH_SIDE,
    ROTATION_ENTRIES,
    LappedTransform,
    coarse_coefficients,
    filter_edges,
    fit_rotation,
    pad_to_patches,
)
from svdimg.image.colour import colour_axes

# The flat style's step for chroma over that for luma. The eye, like SSIM, forgives more in colour.
CHROMA_STEP = 1.2
# A sampled patch comes with the three to its right and below, which the overlap filter needs.
_BLOCK_SIDE = 2 * PATCH_SIDE
_SAMPLED_BLOCKS = 400
# Patches count in proportion to their energy only up to about this, so edges do not rule.
_MAX_PATCH_ENERGY = 6400
# (groups, 63): 1 where an AC band belongs to a group.
GROUP_MEMBERSHIP = np.array(
    [np.eye(AC_BANDS, dtype=np.float32)[group].sum(axis=0) for group in BAND_GROUPS]
)


@dataclass(frozen=True, eq=False)
class Analysis:
    """A picture's bases and unquantised coefficients, on a scale where black is 0 and white 255."""

    style: Style
    axes: Array  # as in `Parameters`
    rotations: Array  # as in `Parameters`
    fine: Array  # (C, 64, rows, columns): the coefficients of the picture's patches
    coarse: Array  # the same for the image of their DC coefficients
    energies: Array  # (groups, rows, columns): sums of squares of the first plane's fine AC bands
    small_things: SmallThings | None  # only in the perceptual style

    def parameters(self, step: float) -> Parameters:
        """Return the parameters of a file that holds these coefficients, quantised by `step`."""
        return Parameters(self.style, step, self.axes, self.rotations)


def _sample_blocks(pixels: Array) -> Array:
    """Return random blocks of 2x2 patches from `pixels` (H, W, C), stacked as (16 N, 16, C)."""
    height, width, plane_count = pixels.shape
    patch_rows, patch_columns = patch_grid(pixels.shape)
    rng = np.random.default_rng(0)
    tops = rng.integers(0, patch_rows, (_SAMPLED_BLOCKS, 1)) * PATCH_SIDE
    lefts = rng.integers(0, patch_columns, (_SAMPLED_BLOCKS, 1)) * PATCH_SIDE
    rows = np.minimum(tops + np.arange(_BLOCK_SIDE), height - 1)
    columns = np.minimum(lefts + np.arange(_BLOCK_SIDE), width - 1)
    flat_indices = rows[:, :, None] * width + columns[:, None, :]
    blocks: Array = pixels.reshape(-1, plane_count).take(flat_indices, axis=0)
    return blocks.reshape(-1, _BLOCK_SIDE, plane_count)


def _sample_patches(pixels: Array, header: Header, style: Style) -> tuple[Array, Array]:
    """Return random patches (C, N, 8, 8) as the block transform sees them, and their means (C, N).

    They are in the style's colour space, less their means, and those of high energy are scaled
    down.
    """
    plane_count = pixels.shape[2]
    identity = np.eye(plane_count, dtype=np.float32)
    planes = style.to_planes(_sample_blocks(pixels), identity, header)
    blocks = np.ascontiguousarray(planes).reshape(-1, _BLOCK_SIDE, _BLOCK_SIDE)
    filter_edges(blocks, OVERLAP_FILTER)
    patches = blocks[:, :PATCH_SIDE, :PATCH_SIDE].reshape(plane_count, -1, PATCH_SIDE, PATCH_SIDE)
    means = patches.mean(axis=(2, 3))
    centred = patches - means[..., None, None]
    centred /= np.sqrt(np.sum(centred**2, axis=(0, 2, 3), keepdims=True) + _MAX_PATCH_ENERGY)
    return centred, means


def _fit_bases(pixels: Array, header: Header, style: Style) -> tuple[Array, Array]:
    """Return the integer colour axes and rotations of the DCT that suit `pixels` (H, W, C)."""
    patches, means = _sample_patches(pixels, header, style)
    rotations = np.zeros((2, ROTATION_ENTRIES), int)
    if style.is_perceptual:
        axes = perceptual_axes(patches, means)
    else:
        axes = colour_axes(patches.reshape(len(patches), -1).T)
        axes[1:] *= CHROMA_STEP
        rotations[0] = fit_rotation(patches.swapaxes(2, 3).reshape(-1, PATCH_SIDE))
        rotations[1] = fit_rotation(patches.reshape(-1, PATCH_SIDE))
    return np.rint(axes * COLOUR_DIVISOR).astype(int), rotations


def coded_planes(pixels: Array, header: Header, style: Style, axes: Array) -> Array:
    """Return `pixels` (H, W, C) as planes (C, H, W) along the colour `axes`, padded to patches."""
    colours_to_planes = np.linalg.inv(axes / COLOUR_DIVISOR).T.astype(np.float32)
    planes = style.to_planes(pixels, colours_to_planes, header)
    return pad_to_patches(planes.reshape(-1, *pixels.shape[:2]))


def analyse(pixels: Array, header: Header, style: Style) -> Analysis:
    """Fit the bases to `pixels` (H, W, C), and transform them at both scales."""
    axes, rotations = _fit_bases(pixels, header, style)
    transform = LappedTransform.from_rotations(rotations)
    grid = patch_grid(pixels.shape)
    fine = np.empty((pixels.shape[2], BANDS, *grid), np.float32)
    energies = np.empty((len(BAND_GROUPS), *grid), np.float32)

    def transform_tile(tile: Tile) -> None:
        """Fill in the coefficients and the energies of one tile of fine patches."""
        outer, inner = tile.with_halo(1)  # as a patch overlaps its neighbours
        planes = coded_planes(pixels[outer.finer().image_index], header, style, axes)
        bands = transform.forward(planes)
        fine[tile.index] = bands[inner.index]
        sums = GROUP_MEMBERSHIP @ np.square(bands[0, 1:]).reshape(AC_BANDS, -1)
        energies[tile.index] = sums.reshape(-1, *bands.shape[2:])[inner.index]

    map_threads(transform_tile, split_into_tiles(grid, WORKING_TILE_SIDE), "transforming")
    return Analysis(
        style=style,
        axes=axes,
        rotations=rotations,
        fine=fine,
        coarse=coarse_coefficients(fine),
        energies=energies,
        small_things=find_small_things(fine, transform.synthesis) if style.is_perceptual else None,
    )
