"""Decides which kind of noise a picture has, and estimates it.

The models are tried from the most specific to the least: Poisson-Gaussian noise, then correlated
noise, then white noise. Pixels that are clipped, missing or flat have no noise, and are left out.
"""

from typing import TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import type_range
from svdimg.image.float_planes import ValueScale
from svdimg.image.noise.block_dct import block_spectra, split_blocks_off_grid
from svdimg.image.noise.correlated import CorrelatedNoise, estimate_correlated_noise
from svdimg.image.noise.jpeg import estimate_jpeg_step
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise, estimate_poisson_gaussian
from svdimg.image.noise.white import WhiteNoise, estimate_white_noise, near_flat_runs
from svdimg.image.picture import Picture

NoiseModel: TypeAlias = WhiteNoise | CorrelatedNoise | PoissonGaussianNoise

_JPEG_LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)
_MIN_JPEG_SIDE = 32  # pixels, to show JPEG's grid
# An image with more than this share near flat runs is a drawing or a page, and clean.
_MAX_FLAT_SHARE = 0.95
# A block with this share of black pixels has lost too much of its noise to clipping.
_MAX_BLACK_SHARE = 0.1


def _in_any_channel(mask: Array) -> Array:
    """Reduce a `mask` (H, W[, C]) to (H, W), faster than `any` does along a short last axis."""
    channels = list(np.moveaxis(np.atleast_3d(mask), 2, 0))
    return np.asarray(np.logical_or.reduce(channels))


def estimate_noise(picture: Picture, scale: ValueScale, planes: Array) -> NoiseModel:
    """Return the model that fits the noise of `picture`, in the scaled units of `scale`.

    `planes` (C, H, W) is ``scale.to_planes(picture.planes)``, which callers need as well. A clean
    drawing has white noise of 0.
    """
    colours = picture.planes
    # White is clipped, and so has no noise. Black is kept apart, since it may be a count of zero.
    black = _in_any_channel(colours == 0)
    noiseless = _in_any_channel(colours == type_range(picture.dtype)[1])
    if picture.unseen is not None:
        noiseless |= _in_any_channel(picture.unseen)
    black_share = split_blocks_off_grid(black).mean(axis=2)
    usable_blocks = np.asarray(~split_blocks_off_grid(noiseless).any(axis=2))

    spectra = [block_spectra(scale.apply(channel)) for channel in np.moveaxis(colours, 2, 0)]
    poisson_gaussian = estimate_poisson_gaussian(
        spectra, usable_blocks, has_black=black_share > 0, black=-scale.offset / scale.unit
    )
    if poisson_gaussian is not None:
        return poisson_gaussian

    is_colour = len(planes) > 1
    flat = near_flat_runs(planes[0])
    jpeg_step = 0.0
    if picture.dtype == np.uint8 and min(planes.shape[1:]) >= _MIN_JPEG_SIDE:
        luma = colours @ _JPEG_LUMA_WEIGHTS if is_colour else planes[0]
        jpeg_step = estimate_jpeg_step(luma, black | noiseless)
    if not jpeg_step:  # JPEG makes flat runs of weak noise, so in a JPEG they prove nothing
        if flat.mean() > _MAX_FLAT_SHARE:
            return WhiteNoise(0.0)
        usable_blocks &= ~split_blocks_off_grid(flat).any(axis=2)
    usable_blocks &= black_share < _MAX_BLACK_SHARE
    if is_colour:  # from here on they are the opponent planes' spectra, and not those of RGB
        spectra = [block_spectra(plane) for plane in planes]
    correlated = estimate_correlated_noise(spectra, usable_blocks, jpeg_step, scale.gray_level)
    if correlated is not None:
        return correlated
    return estimate_white_noise(planes[0], black | noiseless, flat)
