"""Lanczos resizing of one image with Pillow, for faces and figures. Sizes are (width, height)."""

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
_REDUCING_GAP = 2.0  # a quick box filter first shrinks to no less than twice the size


def size_of(pixels: Array) -> tuple[int, int]:
    """Return the (width, height) of an (H, W) or (H, W, C) array."""
    return pixels.shape[1], pixels.shape[0]


def _resample_with_pillow(pixels: Array, resample: Callable[[Image.Image], Image.Image]) -> Array:
    """Apply the Pillow operation `resample` to `pixels`, and keep their dtype.

    uint8 may have any channels. Other dtypes must be gray, (H, W).
    """
    if pixels.dtype == np.uint8:
        return np.asarray(resample(Image.fromarray(pixels)))
    # Pillow resamples in float32, where an offset would cost precision, so scale to 0..1 first.
    low = float(pixels.min())
    span = span_of(low, float(pixels.max()), pixels.dtype)
    normalised = Image.fromarray(((pixels.astype(np.float64) - low) / span).astype(np.float32))
    return stored_as(pixels.dtype, np.asarray(resample(normalised), np.float64) * span + low)


def fitted(pixels: Array, size: tuple[int, int]) -> Array:
    """Scale `pixels` to cover `size`, (width, height), and crop the excess about the centre."""
    if size_of(pixels) == size:
        return pixels
    return _resample_with_pillow(pixels, lambda image: ImageOps.fit(image, size, _FILTER))


def limited(pixels: Array, longest_side: int) -> Array:
    """Shrink `pixels`, keeping the aspect ratio, until neither side exceeds `longest_side`."""
    width, height = size_of(pixels)
    scale = longest_side / max(width, height)
    if scale >= 1:
        return pixels
    # Pillow's `thumbnail` would round the short side of a thin strip down to no pixels.
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    return _resample_with_pillow(
        pixels, lambda image: image.resize(size, _FILTER, reducing_gap=_REDUCING_GAP)
    )


def preview(picture: Picture, original: Picture | None = None, side: int = PREVIEW_SIDE) -> Array:
    """Return `picture` as opaque 8-bit sRGB pixels for a figure, at most `side` pixels a side.

    If `original` is given, its display window is used, so that the two can be compared.
    """
    original = original or picture
    window = Window.of(original, original.range_in_use)
    if picture.dtype == np.uint8 or not picture.metadata.describes_colour:
        opaque = over_white(window.apply(picture, np.dtype(np.uint8)))
        return in_srgb(replace(opaque, pixels=limited(opaque.pixels, side))).pixels
    # In linear light or PQ, 8 bits would band the shadows, so the tags are applied to 16.
    deep = window.apply(picture, np.dtype(np.uint16))
    channels = [limited(channel, side) for channel in np.moveaxis(np.atleast_3d(deep.pixels), 2, 0)]
    small = in_srgb(replace(deep, pixels=np.dstack(channels) if deep.channels > 1 else channels[0]))
    return over_white(Window(0, small.white).apply(small, np.dtype(np.uint8))).pixels
