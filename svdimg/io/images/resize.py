"""Resampling, for faces and for the panels of figures. Sizes are (width, height)."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageOps

from svdimg.arrays import Array
from svdimg.io.images.profiles import without_profile
from svdimg.pixels.colour import for_display
from svdimg.pixels.picture import Picture

PREVIEW_SIDE = 720


def size_of(pixels: Array) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def fitted(pixels: Array, size: tuple[int, int]) -> Array:
    """Scaled to cover `size` and cropped about the centre, so nothing is distorted."""
    if size_of(pixels) == size:
        return pixels
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), size, Image.Resampling.LANCZOS))


def limited(pixels: Array, longest_side: int) -> Array:
    if max(size_of(pixels)) <= longest_side:
        return pixels
    image = Image.fromarray(pixels)
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    return np.asarray(image)


def preview(pixels: Array, original: Picture) -> Array:
    """A version of `original`, as a figure shows it: small, opaque, 8-bit and sRGB."""
    small = limited(for_display(pixels, original.pixels), PREVIEW_SIDE)
    return without_profile(replace(original, pixels=small)).pixels
