"""A quick first estimate for white noise, in the one basis that all patches share: cosines."""

import numpy as np
from scipy.fft import dct

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads

SIDE = 8
_LINE = dct(np.eye(SIDE), axis=0, norm="ortho")
BASIS = np.kron(_LINE, _LINE).astype(np.float32)  # a row for each band
_WINDOW = np.outer(*[np.kaiser(SIDE, 2)] * 2).astype(np.float32).ravel()
# Eight grids of blocks, each at another row and column.
_OFFSETS = [(row, 3 * row % SIDE) for row in range(SIDE)]


def blocks_of(plane: Array) -> Array:
    """(rows, columns, 64): the whole blocks of `plane`."""
    rows, columns = (side // SIDE for side in plane.shape)
    whole = plane[: rows * SIDE, : columns * SIDE].reshape(rows, SIDE, columns, SIDE)
    return whole.swapaxes(1, 2).reshape(rows, columns, SIDE * SIDE)


def _add_blocks(plane: Array, blocks: Array) -> None:
    rows, columns = blocks.shape[:2]
    tiled = blocks.reshape(rows, columns, SIDE, SIDE).swapaxes(1, 2).reshape(rows * SIDE, -1)
    plane[: rows * SIDE, : columns * SIDE] += tiled


def _thresholded_strip(noisy: Array, limits: Array) -> Array:
    total, weight = np.zeros_like(noisy), np.full_like(noisy, 1e-20)
    for top, left in _OFFSETS:
        blocks = blocks_of(noisy[top:, left:])
        bands = blocks.reshape(-1, SIDE * SIDE) @ BASIS.T
        middles = limits[top + SIDE // 2 :: SIDE, left + SIDE // 2 :: SIDE]
        limit = middles[: len(blocks), : blocks.shape[1]].reshape(-1, 1)
        kept = np.abs(bands) > limit
        kept[:, 0] = True
        # A block that needs few bands keeps little noise, and counts for more.
        window = _WINDOW / (kept.astype(np.float32) @ np.ones((SIDE * SIDE, 1), np.float32))
        _add_blocks(total[top:, left:], ((bands * kept) @ BASIS * window).reshape(blocks.shape))
        _add_blocks(weight[top:, left:], window.reshape(blocks.shape))
    return np.asarray(total / weight)[SIDE:-SIDE, SIDE:-SIDE]


def thresholded(plane: Array, limits: Array) -> Array:
    """`plane` with only the bands that stand above these `limits` (H, W)."""
    padded, padded_limits = (np.pad(each, SIDE, "symmetric") for each in (plane, limits))

    def strip(rows: slice) -> Array:
        around = slice(SIDE * rows.start, SIDE * (rows.stop + 2))
        return _thresholded_strip(padded[around], padded_limits[around])

    strips = spans(-(-len(plane) // SIDE), max(2**15 // plane.shape[1], 6))
    return np.vstack(map_threads(strip, strips, "first estimate"))
