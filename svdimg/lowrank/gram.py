"""The SVD through the Gram matrix of the shorter side: the method of snapshots."""

import math
from collections.abc import Callable

import numpy as np

from svdimg.arrays import Array
from svdimg.lowrank.blocks import WideMatrix
from svdimg.progress import report

# SciPy's LAPACK routines win back the time to import them from about these sizes.
SCIPY_SIDE = 1400
SCIPY_PRODUCTS = 2 * 10**10
# Sums of integer products are exact in float32 up to this, which 1,024 bytes less 128 cannot pass.
EXACT_SUM, EXACT_WIDTH = 2**24, 1024
EPSILON = float(np.finfo(np.float64).eps)


def _gram_of_bytes(matrix: WideMatrix) -> tuple[Array, float]:
    """Exact, at the speed of float32. Only the lower triangle is valid."""
    from scipy.linalg.blas import ssyrk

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
            gram += part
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
        sums += block.sum(axis=1)
    gram += part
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
    if matrix.source.dtype == np.uint8 and matrix.short**2 * matrix.long > SCIPY_PRODUCTS:
        return _gram_of_bytes(matrix)
    gram = np.zeros((matrix.short, matrix.short))
    for _, block in matrix.blocks(np.float64, "multiplying"):
        gram += block @ block.T
    return gram, 0.0


def gram_floor(largest: float, matrix: WideMatrix) -> float:
    """The singular value below which a Gram matrix holds only rounding."""
    return largest * math.sqrt(matrix.long * EPSILON)


def _singular_values(eigenvalues: Array, matrix: WideMatrix, rounding: float) -> Array:
    floor = max(gram_floor(math.sqrt(max(eigenvalues[-1], 0)), matrix) ** 2, rounding)
    return np.sqrt(np.where(eigenvalues > floor, eigenvalues, 0))[::-1]


def _eigen(gram: Array) -> tuple[Array, Callable[[int], Array]]:
    """All eigenvalues, ascending, and a function that gives the vectors of the largest r."""
    side = len(gram)
    if side < SCIPY_SIDE:
        values, vectors = np.linalg.eigh(gram)
        return values, lambda rank: vectors[:, ::-1][:, :rank]

    # `eigh` would rotate every vector back from the tridiagonal form; few of them are needed.
    from scipy.linalg import eigh_tridiagonal
    from scipy.linalg.lapack import dormqr, dsytrd

    work = 128 * side
    reflectors, diagonal, beside, scales, _ = dsytrd(gram, lower=1, lwork=work, overwrite_a=1)
    values, reduced = eigh_tridiagonal(diagonal, beside)

    def leading(rank: int) -> Array:
        kept = reduced[:, ::-1][:, :rank]
        rotated = dormqr("L", "N", reflectors[1:, :-1], scales, kept[1:], work)[0]
        return np.vstack([kept[:1], rotated])

    return values, leading


def gram_values(matrix: WideMatrix) -> Array:
    gram, rounding = _gram(matrix)
    report("decomposing")
    return _singular_values(np.linalg.eigvalsh(gram), matrix, rounding)


def gram_svd(matrix: WideMatrix) -> tuple[Array, Callable[[int], Array]]:
    """All singular values, and a function that gives the first r left singular vectors."""
    gram, rounding = _gram(matrix)
    report("decomposing")
    eigenvalues, leading = _eigen(gram)
    return _singular_values(eigenvalues, matrix, rounding), leading
