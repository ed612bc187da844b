"""Reshapes a thin picture so that it has room for block matching.

Padding a line to the least height would multiply its pixels. So the picture is cut across into
strips, which are laid one below another like the lines of a text.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.restore.block_matching import MIN_SIDE, pad_to_min_side

_MIN_UNCUT_SIDE = 16  # from this thickness on, padding costs little


def _strip_count(height: int, width: int) -> int:
    """Return the number of strips for a picture of this size. 1 means that it is not cut.

    A thin picture is cut across, and the strips are stacked to give block matching room. They
    should stack to twice `MIN_SIDE`, as long as none is shorter than `MIN_SIDE`.
    """
    thickness, length = sorted((height, width))
    if thickness >= _MIN_UNCUT_SIDE:
        return 1
    wanted = math.ceil(2 * MIN_SIDE / thickness)
    return max(min(wanted, length // MIN_SIDE), 1)


def cut_into_strips(planes: Array) -> Array:
    """Rearrange and pad `planes` (C, H, W) so that both sides reach `MIN_SIDE`.

    A thin picture is laid on its long side and cut into strips, which are stacked like the lines of
    a text. Planes that are large enough already are returned as they are.
    """
    height, width = planes.shape[1:]
    count = _strip_count(height, width)
    if count > 1:
        if height > width:
            planes = planes.swapaxes(1, 2)
        shortfall = -planes.shape[2] % count
        planes = np.pad(planes, [(0, 0), (0, 0), (0, shortfall)], "symmetric")
        planes = np.concatenate(np.split(planes, count, axis=2), axis=1)
    return pad_to_min_side(planes)


def join_strips(planes: Array, height: int, width: int) -> Array:
    """Undo `cut_into_strips` for planes that were (C, `height`, `width`)."""
    count = _strip_count(height, width)
    if count > 1:
        unpadded = planes[:, : count * min(height, width)]
        planes = np.concatenate(np.split(unpadded, count, axis=1), axis=2)
        if height > width:
            planes = planes.swapaxes(1, 2)
    return planes[:, :height, :width]
