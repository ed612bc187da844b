"""Removes each kind of noise by making it white, denoising, and undoing the whitening.

One denoiser, for white noise of standard deviation 1, serves every model in `image.noise`:

- White noise is divided by its standard deviation.
- Correlated noise is divided, frequency by frequency, by the root of its power spectrum.
- Poisson-Gaussian noise goes through the Anscombe transform, which stabilises its variance.

`planes` is always ``scale.to_planes(picture.planes)``: float32 luminance and chrominance
(C, H, W). The noise models are in the same scaled units.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array, spans
from svdimg._shared.choices import Effort
from svdimg.image.dtypes import is_display_type, store, type_range
from svdimg.image.float_planes import MAX_SCALED_VALUE, ValueScale, from_opponent, to_opponent
from svdimg.image.noise.block_dct import RING_FREQUENCIES
from svdimg.image.noise.correlated import CorrelatedNoise
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.image.noise.white import undo_clipping_bias
from svdimg.image.picture import Picture
from svdimg.restore.denoise.frequency import filter_in_place
from svdimg.restore.denoise.multiscale import choose_schedules, denoise_multiscale
from svdimg.restore.denoise.strips import cut_into_strips, join_strips

# A value this many photons below the dark level is no count, but a border or a mask.
_BLANK_PHOTONS = 5
_BRIGHTNESS_WINDOW = 7  # pixels a side, over which the brightness that sets the noise is averaged
_WHITENING_FREQUENCIES = np.linspace(0, 1.5, 97)  # they reach beyond the highest, the root of 2
_PIXELS_AT_ONCE = 2**18  # bounds the temporaries


def remove_white(
    picture: Picture, scale: ValueScale, planes: Array, sigma: float, effort: Effort
) -> Picture:
    """Remove white noise of standard deviation `sigma` from `picture`.

    `planes` (C, H, W) are its luminance and chrominance, and are overwritten. They and `sigma` are
    in the units that `scale` maps the picture's values to.
    """
    sigma = min(sigma, MAX_SCALED_VALUE)
    planes /= sigma
    clean = denoise_whitened(planes, None, effort, is_correlated=False)
    clean *= sigma
    if not is_display_type(picture.dtype):
        return _to_picture(clean, picture, scale)
    # 8 and 16 bits clip the noise at black and at white, which moves the mean of nearby values.
    unclip = partial(undo_clipping_bias, sigma=sigma, maximum=type_range(picture.dtype)[1])
    return _to_picture(clean, picture, scale, unclip)


def remove_correlated(
    picture: Picture, scale: ValueScale, planes: Array, model: CorrelatedNoise, effort: Effort
) -> Picture:
    """Remove correlated noise by whitening its spectrum. The picture's `planes` are overwritten.

    They are its luminance and chrominance (C, H, W), in the units that `scale` maps it to.
    """
    sigma = model.relative_sigma(uniform_filter(planes[0], _BRIGHTNESS_WINDOW)).astype(np.float32)
    spectrum = np.array(
        [
            np.interp(_WHITENING_FREQUENCIES, RING_FREQUENCIES, rings)
            for rings in model.spectrum_to_remove()
        ]
    )
    filter_in_place(planes, _WHITENING_FREQUENCIES, 1 / spectrum)
    clean = denoise_whitened(planes, sigma, effort, is_correlated=True)
    filter_in_place(clean, _WHITENING_FREQUENCIES, spectrum)
    return _to_picture(clean, picture, scale)


def remove_poisson_gaussian(
    picture: Picture, scale: ValueScale, model: PoissonGaussianNoise, effort: Effort
) -> Picture:
    """Remove Poisson-Gaussian noise through the Anscombe transform and its unbiased inverse."""
    colours = scale.apply(picture.planes)
    planes = to_opponent(model.stabilise(colours))
    sigma = model.stabilised_sigma(uniform_filter(colours.mean(axis=2), _BRIGHTNESS_WINDOW))
    clean_planes = denoise_whitened(planes, sigma, effort, is_correlated=False)
    clean = _to_picture(clean_planes, picture, scale, model.unbiased_inverse)
    # A value far below the dark level is no count, but a border or a mask, and stays as it is.
    is_blank = colours < model.dark - _BLANK_PHOTONS * model.gain
    if is_blank.any():
        return picture.with_planes(np.where(is_blank, picture.planes, clean.planes))
    return clean


def denoise_whitened(
    planes: Array, sigma: Array | None, effort: Effort, *, is_correlated: bool
) -> Array:
    """Denoise `planes` (C, H, W) of any size, whose noise has been made white.

    `sigma` (H, W) is its standard deviation, near 1, and None means 1 everywhere. `is_correlated`
    says what the noise was before.
    """
    height, width = planes.shape[1:]
    schedules = choose_schedules(planes.shape, effort, is_correlated)
    planes = cut_into_strips(planes)  # a thin picture is folded, so that patches fit in it
    sigma = np.ones_like(planes[0]) if sigma is None else cut_into_strips(sigma[None])[0]
    return join_strips(denoise_multiscale(planes, sigma, schedules), height, width)


def _to_picture(
    planes: Array,
    original: Picture,
    scale: ValueScale,
    correction: Callable[[Array], Array] | None = None,
) -> Picture:
    """Return `original` with the colours of the opponent `planes`, in its own type and units.

    The planes (C, H, W) are luminance and chrominance, in the units that `scale` maps to.
    `correction` is first applied to the scaled colours, a few rows (rows, W, C) at a time.
    """
    result = np.empty(original.planes.shape, original.dtype)
    for rows in spans(original.height, _PIXELS_AT_ONCE // original.width):
        colours = from_opponent(planes[:, rows])
        if correction is not None:
            colours = correction(colours)
        colours = scale.invert(colours)
        if not is_display_type(original.dtype):  # outliers that the scale clipped stay as they were
            colours = np.where(scale.covers(original.planes[rows]), colours, original.planes[rows])
        store(result[rows], colours)
    return original.with_planes(result)
