"""Singular value shrinkage of groups of similar patches, without computing an SVD.

A group, less its mean patch, is a matrix X whose longer side is n. Its component along each
singular vector of a pilot estimate P is multiplied by the Wiener gain s^2 / (s^2 + n sigma^2),
where s is the pilot's singular value. This is the second step of non-local Bayes (Lebrun, Buades
and Morel, 2013). With r = n sigma^2, it equals

    X - r (P P^T + r I)^-1 X,

which is one small inverse, and several times cheaper than the SVD itself.
"""

import numpy as np

from svdimg._shared.arrays import Array

# Above this size, inverting by blocks with matrix products outruns LAPACK.
_MAX_DIRECT_INVERSE = 12
# This share of the Gram matrix's trace keeps the ridge above float32's rounding of that matrix.
_MIN_RELATIVE_RIDGE = 1e-6


def _centre(groups: Array) -> tuple[Array, Array]:
    """Return each group as a matrix less its mean patch, and those means.

    `groups` is (G, N, C, pixels). The matrices are (G, N, C x pixels), and the means have N of 1.
    """
    group_count, group_size = groups.shape[:2]
    matrices = groups.reshape(group_count, group_size, -1)
    means = np.full((1, group_size), 1 / group_size, np.float32) @ matrices
    return matrices - means, means


def _invert_positive_definite(matrices: Array) -> Array:
    """Invert symmetric positive definite `matrices` (G, n, n), by recursion on 2x2 blocks."""
    size = matrices.shape[1]
    if size <= _MAX_DIRECT_INVERSE:
        return np.linalg.inv(matrices)
    first = slice(size // 2)
    second = slice(size // 2, size)
    first_inverse = _invert_positive_definite(matrices[:, first, first])
    multipliers = first_inverse @ matrices[:, first, second]
    schur_complement = matrices[:, second, second] - matrices[:, second, first] @ multipliers
    schur_inverse = _invert_positive_definite(schur_complement)
    off_diagonal = -multipliers @ schur_inverse
    inverse = np.empty(matrices.shape)
    inverse[:, first, first] = first_inverse - off_diagonal @ multipliers.mT
    inverse[:, first, second] = off_diagonal
    inverse[:, second, first] = off_diagonal.mT
    inverse[:, second, second] = schur_inverse
    return inverse


def shrink_singular_values(
    groups: Array, sigma: Array | float, pilot: Array | None = None
) -> Array:
    """Denoise float32 `groups` (G, N, C, pixels) by Wiener gains on their singular values.

    `sigma` is the noise's standard deviation, for all groups or for each. `pilot` is a cleaner
    estimate of the same groups, whose singular vectors and values are used. Without it, the
    groups are their own pilot. G counts the groups, and N the similar patches in each.
    """
    matrices, means = _centre(groups)
    pilots = matrices if pilot is None else _centre(pilot)[0]
    is_tall = matrices.shape[1] > matrices.shape[2]
    if is_tall:  # work on the side that has the smaller Gram matrix
        matrices = matrices.mT
        pilots = pilots.mT
    group_count, short_side, long_side = matrices.shape
    gram = pilots @ pilots.mT
    diagonal = gram.reshape(group_count, -1)[:, :: short_side + 1]  # a view
    ridge = np.maximum(long_side * np.square(sigma), _MIN_RELATIVE_RIDGE * diagonal.sum(axis=1))
    diagonal += ridge[:, None]
    # With r the ridge, X - r (P P^T + r I)^-1 X applies the gains s^2 / (s^2 + r) with no SVD.
    noise_filter = _invert_positive_definite(gram.astype(np.float64)) * ridge[:, None, None]
    shrunk = matrices - noise_filter.astype(np.float32) @ matrices
    if is_tall:
        shrunk = shrunk.mT
    return np.asarray(shrunk + means).reshape(groups.shape)
