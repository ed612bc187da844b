"""The two styles of the patch layout: flat, which is best for PSNR, and perceptual.

The flat style codes the pixel values with one quantisation step for every coefficient. The
perceptual style codes XYB with a quantisation matrix and adaptive quantisation. It takes 8 bits for
sRGB, and deep colour goes through a `curve` first. Each style has its own fitted context model and
post-filter.

The modes of a stack are coded in the flat style too, but their values have no range, and are
neither scaled nor clipped.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import Header
from svdimg.codec.patch.curve import Curve
from svdimg.codec.patch.tables import load_table
from svdimg.codec.patch.transform import BANDS
from svdimg.codec.patch.xyb import deep_from_xyb, from_xyb, to_xyb

# The two scales, as indices into the fitted tables.
FINE = 0
COARSE = 1
MAX_PLANES = 3


@dataclass(frozen=True)
class Style:
    """A colour space and a set of fitted tables."""

    is_perceptual: bool
    is_for_modes: bool = False
    curve: Curve | None = field(default=None, compare=False)  # as the tables do not depend on it

    def table(self, name: str) -> dict[str, Array]:
        """Return this style's fitted table "contexts", "filter" or, if perceptual, "steps"."""
        return load_table(f"eye-{name}" if self.is_perceptual else name)

    @cached_property
    def quantisation_matrix(self) -> Array:
        """Return each band's step relative to the file's, as (2 scales, 3 planes, 64, 1, 1).

        They are binary fractions, so that dequantising the coarse scale is exact.
        """
        if self.is_perceptual:
            return self.table("steps")["steps"][..., None, None]
        return np.ones((2, MAX_PLANES, BANDS, 1, 1), np.float32)

    def to_planes(self, pixels: Array, colours_to_planes: Array, header: Header) -> Array:
        """Convert `pixels` (H, W, C) to float32 planes (C, H x W).

        They go to this style's colour space, where white is about 255, and are then multiplied by
        `colours_to_planes` (C, C).
        """
        if self.curve:
            return to_xyb(self.curve.to_codes(header.to_units(pixels)), colours_to_planes)
        if self.is_perceptual:
            return to_xyb(pixels, colours_to_planes)
        if self.is_for_modes:
            return np.asarray(pixels.reshape(1, -1) * colours_to_planes)
        colours = header.to_units(pixels).reshape(-1, pixels.shape[2])
        return np.asarray(colours_to_planes @ colours.T)

    def to_pixels(self, planes: Array, axes: Array, header: Header) -> Array:
        """Convert `planes` (C, N) to pixels (N, C) of the picture's type.

        Row i of `axes` (C, C) is the colour of one unit of plane i, in this style's colour space.
        """
        if self.curve:
            return header.from_units(self.curve.to_units(deep_from_xyb(planes, axes.T)))
        if self.is_perceptual:
            return from_xyb(planes, axes.T)
        if self.is_for_modes:
            return np.asarray(planes.T * axes)
        return header.from_units(planes.T @ axes)


FLAT = Style(is_perceptual=False)
MODES = Style(is_perceptual=False, is_for_modes=True)
PERCEPTUAL = Style(is_perceptual=True)
