"""The type and range of a set of faces, so that others can be brought to the same units."""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, Rows, spans
from svdimg.image.dtypes import full_value, is_display_type, span_of

# Floats that stay below this are taken to run from 0 to 1, with a little room for noise.
_UNIT_FLOATS = 1.5


def _conventional_white(dtype: np.dtype, highest: float) -> float | None:
    has_one = is_display_type(dtype) or (dtype.kind == "f" and highest < _UNIT_FLOATS)
    return full_value(dtype) if has_one else None


@dataclass(frozen=True)
class Scale:
    dtype: np.dtype
    black: float
    white: float

    @classmethod
    def of(cls, faces: Rows) -> "Scale":
        if is_display_type(faces.dtype):
            return cls(faces.dtype, 0, full_value(faces.dtype))
        blocks = (faces[part] for part in spans(len(faces), 2**22 // math.prod(faces.shape[1:])))
        lows, highs = zip(*((block.min(), block.max()) for block in blocks), strict=True)
        return cls(faces.dtype, float(min(lows)), float(max(highs)))

    @property
    def span(self) -> float:
        return span_of(self.black, self.white, self.dtype)

    def adopt(self, faces: Array) -> Array:
        """`faces` in these units. 8 bits, 16 bits and floats up to 1 all span black to white."""
        if faces.dtype == self.dtype:
            return faces
        ours = _conventional_white(self.dtype, self.white)
        theirs = _conventional_white(faces.dtype, float(faces.max()))
        if ours is None or theirs is None:
            return faces
        return np.asarray(faces.astype(np.float64) * ours / theirs)

    def to_brightness(self, faces: Array) -> Array:
        """On the 0-255 scale, which the descriptions of a face expect."""
        if self.dtype == np.uint8:
            return faces
        return np.asarray((faces.astype(np.float64) - self.black) * 255 / self.span, np.float32)

    def from_brightness(self, brightness: Array) -> Array:
        if self.dtype == np.uint8:
            return brightness
        return brightness.astype(np.float64) * (self.span / 255) + self.black


BYTES = Scale(np.dtype(np.uint8), 0, 255)
