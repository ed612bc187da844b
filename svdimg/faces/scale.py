"""The number type and range of a set of faces, so that others can be brought to the same units."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, Rows, spans
from svdimg.image.dtypes import full_value, is_display_type, span_of

# Floats that stay below this are taken to run from 0 to 1, with a little room for noise.
_MAX_UNIT_FLOAT = 1.5
_BLOCK_PIXELS = 2**22


def _conventional_white(dtype: np.dtype, maximum: float) -> float | None:
    """Return the value of white for 8 bits, 16 bits or floats up to 1, and otherwise None."""
    if is_display_type(dtype) or (dtype.kind == "f" and maximum < _MAX_UNIT_FLOAT):
        return full_value(dtype)
    return None


@dataclass(frozen=True)
class IntensityScale:
    """The type of a set of faces, and the values that stand for black and for white in it."""

    dtype: np.dtype
    black: float
    white: float

    @classmethod
    def from_faces(cls, faces: Rows) -> IntensityScale:
        """Return the type's full range for 8 and 16 bits, and otherwise the range of `faces`."""
        if is_display_type(faces.dtype):
            return cls(faces.dtype, 0, full_value(faces.dtype))
        black = math.inf
        white = -math.inf
        for part in spans(len(faces), _BLOCK_PIXELS // math.prod(faces.shape[1:])):
            block = faces[part]
            black = min(black, float(block.min()))
            white = max(white, float(block.max()))
        return cls(faces.dtype, black, white)

    @property
    def span(self) -> float:
        """Return the distance from black to white, which is never zero."""
        return span_of(self.black, self.white, self.dtype)

    def convert(self, faces: Array) -> Array:
        """Return `faces` in these units, as floats if they had to be rescaled.

        8 bits, 16 bits and floats up to 1 all span black to white. Any other values are taken to be
        in these units already.
        """
        if faces.dtype == self.dtype:
            return faces
        target_white = _conventional_white(self.dtype, self.white)
        source_white = _conventional_white(faces.dtype, float(faces.max()))
        if target_white is None or source_white is None:
            return faces
        return np.asarray(faces.astype(np.float64) * target_white / source_white)

    def to_brightness(self, faces: Array) -> Array:
        """Map `faces` from these units onto 0 to 255, which the features of a face expect."""
        if self.dtype == np.uint8:  # these units are 0 to 255 already
            return faces
        return np.asarray((faces.astype(np.float64) - self.black) * 255 / self.span, np.float32)

    def from_brightness(self, brightness: Array) -> Array:
        """Map values from 0 to 255 back to these units, without rounding them."""
        if self.dtype == np.uint8:  # these units are 0 to 255 already
            return brightness
        return brightness.astype(np.float64) * (self.span / 255) + self.black
