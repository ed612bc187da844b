"""Fits row and column biases plus rank-k factors to the known cells of a matrix.

It is alternating least squares in its variational Bayesian form. That learns the noise and each
factor's ridge from the cells themselves, so nothing depends on their scale or their number.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import decompose

MAX_SWEEPS = 150
SETTLED = 3e-4
_MIN_VARIANCE = 1e-10
_MAX_DENSE = 4 * 10**6  # cells, beyond which the start is found from the known ones alone


@dataclass(frozen=True, eq=False)
class Known:
    """The cells of a matrix that are not empty, row by row."""

    shape: tuple[int, ...]
    rows: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, matrix: Array) -> "Known":
        rows, columns = np.nonzero(~np.isnan(matrix))
        return cls(matrix.shape, rows, columns, matrix[rows, columns])

    def without(self, indices: Array) -> "Known":
        return Known(
            self.shape, *(np.delete(a, indices) for a in (self.rows, self.columns, self.values))
        )

    def over(self, matrix: Array) -> Array:
        matrix[self.rows, self.columns] = self.values
        return matrix

    def column_sums(self, values: Array) -> Array:
        return np.bincount(self.columns, values, self.shape[1])

    def sparse(self, values: Array) -> Any:
        from scipy.sparse import csr_array

        return csr_array((values, (self.rows, self.columns)), (self.shape[0], self.shape[1]))


@dataclass(frozen=True, eq=False)
class Fit:
    """For each row and each column, its factors followed by its bias."""

    rows: Array
    columns: Array

    def at(self, rows: Array, columns: Array) -> Array:
        left, right = self.rows[rows], self.columns[columns]
        return np.asarray(np.sum(left[:, :-1] * right[:, :-1], axis=1) + left[:, -1] + right[:, -1])

    def of_rows(self, rows: slice) -> Array:
        left, right = self.rows[rows], self.columns
        return np.asarray(left[:, :-1] @ right[:, :-1].T + left[:, -1:] + right[:, -1])


@dataclass
class _Side:
    """For each row, or each column: its factors followed by its bias, and their covariance."""

    means: Array
    covariances: Array
    priors: Array  # the variance of each factor, and of the bias, over the side

    def update(self, known: Any, values: Any, other: "_Side", noise: float) -> float:
        """Refit, given the other side. Returns the expected squared error, less the values' own."""
        size = len(self.priors)
        biases, features = other.means[:, -1], other.means.copy()
        features[:, -1] = 1
        moments = other.covariances.copy()
        bias_spread, shared = moments[:, -1, -1].copy(), moments[:, -1].copy()
        moments[:, -1] = moments[:, :, -1] = shared[:, -1] = 0
        moments += features[:, :, None] * features[:, None]
        normal = (known @ moments.reshape(-1, size * size)).reshape(-1, size, size)
        target = values @ features - known @ (features * biases[:, None] + shared)
        self.covariances = noise * np.linalg.inv(normal + np.diag(noise / self.priors))
        self.means = (self.covariances @ target[..., None])[..., 0] / noise
        own = self.covariances + self.means[:, :, None] * self.means[:, None]
        self.priors = np.maximum(own.mean(axis=0).diagonal(), _MIN_VARIANCE)
        of_biases = np.sum(known @ (biases**2 + bias_spread) - 2 * (values @ biases))
        return float(np.vdot(normal, own) - 2 * np.vdot(self.means, target) + of_biases)


def starting_factors(cells: Known, rank: int) -> tuple[Array, Array]:
    """From the SVD of `cells` less their columns' means, with zeros where they are unknown."""
    means = cells.column_sums(cells.values) / (cells.column_sums(np.ones(len(cells.values))) + 1)
    matrix, size = cells.sparse(cells.values - means[cells.columns]), math.prod(cells.shape)
    if size <= _MAX_DENSE or rank >= min(cells.shape) - 1 or not matrix.count_nonzero():
        factors = decompose(matrix.toarray(), Rank(max(rank, 1)), care="fast")
        left, values, right = factors.left, factors.singular_values, factors.right
    else:
        from scipy.sparse.linalg import svds

        start = np.random.default_rng(0).normal(size=min(cells.shape))
        left, values, right = svds(matrix, max(rank, 1), tol=1e-3, v0=start)
    order = np.argsort(-values, kind="stable")
    roots = np.sqrt(values[order] * size / len(cells.values))
    return left[:, order] * roots, right[order].T * roots


def fit_known(cells: Known, start: tuple[Array, Array], rank: int) -> Fit:
    """`cells` should be of a size near 1."""
    values, marks = cells.sparse(cells.values), cells.sparse(np.ones(len(cells.values)))
    size = min(rank, start[0].shape[1]) + 1
    rows, columns = (
        _Side(
            np.pad(f[:, : size - 1], ((0, 0), (0, 1))),
            np.zeros((len(f), size, size)),
            np.ones(size),
        )
        for f in start
    )
    # Starting with little noise keeps weak factors alive until they have had a chance.
    noise, squares = 0.02, float(np.sum(cells.values**2))
    for _ in range(MAX_SWEEPS):
        rows.update(marks, values, columns, noise)
        error = (squares + columns.update(marks.T, values.T, rows, noise)) / marks.nnz
        previous, noise = noise, max(error, _MIN_VARIANCE)
        if abs(noise / previous - 1) < SETTLED:
            break
    return Fit(rows.means, columns.means)
