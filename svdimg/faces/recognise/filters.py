"""Describes faces by small filters that the SVD learns from them (PCANet; Chan et al., 2015).

The first layer's filters are the principal components of the faces' 3x3 patches, as eigenfaces are
those of whole faces. The second layer's are those of the 5x5 patches of what the first puts out.
For each first filter, the signs of the second ones make a binary code at every pixel. A face is
described by how often each code occurs in each part of it.

Faces are gamma-corrected thumbnails (N, h, w). Saved galleries depend on every number here.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array
from svdimg.faces.features import to_unit_rows

FIRST_SIDE = 3
FIRST_COUNT = 6
SECOND_SIDE = 5
SECOND_COUNT = 6  # the bits of a code
# Both layers are linear, so each pair of a second and a first filter acts as one of this side.
SIDE = FIRST_SIDE + SECOND_SIDE - 1
FILTERS_SHAPE = (SECOND_COUNT, FIRST_COUNT, SIDE, SIDE)
CODE_COUNT = 2**SECOND_COUNT
BINS_PER_CELL = FIRST_COUNT * CODE_COUNT
CELL_SIDE = 5  # Codes are counted in overlapping blocks of 2x2 cells.
COUNT_POWER = 0.7  # This keeps the commonest codes from outweighing the rest.
_SAMPLING_STRIDE = 3  # of the patches that the filters are learnt from


def _principal_patches(images: Array, side: int, count: int) -> Array:
    """Return the first principal components (count, side, side) of the patches of `images`."""
    windows = sliding_window_view(images, (side, side), axis=(-2, -1))
    patches = windows[..., ::_SAMPLING_STRIDE, ::_SAMPLING_STRIDE, :, :].reshape(-1, side * side)
    patches = patches - patches.mean(axis=1, keepdims=True)
    # The eigenvectors of this small matrix are the right singular vectors of the patches.
    _, vectors = np.linalg.eigh(patches.T @ patches)
    return vectors.T[::-1][:count].reshape(count, side, side)


def _apply(filters: Array, images: Array) -> Array:
    """Apply each of `filters` (F, side, side) to `images` (N, H, W), unpadded, as (F, N, h, w)."""
    side = filters.shape[-1]
    output_shape = (images.shape[1] - side + 1, images.shape[2] - side + 1)
    # Each offset within a filter gives one shifted copy of the images: (N, side, side, h, w).
    shifted = sliding_window_view(images, output_shape, axis=(1, 2))
    return np.tensordot(filters, shifted, axes=((1, 2), (1, 2)))


def learn_filters(faces: Array) -> Array:
    """Learn both layers from `faces`, and return each pair as one filter, in `FILTERS_SHAPE`."""
    first = _principal_patches(faces, FIRST_SIDE, FIRST_COUNT)
    second = _principal_patches(_apply(first, faces), SECOND_SIDE, SECOND_COUNT)
    # One filter after another is their convolution: the first, shifted to each tap of the second.
    margin = SECOND_SIDE - 1
    padded = np.pad(first, ((0, 0), (margin, margin), (margin, margin)))
    return _apply(second[:, ::-1, ::-1], padded).astype(np.float32)


def _halves(images: Array, margin: int) -> Array:
    """Return the left half of each of `images` (N, h, w) and of its mirror image, as (N, 2, ...).

    A half is whole cells, reaches one cell past the middle, and has a `margin` all round.
    """
    _, height, width = images.shape
    top = height % CELL_SIDE // 2
    bottom = top + height // CELL_SIDE * CELL_SIDE + 2 * margin
    left = width // 2 % CELL_SIDE
    right = width // 2 + CELL_SIDE + 2 * margin
    padded = np.pad(images, ((0, 0), (margin, margin), (margin, margin)), "reflect")
    return np.stack([padded, padded[..., ::-1]], axis=1)[..., top:bottom, left:right]


def _block_sums(cells: Array) -> Array:
    """Return the sum over each block of 2x2 `cells` (N, rows, columns, ...)."""
    row_sums = cells[:, 1:] + cells[:, :-1]
    return np.asarray(row_sums[:, :, 1:] + row_sums[:, :, :-1])


def code_histograms(views: Sequence[Array], filters: Array) -> Array:
    """Return a unit row for each face that says how often each code occurs in each block.

    Each of `views` (N, h, w) shows the same faces, and all are counted together. So are a face's
    left half and its mirrored right one, which makes it matter little how it is turned or lit.
    """
    halves = np.concatenate([_halves(faces, SIDE // 2) for faces in views], axis=1)
    height, width = (length - SIDE + 1 for length in halves.shape[2:])
    rows = height // CELL_SIDE
    columns = width // CELL_SIDE
    # Each cell has a histogram for each first filter, and these are the places of their first bins.
    first_filter, _, y, x = np.ogrid[:FIRST_COUNT, :1, :height, :width]
    cells = y // CELL_SIDE * columns + x // CELL_SIDE
    first_bins = cells * BINS_PER_CELL + first_filter * CODE_COUNT
    bit_values = 1 << np.arange(SECOND_COUNT, dtype=np.uint8)

    counts = np.empty((len(halves), rows * columns * BINS_PER_CELL), np.float32)
    for index, own_halves in enumerate(halves):
        responses = _apply(filters.reshape(-1, SIDE, SIDE), own_halves)
        bits = (responses > 0).reshape(SECOND_COUNT, FIRST_COUNT, *responses.shape[1:])
        codes = np.einsum("b,b...->...", bit_values, bits.view(np.uint8))
        counts[index] = np.bincount((first_bins + codes).ravel(), minlength=counts.shape[1])
    blocks = _block_sums(counts.reshape(len(halves), rows, columns, BINS_PER_CELL))
    return to_unit_rows(blocks ** np.float32(COUNT_POWER))


def code_coverage(masks: Array) -> Array:
    """Return the mean of `masks` (N, h, w) under each entry of `code_histograms`."""
    folded = _halves(masks, margin=0).mean(axis=1)
    count, height, _ = folded.shape
    cells = folded.reshape(count, height // CELL_SIDE, CELL_SIDE, -1, CELL_SIDE).mean(axis=(2, 4))
    return np.repeat(_block_sums(cells).reshape(count, -1) / 4, BINS_PER_CELL, axis=1)
