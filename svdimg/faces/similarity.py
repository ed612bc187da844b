"""Similarity transforms, which scale, rotate and translate the plane.

A point is the complex number x + iy, with x to the right and y downwards. The normalised
coordinates of an image have their origin at its centre, and `half_size` pixels as their unit, so
they do not depend on its resolution. A square image spans -1 to 1.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg.image.filters import sampled


class Similarity:
    """One similarity transform, or a batch of them that is indexed and broadcast like an array.

    A point is multiplied by `scale`, turned clockwise by `rotation` radians, and then moved by
    `translation`. The defaults give the identity.
    """

    def __init__(
        self, scale: ArrayLike = 1, rotation: ArrayLike = 0, translation: ArrayLike = 0
    ) -> None:
        """Broadcast the three parameters to one shape, which is that of the batch."""
        self.scale, self.rotation, self.translation = np.broadcast_arrays(
            np.asarray(scale, float), np.asarray(rotation, float), np.asarray(translation, complex)
        )

    @classmethod
    def from_linear(cls, linear: Array, translation: Array) -> Similarity:
        """Return the transform that takes the point z to ``linear * z + translation``."""
        return cls(np.abs(linear), np.angle(linear), translation)

    @classmethod
    def concatenate(cls, transforms: Sequence[Similarity]) -> Similarity:
        """Join single transforms and batches of them into one batch."""
        return cls(
            scale=np.hstack([transform.scale for transform in transforms]),
            rotation=np.hstack([transform.rotation for transform in transforms]),
            translation=np.hstack([transform.translation for transform in transforms]),
        )

    @cached_property
    def linear(self) -> Array:
        """Return the complex factor that applies both the scale and the rotation to a point."""
        return np.asarray(self.scale * np.exp(1j * self.rotation))

    def __len__(self) -> int:
        """Return the number of transforms in a batch."""
        return len(self.scale)

    def __getitem__(self, index: Any) -> Similarity:
        """Select from a batch with any NumPy index."""
        return Similarity(self.scale[index], self.rotation[index], self.translation[index])

    def __iter__(self) -> Iterator[Similarity]:
        """Yield each transform of a batch."""
        return (self[index] for index in range(len(self)))

    def __matmul__(self, inner: Similarity) -> Similarity:
        """Return the transform that applies `inner` first, and then this one."""
        return Similarity(
            scale=self.scale * inner.scale,
            rotation=self.rotation + inner.rotation,
            translation=self.linear * inner.translation + self.translation,
        )

    def inverse(self) -> Similarity:
        """Return the transform that undoes this one."""
        return Similarity(1 / self.scale, -self.rotation, -self.translation / self.linear)

    def apply(self, points: Array) -> Array:
        """Map complex `points` (H, W) by each of N transforms, to (N, H, W) in single precision."""
        linear = self.linear.astype(np.complex64)[..., np.newaxis, np.newaxis]
        translation = self.translation.astype(np.complex64)[..., np.newaxis, np.newaxis]
        return np.asarray(linear * points + translation)


def half_size(shape: tuple[int, ...]) -> float:
    """Return half the side of the square that has the area of an image of `shape`."""
    return math.sqrt(math.prod(shape)) / 2


def pixel_grid(shape: tuple[int, ...], spacing: int = 1) -> Array:
    """Return the normalised coordinates of points `spacing` pixels apart in an image of `shape`.

    The result is (H // spacing, W // spacing) of complex x + iy. The origin is the image's centre,
    and the unit is `half_size` pixels.
    """
    row_count = shape[0] // spacing
    column_count = shape[1] // spacing
    y = np.arange(row_count) - (row_count - 1) / 2
    x = np.arange(column_count) - (column_count - 1) / 2
    points: Array = (x + 1j * y[:, np.newaxis]) * (spacing / half_size(shape))
    return points.astype(np.complex64)


def sample_from_centre(images: Array, offsets: Array) -> Array:
    """Interpolate each of `images` (N, H, W) at its own `offsets`, in pixels from its centre.

    The offsets are (N, h, w) of complex x + iy, and the result has their shape.
    """
    height, width = images.shape[1:]
    return sampled(images, offsets.imag + (height - 1) / 2, offsets.real + (width - 1) / 2)


def warp_images(
    images: Array, warps: Similarity, spacing: int = 1, output_shape: tuple[int, ...] | None = None
) -> Array:
    """Resample each of `images` (N, H, W) by its own warp, at points `spacing` pixels apart.

    A warp takes a point of the result to the point of the image that it shows, both in normalised
    coordinates. The result has the images' shape, unless an `output_shape` is given.
    """
    shape = images.shape[1:]
    warps_to_pixels = Similarity(scale=half_size(shape)) @ warps
    points = pixel_grid(output_shape or shape, spacing)
    return sample_from_centre(images, warps_to_pixels.apply(points))
