"""Robust PCA: separates the frames of a stack into a low-rank background and sparse outliers.

The background of each pixel is a combination of a few time courses, which all pixels share. They
are found one at a time on a sample of the pixels. A course counts only if many pixels follow it,
which tells changing light from an object that pauses. Then every pixel is regressed on them.

As in `regression`, `series` (P, N) holds P pixels in N frames, each less its median, `basis`
(k, N) holds the time courses, and `sigma` is the noise's standard deviation.
"""

import numpy as np
from scipy.special import betaincinv

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.image.dtypes import stored_as
from svdimg.image.noise.white import MAD_TO_SIGMA
from svdimg.image.picture import Picture
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import decompose
from svdimg.restore.stack.regression import (
    fit_uncovered,
    outlier_limits,
    robust_fit,
    row_medians,
    tukey_weights,
    weighted_least_squares,
)

_MAX_BACKGROUND_RANK = 10
# This share of the pixels must correlate with a time course, at this level of significance.
_MIN_SHARE_FOLLOWING = 0.25
_SIGNIFICANCE = 0.01
_REFINEMENTS = 2  # of all time courses, after each new one

_SAMPLED_VALUES = 400_000
_MIN_SAMPLED_PIXELS = 500
_VALUES_AT_ONCE = 2**17  # bounds the temporaries
_MAX_SCALED_VALUE = 1e6  # in multiples of the sample's range, so that float32 can square it
# The noise counts as at least the rounding: for floats a share of the range, and else in values.
_MIN_RELATIVE_FLOAT_SIGMA = 1e-5
_MIN_INTEGER_SIGMA = 0.6
# The lower quartile of white noise's absolute second differences, in standard deviations.
_SECOND_DIFFERENCE_QUARTILE = 0.8
_TINY = 1e-30  # keeps ratios finite


