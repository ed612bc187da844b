"""Removes the noise from the singular vectors of a tile: its modes and their time courses.

Each vector is transformed, and each coefficient is shrunk by the share of noise in the power around
it, which is the James-Stein estimate. A vector that is as rough as noise is thus only scaled down,
as in plain singular value shrinkage. One that is smooth or sparse loses most of its noise.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter, uniform_filter1d

from svdimg._shared.arrays import Array
from svdimg.linalg.spikes import NoisyVectors

# Power that is measured on few coefficients scatters, so the noise counts as this much more than
# its variance of 1. These settings are empirical.
_MODE_NOISE_POWER = 1.2
_MODE_WINDOW = 3  # frequencies a side
_COURSE_NOISE_POWER = 1.5
_COURSE_WINDOWS = (9, 9, 19, 19, 37)  # frames, for each level of detail and then for the trend
_ROOT_TWO = 2**0.5


def _shrunk(coefficients: Array, power: Array, noise_power: float) -> Array:
    """Return `coefficients` less the share of their local `power` that is noise."""
    return np.asarray(coefficients * (1 - noise_power / np.maximum(power, noise_power)))


def smooth_modes(modes: NoisyVectors, shape: tuple[int, ...]) -> Array:
    """Denoise `modes` (terms, pixels) as pictures of `shape`, through their cosine transforms."""
    axes = (1, 2)
    pictures = (modes.values / modes.sigma).reshape(-1, *shape)
    coefficients = fft.dctn(pictures, axes=axes, norm="ortho")
    power = coefficients**2
    for _ in range(2):  # which makes the window a tent
        power = uniform_filter(power, _MODE_WINDOW, axes=axes)
    pictures = fft.idctn(_shrunk(coefficients, power, _MODE_NOISE_POWER), axes=axes, norm="ortho")
    return np.asarray(pictures.reshape(modes.values.shape) * modes.sigma)


def _shrunk_in_time(coefficients: Array, level: int) -> Array:
    """Shrink one `level` of wavelet `coefficients` (terms, frames), by their power near in time."""
    power = uniform_filter1d(coefficients**2, _COURSE_WINDOWS[level])
    return _shrunk(coefficients, power, _COURSE_NOISE_POWER)


def _smooth_from_level(courses: Array, level: int) -> Array:
    """Denoise `courses` (terms, frames) of unit noise, from one level of a Haar transform on.

    The transform is undecimated, so a sudden rise stays as sharp wherever it falls.
    """
    if level == len(_COURSE_WINDOWS) - 1:
        return _shrunk_in_time(courses, level)
    lag = 2**level
    earlier = np.roll(courses, lag, axis=1)
    sums = _smooth_from_level((courses + earlier) / _ROOT_TWO, level + 1)
    differences = _shrunk_in_time((courses - earlier) / _ROOT_TWO, level)
    # Each frame is in two pairs, as the later and as the earlier one, and gets the mean of both.
    as_later = (sums + differences) / _ROOT_TWO
    as_earlier = np.roll((sums - differences) / _ROOT_TWO, -lag, axis=1)
    return np.asarray((as_later + as_earlier) / 2)


def smooth_time_courses(courses: NoisyVectors) -> Array:
    """Denoise `courses` (terms, frames) through their wavelet transforms."""
    return np.asarray(_smooth_from_level(courses.values / courses.sigma, 0) * courses.sigma)
