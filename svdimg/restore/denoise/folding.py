"""A thin picture as strips that lie one below another, since padding would multiply its pixels."""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.restore.groups import SHORTEST_SIDE, pad_to_shortest_side

THINNEST = 16


@dataclass(frozen=True)
class Folding:
    height: int
    width: int

    @property
    def _strips(self) -> int:
        short, long = sorted((self.height, self.width))
        if short >= THINNEST:
            return 1
        return max(min(math.ceil(2 * SHORTEST_SIDE / short), long // SHORTEST_SIDE), 1)

    def _lying(self, planes: Array) -> Array:
        return planes.swapaxes(1, 2) if self.height > self.width else planes

    def folded(self, planes: Array) -> Array:
        """(C, H, W), with both sides long enough for patch groups."""
        if self._strips > 1:
            lying = self._lying(planes)
            even = np.pad(lying, [(0, 0), (0, 0), (0, -lying.shape[2] % self._strips)], "symmetric")
            planes = np.concatenate(np.split(even, self._strips, axis=2), axis=1)
        return pad_to_shortest_side(planes)

    def unfolded(self, planes: Array) -> Array:
        if self._strips > 1:
            rows = self._strips * min(self.height, self.width)
            planes = self._lying(
                np.concatenate(np.split(planes[:, :rows], self._strips, 1), axis=2)
            )
        return planes[:, : self.height, : self.width]