def replace_outliers(samples: Array) -> tuple[Array, int]:
    """Return `samples` (frames, pixels) with the background in place of each outlier, and its rank.

    The rank does not count the constant part of the background, so it is 0 in steady light.
    """
    frame_count, pixel_count = samples.shape
    subset_size = max(_SAMPLED_VALUES // frame_count, _MIN_SAMPLED_PIXELS)
    subset = samples[:, np.random.default_rng(0).permutation(pixel_count)[:subset_size]]
    unit = Picture(subset).peak  # the range in use, which one wild value does not stretch
    is_float = samples.dtype.kind == "f"
    min_sigma = _MIN_RELATIVE_FLOAT_SIGMA if is_float else _MIN_INTEGER_SIGMA / unit
    basis, sigma = _fit_background(_centred_series(subset, unit)[0], min_sigma)
    result = np.empty_like(samples)

    def replace_in(pixels: slice) -> None:
        """Fill in these columns of the result."""
        series, medians = _centred_series(samples[:, pixels], unit)
        coefficients, weights = fit_uncovered(series, basis, sigma)
        fitted = (coefficients @ basis).astype(medians.dtype)
        background = stored_as(samples.dtype, fitted * unit + medians)
        result[:, pixels] = np.where(weights.T > 0, samples[:, pixels], background.T)

    map_threads(replace_in, spans(pixel_count, _VALUES_AT_ONCE // frame_count), "finding outliers")
    return result, len(basis) - 1


def _centred_series(samples: Array, unit: float) -> tuple[Array, Array]:
    """Return each column of `samples` (N, P) as a row less its median, and the medians (P, 1).

    The rows are float32, in multiples of `unit`. The medians are in the samples' own units.
    """
    series = np.ascontiguousarray(samples.T).astype(np.promote_types(samples.dtype, np.float32))
    medians = row_medians(series)
    scaled = ((series - medians) / unit).clip(-_MAX_SCALED_VALUE, _MAX_SCALED_VALUE)
    return scaled.astype(np.float32), medians


def _fit_background(series: Array, min_sigma: float) -> tuple[Array, float]:
    """Return the time courses (k, N) of `series`, and the standard deviation of its noise.

    `series` (P, N) is P pixels in N frames, each less its median. The deviation is in its units,
    and is at least `min_sigma`.
    """
    # Light changes slowly, so the second difference from frame to frame is mostly noise.
    differences = np.diff(series, min(series.shape[1] - 1, 2))
    sigma = float(np.quantile(np.abs(differences), 0.25)) / _SECOND_DIFFERENCE_QUARTILE
    sigma = max(sigma, min_sigma)
    basis = _find_time_courses(series, sigma)
    residuals = series - robust_fit(series, basis, sigma)[0] @ basis
    return basis, max(MAD_TO_SIGMA * float(np.median(np.abs(residuals))), min_sigma)


def _find_time_courses(series: Array, sigma: float) -> Array:
    """Return the time courses (k, N) that many rows of `series` follow.

    They are orthogonal, each has a mean square of 1, and the first is constant.
    """
    frame_count = series.shape[1]
    basis = np.ones((1, frame_count), np.float32)
    while len(basis) <= _MAX_BACKGROUND_RANK:
        residuals = series - robust_fit(series, basis, sigma)[0] @ basis
        residuals = _without_objects(residuals, sigma)
        # Project out the courses so far, each of which has a squared norm of `frame_count`.
        residuals -= residuals @ basis.T @ basis / frame_count
        course = _common_course(residuals, degrees_of_freedom=frame_count - len(basis))
        if course is None:
            break
        basis = np.vstack([basis, course * frame_count**0.5]).astype(np.float32)
        for _ in range(_REFINEMENTS):
            basis = _refine_time_courses(series, basis, sigma)
    return basis


def _without_objects(residuals: Array, sigma: float) -> Array:
    """Return `residuals` (P, N) with only what may be a change of light, and 0 elsewhere.

    An object is an outlier both among its pixel's frames and among its frame's pixels. Light that
    changes does so for most of the time, or over most of the frame.
    """
    magnitudes = np.abs(residuals)
    frame_limits = outlier_limits(magnitudes.T, sigma).T
    is_object = (magnitudes > frame_limits) & (magnitudes > outlier_limits(magnitudes, sigma))
    changes = magnitudes.max(axis=1, keepdims=True) > sigma  # else the pixel shows only noise
    return np.asarray(residuals.clip(-frame_limits, frame_limits) * (changes & ~is_object))


def _common_course(residuals: Array, degrees_of_freedom: int) -> Array | None:
    """Return the unit vector (N) that most rows of `residuals` follow, or None if too few do.

    The rows are normalised, so each has one vote however large it is. They lie in a space of
    `degrees_of_freedom` dimensions.
    """
    directions = residuals / (np.linalg.norm(residuals, axis=1, keepdims=True) + _TINY)
    # In one dimension every row would follow the course, so the test could tell nothing.
    if degrees_of_freedom < 2 or not directions.any():
        return None
    course = decompose(directions, Rank(1), solver="randomized").right[0]
    # The squared correlation with a random direction has a beta distribution.
    critical_value = betaincinv(0.5, (degrees_of_freedom - 1) / 2, 1 - _SIGNIFICANCE)
    follows = (directions @ course) ** 2 > critical_value
    return course if follows.mean() >= _MIN_SHARE_FOLLOWING else None


def _refine_time_courses(series: Array, basis: Array, sigma: float) -> Array:
    """Return a better `basis`, by one step of alternating robust regression. It is overwritten.

    Each pixel is fitted to the courses, and then each frame to the pixels' coefficients.

    `series` is (pixels, N frames). The rows of `basis` (k, N) are orthogonal and have a mean square
    of 1, and the first is constant.
    """
    coefficients = robust_fit(series, basis, sigma)[0]
    weights = tukey_weights((series - coefficients @ basis).T, sigma)
    varying_part = series - coefficients[:, :1]
    basis[1:] = weighted_least_squares(varying_part.T, coefficients[:, 1:].T, weights).T
    orthogonal: Array = np.linalg.qr(basis.T)[0].T * np.float32(series.shape[1] ** 0.5)
    orthogonal[0] = 1  # QR may have flipped its sign
    return orthogonal
