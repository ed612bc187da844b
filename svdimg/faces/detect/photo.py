"""Cuts views out of a photo, at any place, size and turn.

A pose is a pair of complex numbers (a, b): the point z of the view, measured as in `align`, lies at
the pixel az + b of the photo. So b is the view's centre, |a| its half-size, and a's angle its turn.
"""

import math
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.align import grid, half_size
from svdimg.faces.scale import Scale
from svdimg.image.dtypes import stored_as
from svdimg.image.filters import sampled


def composed(poses: Array, warps: Array) -> Array:
    """The poses (N, 2) of views that are cut by `warps` out of the views at `poses`."""
    turns, shifts = poses[..., 0], poses[..., 1]
    return np.stack([turns * warps[..., 0], turns * warps[..., 1] + shifts], axis=-1)


def _halved(pixels: Array) -> Array:
    even = np.pad(pixels, [(0, side % 2) for side in pixels.shape], "edge")
    rows = even[::2] + even[1::2]
    half: Array = (rows[:, ::2] + rows[:, 1::2]) / 4
    return half


class Photo:
    """A gray picture of any type. Each of its pixels stands for `reduction` of its file's."""

    def __init__(self, pixels: Array, reduction: float = 1) -> None:
        self.pixels, self.shape, self.reduction = pixels, pixels.shape, reduction
        self._octaves: list[Array] = []

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of(self.pixels[np.newaxis])

    @property
    def whole(self) -> Array:
        """The pose at which a view of the photo's own shape is the photo."""
        height, width = self.shape
        return np.array([half_size(self.shape), complex(width - 1, height - 1) / 2])

    def _octave(self, number: int) -> Array:
        if not self._octaves:
            self._octaves.append(self._scale.to_brightness(self.pixels).astype(np.float32))
        while len(self._octaves) <= number:
            self._octaves.append(_halved(self._octaves[-1]))
        return self._octaves[number]

    def views(self, poses: Array, shape: tuple[int, ...]) -> Array:
        """(N, *shape) from 0 to 255. Beyond the photo, its edge is repeated."""
        # Each is taken from the octave whose pixels are about as large as its own: no aliasing.
        steps = np.abs(poses[:, 0]) / half_size(shape)
        numbers = np.floor(np.log2(np.maximum(steps * 1.4, 1))).astype(int)
        views = np.empty((len(poses), *shape), np.float32)
        for number in np.unique(numbers).tolist():
            turns, shifts = poses[numbers == number].T[..., None, None] / 2**number
            shifts = shifts + (0.5**number - 1) * (0.5 + 0.5j)
            at = turns.astype(np.complex64) * grid(shape) + shifts.astype(np.complex64)
            views[numbers == number] = sampled(
                self._octave(number)[None], at.imag[None], at.real[None]
            )[0]
        return views

    def crop(self, pose: Array, shape: tuple[int, ...]) -> Array:
        """One view, in the photo's own type and units."""
        # Interpolation blurs, so it is done at twice the size.
        view = _halved(self.views(pose[np.newaxis], (2 * shape[0], 2 * shape[1]))[0])
        return stored_as(self._scale.dtype, self._scale.from_brightness(view))

    def overview(self, step: float, degrees: float, margin: float) -> tuple[Array, Array]:
        """All of it and a `margin`, turned, with a pixel for each `step`; and that view's pose."""
        turn = np.exp(1j * math.radians(degrees))
        corners = (self.shape[1] + 1j * self.shape[0] * np.array([1, -1])) / turn
        extent = np.abs([corners.imag, corners.real]).max(axis=1) + 2 * margin
        shape = tuple(np.ceil(extent / step).astype(int).tolist())
        pose = np.array([turn * step * half_size(shape), self.whole[1]])
        return self.views(pose[np.newaxis], shape)[0], pose
