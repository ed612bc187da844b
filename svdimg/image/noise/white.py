"""Estimates the level of white Gaussian noise from the eigenvalues of patches' covariance matrix.

A picture's patches lie near a subspace of few dimensions, and white noise adds its variance to
every eigenvalue. So the variance is the mean of the smallest eigenvalues (Chen, Zhu and Heng,
2015). Texture passes for weak noise, so the estimate is repeated on the patches that are about as
quiet as the noise (Liu, Tanaka and Okutomi, 2013). Patches are the rows of a matrix (N, pixels).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter, minimum_filter1d

from svdimg._shared.arrays import Array

MAD_TO_SIGMA = 1.4826  # from the median absolute deviation of Gaussian noise

_PATCH_SIDE = 7
_MIN_LINE_LENGTH = 100  # of a picture one pixel thin, for its patches to be lines
_MAX_PATCHES = 60_000
_MIN_QUIET_PATCHES = 1000
_MIN_PATCHES_PER_DIMENSION = 4
_REFINEMENTS = 6
_MAX_QUIET_VARIANCE = 1.7  # of a quiet patch, in multiples of the noise's
# A patch is used if this share of it or less is clipped, or if it is among the least clipped.
_MAX_CLIPPED_SHARE = 0.03
_LEAST_CLIPPED_QUANTILE = 0.3
# A flat run is this many equal pixels in a row. It marks a square of this side around it.
_FLAT_RUN_LENGTH = 9
_FLAT_RUN_SURROUNDINGS = 21


@dataclass(frozen=True)
class WhiteNoise:
    """Gaussian noise of standard deviation `sigma`, independent from pixel to pixel."""

    sigma: float


def near_flat_runs(plane: Array) -> Array:
    """Return a mask (H, W) of what lies near a run of equal pixels, which noise would break."""
    equals_left = np.pad(plane[:, 1:] == plane[:, :-1], ((0, 0), (1, 0)))
    run_centres = minimum_filter1d(equals_left, _FLAT_RUN_LENGTH, mode="constant")
    return np.asarray(maximum_filter(run_centres, _FLAT_RUN_SURROUNDINGS))


def _patch_shape(plane: Array) -> tuple[int, int]:
    """Return the height and width of patches that are small enough for `plane` to have many."""
    height, width = plane.shape
    # A long line of pixels has no square patches, so it gets pieces of the line.
    if min(height, width) == 1 and plane.size >= _MIN_LINE_LENGTH:
        return min(height, 2 * _PATCH_SIDE), min(width, 2 * _PATCH_SIDE)
    # This leaves eight pixels for each entry of the covariance matrix, which has side^4.
    affordable_side = max(math.isqrt(math.isqrt(plane.size // 8)), 1)
    side = min(_PATCH_SIDE, height, width, affordable_side)
    return side, side


def _noise_variance(patches: Array) -> float:
    """Return the mean of the noise's eigenvalues in the covariance of `patches` (N, pixels).

    Those lie evenly about their median, and the picture's lie above them. So the largest are
    dropped until the mean is no more than the median.
    """
    centred = patches - patches.mean(axis=0)
    eigenvalues = np.linalg.eigvalsh(centred.T @ centred / max(len(patches) - 1, 1))
    count = len(eigenvalues)
    while count > 1:
        median = (eigenvalues[count // 2] + eigenvalues[(count - 1) // 2]) / 2
        if eigenvalues[:count].mean() <= median:
            break
        count -= 1
    return max(float(eigenvalues[:count].mean()), 0)


def estimate_white_noise(plane: Array, clipped: Array, flat: Array) -> WhiteNoise:
    """Estimate the white noise in `plane` (H, W). It is 0 if too few patches can show any.

    The masks `clipped` and `flat` (H, W) mark pixels that lack noise, and are avoided.
    """
    shape = _patch_shape(plane)
    windows = sliding_window_view(plane, shape)
    count = windows.shape[0] * windows.shape[1]
    sample = np.random.default_rng(0).choice(count, min(count, _MAX_PATCHES), replace=False)
    rows, columns = np.divmod(np.sort(sample), windows.shape[1])
    patches = windows[rows, columns].reshape(len(sample), -1).astype(np.float64)
    patch_variances = patches.var(axis=1)

    clipped_share = sliding_window_view(clipped, shape)[rows, columns].mean(axis=(1, 2))
    # If most patches are clipped, the least clipped ones have to serve.
    max_clipped = max(np.quantile(clipped_share, _LEAST_CLIPPED_QUANTILE), _MAX_CLIPPED_SHARE)
    is_flat_at_centre = flat[rows + shape[0] // 2, columns + shape[1] // 2]
    usable = ~is_flat_at_centre & (clipped_share <= max_clipped)
    if usable.sum() < _MIN_PATCHES_PER_DIMENSION * math.prod(shape):
        return WhiteNoise(0.0)

    quietest_first = np.flatnonzero(usable)[np.argsort(patch_variances[usable])]
    patches = patches[quietest_first]
    patch_variances = patch_variances[quietest_first]
    variance = _noise_variance(patches)
    used_count = len(patches)
    for _ in range(_REFINEMENTS):
        # Texture passes for noise, so estimate again from patches about as quiet as the noise.
        quiet_count = int(np.searchsorted(patch_variances, _MAX_QUIET_VARIANCE * variance))
        if quiet_count == used_count:
            break
        used_count = quiet_count
        variance = _noise_variance(patches[: max(quiet_count, _MIN_QUIET_PATCHES)])
    return WhiteNoise(math.sqrt(variance))


def undo_clipping_bias(means: Array, sigma: float, maximum: float) -> Array:
    """Return the true values that have these `means` once noise is added and they are clipped.

    The noise is Gaussian, of standard deviation `sigma`. Clipping to 0 and `maximum` moves the
    mean of nearby values inwards, so a denoised black would otherwise be gray (Foi, 2009).
    """
    # The bias is tabulated by the true value's distance from the limit, in standard deviations.
    distances = np.linspace(0, 4, 81)
    chance_clipped = np.array([math.erfc(distance / math.sqrt(2)) / 2 for distance in distances])
    density = np.exp(-(distances**2) / 2) / math.sqrt(2 * math.pi)
    bias = sigma * (density - distances * chance_clipped)
    observed = sigma * distances + bias
    return np.asarray(
        means - np.interp(means, observed, bias) + np.interp(maximum - means, observed, bias)
    )
