"""Conversions for a screen, or for a file type that cannot hold a picture's true values."""

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.image.colour import from_srgb, join_alpha, luma, to_srgb
from svdimg.image.dtypes import full_value, precision_for, span_of, store, stored_as
from svdimg.image.exposure import hdr_exposure
from svdimg.image.hdr import tone_map, undo_tone_map
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture

_BLOCK_VALUES = 2**18  # bounds the size of the float64 temporaries
# A float photo may overshoot black and white by this share of its scale, as after filtering.
_MAX_OVERSHOOT = 0.1


def rescaled(
    values: Array, old: tuple[float, float], new: tuple[float, float], dtype: np.dtype
) -> Array:
    """Map `values` linearly from the range `old` onto the range `new`, and return them as `dtype`.

    Values outside `old` are clipped, and NaN becomes `new[0]`. `new` may run downwards.
    """
    gain = (new[1] - new[0]) / span_of(*old, values.dtype)
    result = np.empty(values.shape, dtype)
    for rows in spans(len(values), _BLOCK_VALUES // values[0].size):
        mapped = (values[rows].astype(np.float64).clip(*old) - old[0]) * gain + new[0]
        store(result[rows], np.nan_to_num(mapped, nan=new[0]))
    return result


def _convert_alpha(picture: Picture, dtype: np.dtype) -> Array | None:
    """Return the alpha channel of `picture` as `dtype` with the same opacity, or None."""
    if picture.alpha is None:
        return None
    return rescaled(picture.alpha, (0, full_value(picture.dtype)), (0, full_value(dtype)), dtype)


@dataclass(frozen=True)
class Window:
    """A display window: the values that are shown as black and as white, swapped if inverted.

    With a `diffuse_white` the values are HDR light, which is tone-mapped and encoded as sRGB.
    """

    black: float
    white: float
    is_inverted: bool = False
    diffuse_white: float | None = None

    @classmethod
    def of(cls, picture: Picture, used: tuple[float, float]) -> "Window":
        """Choose the window for `picture`, whose values run from `used[0]` to `used[1]`."""
        exposure = None if picture.metadata.describes_units else hdr_exposure(picture)
        if exposure is None:
            return cls.linear(picture, used)
        diffuse_white = exposure.diffuse_white
        return cls(0, max(used[1], diffuse_white), diffuse_white=diffuse_white)

    @classmethod
    def linear(cls, picture: Picture, used: tuple[float, float]) -> "Window":
        """Choose a window that only scales the values of `picture`, which lie in the range `used`.

        A photo gets the full scale of its dtype, and so keeps its brightness. Anything else,
        such as 12-bit data in a 16-bit file, is stretched over that range.
        """
        low, high = used
        full_scale = picture.white
        is_on_scale = (
            picture.dtype.kind != "i"
            and low >= -_MAX_OVERSHOOT * full_scale
            and high <= (1 + _MAX_OVERSHOOT) * full_scale
        )
        # A photo is known by its colour tags, or by using over half of the scale.
        is_photo = picture.metadata.describes_colour or high - low > full_scale / 2
        if is_on_scale and is_photo:
            return cls(0, full_scale, picture.metadata.is_inverted)
        return cls(low, high, picture.metadata.is_inverted)

    def _tone_mapped(self, light: Array, dtype: np.dtype) -> Array:
        """Return the HDR `light` (H, W, 3) as sRGB, over the range of the integer `dtype`."""
        assert self.diffuse_white
        result = np.empty(light.shape, dtype)
        for rows in spans(len(light), _BLOCK_VALUES // light[0].size):
            clipped = np.nan_to_num(light[rows].astype(np.float64).clip(self.black, self.white))
            mapped = tone_map(clipped / self.diffuse_white, self.white / self.diffuse_white)
            store(result[rows], to_srgb(mapped) * full_value(dtype))
        return result

    def apply(self, picture: Picture, dtype: np.dtype) -> Picture:
        """Return `picture` with this window stretched over the range of the integer `dtype`.

        Missing values become black.
        """
        full_range = (0, full_value(dtype))
        if picture.dtype == dtype and self == Window(*full_range):
            return picture
        metadata = picture.metadata.without("no_data", "maxval").with_inversion(False)
        if self.diffuse_white:
            colour = self._tone_mapped(picture.colour, dtype)
            metadata = metadata.without(*COLOUR_FIELDS)
        else:
            target_range = full_range[::-1] if self.is_inverted else full_range
            colour = rescaled(picture.colour, (self.black, self.white), target_range, dtype)
        if picture.missing is not None:
            colour[picture.missing] = 0
        pixels = join_alpha(colour, _convert_alpha(picture, dtype))
        return replace(picture, pixels=pixels, metadata=metadata)

    def undo(self, colour: Array, dtype: np.dtype) -> Array:
        """Map the display integers in `colour` back to true values of `dtype`, undoing `apply`."""
        if self.diffuse_white:
            mapped = from_srgb(colour / np.float32(full_value(colour.dtype)))
            light = undo_tone_map(mapped, self.white / self.diffuse_white)
            return stored_as(dtype, light * np.float64(self.diffuse_white))
        true_range = (self.white, self.black) if self.is_inverted else (self.black, self.white)
        return rescaled(colour, (0, full_value(colour.dtype)), true_range, dtype)


def with_type(picture: Picture, dtype: np.dtype) -> Picture:
    """Return `picture` as `dtype`, with the same numbers, rounded and clipped if need be.

    Only alpha is rescaled, so that opaque stays opaque.
    """
    colour = stored_as(dtype, picture.colour.astype(float))
    strip = join_alpha(colour, _convert_alpha(picture, dtype))
    return replace(picture, pixels=strip.reshape(picture.pixels.shape))


def over_white(picture: Picture) -> Picture:
    """Composite `picture` over a white background, and return it without alpha."""
    if picture.alpha is None:
        return picture
    window = Window.of(picture, picture.range_in_use)
    white = window.black if window.is_inverted else window.white
    float_dtype = precision_for(picture.dtype)
    opacity = picture.alpha.astype(float_dtype) / full_value(picture.dtype)
    darkness = white - np.atleast_3d(picture.colour).astype(float_dtype)
    composite = stored_as(picture.dtype, white - darkness * opacity[..., None])
    composite = composite.reshape(picture.colour.shape)
    if picture.missing is not None:
        composite[picture.missing] = picture.colour[picture.missing]
    return replace(picture, pixels=composite)


def to_gray(picture: Picture) -> Picture:
    """Return the luma of `picture` with the same alpha. A pixel is missing if any channel was."""
    if picture.channels < 3:
        return picture
    if picture.missing is None:
        gray = luma(picture.colour)
    else:
        gray = luma(np.where(picture.missing, 0, picture.colour))
        # Copy the missing value itself, a NaN or the no-data value, so that it stays missing.
        for channel in range(3):
            np.copyto(gray, picture.colour[..., channel], where=picture.missing[..., channel])
    strip = join_alpha(gray, picture.alpha)
    return replace(picture, pixels=strip.reshape(*picture.lengths, -1, *strip.shape[1:]))
