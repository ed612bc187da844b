"""Denoises a plane by hard thresholding in overlapping 8x8 DCT blocks (Yu and Sapiro, 2011).

The cosines are one basis that suits all patches, so this is quick. It gives the pilot estimate that
patch groups then improve. Eight shifted grids of blocks are thresholded, and their results are
averaged with a Kaiser window.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.image.noise.block_dct import BLOCK_SIDE, DCT_BASIS, split_blocks

_KAISER = np.kaiser(BLOCK_SIDE, 2)
_WINDOW = np.outer(_KAISER, _KAISER).astype(np.float32).ravel()
# The top and the left of each grid. No two share a row or a column.
_GRID_OFFSETS = [(row, 3 * row % BLOCK_SIDE) for row in range(BLOCK_SIDE)]
# A thread takes about this many pixels at a time, but enough rows of blocks to pay for the margin.
_STRIP_PIXELS = 2**18
_MIN_STRIP_BLOCK_ROWS = 6


def _add_blocks(plane: Array, blocks: Array) -> None:
    """Add `blocks` (rows, columns, 64) to `plane` in place, where `split_blocks` cut them from."""
    rows, columns = blocks.shape[:2]
    tiled = blocks.reshape(rows, columns, BLOCK_SIDE, BLOCK_SIDE).swapaxes(1, 2)
    plane[: rows * BLOCK_SIDE, : columns * BLOCK_SIDE] += tiled.reshape(rows * BLOCK_SIDE, -1)


def _threshold_strip(noisy: Array, thresholds: Array) -> Array:
    """Denoise a strip that has a margin of one block on every side, and return it without that.

    In each of several shifted grids of 8x8 blocks, DCT coefficients are zeroed if they are below
    `thresholds`, which has the shape of `noisy` (h, W). The grids' results are averaged.
    """
    totals = np.zeros_like(noisy)
    weights = np.full_like(noisy, 1e-20)  # some of the margin is in no block
    centre = BLOCK_SIDE // 2
    for top, left in _GRID_OFFSETS:
        blocks = split_blocks(noisy[top:, left:])
        rows, columns, band_count = blocks.shape
        coefficients = blocks.reshape(-1, band_count) @ DCT_BASIS.T
        at_centres = thresholds[top + centre :: BLOCK_SIDE, left + centre :: BLOCK_SIDE]
        kept = np.abs(coefficients) > at_centres[:rows, :columns].reshape(-1, 1)
        kept[:, 0] = True  # the block's mean
        # A block that needs few coefficients keeps little noise, and counts for more.
        kept_counts = kept.astype(np.float32) @ np.ones((band_count, 1), np.float32)
        window = _WINDOW / kept_counts
        estimates = (coefficients * kept) @ DCT_BASIS * window
        _add_blocks(totals[top:, left:], estimates.reshape(blocks.shape))
        _add_blocks(weights[top:, left:], window.reshape(blocks.shape))
    return np.asarray(totals / weights)[BLOCK_SIDE:-BLOCK_SIDE, BLOCK_SIDE:-BLOCK_SIDE]


def threshold_dct(plane: Array, thresholds: Array) -> Array:
    """Denoise `plane` (H, W) by zeroing the block DCT coefficients that are below a threshold.

    Each block takes the value of `thresholds` (H, W) at its centre.
    """
    height, width = plane.shape
    padded = np.pad(plane, BLOCK_SIDE, "symmetric")
    padded_thresholds = np.pad(thresholds, BLOCK_SIDE, "symmetric")

    def threshold_rows(block_rows: slice) -> Array:
        """Denoise these rows of blocks."""
        # In the padded plane, the 2 adds a row of blocks above these rows and one below.
        with_margin = slice(BLOCK_SIDE * block_rows.start, BLOCK_SIDE * (block_rows.stop + 2))
        return _threshold_strip(padded[with_margin], padded_thresholds[with_margin])

    rows_per_strip = max(_STRIP_PIXELS // BLOCK_SIDE // width, _MIN_STRIP_BLOCK_ROWS)
    strips = spans(math.ceil(height / BLOCK_SIDE), rows_per_strip)
    return np.vstack(map_threads(threshold_rows, strips, "first estimate"))
