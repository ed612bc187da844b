"""Between an image and the float planes (C, H, W) that the patch groups work on."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import is_display_type
from svdimg.image.picture import Picture

# Brightness and two colour differences. It is a rotation, so white noise stays white.
OPPONENTS = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(
    np.float32
)
# Values further than this many units from zero would swamp their neighbours in float32.
FURTHEST = 2**17


class Units:
    """A zero and a unit in which any picture's values suit float32."""

    def __init__(self, picture: Picture) -> None:
        self._is_plain = is_display_type(picture.dtype)
        self.zero = 0 if self._is_plain else picture.range_in_use[0]
        self.size = 1 if self._is_plain else picture.peak / 255

    def reaches(self, colours: Array) -> Array:
        return np.asarray(np.abs(colours.astype(np.float64) - self.zero) <= FURTHEST * self.size)

    def scaled(self, values: Array) -> Array:
        if not self._is_plain:
            values = ((values.astype(np.float64) - self.zero) / self.size).clip(-FURTHEST, FURTHEST)
        return values.astype(np.float32)

    def from_scaled(self, values: Array) -> Array:
        return values if self._is_plain else values.astype(np.float64) * self.size + self.zero

    def to_planes(self, colours: Array) -> Array:
        return mixed(self.scaled(colours))

    def to_colours(self, planes: Array) -> Array:
        return self.from_scaled(unmixed(planes))


def mixed(colours: Array) -> Array:
    """From (H, W, 1 or 3) to planes (C, H, W) of brightness and colour."""
    values = colours.reshape(-1, colours.shape[2]).T
    return (OPPONENTS @ values if len(values) == 3 else values).reshape(-1, *colours.shape[:2])


def unmixed(planes: Array) -> Array:
    """From (C, ...) to (..., C)."""
    values = planes.reshape(len(planes), -1).T
    return (values @ OPPONENTS if len(planes) == 3 else values).reshape(*planes.shape[1:], -1)
