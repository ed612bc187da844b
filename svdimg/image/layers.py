"""Signed images, such as one rank-1 term or an approximation's error, shown with gray as zero."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import precision_for
from svdimg.image.filters import resized
from svdimg.image.picture import Picture

_MID_GRAY = 127.5
_QUANTILE_SAMPLE_SIZE = 10**5


def signed_to_gray(values: Array, limit: float) -> Array:
    """Map signed `values` (H, W, planes) to uint8: `-limit` is black, 0 gray and `limit` white.

    One plane is returned as (H, W).
    """
    gain = _MID_GRAY / (limit or 1)
    pixels = np.rint(values * gain + _MID_GRAY).clip(0, 255).astype(np.uint8)
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def magnitude_quantile(values: Array, share: float) -> float:
    """Return the magnitude that a `share` of `values` stay within, or the largest if that is 0.

    As the limit of a colour scale, it keeps a few outliers from washing out the rest.
    """
    # An odd stride is less likely to fall on the same columns in every row.
    stride = (values.size // _QUANTILE_SAMPLE_SIZE) | 1
    magnitudes = np.abs(values.ravel()[::stride])
    return float(np.quantile(magnitudes, share) or np.abs(values).max())


def error_of(original: Picture, approximation: Picture) -> Array:
    """Return `original` minus `approximation` as floats (H, W, planes), and 0 where masked."""
    float_dtype = precision_for(original.dtype)
    error = np.atleast_3d(original.colour).astype(float_dtype) - np.atleast_3d(approximation.colour)
    if original.unseen is not None:
        error[np.atleast_3d(original.unseen)] = 0
    plane_count = original.planes.shape[2]
    return np.asarray(error[..., :plane_count])


@dataclass(frozen=True, eq=False)
class Layer:
    """One rank-1 term of an image's SVD: a singular value times the product of two vectors.

    The vector along the image's longer side has a column for each plane, and the other has one.
    """

    singular_value: float
    down: Array  # the vertical vector, (H, 1 or 3)
    across: Array  # the horizontal vector, (W, 1 or 3)

    @classmethod
    def of(
        cls, left: Array, singular_value: float, right: Array, shape: tuple[int, ...]
    ) -> "Layer":
        """Build a layer from one singular triplet of the matrix of an image of `shape` (H, W, ...).

        In that matrix, `left` runs along the image's shorter side and `right` along the longer.
        """
        height, width = shape[:2]
        along_short_side = left[:, np.newaxis]
        along_long_side = right.reshape(max(height, width), -1)
        if height > width:
            return cls(singular_value, along_long_side, along_short_side)
        return cls(singular_value, along_short_side, along_long_side)

    def values(self, longest_side: int) -> Array:
        """Return the term as floats (H, W, planes), shrunk to at most `longest_side` a side."""
        # Resizing the two vectors resizes their product, which is never built at full size.
        scale = min(longest_side / max(len(self.down), len(self.across)), 1)
        vertical = _resize_vector(self.down, scale)
        horizontal = _resize_vector(self.across, scale)
        return np.asarray(vertical[:, np.newaxis] * horizontal * np.float64(self.singular_value))


def _resize_vector(vector: Array, scale: float) -> Array:
    """Resample `vector` (length, planes) to `scale` times its length, and at least 1."""
    length, plane_count = vector.shape
    return resized(vector, (max(round(length * scale), 1), plane_count))
