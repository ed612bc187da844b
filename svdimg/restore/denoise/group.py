"""Denoises one group of successive frames of a stack, given as a `Picture` with one axis."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.choices import Effort
from svdimg.image.display import with_type
from svdimg.image.dtypes import rounding_loses_light, store
from svdimg.image.float_planes import ValueScale, from_opponent
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.image.picture import Picture
from svdimg.restore.denoise.imputation import impute_in_place
from svdimg.restore.denoise.rounding import (
    MIN_RELATIVE_FLOAT_SIGMA,
    MIN_SIGMA_FOR_WHOLE_COUNTS,
    floats_for,
    negligible_sigma,
)
from svdimg.restore.denoise.series import MIN_FRAMES_FOR_TILES, extract_noise
from svdimg.restore.denoise.single import denoise_image

_SAMPLED_ROWS = 512
_SAMPLED_FRAMES = 8
# A few frames show one scene if each, in squares of this side, correlates so well with the others.
_BIN_SIDE = 4
_MIN_CORRELATION = 0.7
_TINY = 1e-30


@dataclass(frozen=True)
class GroupNoise:
    """The noise of one group, in the stack's own units."""

    sigma: float
    photons: PoissonGaussianNoise | None
    impulses: int = 0

    @property
    def is_photon_limited(self) -> bool:
        """Return whether the noise is small both in photons and in whole values."""
        if self.photons is None:
            return False
        return self.sigma < MIN_SIGMA_FOR_WHOLE_COUNTS * min(self.photons.gain, 1)


def _overwrite_with_noise(
    planes: Array, group: Picture, scale: ValueScale, noise: float | None, effort: Effort
) -> GroupNoise:
    """Replace the scaled opponent `planes` (C, T, H, W) of `group` by the noise in them.

    `noise` is the standard deviation of white noise in the group's own units, if it is known.
    """
    # Noise that would be lost in rounding still counts where the values are mostly 0.
    is_sparse = abs(group.planes[evenly(len(group.planes), _SAMPLED_ROWS)].mean()) < 1
    min_sigma = MIN_RELATIVE_FLOAT_SIGMA * group.peak if is_sparse else negligible_sigma(group)
    # Luminance is the sum of the colours over the root of their number.
    luma_gain = math.sqrt(len(planes))
    models = []
    for plane in planes:
        plane[:], model = extract_noise(
            plane,
            sigma=None if noise is None else noise / scale.unit,
            min_sigma=min_sigma / scale.unit,
            black=-scale.offset / scale.unit * luma_gain,
            effort=effort,
        )
        models.append(model)
    sigma = math.sqrt(sum(model.sigma**2 for model in models if model) / len(models))
    photons = models[0].photons if models[0] else None
    if photons is not None:
        photons = PoissonGaussianNoise(photons.gain * luma_gain, photons.dark / luma_gain)
        photons = photons.rescaled(scale.unit, scale.offset)
    return GroupNoise(sigma * scale.unit, photons)


def _denoise_jointly(
    group: Picture, noise: float | None, effort: Effort
) -> tuple[Picture, GroupNoise]:
    """Denoise `group` by what its frames share, and return it with its noise."""
    scale = ValueScale(group)
    colours = group.planes.reshape(len(group.pixels), group.height, group.width, -1)
    planes = np.empty((colours.shape[-1], *colours.shape[:-1]), np.float32)
    for number, frame in enumerate(colours):
        planes[:, number] = scale.to_planes(frame)
    if group.unseen is not None:
        missing = np.asarray(group.unseen.reshape(*colours.shape[:3], -1).all(axis=3))
        for plane in planes:
            impute_in_place(plane, missing)
    found = _overwrite_with_noise(planes, group, scale, noise, effort)

    def clean_frame(number: int) -> Array:
        """Return a frame less its noise, in float64, so that a clean one stays exactly as it is."""
        removed = from_opponent(planes[:, number]).astype(np.float64) * scale.unit
        return np.asarray(colours[number] - removed)

    if group.dtype.kind != "f":
        sample = [clean_frame(number) for number in evenly(len(colours), _SAMPLED_FRAMES)]
        if found.is_photon_limited or rounding_loses_light(np.array(sample)):
            group = with_type(group, floats_for(group.dtype))
    clean = np.empty(colours.shape, group.dtype)
    for number, frame in enumerate(clean):
        store(frame, clean_frame(number))
    return group.with_planes(clean.reshape(-1, *clean.shape[2:])), found


def _show_one_scene(group: Picture) -> bool:
    """Return whether the frames of `group` show one scene, and not unrelated channels or pages."""
    count = len(group.pixels)
    frames = ValueScale(group).apply(group.planes).mean(axis=2).reshape(count, -1, group.width)
    binned = uniform_filter(frames, _BIN_SIDE, axes=(1, 2))[:, ::_BIN_SIDE, ::_BIN_SIDE]
    centred = binned.reshape(count, -1) - binned.mean(axis=(1, 2))[:, None]
    directions = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + _TINY)
    others = directions.sum(axis=0) - directions
    others /= np.linalg.norm(others, axis=1, keepdims=True) + _TINY
    return bool((np.sum(directions * others, axis=1) > _MIN_CORRELATION).all())


def _denoise_separately(
    group: Picture, noise: float | None, effort: Effort
) -> tuple[Picture, GroupNoise]:
    """Denoise each frame of `group` as a single image, and return them with their noise."""
    results = [
        denoise_image(Picture(frame, group.metadata), noise, effort) for frame in group.pixels
    ]
    dtype = np.result_type(*(result.picture.dtype for result in results))
    pixels = np.array([with_type(result.picture, dtype).pixels for result in results])
    sigma = math.sqrt(np.mean([0 if each.kind == "none" else each.noise**2 for each in results]))
    impulses = sum(result.impulses for result in results)
    return replace(group, pixels=pixels), GroupNoise(sigma, results[0].photon_model, impulses)


def denoise_group(
    group: Picture, noise: float | None, effort: Effort
) -> tuple[Picture, GroupNoise]:
    """Return the clean version of `group`, and the noise that it had.

    `noise` is the standard deviation of white noise, if it is known.
    """
    if len(group.pixels) < MIN_FRAMES_FOR_TILES and not _show_one_scene(group):
        return _denoise_separately(group, noise, effort)
    return _denoise_jointly(group, noise, effort)
