"""Shrinks the singular values of groups (G, size, C, pixels), about each group's mean patch."""

import numpy as np

from svdimg._shared.arrays import Array

_LARGEST_DIRECT = 12


def _centred(groups: Array) -> tuple[Array, Array]:
    """As matrices that are wide, so that their Gram matrices are the small ones, and the mean."""
    rows = groups.reshape(*groups.shape[:2], -1)
    mean = np.full((1, rows.shape[1]), 1 / rows.shape[1], np.float32) @ rows
    rows = rows - mean
    return (rows if rows.shape[1] <= rows.shape[2] else rows.mT), mean


def _restored(matrices: Array, mean: Array, shape: tuple[int, ...]) -> Array:
    rows: Array = (matrices if shape[1] <= mean.shape[2] else matrices.mT) + mean
    return rows.reshape(shape)


def _inverse(matrices: Array) -> Array:
    """Of positive definite matrices, by halves: at these sizes products outrun LAPACK."""
    if (size := matrices.shape[1]) <= _LARGEST_DIRECT:
        return np.linalg.inv(matrices)
    first, second = slice(size // 2), slice(size // 2, size)
    corner = _inverse(matrices[:, first, first])
    lean = corner @ matrices[:, first, second]
    inverse = np.empty(matrices.shape)
    inverse[:, second, second] = rest = _inverse(
        matrices[:, second, second] - matrices[:, second, first] @ lean
    )
    inverse[:, first, second] = side = -lean @ rest
    inverse[:, second, first] = side.mT
    inverse[:, first, first] = corner - side @ lean.mT
    return inverse


def shrink_like(groups: Array, pilot: Array, noise: Array | float) -> Array:
    """The Wiener gain s^2 / (s^2 + n noise^2) along the singular vectors of `pilot`.

    That is one small inverse, several times cheaper than the SVD itself.
    """
    matrices, mean = _centred(groups)
    guides = matrices if pilot is groups else _centred(pilot)[0]
    short, long = matrices.shape[1:]
    gram = guides @ guides.mT
    diagonal = gram.reshape(len(gram), -1)[:, :: short + 1]
    # The floor keeps the ridge above float32's rounding of the Gram matrix.
    ridge = np.maximum(long * np.square(noise), 1e-6 * diagonal.sum(axis=1))
    diagonal += ridge[:, None]
    removed = (_inverse(gram.astype(np.float64)) * ridge[:, None, None]).astype(
        np.float32
    ) @ matrices
    return _restored(matrices - removed, mean, groups.shape)
