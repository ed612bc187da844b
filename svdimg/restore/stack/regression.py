"""Robust linear regression of many rows at once, by iteratively reweighted least squares.

Each row of `series` (P, N) is one pixel's values in N frames, less their median. It is fitted as a
combination of the k time courses in `basis` (k, N), of which the first is constant. `sigma` is the
noise's standard deviation, below which no residual counts as an outlier.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from svdimg._shared.arrays import Array
from svdimg.image.noise.white import MAD_TO_SIGMA

OUTLIER_SIGMAS = 4  # a residual beyond this many standard deviations is an outlier

_L1_ITERATIONS = 4
_TUKEY_ITERATIONS = 2
# The ridge keeps the normal equations solvable when few frames have any weight.
_RELATIVE_RIDGE = 1e-6
_MIN_RIDGE = 1e-30
# An object that pauses can pass for a change of light. So, of the worst third of the rows, those
# with more than this share of outliers are fitted again without each of these spans of time.
_MAX_OUTLIER_SHARE = 0.3
_PAUSE_CENTRES = np.linspace(0.2, 0.8, 7)  # as shares of the stack's duration
_PAUSE_HALF_LENGTH = 0.25
# An object covers a value if the mean residual of this many values around it is this many times the
# usual one, which is at least the noise's.
_POOLED_ROWS = 15
_MIN_COVERED_RATIO = 1.5
_POOLED_ITERATIONS = 2


def row_medians(values: Array) -> Array:
    """Return the median of each row of `values`, as a column.

    Of two middle values it takes the upper one, which needs only one partition.
    """
    middle = values.shape[1] // 2
    return np.partition(values, middle, axis=1)[:, middle : middle + 1]


def outlier_limits(magnitudes: Array, sigma: float) -> Array:
    """Return, as a column, the size from which each row's absolute residuals are outliers.

    `magnitudes` is (rows, values). A row's deviation is estimated from its median, and is at least
    `sigma`, that of the noise.
    """
    row_sigmas = MAD_TO_SIGMA * row_medians(magnitudes)
    return np.asarray(OUTLIER_SIGMAS * np.maximum(row_sigmas, sigma))


def tukey_weights(residuals: Array, sigma: float) -> Array:
    """Return Tukey's biweight for each of `residuals`, on its row's own scale. Outliers get 0."""
    magnitudes = np.abs(residuals)
    magnitudes /= outlier_limits(magnitudes, sigma)
    return np.asarray(np.maximum(1 - magnitudes * magnitudes, 0) ** 2)


def weighted_least_squares(values: Array, basis: Array, weights: Array) -> Array:
    """Return the coefficients (P, k) that fit each row of `values` (P, N) to `basis` (k, N).

    Each row has its own `weights` (P, N).
    """
    count = len(basis)
    pair_products = (basis[:, np.newaxis] * basis).reshape(count * count, -1)
    normal_matrices = (weights @ pair_products.T).reshape(-1, count, count).astype(np.float64)
    ridges = _RELATIVE_RIDGE * normal_matrices.trace(axis1=1, axis2=2) + _MIN_RIDGE
    normal_matrices += np.eye(count) * ridges[:, None, None]
    right_sides = (weights * values) @ basis.T
    return np.linalg.solve(normal_matrices, right_sides[..., None])[..., 0].astype(np.float32)


def _l1_residuals(series: Array, basis: Array, sigma: float, included: Array | float = 1) -> Array:
    """Return the residuals (P, N) of a least-absolute-deviations fit, which outliers move little.

    The mask `included` (N) marks the frames that are fitted.
    """
    residuals = series
    for _ in range(_L1_ITERATIONS):
        weights = included / np.maximum(np.abs(residuals), sigma)
        residuals = series - weighted_least_squares(series, basis, weights) @ basis
    return residuals


def _outlier_share(residuals: Array, sigma: float) -> Array:
    """Return the share of outliers in each row of `residuals`. Smaller residuals count in part."""
    return np.asarray(np.minimum(np.abs(residuals) / (OUTLIER_SIGMAS * sigma), 1).mean(axis=1))


def _initial_residuals(series: Array, basis: Array, sigma: float) -> Array:
    """Return the residuals (P, N) of a fit that is nearly right, as Tukey's weights need.

    `series` (P, N) is P pixels in N frames, each less its median, and `basis` (k, N) the time
    courses. An object that pauses can pass for a change of light, so the worst rows are fitted
    again without each of several spans of time, and keep their best fit.
    """
    if len(basis) == 1:  # the best constant is the median, which is subtracted already
        return series
    residuals = _l1_residuals(series, basis, sigma)
    shares = _outlier_share(residuals, sigma)
    worst = np.argsort(-shares)[: len(shares) // 3 + 1]
    worst = worst[shares[worst] > _MAX_OUTLIER_SHARE]
    if len(worst) == 0:
        return residuals
    times = np.linspace(0, 1, series.shape[1], dtype=np.float32)
    for centre in _PAUSE_CENTRES:
        outside_pause = np.abs(times - centre) > _PAUSE_HALF_LENGTH
        new_residuals = _l1_residuals(series[worst], basis, sigma, outside_pause)
        new_shares = _outlier_share(new_residuals, sigma)
        is_better = new_shares < shares[worst]
        residuals[worst[is_better]] = new_residuals[is_better]
        shares[worst[is_better]] = new_shares[is_better]
    return residuals


def robust_fit(series: Array, basis: Array, sigma: float) -> tuple[Array, Array]:
    """Fit each row of `series` (P, N) to `basis` (k, N), ignoring its outliers.

    The result is the coefficients (P, k), and the weights (P, N), which are 0 at outliers.
    """
    residuals = _initial_residuals(series, basis, sigma)
    for _ in range(_TUKEY_ITERATIONS):
        weights = tukey_weights(residuals, sigma)
        coefficients = weighted_least_squares(series, basis, weights)
        residuals = series - coefficients @ basis
    return coefficients, weights


def fit_uncovered(series: Array, basis: Array, sigma: float) -> tuple[Array, Array]:
    """Fit as `robust_fit` does, for rows that are neighbouring pixels and channels.

    Where an object has nearly the background's colour, one value cannot show that it is there, but
    its neighbours can. The weights are 0 wherever it is, and 1 elsewhere.
    """
    residuals = _initial_residuals(series, basis, sigma)
    for _ in range(_POOLED_ITERATIONS):
        magnitudes = np.abs(residuals)
        pooled = uniform_filter1d(magnitudes, _POOLED_ROWS, axis=0)
        is_covered = pooled > _MIN_COVERED_RATIO * np.maximum(row_medians(pooled), sigma)
        is_covered |= magnitudes > outlier_limits(magnitudes, sigma)
        weights = (~is_covered).astype(np.float32)
        coefficients = weighted_least_squares(series, basis, weights)
        residuals = series - coefficients @ basis
    return coefficients, weights
