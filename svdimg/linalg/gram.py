"""The SVD through the Gram matrix of the shorter side: the method of snapshots."""

import math
from functools import partial
from itertools import combinations

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.progress import report
from svdimg._shared.threads import blas_on_free_cores, map_threads
from svdimg.linalg.blocks import WideMatrix
from svdimg.linalg.eigen import Tridiagonal, Whole, eigen_of

# From this many products on, bytes are multiplied in float32.
MANY_PRODUCTS = 10**9
# Sums of integer products are exact in float32 up to 2^24, which 1,024 bytes less 128 cannot pass.
EXACT_WIDTH = 1024
_TILE_SIDES = (200, 800)
EPSILON = float(np.finfo(np.float64).eps)


def _shifted(raw: Array, columns: slice) -> tuple[Array, Array]:
    block = np.subtract(raw[:, columns], 128, dtype=np.float32)
    return block, np.einsum("ij->i", block)


def _add_tile(gram: Array, blocks: list[Array], tile: tuple[slice, slice]) -> None:
    columns, rows = tile
    for block in blocks:
        gram.T[tile] += block[columns] @ block[rows].T


def _gram_of_bytes(matrix: WideMatrix) -> tuple[Array, float]:
    """Exact, at the speed of float32. Only the lower triangle is valid."""
    side, count = matrix.short, matrix.long
    gram, sums = np.zeros((side, side), order="F"), np.zeros(side)
    bands = spans(side, int(np.clip(side // 3 + 1, *_TILE_SIDES)))
    # Those on the diagonal take half as long, and so come last.
    tiles = [*combinations(bands, 2), *zip(bands, bands, strict=True)]
    for raw in matrix.raw_blocks(4 * EXACT_WIDTH, "multiplying"):
        shifted = map_threads(partial(_shifted, raw), spans(raw.shape[1], EXACT_WIDTH))
        map_threads(partial(_add_tile, gram, [block for block, _ in shifted]), tiles)
        sums += np.sum([own for _, own in shifted], axis=0, dtype=np.float64)
    rounding = 4 * EPSILON * float(gram.trace())
    # Undo the shift by 128, or turn it into the subtraction of the mean.
    if matrix.mean is None:
        offsets = 128 * sums + 128**2 * count / 2
    elif matrix.transposed:
        for column, mean in zip(gram.T, sums / count, strict=True):
            column -= mean * sums
        return gram, rounding
    else:
        totals = np.zeros(side)
        for columns, rows in tiles:
            totals[rows] += gram[rows, columns].sum(axis=1)
            if rows != columns:
                totals[columns] += gram[rows, columns].sum(axis=0)
        offsets = totals.mean() / side / 2 - totals / side
    for columns, rows in tiles:
        gram[rows, columns] += offsets[rows, None]
        gram[rows, columns] += offsets[columns]
    return gram, rounding


def _gram(matrix: WideMatrix) -> tuple[Array, float]:
    """The lower triangle of `matrix @ matrix.T`, and the error that cancellation left in it."""
    products = matrix.short**2 * matrix.long
    if matrix.source.dtype == np.uint8 and products > MANY_PRODUCTS:
        return _gram_of_bytes(matrix)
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
