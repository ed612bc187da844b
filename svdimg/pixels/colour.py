"""Channels: alpha, gray, bit depth and the colour axes."""

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.pixels.picture import bulk_range, channel_count

# ITU-R BT.601 in 16-bit fixed point, which is what Pillow's `convert("L")` computes.
LUMA_WEIGHTS = np.array([19595, 38470, 7471], np.float32) / 65536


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


def from_planes(planes: Array, channels: int, alpha: Array | None) -> Array:
    """The inverse of `distinct_planes`, for an image of `channels` channels."""
    if channels < 3:
        return join_alpha(planes[..., 0], alpha)
    return join_alpha(planes if planes.shape[2] == 3 else planes.repeat(3, axis=2), alpha)


def like(image: Array, planes: Array) -> Array:
    """`planes` (H, W, 1 or 3) with the channels and the alpha of `image`."""
    return from_planes(planes, channel_count(image), split_alpha(image)[1])


def to_gray(image: Array) -> Array:
    """The luma of `image`, with its alpha."""
    colour, alpha = split_alpha(image)
    if colour.ndim == 2:
        return image
    gray = np.empty(colour.shape[:2], np.uint8)
    for rows in spans(len(colour), 2**16 // colour.shape[1]):
        gray[rows] = colour[rows].astype(np.float32) @ LUMA_WEIGHTS + 0.5
    return join_alpha(gray, alpha)


def over_white(image: Array) -> Array:
    colour, alpha = split_alpha(image)
    if alpha is None:
        return image
    opacity = (alpha if colour.ndim == 2 else alpha[..., None]).astype(np.uint16)
    darkness: Array = ((255 - colour) * opacity + 127) // 255
    return (255 - darkness).astype(np.uint8)


def to_8_bits(image: Array, black: int = 0, white: int = 65535) -> Array:
    if image.dtype == np.uint8:
        return image
    levels = (np.arange(65536) - black) * (255 / max(white - black, 1))
    table: Array = np.rint(levels.clip(0, 255)).astype(np.uint8)
    return table.take(image)


def for_display(image: Array, like: Array) -> Array:
    """8-bit and opaque. 16 bits are stretched over the range that `like` uses."""
    return over_white(to_8_bits(image, *bulk_range(like)))


def colour_axes(colours: Array) -> Array:
    """The right singular vectors of `colours` (N, planes) as rows, strongest first."""
    samples = colours.astype(np.float64)
    return np.linalg.eigh(samples.T @ samples)[1].T[::-1]
