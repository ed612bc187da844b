"""Solvers that find every eigenvalue of a symmetric matrix, and the eigenvectors asked for.

Both have `values`, largest first, and `vectors(indices)`, whose indices count in that order.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import threaded_blas

# From about this side, the tridiagonal solver wins back the time that importing SciPy takes.
SCIPY_SIDE = 1400
# Up to this share of the eigenvectors, inverse iteration for each is faster than finding all.
_MAX_INVERSE_ITERATION_SHARE = 0.1
_FILTER_ORDER = 8
_WORKSPACE_PER_ROW = 128  # enough for LAPACK to use its blocked algorithms


class DenseEigensolver:
    """Finds all the eigenvectors at once with numpy, which is the faster way for a small matrix."""

    def __init__(self, lower: Array) -> None:
        """Decompose the symmetric matrix whose lower triangle is that of `lower`."""
        with threaded_blas(4 * len(lower) ** 3):
            values, vectors = np.linalg.eigh(lower)
        self.values = values[::-1]
        self._vectors = vectors[:, ::-1]

    def vectors(self, indices: Array) -> Array:
        """Return the eigenvectors of `values[indices]` as columns."""
        return self._vectors[:, indices]


def _reflectors_for_dormqr(packed: Array) -> Array:
    """Return a view of the Householder vectors in `dsytrd`'s result, laid out for `dormqr`.

    They lie in `packed[1:, :-1]`. That slice is not contiguous, so SciPy would copy it on every
    call. Starting one value later in the Fortran-ordered buffer gives a contiguous (n, n - 1)
    array with the same first n - 1 rows. `dormqr` never reads its last row.
    """
    side = len(packed)
    buffer = packed.ravel(order="F")
    shifted = buffer[1 : 1 + side * (side - 1)]
    return shifted.reshape((side, side - 1), order="F")


class TridiagonalEigensolver:
    """Reduces a symmetric matrix to the form `Q @ T @ Q.T`, with Q orthogonal and T tridiagonal.

    T has the same eigenvalues, and Q turns its eigenvectors into the matrix's. `eigh` takes the
    same route, but multiplies every eigenvector by Q, where this does only those asked for.
    """

    def __init__(self, lower: Array) -> None:
        """Reduce the symmetric matrix whose lower triangle is that of `lower`, overwriting it."""
        from scipy.linalg import eigvalsh_tridiagonal
        from scipy.linalg.lapack import dsytrd

        side = len(lower)
        with threaded_blas(side**3):
            packed, diagonal, off_diagonal, reflector_scales, _status = dsytrd(
                lower, lower=1, lwork=_WORKSPACE_PER_ROW * side, overwrite_a=1
            )
        self._diagonal = diagonal
        self._off_diagonal = off_diagonal
        # LAPACK keeps Q as a product of Householder reflections.
        self._reflectors = _reflectors_for_dormqr(packed)
        self._reflector_scales = reflector_scales
        self.values = eigvalsh_tridiagonal(diagonal, off_diagonal, lapack_driver="sterf")[::-1]

    def _multiply_by_q(self, columns: Array, *, transpose: bool = False) -> Array:
        """Return `Q @ columns`, or `Q.T @ columns` if `transpose`."""
        from scipy.linalg.lapack import dormqr

        side = len(columns)
        # The reflections leave the first row as it is.
        with threaded_blas(side * columns.size):
            other_rows, _workspace, _status = dormqr(
                side="L",
                trans="T" if transpose else "N",
                a=self._reflectors,
                tau=self._reflector_scales,
                c=columns[1:],
                lwork=_WORKSPACE_PER_ROW * side,
            )
        return np.vstack([columns[:1], other_rows])

    def _vectors_of_t(self, indices: Array) -> Array:
        """Return the eigenvectors of T for `values[indices]` as columns. `indices` must rise."""
        from scipy.linalg import eigh_tridiagonal
        from scipy.linalg.lapack import dstein

        side = len(self.values)
        if 0 < len(indices) <= _MAX_INVERSE_ITERATION_SHARE * side:
            # dstein takes rising eigenvalues, and a split of T into blocks: here a single one.
            rising_values = self.values[indices[::-1]]
            block_of_value = np.ones(side, int)
            block_ends = np.full(side, side)
            vectors, failures = dstein(
                self._diagonal, self._off_diagonal, rising_values, block_of_value, block_ends
            )
            if not failures:
                return np.asarray(vectors[:, ::-1])
        # For many vectors, or if inverse iteration failed, find them all.
        with threaded_blas(side**3):
            _, rising_vectors = eigh_tridiagonal(self._diagonal, self._off_diagonal)
        return np.asarray(rising_vectors[:, side - 1 - indices])

    def vectors(self, indices: Array) -> Array:
        """Return the eigenvectors of `values[indices]` as columns. `indices` must rise."""
        return self._multiply_by_q(self._vectors_of_t(indices))

    def estimate_residual(self, columns: Array, rank: int) -> Array:
        """Estimate the residual of `columns` (n, k) outside the top `rank` eigenvectors.

        No eigenvector is computed. The exact residual keeps the components whose eigenvalue is
        below a cutoff and drops the others. Here a Butterworth filter stands in for that step:
        each component is scaled by `1 / (1 + (eigenvalue / cutoff) ** 8)`. In partial fractions,
        that takes one tridiagonal solve for each conjugate pair of poles.
        """
        from scipy.linalg import solve_banded

        cutoff = self.values[rank - 1]
        upper_poles = cutoff * np.exp(1j * np.pi * np.arange(1, _FILTER_ORDER, 2) / _FILTER_ORDER)
        above_diagonal = np.append(0, self._off_diagonal)
        below_diagonal = np.append(self._off_diagonal, 0)
        rotated = self._multiply_by_q(columns, transpose=True)
        filtered = np.zeros_like(rotated)
        for pole in upper_poles:
            bands = [above_diagonal, self._diagonal - pole, below_diagonal]
            solution = solve_banded((1, 1), bands, rotated)
            # Twice the real part accounts for the conjugate pole too.
            filtered -= (solution * (2 * pole / _FILTER_ORDER)).real
        return self._multiply_by_q(filtered)


def make_eigensolver(lower: Array) -> DenseEigensolver | TridiagonalEigensolver:
    """Decompose a symmetric matrix with the solver that is faster for its size.

    Only the lower triangle of `lower` is read, and it may be overwritten.
    """
    return DenseEigensolver(lower) if len(lower) < SCIPY_SIDE else TridiagonalEigensolver(lower)
