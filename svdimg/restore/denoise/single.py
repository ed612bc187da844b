"""Denoises one image: it fills in any impulses, measures the rest of the noise and removes it."""

from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg.image.colour import colour_from_planes
from svdimg.image.display import with_type
from svdimg.image.float_planes import ValueScale
from svdimg.image.noise.correlated import CorrelatedNoise
from svdimg.image.noise.estimate import NoiseModel, estimate_noise
from svdimg.image.noise.impulses import find_impulses
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.image.noise.white import WhiteNoise
from svdimg.image.picture import Picture
from svdimg.restore.denoise.result import Denoised
from svdimg.restore.denoise.rounding import MIN_SIGMA_FOR_WHOLE_COUNTS, floats_for, negligible_sigma
from svdimg.restore.denoise.whitening import (
    remove_correlated,
    remove_poisson_gaussian,
    remove_white,
)
from svdimg.restore.inpaint.fill import fill_picture

_SAMPLING_STRIDE = 4  # between the pixels from which the mean brightness is taken


def denoise_image(picture: Picture, noise: float | None, effort: Effort) -> Denoised:
    """Remove the impulses and the noise of `picture`. `noise` is that of white noise, if known."""
    scale, planes, model = _measure(picture, noise)
    impulse_count = 0
    if noise != 0:  # which says that the picture is clean
        impulses = find_impulses(picture, scale, model)
        impulse_count = int(impulses.any(axis=2).sum())
    if impulse_count:
        picture = _fill_impulses(picture, impulses)
        scale, planes, model = _measure(picture, noise)  # since impulses pass for noise
    result = _remove_noise(picture, scale, planes, model, effort)
    return replace(result, impulses=impulse_count)


def _fill_impulses(picture: Picture, impulses: Array) -> Picture:
    """Inpaint the `impulses` (H, W, C) of `picture`, and keep those pixels' other channels."""
    # The bare planes have no missing values, which would be inpainted too.
    bare = Picture(colour_from_planes(picture.planes, picture.channels))
    filled = fill_picture(bare, np.asarray(impulses.any(axis=2)))
    return picture.with_planes(np.where(impulses, filled.planes, picture.planes))


def _measure(picture: Picture, noise: float | None) -> tuple[ValueScale, Array, NoiseModel]:
    """Return the scale of `picture`, and in scaled units its planes and the model of its noise.

    The planes (C, H, W) are luminance and chrominance. `noise` is in the picture's own units.
    """
    scale = ValueScale(picture)
    planes = scale.to_planes(picture.planes)
    if noise is None:
        return scale, planes, estimate_noise(picture, scale, planes)
    return scale, planes, WhiteNoise(noise / scale.unit)


def _remove_noise(
    picture: Picture, scale: ValueScale, planes: Array, model: NoiseModel, effort: Effort
) -> Denoised:
    """Remove the noise of `model` from `picture`, given what `_measure` returns for it."""
    if isinstance(model, PoissonGaussianNoise):
        return _denoise_counts(picture, scale, model, effort)
    sigma = model.sigma * scale.unit
    if sigma <= negligible_sigma(picture):
        unchanged = picture.with_planes(picture.planes.copy())
        return Denoised(unchanged, picture.notices, noise=sigma, kind="none")
    if isinstance(model, CorrelatedNoise):
        clean = remove_correlated(picture, scale, planes, model, effort)
        return Denoised(clean, picture.notices, noise=sigma, kind="correlated")
    clean = remove_white(picture, scale, planes, model.sigma, effort)
    return Denoised(clean, picture.notices, noise=sigma, kind="white")


def _denoise_counts(
    picture: Picture, scale: ValueScale, model: PoissonGaussianNoise, effort: Effort
) -> Denoised:
    """Remove photon noise, whose `model` is in scaled units. Small counts come back as floats."""
    unscaled_model = model.rescaled(scale.unit, scale.offset)
    sample = scale.apply(picture.planes[::_SAMPLING_STRIDE, ::_SAMPLING_STRIDE])
    mean_count = float(model.to_counts(sample).mean())
    typical_sigma = unscaled_model.gain * max(mean_count, 0) ** 0.5

    integer_dtype = None
    if picture.dtype.kind != "f" and typical_sigma < MIN_SIGMA_FOR_WHOLE_COUNTS:
        integer_dtype = picture.dtype
        picture = with_type(picture, floats_for(picture.dtype))
    clean = remove_poisson_gaussian(picture, scale, model, effort)
    return Denoised(
        clean,
        clean.notices,
        noise=typical_sigma,
        kind="photon",
        photon_model=unscaled_model,
        integer_dtype=integer_dtype,
    )
