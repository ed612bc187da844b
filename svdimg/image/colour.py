"""Operations on the channels of an array: alpha, gray, the sRGB curve and principal colour axes."""

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.image.dtypes import precision_for, stored_as

# ITU-R BT.601 in 16-bit fixed point, which is what Pillow's `convert("L")` computes.
LUMA_WEIGHTS = np.array([19595, 38470, 7471], np.float32) / 65536

_BLOCK_PIXELS = 2**16  # few enough for the temporaries to stay in the cache
_QUICK_CHECK_STRIDE = 64  # rows

# The sRGB transfer function (IEC 61966-2-1) is a straight line near black, then a power law.
_SRGB_SLOPE = 12.92
_SRGB_ENCODED_BREAK = 0.04045
_SRGB_LINEAR_BREAK = 0.0031308
_SRGB_OFFSET = 0.055
_SRGB_SCALE = 1.055
_SRGB_EXPONENT = 2.4


def channel_count(pixels: Array) -> int:
    """Return the number of channels, alpha included, of an (H, W) or (H, W, C) array."""
    return 1 if pixels.ndim == 2 else int(pixels.shape[2])


def split_alpha(pixels: Array) -> tuple[Array, Array | None]:
    """Return views of the colour, (H, W) or (H, W, 3), and of the alpha channel, or None."""
    match channel_count(pixels):
        case 2:
            return pixels[..., 0], pixels[..., 1]
        case 4:
            return pixels[..., :3], pixels[..., 3]
    return pixels, None


def join_alpha(colour: Array, alpha: Array | None) -> Array:
    """Return `colour` with `alpha` (H, W) as its last channel, or as it is if `alpha` is None."""
    return colour if alpha is None else np.dstack([colour, alpha])


def _has_equal_channels(colour: Array) -> bool:
    """Return whether all the channels of `colour` (H, W, C) hold the same values."""
    first = colour[..., 0]
    return all((first == colour[..., channel]).all() for channel in range(1, colour.shape[2]))


def distinct_planes(pixels: Array) -> Array:
    """Return the colour of `pixels` as a view (H, W, 3), or (H, W, 1) if the image is gray.

    An RGB image whose three channels are equal counts as gray. Alpha is dropped.
    """
    colour = np.atleast_3d(split_alpha(pixels)[0])
    # A few rows nearly always show that a photo is in colour, which saves reading all of it.
    if _has_equal_channels(colour[::_QUICK_CHECK_STRIDE]) and _has_equal_channels(colour):
        return colour[..., :1]
    return colour


def colour_from_planes(planes: Array, channels: int) -> Array:
    """Turn `planes` (H, W, 1 or 3) into the colour of an image that has `channels` channels.

    The result is (H, W) for 1 or 2 channels, and (H, W, 3) for 3 or 4.
    """
    if channels < 3:
        return planes[..., 0]
    return planes if planes.shape[2] == 3 else planes.repeat(3, axis=2)


def luma(colour: Array) -> Array:
    """Return the BT.601 luma (H, W) of the RGB array `colour` (H, W, 3), in the same dtype."""
    height, width = colour.shape[:2]
    gray = np.empty((height, width), colour.dtype)
    for rows in spans(height, _BLOCK_PIXELS // width):
        values = colour[rows].astype(precision_for(colour.dtype)) @ LUMA_WEIGHTS
        if gray.dtype == np.uint8:
            # Pillow rounds halves up, and 8-bit gray should match Pillow's exactly.
            gray[rows] = values + 0.5
        else:
            gray[rows] = stored_as(gray.dtype, values)
    return gray


def from_srgb(encoded: Array) -> Array:
    """Convert sRGB-encoded values to linear light. In both, black is 0 and white 1."""
    curved = ((encoded + _SRGB_OFFSET) / _SRGB_SCALE) ** _SRGB_EXPONENT
    return np.where(encoded <= _SRGB_ENCODED_BREAK, encoded / _SRGB_SLOPE, curved)


def to_srgb(linear: Array, ceiling: float = 1) -> Array:
    """Convert linear light, clipped to the range 0 to `ceiling`, to sRGB. In both, white is 1."""
    linear = linear.clip(0, ceiling)
    curved = _SRGB_SCALE * linear ** (1 / _SRGB_EXPONENT) - _SRGB_OFFSET
    return np.where(linear <= _SRGB_LINEAR_BREAK, _SRGB_SLOPE * linear, curved)


def colour_axes(colours: Array) -> Array:
    """Return the right singular vectors of `colours` (N, planes) as rows, strongest first."""
    samples = colours.astype(np.float64)
    eigenvectors = np.linalg.eigh(samples.T @ samples).eigenvectors
    return eigenvectors.T[::-1]
