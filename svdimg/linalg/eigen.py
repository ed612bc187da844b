"""All the eigenvalues of a symmetric matrix, and only those of its vectors that are asked for."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import blas_on_free_cores

# SciPy's LAPACK routines win back the time to import them from about this side.
SCIPY_SIDE = 1400
# Up to this share of the vectors, finding each by itself is faster than finding all.
_FEW_VECTORS = 0.1
_FILTER_ORDER = 8


class Whole:
    """`values` fall, and `vectors` counts in their order."""

    def __init__(self, lower: Array) -> None:
        with blas_on_free_cores(4 * len(lower) ** 3):
            values, vectors = np.linalg.eigh(lower)
        self.values, self._vectors = values[::-1], vectors[:, ::-1]

    def vectors(self, indices: Array) -> Array:
        return self._vectors[:, indices]


class Tridiagonal:
    """The same from the tridiagonal form. `eigh` would rotate every vector back from that."""

    def __init__(self, lower: Array) -> None:
        from scipy.linalg import eigvalsh_tridiagonal
        from scipy.linalg.lapack import dsytrd

        side = len(lower)
        with blas_on_free_cores(side**3):
            reduced = dsytrd(lower, lower=1, lwork=128 * side, overwrite_a=1)
        reflectors, self._diagonal, self._beside, self._scales, _ = reduced
        # They start on the second row. Shifting the view by one value saves copying them.
        self._reflectors = reflectors.T.ravel()[1 : 1 - side].reshape(-1, side).T
        rising = eigvalsh_tridiagonal(self._diagonal, self._beside, lapack_driver="sterf")
        self.values = rising[::-1]

    def _rotated(self, columns: Array, *, back: bool) -> Array:
        from scipy.linalg.lapack import dormqr

        side, way = len(columns), "N" if back else "T"
        with blas_on_free_cores(side * columns.size):
            rest = dormqr("L", way, self._reflectors, self._scales, columns[1:], 128 * side)[0]
        return np.vstack([columns[:1], rest])

    def _reduced_vectors(self, indices: Array) -> Array:
        from scipy.linalg import eigh_tridiagonal
        from scipy.linalg.lapack import dstein

        side, form = len(self.values), (self._diagonal, self._beside)
        if 0 < len(indices) <= _FEW_VECTORS * side:
            one_block = np.ones(side, int), np.full(side, side)
            found, failures = dstein(*form, self.values[indices[::-1]], *one_block)
            if not failures:
                return np.asarray(found[:, ::-1])
        with blas_on_free_cores(side**3):
            return np.asarray(eigh_tridiagonal(*form)[1][:, side - 1 - indices])

    def vectors(self, indices: Array) -> Array:
        return self._rotated(self._reduced_vectors(indices), back=True)

    def left_out(self, columns: Array, rank: int) -> Array:
        """About what the first `rank` vectors leave of `columns`, without finding those.

        It is a Butterworth filter of the eigenvalues, as a sum over its poles.
        """
        from scipy.linalg import solve_banded

        reduced, cut = self._rotated(columns, back=False), self.values[rank - 1]
        result = np.zeros_like(reduced)
        for pole in cut * np.exp(1j * np.pi * np.arange(1, _FILTER_ORDER, 2) / _FILTER_ORDER):
            bands = [np.append(0, self._beside), self._diagonal - pole, np.append(self._beside, 0)]
            result -= (solve_banded((1, 1), bands, reduced) * (2 * pole / _FILTER_ORDER)).real
        return self._rotated(result, back=True)


def eigen_of(lower: Array) -> Whole | Tridiagonal:
    """Only the lower triangle is read, and it may be overwritten."""
    return Whole(lower) if len(lower) < SCIPY_SIDE else Tridiagonal(lower)
