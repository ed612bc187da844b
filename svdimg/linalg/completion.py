"""Matrix completion: row and column biases plus low-rank factors, fitted to the known cells.

The fit is alternating least squares in its variational Bayesian form. That learns the noise and
each factor's ridge penalty from the cells, so no setting depends on their scale or their number.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import decompose

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

_MAX_ITERATIONS = 150
_TOLERANCE = 3e-4  # stop when an iteration changes the noise variance by less than this share
# Starting with little noise keeps weak factors alive until they have had a chance to grow.
_INITIAL_NOISE_VARIANCE = 0.02
_MIN_VARIANCE = 1e-10
# Above this many cells, the starting factors come from a sparse SVD, with this tolerance.
_MAX_DENSE_SVD_CELLS = 4 * 10**6
_SPARSE_SVD_TOLERANCE = 1e-3

# The parameters of a row or a column are its factors, followed by its bias.
_FACTORS = slice(-1)
_BIAS = -1


@dataclass(frozen=True, eq=False)
class KnownCells:
    """The cells of a matrix of `shape` that are not empty, in coordinate form, sorted by row."""

    shape: tuple[int, ...]
    rows: Array
    columns: Array
    values: Array

    @classmethod
    def from_dense(cls, matrix: Array) -> KnownCells:
        """Collect the cells of `matrix` that are not NaN."""
        rows, columns = np.nonzero(~np.isnan(matrix))
        return cls(matrix.shape, rows, columns, matrix[rows, columns])

    def __len__(self) -> int:
        """Return the number of known cells."""
        return len(self.values)

    def without(self, indices: Array) -> KnownCells:
        """Return a copy without the cells at `indices`, which count along `values`."""
        rows = np.delete(self.rows, indices)
        columns = np.delete(self.columns, indices)
        return KnownCells(self.shape, rows, columns, np.delete(self.values, indices))

    def write_into(self, matrix: Array) -> None:
        """Overwrite these cells in the dense `matrix`, and leave its other cells as they are."""
        matrix[self.rows, self.columns] = self.values

    def column_sums(self, values: Array) -> Array:
        """Sum `values`, which has a number for each known cell, within each column."""
        return np.bincount(self.columns, values, self.shape[1])

    def column_counts(self) -> Array:
        """Count the known cells in each column."""
        return np.bincount(self.columns, minlength=self.shape[1])

    def to_sparse(self, values: Array) -> csr_array:
        """Return a sparse matrix that has `values`, one for each known cell, at those cells."""
        from scipy.sparse import csr_array

        return csr_array((values, (self.rows, self.columns)), (self.shape[0], self.shape[1]))


@dataclass(frozen=True, eq=False)
class FactorModel:
    """A matrix modelled as the dot product of a row's and a column's factors, plus their biases.

    Both arrays hold `rank` factors and then a bias, for each row or for each column.
    """

    row_parameters: Array
    column_parameters: Array

    def predict_cells(self, rows: Array, columns: Array) -> Array:
        """Predict the cell `(rows[i], columns[i])` for each i."""
        left = self.row_parameters[rows]
        right = self.column_parameters[columns]
        products = np.sum(left[:, _FACTORS] * right[:, _FACTORS], axis=1)
        return np.asarray(products + left[:, _BIAS] + right[:, _BIAS])

    def predict_rows(self, rows: slice) -> Array:
        """Predict every cell of some `rows`, as a dense matrix."""
        left = self.row_parameters[rows]
        right = self.column_parameters
        products = left[:, _FACTORS] @ right[:, _FACTORS].T
        return np.asarray(products + left[:, _BIAS, None] + right[:, _BIAS])


class _Posterior:
    """A Gaussian posterior over the factors and the bias of every row, or of every column."""

    def __init__(self, factors: Array) -> None:
        """Start at `factors` (count, rank), with biases of zero and no uncertainty."""
        count, rank = factors.shape
        self.means = np.pad(factors, ((0, 0), (0, 1)))
        self.covariances = np.zeros((count, rank + 1, rank + 1))
        self.prior_variances = np.ones(rank + 1)  # of each factor and of the bias

    def update(
        self,
        is_known: csr_array | csc_array,
        values: csr_array | csc_array,
        other: _Posterior,
        noise_variance: float,
    ) -> float:
        """Refit every row by Bayesian ridge regression, holding the columns, `other`, fixed.

        `is_known` is 1 at the known cells, and `values` has their values. To refit the columns,
        pass both transposed. Return the expected sum of the squared errors over the known cells,
        minus the sum of the squared values, which is constant.
        """
        size = len(self.prior_variances)
        # A row's regressors are each column's factors and a constant 1, for the row's own bias.
        # The regression's target is each value minus its column's bias.
        regressors = other.means.copy()
        regressors[:, _BIAS] = 1
        biases = other.means[:, _BIAS]
        bias_variances = other.covariances[:, _BIAS, _BIAS]

        # The columns are uncertain, so products are replaced by their expectations. These add
        # the covariances, in which the constant has no part.
        second_moments = other.covariances.copy()
        second_moments[:, _BIAS, :] = 0
        second_moments[:, :, _BIAS] = 0
        second_moments += regressors[:, :, None] * regressors[:, None]
        bias_moments = other.covariances[:, _BIAS].copy()
        bias_moments[:, _BIAS] = 0
        bias_moments += regressors * biases[:, None]

        # Multiplying by `is_known` sums over each row's known cells, for its normal equations.
        normal_matrices = (is_known @ second_moments.reshape(-1, size**2)).reshape(-1, size, size)
        right_sides = values @ regressors - is_known @ bias_moments
        ridge = np.diag(noise_variance / self.prior_variances)
        self.covariances = noise_variance * np.linalg.inv(normal_matrices + ridge)
        self.means = (self.covariances @ right_sides[..., None])[..., 0] / noise_variance

        # A factor that the data do not need gets an ever smaller prior, and fades away.
        own_moments = self.covariances + self.means[:, :, None] * self.means[:, None]
        self.prior_variances = np.maximum(own_moments.mean(axis=0).diagonal(), _MIN_VARIANCE)

        fit_terms = np.vdot(normal_matrices, own_moments) - 2 * np.vdot(self.means, right_sides)
        bias_terms = np.sum(is_known @ (biases**2 + bias_variances) - 2 * (values @ biases))
        return float(fit_terms + bias_terms)


def initial_factors(cells: KnownCells, rank: int) -> tuple[Array, Array]:
    """Return row factors (m, r) and column factors (n, r) to start a fit from, strongest first.

    They come from the SVD of the matrix with centred columns and zeros in its empty cells.
    r is `rank`, but at least 1 and at most the rank of that matrix.
    """
    term_count = max(rank, 1)
    cell_count = math.prod(cells.shape)
    # The extra 1 shrinks the mean of a column that has few cells, and guards an empty one.
    means = cells.column_sums(cells.values) / (cells.column_counts() + 1)
    centred = cells.to_sparse(cells.values - means[cells.columns])
    # `svds` cannot find every term, nor any of a zero matrix.
    suits_sparse_svd = rank < min(cells.shape) - 1 and centred.count_nonzero() > 0
    if cell_count > _MAX_DENSE_SVD_CELLS and suits_sparse_svd:
        from scipy.sparse.linalg import svds

        start = np.random.default_rng(0).normal(size=min(cells.shape))
        left, singular_values, right = svds(
            centred, term_count, tol=_SPARSE_SVD_TOLERANCE, v0=start
        )
    else:
        factors = decompose(centred.toarray(), Rank(term_count), solver="randomized")
        left = factors.left
        singular_values = factors.singular_values
        right = factors.right
    order = np.argsort(-singular_values, kind="stable")
    # The zeros shrank the singular values by about the share of the cells that are known.
    scales = np.sqrt(singular_values[order] * cell_count / len(cells))
    return left[:, order] * scales, right[order].T * scales


def fit_factor_model(cells: KnownCells, start: tuple[Array, Array], rank: int) -> FactorModel:
    """Fit biases and at most `rank` factors to `cells`, whose values should be of a size near 1.

    `start` holds the row and the column factors to start from, of which the first `rank` are used.
    """
    values = cells.to_sparse(cells.values)
    is_known = cells.to_sparse(np.ones(len(cells)))
    sum_of_squares = float(np.sum(cells.values**2))
    row_factors, column_factors = start
    rows = _Posterior(row_factors[:, :rank])
    columns = _Posterior(column_factors[:, :rank])
    noise_variance = _INITIAL_NOISE_VARIANCE
    for _ in range(_MAX_ITERATIONS):
        rows.update(is_known, values, columns, noise_variance)
        squared_error = sum_of_squares + columns.update(is_known.T, values.T, rows, noise_variance)
        previous_variance = noise_variance
        noise_variance = max(squared_error / len(cells), _MIN_VARIANCE)
        if abs(noise_variance / previous_variance - 1) < _TOLERANCE:
            break
    return FactorModel(rows.means, columns.means)
