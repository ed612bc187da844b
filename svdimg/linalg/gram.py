"""The SVD through the Gram matrix `A @ A.T` of a wide matrix A: the method of snapshots.

The Gram matrix's eigenvalues are the squares of A's singular values, and its eigenvectors are A's
left singular vectors. It is small and quick to form, but squaring loses the smallest values.
"""

import math
from functools import partial
from itertools import combinations
from typing import TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.progress import report
from svdimg._shared.threads import map_threads, threaded_blas
from svdimg.linalg.blocks import WideMatrix
from svdimg.linalg.eigen import DenseEigensolver, TridiagonalEigensolver, make_eigensolver

EPSILON = float(np.finfo(np.float64).eps)

# Above this many multiplications, a uint8 matrix is multiplied in float32.
MANY_PRODUCTS = 10**9
# Integers are exact in float32 up to 2**24. Bytes less 128 have products of at most 2**14, so a
# sum of 1,024 of those is exact.
_SHIFT = 128
_EXACT_COLUMNS = 1024
_BLOCKS_PER_READ = 4
_TILE_SIDES = (200, 800)  # the smallest and the largest
_TILES_PER_SIDE = 3  # where those limits allow
_ROUNDING_MARGIN = 4

Tile: TypeAlias = tuple[slice, slice]  # the rows and the columns of a part of the Gram matrix


def _lower_tiles(side: int) -> list[Tile]:
    """Cut the lower triangle of a `side` x `side` matrix into tiles, one for each thread's task."""
    bands = spans(side, int(np.clip(side // _TILES_PER_SIDE + 1, *_TILE_SIDES)))
    below_diagonal = [(rows, columns) for columns, rows in combinations(bands, 2)]
    on_diagonal = [(band, band) for band in bands]
    # Tiles on the diagonal take half as long, so they come last to even out the threads' work.
    return below_diagonal + on_diagonal


def _shifted_block(raw: Array, columns: slice) -> tuple[Array, Array]:
    """Return some columns of the uint8 matrix `raw`, less 128, as float32, and their row sums.

    The shift keeps products within 2**14, so that float32 sums 1,024 of them exactly.
    """
    block = np.subtract(raw[:, columns], _SHIFT, dtype=np.float32)
    return block, np.einsum("ij->i", block)


def _add_to_tile(gram: Array, blocks: list[Array], tile: Tile) -> None:
    """Add `block @ block.T` for each of `blocks` to one `tile` of the Fortran-ordered `gram`."""
    rows, columns = tile
    for block in blocks:
        # Transposed, so that both sides of the addition are in C order.
        gram.T[columns, rows] += block[columns] @ block[rows].T


def _symmetric_row_sums(lower: Array, tiles: list[Tile]) -> Array:
    """Return the row sums of a symmetric matrix, of which `lower` holds only the lower `tiles`."""
    sums = np.zeros(len(lower))
    for rows, columns in tiles:
        sums[rows] += lower[rows, columns].sum(axis=1)
        if rows != columns:  # the tile stands for its mirror image above the diagonal too
            sums[columns] += lower[rows, columns].sum(axis=0)
    return sums


def _add_offsets(gram: Array, offsets: Array, tiles: list[Tile]) -> None:
    """Add `offsets[i] + offsets[j]` to each `gram[i, j]` within `tiles`, in place."""
    for rows, columns in tiles:
        gram[rows, columns] += offsets[rows, None]
        gram[rows, columns] += offsets[columns]


def _uint8_gram(matrix: WideMatrix) -> tuple[Array, float]:
    """Compute the Gram matrix of a uint8 `matrix` with exact products, at the speed of float32.

    Return it, valid only in its lower triangle, and a bound on the rounding error that centring
    leaves in its eigenvalues. `matrix.mean`, if given, must be the mean row of `matrix.source`.
    """
    side = matrix.short
    tiles = _lower_tiles(side)
    gram = np.zeros((side, side), order="F")
    row_sums = np.zeros(side)
    for raw in matrix.raw_blocks(_BLOCKS_PER_READ * _EXACT_COLUMNS, "multiplying"):
        shifted = map_threads(partial(_shifted_block, raw), spans(raw.shape[1], _EXACT_COLUMNS))
        map_threads(partial(_add_to_tile, gram, [block for block, _ in shifted]), tiles)
        row_sums += np.sum([sums for _, sums in shifted], axis=0, dtype=np.float64)
    rounding_error = _ROUNDING_MARGIN * EPSILON * float(gram.trace())

    # So far this is the Gram matrix of the values less 128. Centring removes that shift too.
    if matrix.mean is None:
        # With s the shifted rows, (s_i + c).(s_j + c) = s_i.s_j + c (sum s_i + sum s_j) + c^2 n.
        _add_offsets(gram, _SHIFT * row_sums + _SHIFT**2 * matrix.long / 2, tiles)
    elif matrix.transposed:
        # Each row loses its own mean. A column at a time, this needs no second square array.
        for column, row_mean in zip(gram.T, row_sums / matrix.long, strict=True):
            column -= row_mean * row_sums
    else:
        # Every row loses the mean row, which is double centring of the Gram matrix.
        gram_sums = _symmetric_row_sums(gram, tiles)
        _add_offsets(gram, gram_sums.mean() / side / 2 - gram_sums / side, tiles)
    return gram, rounding_error


def _gram_matrix(matrix: WideMatrix) -> tuple[Array, float]:
    """Return `matrix @ matrix.T`, of which only the lower triangle is valid, and an error bound.

    The bound is on what cancellation adds to the eigenvalues, beyond ordinary rounding.
    """
    multiplications = matrix.short**2 * matrix.long
    if matrix.source.dtype == np.uint8 and multiplications > MANY_PRODUCTS:
        return _uint8_gram(matrix)
    gram = np.zeros((matrix.short, matrix.short), order="F")  # the order that LAPACK works in
    with threaded_blas(multiplications):
        for block in matrix.blocks(np.float64, "multiplying"):
            gram += (block @ block.T).T  # symmetric, so the transpose only matches the order
    return gram, 0.0


def gram_floor(largest: float, matrix: WideMatrix) -> float:
    """Return the smallest singular value that the Gram matrix can resolve, given the `largest`.

    Its eigenvalues are squares, with a rounding error of about `long * EPSILON` of the largest.
    """
    return largest * math.sqrt(matrix.long * EPSILON)


def _singular_values(eigenvalues: Array, matrix: WideMatrix, rounding_error: float) -> Array:
    """Return the roots of a Gram matrix's falling `eigenvalues`, with 0 for mere rounding."""
    largest = math.sqrt(max(eigenvalues[0], 0))
    min_eigenvalue = max(gram_floor(largest, matrix) ** 2, rounding_error)
    return np.sqrt(np.where(eigenvalues > min_eigenvalue, eigenvalues, 0))


def gram_values(matrix: WideMatrix) -> Array:
    """Return all the singular values of `matrix`, largest first, without any vectors."""
    gram, rounding_error = _gram_matrix(matrix)
    report("decomposing")
    with threaded_blas(len(gram) ** 3):
        eigenvalues = np.linalg.eigvalsh(gram)[::-1]
    return _singular_values(eigenvalues, matrix, rounding_error)


def gram_svd(matrix: WideMatrix) -> tuple[Array, DenseEigensolver | TridiagonalEigensolver]:
    """Return all singular values of `matrix`, and a solver that gives its left vectors."""
    gram, rounding_error = _gram_matrix(matrix)
    report("decomposing")
    eigensolver = make_eigensolver(gram)
    return _singular_values(eigensolver.values, matrix, rounding_error), eigensolver
