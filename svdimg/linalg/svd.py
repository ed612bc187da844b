"""Computes a truncated SVD, with the solver that suits the matrix's shape and type.

There are three solvers. LAPACK's SVD is the most accurate and the slowest. The eigenvectors of
the Gram matrix are the usual choice. Randomized power iteration finds a few leading terms only.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.threads import threaded_blas
from svdimg.errors import SvdimgError
from svdimg.linalg.blocks import WideMatrix
from svdimg.linalg.eigen import TridiagonalEigensolver
from svdimg.linalg.factors import Factors
from svdimg.linalg.gram import EPSILON, gram_floor, gram_svd, gram_values
from svdimg.linalg.power import block_size, power_svd
from svdimg.linalg.rules import (
    ALL_TERMS,
    TOO_LARGE,
    VARIANCE,
    Rank,
    RankRule,
    Spectrum,
    Variance,
    rank_to_keep,
)

Solver: TypeAlias = Literal["auto", "randomized", "lapack"]

# A Gram matrix loses singular values below about 1e-6 of the largest. In pixels those are
# rounding, but a table in mixed units has real ones, so small or thin matrices go to LAPACK.
MAX_SMALL_SIZE = 10_000
MAX_THIN_SIDE = 200
# So do deep images, if what was lost could be this share of the values after the first.
MAX_LOST_SHARE = 1e-4
# Up to this many entries, LAPACK takes about a second at most.
MAX_LAPACK_SIZE = 2**21
# Power iteration beats the Gram matrix when its block is at most this share of the short side.
POWER_SHARE = 0.2
# Its picture is as good, but differs where singular values lie close. Below this it saves little.
MIN_ITERATED_SIZE = 2 * 10**6
# It stops when the squared error falls by less than this share, which is 0.009 dB.
_ERROR_TOLERANCE = 0.002
# The weaker vectors converge later than the error does, and need this tolerance.
_VECTOR_TOLERANCE = 0.0001
# For samples, of which there can be any number. At this side the solver needs about 1.6 GB.
MAX_GRAM_SIDE = 8192
# Beyond that side, a share of the variance is first sought among this many terms.
_FIRST_TRIED = 128
# Later terms are weaker than the last one found, so this many times more of them are asked for.
_EXTRA_TERMS_FACTOR = 3
# Right vectors are computed in float32 for a matrix of more entries than this, unless a singular
# value is below this share of the largest: dividing by it would magnify float32's rounding.
_MIN_FLOAT32_SIZE = 10**7
_MIN_FLOAT32_VALUE_SHARE = 1e-3
# An entry this close to a vector's largest counts as a tie with it, as in a mirrored face.
_TIE_TOLERANCE = 1e-3
# Outside these magnitudes, squares leave the range of float64.
_MIN_MAGNITUDE = 1e-100
_MAX_MAGNITUDE = 1e100


@dataclass(frozen=True, eq=False)
class Solution:
    """A matrix's `spectrum` and the `rank` that a rule keeps, with the vectors computed on demand.

    `residual_of` is set where the vectors are costly. It takes some columns of the matrix, and
    estimates what the kept terms leave of them, without computing the vectors.
    """

    spectrum: Spectrum
    rank: int
    _matrix: WideMatrix
    _vectors: Callable[[Array], tuple[Array, Array]]  # left and right, of the terms at indices
    residual_of: Callable[[Array], Array] | None = None

    def factors(self, indices: Array | None = None) -> Factors:
        """Compute the factors of the terms that are kept, or of those at the rising `indices`."""
        if indices is None:
            indices = np.arange(self.rank)
        # The solvers work on a wide matrix, which is the transpose of a tall source.
        left, right = self._vectors(indices)
        if self._matrix.transposed:
            left, right = _transposed(left, right)
        signs = _canonical_signs(right)
        return Factors(
            left=left * signs,
            singular_values=self.spectrum.singular_values[indices],
            right=right * signs[:, None],
            spectrum=self.spectrum,
            shape=self._matrix.source.shape,
        )


def _transposed(left: Array, right: Array) -> tuple[Array, Array]:
    """Return the left and right singular vectors of a matrix's transpose, given its own."""
    return right.T, left.T


def _canonical_signs(right: Array) -> Array:
    """Return +1 or -1 for each row of `right`, to make its first largest entry positive.

    A singular vector's sign is arbitrary, and this makes every solver agree on it. Entries that
    nearly tie count as equal, so that rounding does not decide.
    """
    magnitudes = np.abs(right)
    is_largest = magnitudes >= magnitudes.max(axis=1, keepdims=True) * (1 - _TIE_TOLERANCE)
    first_largest = right[np.arange(len(right)), np.argmax(is_largest, axis=1)]
    return np.where(first_largest < 0, -1, 1).astype(np.float32)


