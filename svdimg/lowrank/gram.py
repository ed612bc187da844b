"""The SVD through the Gram matrix of the shorter side: the method of snapshots."""

import math
from typing import Any

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.lowrank.blocks import WideMatrix
from svdimg.lowrank.eigen import Tridiagonal, Whole, eigen_of
from svdimg.parallel import blas_on_free_cores
from svdimg.progress import report

# SciPy's BLAS wins back the time to import it from about this size.
SCIPY_PRODUCTS = 2 * 10**10
# Sums of integer products are exact in float32 up to this, which 1,024 bytes less 128 cannot pass.
EXACT_SUM, EXACT_WIDTH = 2**24, 1024
EPSILON = float(np.finfo(np.float64).eps)


def _add_lower(total: Array, part: Array) -> None:
    for columns in spans(len(total), 128):
        total[columns.start :, columns] += part[columns.start :, columns]


def _gram_of_bytes(matrix: WideMatrix, ssyrk: Any) -> tuple[Array, float]:
    """Exact, at the speed of float32. Only the lower triangle is valid."""
    side, count = matrix.short, matrix.long
    gram = np.zeros((side, side), order="F")
    part = np.zeros((side, side), np.float32, order="F")
    sums = np.zeros(side)
    for _, raw in matrix.raw_blocks(EXACT_WIDTH, "multiplying"):
        block = np.subtract(raw, 128, dtype=np.float32)
        # No sum of products can exceed the largest sum of squares.
        is_full = (
            part.diagonal().astype(float) + np.einsum("ij,ij->i", block, block)
        ).max() > EXACT_SUM
        if is_full:
            _add_lower(gram, part)
        by_rows = block.flags.c_contiguous
        part = ssyrk(
            1,
            block.T if by_rows else block,
            float(not is_full),
            part,
            trans=by_rows,
            lower=1,
            overwrite_c=1,
        )
        sums += np.einsum("ij->i", block)
    _add_lower(gram, part)
    rounding = 4 * EPSILON * float(gram.trace())
    # Undo the shift by 128, or turn it into the subtraction of the mean.
    if matrix.mean is None:
        offsets = 128 * sums + 128**2 * count / 2
    elif matrix.transposed:
        for column, mean in zip(gram.T, sums / count, strict=True):
            column -= mean * sums
        return gram, rounding
    else:
        means = (gram.sum(axis=0) + gram.sum(axis=1) - gram.diagonal()) / side
        offsets = means.mean() / 2 - means
    gram += offsets
    gram += offsets[:, None]
    return gram, rounding


def _gram(matrix: WideMatrix) -> tuple[Array, float]:
    """The lower triangle of `matrix @ matrix.T`, and the error that cancellation left in it."""
    products = matrix.short**2 * matrix.long
    if matrix.source.dtype == np.uint8 and products > SCIPY_PRODUCTS:
        from scipy.linalg.blas import ssyrk

        with blas_on_free_cores(products):
            return _gram_of_bytes(matrix, ssyrk)
    gram = np.zeros((matrix.short, matrix.short), order="F")
    with blas_on_free_cores(products):
        for block in matrix.blocks(np.float64, "multiplying"):
            gram += (block @ block.T).T
    return gram, 0.0


def gram_floor(largest: float, matrix: WideMatrix) -> float:
    """The singular value below which a Gram matrix holds only rounding."""
    return largest * math.sqrt(matrix.long * EPSILON)


def _singular_values(eigenvalues: Array, matrix: WideMatrix, rounding: float) -> Array:
    floor = max(gram_floor(math.sqrt(max(eigenvalues[0], 0)), matrix) ** 2, rounding)
    return np.sqrt(np.where(eigenvalues > floor, eigenvalues, 0))


def gram_values(matrix: WideMatrix) -> Array:
    gram, rounding = _gram(matrix)
    report("decomposing")
    with blas_on_free_cores(len(gram) ** 3):
        return _singular_values(np.linalg.eigvalsh(gram)[::-1], matrix, rounding)


def gram_svd(matrix: WideMatrix) -> tuple[Array, Whole | Tridiagonal]:
    """All singular values, and what gives the left singular vectors."""
    gram, rounding = _gram(matrix)
    report("decomposing")
    eigen = eigen_of(gram)
    return _singular_values(eigen.values, matrix, rounding), eigen
