"""The one entry point to the solvers, which are chosen here by shape."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.threads import blas_on_free_cores
from svdimg._shared.units import share_text
from svdimg.errors import SvdimgError
from svdimg.linalg.blocks import WideMatrix
from svdimg.linalg.eigen import Tridiagonal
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

Care: TypeAlias = Literal["fast", "exact", "direct"]

# A Gram matrix loses singular values below about 1e-6 of the largest. In pixels those are
# rounding, but a table in mixed units has real ones, so small or thin matrices go to LAPACK.
DIRECT_VALUES = 10_000
DIRECT_FLOAT_SIDE = 200
# So do deep images, if what was lost could be this share of the values after the first.
MAX_LOST = 1e-4
# Up to this many values, LAPACK takes about a second at most.
MAX_FOR_LAPACK = 2**21
# Power iteration beats the Gram matrix when its block is at most this share of the short side.
POWER_SHARE = 0.2
# Its picture is as good, but differs where singular values lie close. Below this it saves little.
MIN_ITERATED = 2 * 10**6
# For samples, of which there can be any number. At this side the solver needs about 1.6 GB.
LARGEST_GRAM_SIDE = 8192
_FIRST_TRIED = 128  # terms, where a share of the variance is to be reached beyond that


@dataclass(frozen=True, eq=False, repr=False)
class Factors:
    """The truncated SVD `left * singular_values @ right`: (m, r), (r) and (r, n)."""

    left: Array
    singular_values: Array
    right: Array
    spectrum: Spectrum

    def __repr__(self) -> str:
        size = f"{len(self.left)}x{self.right.shape[1]}"
        return f"<Factors of {size}: rank {self.rank}, {share_text(self.variance)} of the variance>"

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    @property
    def variance(self) -> float:
        """The share of the squared norm that is kept."""
        return self.spectrum.share(self.rank, VARIANCE)

    @property
    def stored_values(self) -> int:
        return self.spectrum.stored_values(self.rank)

    @property
    def stored_share(self) -> float:
        """r(m + n + 1) / mn."""
        return self.stored_values / math.prod(self.spectrum.shape)

    def terms(self, which: slice | Array) -> "Factors":
        left, values, right = self.left[:, which], self.singular_values[which], self.right[which]
        return Factors(left, values, right, self.spectrum)


@dataclass(frozen=True, eq=False)
class Solution:
    """A matrix's `spectrum`, and the `rank` that a rule keeps. Its vectors may be yet to find."""

    spectrum: Spectrum
    rank: int
    _matrix: WideMatrix
    _vectors: Callable[[Array], tuple[Array, Array]]  # of the terms with these indices
    # Where finding them is dear: about what the kept terms leave out of some of the columns.
    left_out: Callable[[Array], Array] | None = None

    def factors(self, which: Array | None = None) -> Factors:
        """The terms that are kept, or those with these rising indices."""
        which = np.arange(self.rank) if which is None else which
        left, right = self._vectors(which)
        if self._matrix.transposed:
            left, right = right.T, left.T
        signs, values = _signs(right), self.spectrum.singular_values[which]
        return Factors(left * signs, values, right * signs[:, None], self.spectrum)


def _is_direct(matrix: WideMatrix) -> bool:
    thin_floats = matrix.source.dtype.kind == "f" and matrix.short <= DIRECT_FLOAT_SIDE
    return thin_floats or matrix.short * matrix.long <= DIRECT_VALUES


def _has_lost_values(values: Array, matrix: WideMatrix) -> bool:
    """Small changes on a large offset, as in kelvins or pascals, vanish in a Gram matrix."""
    if matrix.source.dtype.itemsize == 1 or matrix.mean is not None:
        return False
    most_lost = np.count_nonzero(values == 0) * gram_floor(values[0], matrix)
    return bool(most_lost > MAX_LOST * values[1:].sum())


def _needs_lapack(values: Array, matrix: WideMatrix) -> bool:
    """For every value. The last of a square picture can be small enough to be lost, by chance."""
    is_small = matrix.mean is None and matrix.short * matrix.long <= MAX_FOR_LAPACK
    return (is_small and np.count_nonzero(values == 0) == 1) or _has_lost_values(values, matrix)


def _direct_svd(matrix: WideMatrix) -> tuple[Array, Array, Array]:
    dense = np.hstack([*matrix.blocks(np.float64, "reading")])
    with blas_on_free_cores(4 * matrix.short * dense.size):
        left, values, right = np.linalg.svd(dense, full_matrices=False)
    # Subtracting a large mean leaves its rounding behind.
    offset = 0 if matrix.mean is None else np.linalg.norm(matrix.mean) * len(matrix.source) ** 0.5
    return left, np.where(values > (values[0] * matrix.long + offset) * EPSILON, values, 0), right


def _spectrum(values: Array, matrix: WideMatrix) -> Spectrum:
    rows, columns = matrix.source.shape
    if matrix.mean is not None:
        rows -= 1  # N centred samples span N - 1 dimensions
    return Spectrum(values[: min(rows, columns)], (rows, columns))


