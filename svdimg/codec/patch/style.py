"""The two styles of the patch layout: flat, which is best for PSNR, and the eye's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import Header
from svdimg.codec.patch.tables import tables
from svdimg.codec.patch.xyb import from_xyb, to_xyb

FINE, COARSE = 0, 1


@dataclass(frozen=True)
class Style:
    """The eye's has XYB for colours, a step for each band and patch, and tables of its own."""

    is_for_eye: bool

    def table(self, name: str) -> dict[str, Array]:
        return tables(f"eye-{name}" if self.is_for_eye else name)

    @cached_property
    def band_steps(self) -> Array:
        """(2 scales, 3 planes, 64 bands, 1, 1), relative to the file's step. Binary fractions."""
        steps = self.table("steps")["steps"] if self.is_for_eye else np.ones((2, 3, 64), np.float32)
        return steps[..., None, None]

    def planes_of(self, pixels: Array, mix: Array, header: Header) -> Array:
        """From (H, W, C) to `mix` times the colours (C, H x W), which run from 0 to 255."""
        if self.is_for_eye:
            return to_xyb(pixels, mix)
        return np.asarray(mix @ header.in_units(pixels).reshape(-1, pixels.shape[2]).T)

    def pixels_of(self, planes: Array, axes: Array, header: Header) -> Array:
        """From `planes` (C, N), whose colours are the rows of `axes`, to (N, C)."""
        if self.is_for_eye:
            return from_xyb(planes, axes.T)
        return header.from_units(planes.T @ axes)


FLAT, EYE = Style(is_for_eye=False), Style(is_for_eye=True)
