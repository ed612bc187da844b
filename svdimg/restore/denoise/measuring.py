"""Which kind of noise a picture has, and how much."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import type_range
from svdimg.image.picture import Picture
from svdimg.restore.denoise.blocks import Blocks, in_blocks
from svdimg.restore.denoise.blotches import Blotches, find_blotches
from svdimg.restore.denoise.jpeg import jpeg_step
from svdimg.restore.denoise.noise import estimate_noise, is_drawing, near_flat
from svdimg.restore.denoise.photons import Photons, find_photons
from svdimg.restore.planes import Units

_JPEG_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SMALLEST_JPEG = 32  # pixels a side, to show its grid


def _any_channel(marks: Array) -> Array:
    """Faster than `any` along the short last axis."""
    return np.asarray(np.logical_or.reduce([*np.moveaxis(np.atleast_3d(marks), 2, 0)]))


def measured(picture: Picture, units: Units, planes: Array) -> Photons | Blotches | float:
    """In the `units` of its `planes`. A number is the level of white noise."""
    colours, high = picture.planes, type_range(picture.dtype)[1]
    at_black, lacks_noise = _any_channel(colours == 0), _any_channel(colours == high)
    if picture.unseen is not None:
        lacks_noise |= _any_channel(picture.unseen)
    black_share, usable = in_blocks(at_black).mean(axis=2), in_blocks(lacks_noise).sum(axis=2) == 0
    channels = [Blocks.of(units.scaled(plane)) for plane in np.moveaxis(colours, 2, 0)]
    if photons := find_photons(channels, usable, black_share > 0, -units.zero / units.size):
        return photons
    flat, step = near_flat(planes[0]), 0.0
    if picture.dtype == np.uint8 and min(planes.shape[1:]) >= _SMALLEST_JPEG:
        luma = colours @ _JPEG_LUMA if len(planes) > 1 else planes[0]
        step = jpeg_step(luma, at_black | lacks_noise)
    if not step:  # JPEG makes flat runs of weak noise
        if is_drawing(flat):
            return 0.0
        usable &= ~in_blocks(flat).any(axis=2)
    opponents = channels if len(planes) == 1 else [Blocks.of(plane) for plane in planes]
    blotches = find_blotches(
        opponents, usable & (black_share < 0.1), step, picture.peak / 255 / units.size
    )
    return blotches or estimate_noise(planes[0], at_black | lacks_noise, flat)
