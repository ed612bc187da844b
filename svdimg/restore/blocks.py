"""What a plane's 8x8 blocks hold at each frequency, from which its noise is measured."""

from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.restore.cosines import BASIS, SIDE, blocks_of

# A band's ring is its distance from the mean, in steps of an eighth of the highest frequency.
_RINGS = np.minimum(np.rint(np.hypot(*np.indices((SIDE, SIDE)))).astype(int), SIDE).ravel()
RING_SIZES = np.bincount(_RINGS)
_AVERAGING = (_RINGS[:, None] == np.arange(SIDE + 1)) / RING_SIZES
RING_FREQUENCIES = np.arange(SIDE + 1) / SIDE
LOW, MIDDLE, HIGH = slice(2, 4), slice(4, 6), slice(6, 9)
# Off JPEG's own grid, where blocks would show what it set to zero, and not the edges that it made.
_OFFSET = 3


def in_blocks(plane: Array) -> Array:
    return blocks_of(plane[_OFFSET:, _OFFSET:])


@dataclass(frozen=True, eq=False)
class Blocks:
    means: Array  # (rows, columns)
    rings: Array  # (rows, columns, 9): the mean square of each ring's bands

    @classmethod
    def of(cls, plane: Array) -> "Blocks":
        blocks = in_blocks(plane)
        means, rings = blocks.mean(axis=2), np.empty((*blocks.shape[:2], SIDE + 1))
        for rows in spans(len(blocks), 16):
            rings[rows] = ((blocks[rows] - means[rows, :, None]) @ BASIS.T) ** 2 @ _AVERAGING
        return cls(means, rings)

    def variance(self, rings: slice) -> Array:
        """(rows, columns): what white noise would need to fill these rings."""
        return np.asarray(self.rings[..., rings] @ RING_SIZES[rings] / RING_SIZES[rings].sum())
