"""Converts between an image's values and the float32 planes on which noise is measured and removed.

An image has colours (H, W, C), with C of 1 or 3, in any type and on any scale. Its planes are
(C, H, W): luminance and then two chrominances, scaled so that float32 holds them well.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import is_display_type
from svdimg.image.picture import Picture

# The rows are luminance and two opponent colours. It is orthonormal, so white noise stays white.
_OPPONENT_AXES = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]])
_RGB_TO_OPPONENT = (_OPPONENT_AXES / np.sqrt([[3], [2], [6]])).astype(np.float32)
# Scaled values further than this from zero would swamp their neighbours in float32.
MAX_SCALED_VALUE = 2**17


def to_opponent(colours: Array) -> Array:
    """Convert gray or RGB (H, W, C) to planes (C, H, W) of luminance and chrominance."""
    height, width, channels = colours.shape
    values = colours.reshape(-1, channels).T
    if channels == 3:
        values = _RGB_TO_OPPONENT @ values
    return values.reshape(channels, height, width)


def from_opponent(planes: Array) -> Array:
    """Convert planes (C, ...) of luminance and chrominance to gray or RGB (..., C)."""
    values = planes.reshape(len(planes), -1).T
    if len(planes) == 3:
        values = values @ _RGB_TO_OPPONENT
    return values.reshape(*planes.shape[1:], -1)


class ValueScale:
    """The map ``(value - offset) / unit``, which brings a picture's values into float32.

    Unsigned values of 8 and 16 bits stay as they are. For any other type, the range in use
    becomes 0 to 255.
    """

    def __init__(self, picture: Picture) -> None:
        """Choose the offset and the unit that suit `picture`."""
        self._is_identity = is_display_type(picture.dtype)
        self.offset = 0 if self._is_identity else picture.range_in_use[0]
        self.unit = 1 if self._is_identity else picture.peak / 255
        # One 255th of the picture's range, in scaled units.
        self.gray_level = picture.peak / 255 / self.unit

    def covers(self, values: Array) -> Array:
        """Return a mask of the `values` that `apply` does not clip."""
        limit = MAX_SCALED_VALUE * self.unit
        return np.asarray(np.abs(values.astype(np.float64) - self.offset) <= limit)

    def apply(self, values: Array) -> Array:
        """Return `values` scaled, as float32, with extreme outliers clipped."""
        if not self._is_identity:
            values = (values.astype(np.float64) - self.offset) / self.unit
            values = values.clip(-MAX_SCALED_VALUE, MAX_SCALED_VALUE)
        return values.astype(np.float32)

    def invert(self, scaled: Array) -> Array:
        """Return `scaled` values in the picture's own units, as floats."""
        if self._is_identity:
            return scaled
        return scaled.astype(np.float64) * self.unit + self.offset

    def to_planes(self, colours: Array) -> Array:
        """Convert the picture's colours (H, W, C) to scaled opponent planes (C, H, W)."""
        return to_opponent(self.apply(colours))

    def to_colours(self, planes: Array) -> Array:
        """Convert scaled opponent planes (C, ...) to colours (..., C) in the picture's units."""
        return self.invert(from_opponent(planes))