def _solved(
    matrix: WideMatrix, rule: RankRule, left: Array, spectrum: Spectrum, right: Array
) -> Solution:
    rank = rank_to_keep(rule, spectrum)
    return Solution(spectrum, rank, matrix, lambda which: (left[:, which], right[which]))


def _by_lapack(matrix: WideMatrix, rule: RankRule) -> Solution:
    left, values, right = _direct_svd(matrix)
    return _solved(matrix, rule, left, _spectrum(values, matrix), right)


def _by_gram(matrix: WideMatrix, rule: RankRule) -> Solution | None:
    values, eigen = gram_svd(matrix)
    if (_needs_lapack if rule == ALL_TERMS else _has_lost_values)(values, matrix):
        return None
    spectrum = _spectrum(values, matrix)
    rank = rank_to_keep(rule, spectrum)

    def vectors(which: Array) -> tuple[Array, Array]:
        left, sizes = eigen.vectors(which), values[which]
        # Dividing by a small singular value would magnify float32's rounding.
        large_and_tame = matrix.short * matrix.long > 10**7 and (sizes > 1e-3 * values[0]).all()
        is_single = large_and_tame and matrix.source.dtype.itemsize < 8 and matrix.fits_float32
        return left, matrix.project((left / sizes).astype(np.float32 if is_single else np.float64))

    left_out = partial(eigen.left_out, rank=rank) if isinstance(eigen, Tridiagonal) else None
    return Solution(spectrum, rank, matrix, vectors, left_out)


def _signs(right: Array) -> Array:
    """Make each row's first near-largest entry positive. Mirrored faces tie, hence "near"."""
    sizes = np.abs(right)
    first = np.argmax(sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-3), axis=1)
    return np.where(right[np.arange(len(right)), first] < 0, -1, 1).astype(np.float32)


def as_matrix(values: Array) -> Array:
    matrix = np.asarray(values)
    if matrix.ndim != 2 or matrix.size == 0 or matrix.dtype.kind not in "buif":
        raise SvdimgError(f"expected a matrix of real numbers, not {matrix.dtype} {matrix.shape}")
    if matrix.dtype.kind == "f":
        largest = float(max(matrix.max(), -matrix.min()))
        if not math.isfinite(largest):
            raise SvdimgError("the values include NaN or infinity")
        if largest and not 1e-100 <= largest <= 1e100:
            raise SvdimgError(f"values of the size {largest:g} cannot be squared; rescale them")
    return matrix


def spectrum_of(source: Array) -> Spectrum:
    matrix = WideMatrix(source)
    if _is_direct(matrix) or _needs_lapack(values := gram_values(matrix), matrix):
        values = _direct_svd(matrix)[1]
    return _spectrum(values, matrix)


def _can_iterate(matrix: WideMatrix, rank: int) -> bool:
    return block_size(rank) < POWER_SHARE * matrix.short and matrix.fits_float32


def _by_iteration(matrix: WideMatrix, rank: Rank, *, patient: bool) -> Solution | None:
    if not _can_iterate(matrix, rank.count):
        return None
    left, values, right, remainder, is_sure = power_svd(matrix, rank.count, patient=patient)
    spectrum = replace(_spectrum(values, matrix), remainder=remainder)
    return _solved(matrix, rank, left, spectrum, right) if is_sure or patient else None


def _of_very_many(matrix: WideMatrix, rule: RankRule) -> Solution | None:
    """The total variance is known without the spectrum, so terms are added until they reach it."""
    if isinstance(rule, Rank):
        return _by_iteration(matrix, rule, patient=True)
    if not isinstance(rule, Variance):
        raise SvdimgError(TOO_LARGE)
    count = _FIRST_TRIED
    while found := _by_iteration(matrix, Rank(count), patient=True):
        spectrum = found.spectrum
        lacking = rule.fraction - spectrum.share(found.rank, VARIANCE)
        if lacking <= 0 or found.rank < count:  # the rest is rounding
            return replace(found, rank=found.rank if lacking > 0 else rule.cut(spectrum))
        # At least this many more are needed, and later terms are weaker.
        count += max(count // 2, round(3 * lacking / spectrum.own_variances[-1]))
    return None


def solve(
    source: Rows, rule: RankRule, mean: Array | None = None, *, care: Care = "exact"
) -> Solution:
    """The SVD of `source` (m, n), less the row `mean` if given, as far as `rule` needs it.

    With `fast`, a small fixed rank is found by iteration, to within 0.05 dB of the optimum
    and without the rest of the spectrum. With `direct`, even the smallest values are accurate.
    """
    matrix, found = WideMatrix(source, mean), None
    if care == "direct":
        return _by_lapack(matrix, rule)
    if mean is not None and matrix.short > LARGEST_GRAM_SIDE:
        found = _of_very_many(matrix, rule)
    elif care == "fast" and isinstance(rule, Rank) and math.prod(source.shape) > MIN_ITERATED:
        found = _by_iteration(matrix, rule, patient=False)
    if found is None and not _is_direct(matrix):
        found = _by_gram(matrix, rule)
    return found or _by_lapack(matrix, rule)


def decompose(
    source: Rows, rule: RankRule, mean: Array | None = None, *, care: Care = "exact"
) -> Factors:
    """The terms that `rule` keeps."""
    return solve(source, rule, mean, care=care).factors()
