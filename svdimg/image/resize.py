"""Resampling, for faces and for the panels of figures. Sizes are (width, height)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps

from svdimg._shared.arrays import Array
from svdimg.image.display import Window, over_white
from svdimg.image.dtypes import span_of, stored_as
from svdimg.image.picture import Picture
from svdimg.image.profiles import in_srgb

PREVIEW_SIDE = 720
_FILTER = Image.Resampling.LANCZOS


def size_of(pixels: Array) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def _resampled(pixels: Array, resample: Callable[[Image.Image], Image.Image]) -> Array:
    if pixels.dtype == np.uint8:
        return np.asarray(resample(Image.fromarray(pixels)))
    # Pillow resamples in float32, in which an offset would cost precision.
    low = float(pixels.min())
    span = span_of(low, float(pixels.max()), pixels.dtype)
    unit = Image.fromarray(((pixels.astype(np.float64) - low) / span).astype(np.float32))
    return stored_as(pixels.dtype, np.asarray(resample(unit), np.float64) * span + low)


def fitted(pixels: Array, size: tuple[int, int]) -> Array:
    """Scaled to cover `size` and cropped about the centre, so nothing is distorted."""
    if size_of(pixels) == size:
        return pixels
    return _resampled(pixels, lambda image: ImageOps.fit(image, size, _FILTER))


def limited(pixels: Array, longest_side: int) -> Array:
    def shrink(image: Image.Image) -> Image.Image:
        image.thumbnail((longest_side, longest_side), _FILTER)
        return image

    return pixels if max(size_of(pixels)) <= longest_side else _resampled(pixels, shrink)


def preview(picture: Picture, original: Picture | None = None, side: int = PREVIEW_SIDE) -> Array:
    """As a figure shows it: small, opaque, 8-bit and sRGB, on the scale of `original`."""
    original = original or picture
    shown = Window.of(original, original.range_in_use).apply(picture, np.dtype(np.uint8))
    shown = over_white(shown)
    return in_srgb(replace(shown, pixels=limited(shown.pixels, side))).pixels
