"""Fits row and column biases plus rank-k factors to the known cells of a matrix.

It is alternating least squares in its variational Bayesian form. That learns the noise and each
factor's ridge from the cells themselves, so nothing depends on their scale or their number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svdimg.arrays import Array
from svdimg.lowrank.rules import Rank
from svdimg.lowrank.svd import decompose

MOST_SWEEPS = 150
SETTLED = 3e-4
_LEAST_VARIANCE = 1e-10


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
        self.priors = np.maximum(own.mean(axis=0).diagonal(), _LEAST_VARIANCE)
        of_biases = np.sum(known @ (biases**2 + bias_spread) - 2 * (values @ biases))
        return float(np.vdot(normal, own) - 2 * np.vdot(self.means, target) + of_biases)


def starting_factors(cells: Array, known: Array, rank: int) -> tuple[Array, Array]:
    """From the SVD of `cells` less their columns' means, with zeros where they are unknown."""
    filled = np.where(known, cells, 0)
    filled -= known * (filled.sum(axis=0) / (known.sum(axis=0) + 1))
    factors = decompose(filled, Rank(max(rank, 1)), care="fast")
    roots = np.sqrt(factors.singular_values / known.mean())
    return factors.left * roots, factors.right.T * roots


def fit_known(cells: Array, known: Array, start: tuple[Array, Array], rank: int) -> Array:
    """The fit at every cell. `cells` should be of a size near 1."""
    from scipy.sparse import csr_array

    rows_known, columns_known = where = np.nonzero(known)
    values: Any = csr_array((cells[where], (rows_known, columns_known)), cells.shape)
    marks: Any = csr_array(known.astype(np.float64))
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
    noise, squares = 0.02, float(np.sum(cells[where] ** 2))
    for _ in range(MOST_SWEEPS):
        rows.update(marks, values, columns, noise)
        error = (squares + columns.update(marks.T, values.T, rows, noise)) / marks.nnz
        previous, noise = noise, max(error, _LEAST_VARIANCE)
        if abs(noise / previous - 1) < SETTLED:
            break
    fit: Array = (
        rows.means[:, :-1] @ columns.means[:, :-1].T + rows.means[:, -1:] + columns.means[:, -1]
    )
    return fit
