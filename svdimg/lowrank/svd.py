"""The one entry point to the solvers, which are chosen here by shape."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from svdimg.arrays import Array, Rows
from svdimg.errors import SvdimgError
from svdimg.lowrank.blocks import WideMatrix
from svdimg.lowrank.gram import EPSILON, gram_floor, gram_svd, gram_values
from svdimg.lowrank.power import block_size, power_svd
from svdimg.lowrank.rules import TOO_LARGE, VARIANCE, Rank, RankRule, Spectrum, rank_to_keep
from svdimg.units import share_text

Care: TypeAlias = Literal["fast", "exact", "direct"]

# A Gram matrix loses singular values below about 1e-6 of the largest. In pixels those are
# rounding, but a table in mixed units has real ones, so small or thin matrices go to LAPACK.
DIRECT_VALUES = 10_000
DIRECT_FLOAT_SIDE = 200
# So do deep images, if what was lost could be this share of the values after the first.
MOST_LOST = 1e-4
# Power iteration beats the Gram matrix when its block is at most this share of the short side.
POWER_SHARE = 0.2
# Its picture is as good, but differs where singular values lie close. Below this it saves little.
FEWEST_ITERATED = 2 * 10**6
# For samples, of which there can be any number. At this side the solver needs about 1.6 GB.
LARGEST_GRAM_SIDE = 8192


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
        return self.rank * int(self.left.shape[0] + self.right.shape[1] + 1)

    @property
    def stored_share(self) -> float:
        """r(m + n + 1) / mn."""
        return self.stored_values / (len(self.left) * int(self.right.shape[1]))

    def terms(self, which: slice | Array) -> "Factors":
        left, values, right = self.left[:, which], self.singular_values[which], self.right[which]
        return Factors(left, values, right, self.spectrum)


def _is_direct(matrix: WideMatrix) -> bool:
    thin_floats = matrix.source.dtype.kind == "f" and matrix.short <= DIRECT_FLOAT_SIDE
    return thin_floats or matrix.short * matrix.long <= DIRECT_VALUES


def _has_lost_values(values: Array, matrix: WideMatrix) -> bool:
    """Small changes on a large offset, as in kelvins or pascals, vanish in a Gram matrix."""
    if matrix.source.dtype.itemsize == 1 or matrix.mean is not None:
        return False
    most_lost = np.count_nonzero(values == 0) * gram_floor(values[0], matrix)
    return bool(most_lost > MOST_LOST * values[1:].sum())


def _direct_svd(matrix: WideMatrix) -> tuple[Array, Array, Array]:
    dense = np.hstack([block for _, block in matrix.blocks(np.float64, "reading")])
    left, values, right = np.linalg.svd(dense, full_matrices=False)
    # Subtracting a large mean leaves its rounding behind.
    offset = 0 if matrix.mean is None else np.linalg.norm(matrix.mean) * len(matrix.source) ** 0.5
    return left, np.where(values > (values[0] * matrix.long + offset) * EPSILON, values, 0), right


def _spectrum(values: Array, matrix: WideMatrix) -> Spectrum:
    rows, columns = matrix.source.shape
    if matrix.mean is not None:
        rows -= 1  # N centred samples span N - 1 dimensions
    return Spectrum(values[: min(rows, columns)], (rows, columns))


def _direct_terms(matrix: WideMatrix, rule: RankRule) -> tuple[Array, Array, Spectrum]:
    left, values, right = _direct_svd(matrix)
    spectrum = _spectrum(values, matrix)
    rank = rank_to_keep(rule, spectrum)
    return left[:, :rank], right[:rank], spectrum


def _exact_svd(matrix: WideMatrix, rule: RankRule, care: Care) -> tuple[Array, Array, Spectrum]:
    if care == "direct" or _is_direct(matrix):
        return _direct_terms(matrix, rule)
    values, leading = gram_svd(matrix)
    if _has_lost_values(values, matrix):
        return _direct_terms(matrix, rule)
    spectrum = _spectrum(values, matrix)
    values = values[: rank_to_keep(rule, spectrum)]
    left = leading(len(values))
    # Dividing by a small singular value would magnify float32's rounding.
    large_and_tame = matrix.short * matrix.long > 10**7 and (values > 1e-3 * values[:1]).all()
    is_single = large_and_tame and matrix.source.dtype.itemsize < 8 and matrix.fits_float32
    basis = (left / values).astype(np.float32 if is_single else np.float64)
    return left, matrix.project(basis), spectrum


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
    if _is_direct(matrix) or _has_lost_values(values := gram_values(matrix), matrix):
        values = _direct_svd(matrix)[1]
    return _spectrum(values, matrix)


def _iterated(
    matrix: WideMatrix, rule: RankRule, care: Care
) -> tuple[Array, Array, Spectrum] | None:
    """By power iteration, where that is the only way or the faster one."""
    only_way = care != "direct" and matrix.mean is not None and matrix.short > LARGEST_GRAM_SIDE
    if only_way and not isinstance(rule, Rank):
        raise SvdimgError(TOO_LARGE)
    is_worthwhile = care == "fast" and matrix.short * matrix.long > FEWEST_ITERATED
    if not isinstance(rule, Rank) or not (only_way or is_worthwhile):
        return None
    if block_size(rule.count) >= POWER_SHARE * matrix.short or not matrix.fits_float32:
        return None
    left, values, right, remainder, is_sure = power_svd(matrix, rule.count, patient=only_way)
    if not (is_sure or only_way):
        return None
    spectrum = replace(_spectrum(values, matrix), remainder=remainder)
    return left[:, : spectrum.rank], right[: spectrum.rank], spectrum


def decompose(
    source: Rows, rule: RankRule, mean: Array | None = None, *, care: Care = "exact"
) -> Factors:
    """The terms that `rule` keeps of the SVD of `source` (m, n), less the row `mean` if given.

    With `fast`, a small fixed rank is found by iteration, to within 0.05 dB of the optimum
    and without the rest of the spectrum. With `direct`, even the smallest values are accurate.
    """
    matrix = WideMatrix(source, mean)
    left, right, spectrum = _iterated(matrix, rule, care) or _exact_svd(matrix, rule, care)
    if matrix.transposed:
        left, right = right.T, left.T
    signs, values = _signs(right), spectrum.singular_values[: len(right)]
    return Factors(left * signs, values, right * signs[:, None], spectrum)
