"""Channels: alpha, gray and the colour axes."""

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.image.dtypes import precision_for, stored_as

# ITU-R BT.601 in 16-bit fixed point, which is what Pillow's `convert("L")` computes.
LUMA_WEIGHTS = np.array([19595, 38470, 7471], np.float32) / 65536


def channel_count(image: Array) -> int:
    return 1 if image.ndim == 2 else int(image.shape[2])


def split_alpha(image: Array) -> tuple[Array, Array | None]:
    """Views of the colour, (H, W) or (H, W, 3), and of the alpha plane if there is one."""
    match channel_count(image):
        case 2:
            return image[..., 0], image[..., 1]
        case 4:
            return image[..., :3], image[..., 3]
    return image, None


def join_alpha(colour: Array, alpha: Array | None) -> Array:
    return colour if alpha is None else np.dstack([colour, alpha])


def distinct_planes(image: Array) -> Array:
    """The colour of `image` as a view (H, W, planes): one plane if its channels are equal."""
    colour = np.atleast_3d(split_alpha(image)[0])
    # A colour photo nearly always gives itself away in a few rows.
    for rows in (colour[::64], colour):
        if any((rows[..., 0] != rows[..., c]).any() for c in range(1, colour.shape[2])):
            return colour
    return colour[..., :1]


def colour_from_planes(planes: Array, channels: int) -> Array:
    """The inverse of `distinct_planes`, less the alpha, for an image of `channels` channels."""
    if channels < 3:
        return planes[..., 0]
    return planes if planes.shape[2] == 3 else planes.repeat(3, axis=2)


def luma(colour: Array) -> Array:
    """Of (H, W, 3), in the same type."""
    gray = np.empty(colour.shape[:2], colour.dtype)
    for rows in spans(len(colour), 2**16 // colour.shape[1]):
        values = colour[rows].astype(precision_for(colour.dtype)) @ LUMA_WEIGHTS
        # Pillow rounds halves up, and 8-bit gray should be the same as its.
        gray[rows] = values + 0.5 if gray.dtype == np.uint8 else stored_as(gray.dtype, values)
    return gray


def from_srgb(values: Array) -> Array:
    """The light of sRGB `values`, both from 0 to 1."""
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Array) -> Array:
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def colour_axes(colours: Array) -> Array:
    """The right singular vectors of `colours` (N, planes) as rows, strongest first."""
    samples = colours.astype(np.float64)
    return np.linalg.eigh(samples.T @ samples)[1].T[::-1]
