"""Between an image and the float planes (C, H, W) that the patch groups work on."""

import numpy as np

from svdimg.arrays import Array

# Brightness and two colour differences. It is a rotation, so white noise stays white.
OPPONENTS = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(
    np.float32
)


def to_planes(colours: Array) -> Array:
    """From (H, W, 1 or 3)."""
    values = colours.astype(np.float32).reshape(-1, colours.shape[2]).T
    return (OPPONENTS @ values if len(values) == 3 else values).reshape(-1, *colours.shape[:2])


def to_colours(planes: Array) -> Array:
    """From (C, ...) to (..., C)."""
    values = planes.reshape(len(planes), -1).T
    return (values @ OPPONENTS if len(planes) == 3 else values).reshape(*planes.shape[1:], -1)
