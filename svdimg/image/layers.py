"""Pictures of signed things, in which gray is zero: a rank-1 term, and an approximation's error."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import precision_for
from svdimg.image.filters import resized
from svdimg.image.picture import Picture


def about_gray(values: Array, reach: float) -> Array:
    """8 bits, in which `-reach` is black and `reach` is white. One plane is (H, W)."""
    shades = np.rint(values * (127.5 / (reach or 1)) + 127.5).clip(0, 255).astype(np.uint8)
    return shades[..., 0] if shades.shape[2] == 1 else shades


def reach_of(values: Array, share: float) -> float:
    """The size that a `share` of `values` keep within, so that the others do not dull them."""
    sizes = np.abs(values.ravel()[:: values.size // 10**5 | 1])
    return float(np.quantile(sizes, share) or np.abs(values).max())


def error_of(original: Picture, approximation: Picture) -> Array:
    """(H, W, planes): the original less its approximation, and zero where nothing is seen."""
    precision = precision_for(original.dtype)
    error = np.atleast_3d(original.colour).astype(precision) - np.atleast_3d(approximation.colour)
    if original.unseen is not None:
        error[np.atleast_3d(original.unseen)] = 0
    return np.asarray(error[..., : original.planes.shape[2]])


@dataclass(frozen=True, eq=False)
class Layer:
    """One term of an image's SVD. The vector along the longer side has a column for each plane."""

    size: float
    down: Array  # (H, 1 or 3)
    across: Array  # (W, 1 or 3)

    @classmethod
    def of(cls, left: Array, size: float, right: Array, shape: tuple[int, ...]) -> "Layer":
        short, long = left[:, np.newaxis], right.reshape(max(shape[:2]), -1)
        return cls(size, long, short) if shape[0] > shape[1] else cls(size, short, long)

    def values(self, longest_side: int) -> Array:
        """(H, W, planes). Scaling the two vectors scales their product."""
        zoom = min(longest_side / max(len(self.down), len(self.across)), 1)
        down, across = (
            resized(vector, (max(round(len(vector) * zoom), 1), vector.shape[1]))
            for vector in (self.down, self.across)
        )
        return np.asarray(down[:, np.newaxis] * across * np.float64(self.size))