def _is_small_or_thin(matrix: WideMatrix) -> bool:
    """Return whether `matrix` goes straight to LAPACK, since it may be a table in mixed units.

    Such a table has true singular values so small that the Gram matrix would lose them.
    """
    has_thin_floats = matrix.source.dtype.kind == "f" and matrix.short <= MAX_THIN_SIDE
    return has_thin_floats or matrix.short * matrix.long <= MAX_SMALL_SIZE


def _gram_lost_detail(values: Array, matrix: WideMatrix) -> bool:
    """Return whether the singular `values` from the Gram matrix lack a share that matters.

    Small changes on a large offset, as in kelvins or pascals, vanish in its rounding.
    """
    # Bytes cannot hold so large an offset, and subtracting the mean removes it.
    if matrix.source.dtype.itemsize == 1 or matrix.mean is not None:
        return False
    # Each value that was set to zero may have been as large as the floor. The first is the offset.
    max_lost = np.count_nonzero(values == 0) * gram_floor(values[0], matrix)
    return bool(max_lost > MAX_LOST_SHARE * values[1:].sum())


def _gram_lost_any(values: Array, matrix: WideMatrix) -> bool:
    """Return whether the singular `values` from the Gram matrix will not do as a full spectrum.

    They lose small changes on a large offset. The last value of a square picture can also be small
    enough to vanish by chance, which counts only where LAPACK could recover it cheaply.
    """
    is_cheap = matrix.mean is None and matrix.short * matrix.long <= MAX_LAPACK_SIZE
    lost_only_last = np.count_nonzero(values == 0) == 1
    return (is_cheap and lost_only_last) or _gram_lost_detail(values, matrix)


def _lapack_svd(matrix: WideMatrix) -> tuple[Array, Array, Array]:
    """Return U, S and Vt from LAPACK, with the singular values that are only rounding set to 0."""
    dense = np.hstack([*matrix.blocks(np.float64, "reading")])
    with threaded_blas(4 * matrix.short * dense.size):
        left, values, right = np.linalg.svd(dense, full_matrices=False)
    scale = values[0] * matrix.long
    if matrix.mean is not None:  # subtracting a large mean leaves its rounding behind
        scale += np.linalg.norm(matrix.mean) * len(matrix.source) ** 0.5
    return left, np.where(values > scale * EPSILON, values, 0), right


def _spectrum(values: Array, matrix: WideMatrix) -> Spectrum:
    """Return the singular `values` of `matrix` as a spectrum, less the one that centring zeroes."""
    rows, columns = matrix.source.shape
    if matrix.mean is not None:
        rows -= 1  # N centred samples span N - 1 dimensions
    return Spectrum(values[: min(rows, columns)], (rows, columns))


def _solution_from_vectors(
    matrix: WideMatrix, rule: RankRule, left: Array, spectrum: Spectrum, right: Array
) -> Solution:
    """Return the solution of a solver that has already computed the `left` and `right` vectors."""
    rank = rank_to_keep(rule, spectrum)
    return Solution(spectrum, rank, matrix, lambda indices: (left[:, indices], right[indices]))


def _solve_by_lapack(matrix: WideMatrix, rule: RankRule) -> Solution:
    """Solve with LAPACK's SVD of the whole matrix in float64."""
    left, values, right = _lapack_svd(matrix)
    return _solution_from_vectors(matrix, rule, left, _spectrum(values, matrix), right)


def _solve_by_gram(matrix: WideMatrix, rule: RankRule) -> Solution | None:
    """Solve with the Gram matrix's eigenvectors. Return None if that loses values `rule` needs."""
    values, eigen = gram_svd(matrix)
    lost_values = _gram_lost_any if rule == ALL_TERMS else _gram_lost_detail
    if lost_values(values, matrix):
        return None
    spectrum = _spectrum(values, matrix)
    rank = rank_to_keep(rule, spectrum)

    def vectors(indices: Array) -> tuple[Array, Array]:
        """Return the left vectors u at `indices`, and the right ones as u.T @ matrix / sigma."""
        left = eigen.vectors(indices)
        sigmas = values[indices]
        # float32 is faster for a large matrix, but dividing by a small sigma magnifies its error.
        use_float32 = (
            matrix.short * matrix.long > _MIN_FLOAT32_SIZE
            and (sigmas > _MIN_FLOAT32_VALUE_SHARE * values[0]).all()
            and matrix.source.dtype.itemsize < np.dtype(np.float64).itemsize
            and matrix.fits_float32
        )
        precision = np.float32 if use_float32 else np.float64
        return left, matrix.project((left / sigmas).astype(precision))

    # Only the tridiagonal solver has yet to compute its vectors, and gains by doing without them.
    residual_of = None
    if isinstance(eigen, TridiagonalEigensolver):
        residual_of = partial(eigen.estimate_residual, rank=rank)
    return Solution(spectrum, rank, matrix, vectors, residual_of)


