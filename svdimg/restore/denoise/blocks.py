"""What a plane's 8x8 blocks hold at each frequency, from which its noise is measured."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.restore.denoise.cosines import BASIS, SIDE, blocks_of

# A band's ring is its distance from the mean, in steps of an eighth of the highest frequency.
_RINGS = np.minimum(np.rint(np.hypot(*np.indices((SIDE, SIDE)))).astype(int), SIDE).ravel()
RING_SIZES = np.bincount(_RINGS)
_AVERAGING = (_RINGS[:, None] == np.arange(SIDE + 1)) / RING_SIZES
# Bands that are fine along both axes, which neither a slope nor an edge leaks into.
_COARSER_AXIS = np.indices((SIDE, SIDE)).min(axis=0).ravel()
_CORNERS = np.transpose([bands / bands.sum() for bands in (_COARSER_AXIS == 3, _COARSER_AXIS > 3)])
_CORNER_WEIGHTS = (_CORNERS[:, 1] @ BASIS**2).astype(np.float32)  # of each pixel, in those bands
CORNER_BANDS = int(np.sum(_COARSER_AXIS > 3))
RING_FREQUENCIES = np.arange(SIDE + 1) / SIDE
LOW, MIDDLE = slice(2, 4), slice(4, 6)
# Off JPEG's own grid, where blocks would show what it set to zero, and not the edges that it made.
_OFFSET = 3


def in_blocks(plane: Array) -> Array:
    return blocks_of(plane[_OFFSET:, _OFFSET:])


@dataclass(frozen=True, eq=False)
class Blocks:
    means: Array  # (rows, columns)
    rings: Array  # (rows, columns, 9): the mean square of each ring's bands
    corners: Array  # (rows, columns, 2): the same beside the finest corner, and in it
    corner_means: Array  # (rows, columns): the mean, with pixels weighed as that corner does

    @classmethod
    def of(cls, plane: Array) -> "Blocks":
        blocks = in_blocks(plane)
        means, rings = blocks.mean(axis=2), np.empty((*blocks.shape[:2], SIDE + 1))
        corners = np.empty((*blocks.shape[:2], 2))
        for rows in spans(len(blocks), 16):
            squares = ((blocks[rows] - means[rows, :, None]) @ BASIS.T) ** 2
            rings[rows], corners[rows] = squares @ _AVERAGING, squares @ _CORNERS
        return cls(means, rings, corners, blocks @ _CORNER_WEIGHTS)

    def variance(self, rings: slice) -> Array:
        """(rows, columns): what white noise would need to fill these rings."""
        return np.asarray(self.rings[..., rings] @ RING_SIZES[rings] / RING_SIZES[rings].sum())