def _solve_by_iteration(matrix: WideMatrix, rank: Rank, *, is_last_resort: bool) -> Solution | None:
    """Solve with power iteration. Return None where it would be slow, or does not converge.

    As a last resort it runs to a tighter tolerance, and its result stands even if not converged.
    """
    if block_size(rank.count) >= POWER_SHARE * matrix.short or not matrix.fits_float32:
        return None
    tol = _VECTOR_TOLERANCE if is_last_resort else _ERROR_TOLERANCE
    left, values, right, remainder, converged = power_svd(matrix, rank.count, tol)
    if not converged and not is_last_resort:
        return None
    spectrum = replace(_spectrum(values, matrix), remainder=remainder)
    return _solution_from_vectors(matrix, rank, left, spectrum, right)


def _solve_without_gram(matrix: WideMatrix, rule: RankRule) -> Solution | None:
    """Solve by iteration for samples whose Gram matrix is too large, or return None if it cannot.

    The total variance is known without the spectrum, so a share of it is reached by adding terms.
    """
    if isinstance(rule, Rank):
        return _solve_by_iteration(matrix, rule, is_last_resort=True)
    if not isinstance(rule, Variance):
        raise SvdimgError(TOO_LARGE)
    count = _FIRST_TRIED
    while True:
        solution = _solve_by_iteration(matrix, Rank(count), is_last_resort=True)
        if solution is None:
            return None
        shortfall = rule.fraction - solution.spectrum.share(solution.rank, VARIANCE)
        if shortfall <= 0:
            return replace(solution, rank=rule.cut(solution.spectrum))
        if solution.rank < count:  # the rest is rounding
            return solution
        # Further terms are weaker still, so ask for several times as many as this one would take.
        weakest = solution.spectrum.own_variances[-1]
        count += max(count // 2, round(_EXTRA_TERMS_FACTOR * shortfall / weakest))


def solve(
    source: Rows, rule: RankRule, mean: Array | None = None, *, solver: Solver = "auto"
) -> Solution:
    """Find the spectrum of `source` (m, n), less the row `mean` if given, and apply `rule` to it.

    With the `solver` "auto", the Gram matrix is used wherever it is accurate enough. "randomized"
    also lets a small fixed rank of a large matrix be found by iteration, to within 0.05 dB of the
    optimum and without the rest of the spectrum. "lapack" makes even the smallest values accurate.
    """
    matrix = WideMatrix(source, mean)
    if solver == "lapack":
        return _solve_by_lapack(matrix, rule)
    solution = None
    is_large = math.prod(source.shape) > MIN_ITERATED_SIZE
    if mean is not None and matrix.short > MAX_GRAM_SIDE:
        solution = _solve_without_gram(matrix, rule)
    elif solver == "randomized" and isinstance(rule, Rank) and is_large:
        solution = _solve_by_iteration(matrix, rule, is_last_resort=False)
    if solution is None and not _is_small_or_thin(matrix):
        solution = _solve_by_gram(matrix, rule)
    return solution or _solve_by_lapack(matrix, rule)


def decompose(
    source: Rows,
    rule: RankRule,
    mean: Array | None = None,
    *,
    solver: Solver = "auto",
) -> Factors:
    """Return the terms that `rule` keeps of the SVD of `source` less `mean`. See `solve`."""
    return solve(source, rule, mean, solver=solver).factors()


def spectrum_of(source: Array) -> Spectrum:
    """Return all the singular values of the matrix `source`."""
    matrix = WideMatrix(source)
    if not _is_small_or_thin(matrix):
        values = gram_values(matrix)
        if not _gram_lost_any(values, matrix):
            return _spectrum(values, matrix)
    _, values, _ = _lapack_svd(matrix)
    return _spectrum(values, matrix)


def as_matrix(values: Array) -> Array:
    """Return `values` as an array, or raise an error unless it is a matrix the solvers can take."""
    matrix = np.asarray(values)
    if matrix.ndim != 2 or matrix.size == 0 or matrix.dtype.kind not in "buif":
        raise SvdimgError(f"expected a matrix of real numbers, not {matrix.dtype} {matrix.shape}")
    if matrix.dtype.kind == "f":
        largest = float(max(matrix.max(), -matrix.min()))
        if not math.isfinite(largest):
            raise SvdimgError("the values include NaN or infinity")
        if largest and not _MIN_MAGNITUDE <= largest <= _MAX_MAGNITUDE:
            raise SvdimgError(f"values of the size {largest:g} cannot be squared; rescale them")
    return matrix
