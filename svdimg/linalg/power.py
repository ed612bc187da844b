"""The leading singular triplets by block power iteration (Halko, Martinsson and Tropp, 2011)."""

from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.linalg.blocks import WideMatrix

_MAX_ITERATIONS = 12
_MIN_OVERSAMPLING = 16

# float32 cannot resolve a squared error below this share of the matrix's squared norm,
_MIN_ERROR_SHARE = 2e-5
# nor a singular value below this share of the largest.
_MIN_VALUE_SHARE = 1e-4
# A relative and an absolute floor under eigenvalues, so that their roots can be divisors.
_MIN_EIGENVALUE_SHARE = 1e-14
_MIN_EIGENVALUE = 1e-30


class PowerResult(NamedTuple):
    """A truncated SVD from power iteration, with how good it is."""

    left: Array  # (short, rank)
    singular_values: Array
    right: Array  # (rank, long)
    squared_error: float  # the sum of the squares of the singular values that were left out
    has_converged: bool  # whether that error is known to be near the least possible


def block_size(rank: int) -> int:
    """Return how many vectors to iterate for `rank` triplets. The extra ones speed convergence."""
    return rank + max(_MIN_OVERSAMPLING, rank // 2)


def _orthonormalising_transform(columns: Array) -> tuple[Array, Array]:
    """Return the singular values of a tall matrix `columns` (n, k), and a (k, k) transform.

    `columns @ transform` are its left singular vectors, which are orthonormal. The values fall, and
    have a tiny floor so that they can be divisors.
    """
    precise = columns.astype(np.float64)
    eigenvalues, eigenvectors = np.linalg.eigh(precise.T @ precise)
    floor = eigenvalues[-1] * _MIN_EIGENVALUE_SHARE + _MIN_EIGENVALUE
    singular_values = np.sqrt(np.maximum(eigenvalues[::-1], floor))
    return singular_values, (eigenvectors[:, ::-1] / singular_values).astype(np.float32)


def _power_step(
    matrix: WideMatrix, basis: Array, right_basis: Array, *, with_norm: bool = False
) -> tuple[Array, float]:
    """Compute `A @ A.T @ basis` in one pass over the matrix A, and its squared norm if `with_norm`.

    A is (short, long), and `basis` (short, k). The intermediate product `A.T @ basis` is written
    into `right_basis` (long, k). The norm is A's Frobenius norm, or 0 without `with_norm`.
    """

    def multiply_block(columns: slice, block: Array) -> tuple[Array, float]:
        """Return one block's term of the product, and of the squared norm."""
        np.matmul(block.T, basis, out=right_basis[columns])
        squares = np.einsum("ij,ij->i", block, block).sum(dtype=np.float64) if with_norm else 0
        return block @ right_basis[columns], float(squares)

    product = np.zeros_like(basis)
    squared_norm = 0.0
    for block_product, squares in matrix.map_blocks(multiply_block, np.float32, "iterating"):
        product += block_product
        squared_norm += squares
    return product, squared_norm


def power_svd(matrix: WideMatrix, rank: int, tol: float) -> PowerResult:
    """Find the first `rank` singular triplets of `matrix` in float32, from a fixed random start.

    It stops when half an iteration lowers the squared error by less than the share `tol`.
    """
    vector_count = block_size(rank)
    start = np.random.default_rng(0).standard_normal((matrix.short, vector_count), np.float32)
    right_basis = np.empty((matrix.long, vector_count), np.float32)
    product, squared_norm = _power_step(matrix, start, right_basis, with_norm=True)
    left = np.linalg.qr(product).Q

    for _ in range(_MAX_ITERATIONS - 1):
        product, _ = _power_step(matrix, left, right_basis)
        # `right_basis @ transform` is orthonormal, and `product @ transform` is the matrix
        # times that basis. The SVD of this narrow product gives the next estimate.
        halfway_values, transform = _orthonormalising_transform(right_basis)
        projected = (product @ transform).astype(np.float64)
        left, values, rotation = np.linalg.svd(projected, full_matrices=False)
        left = left.astype(np.float32)

        kept_squares = float(np.sum(values[:rank] ** 2))
        improvement = kept_squares - np.sum(halfway_values[:rank] ** 2)
        squared_error = max(squared_norm - kept_squares, 0)
        # A smaller error is lost in float32's rounding, so more iterations could not be judged.
        is_measurable = squared_error > _MIN_ERROR_SHARE * squared_norm
        has_converged = bool(is_measurable and improvement < tol * squared_error)
        if has_converged or not is_measurable:
            break

    right = (rotation[:rank] @ transform.T).astype(np.float32) @ right_basis.T
    values = np.where(values > _MIN_VALUE_SHARE * values[0], values, 0)
    return PowerResult(left[:, :rank], values[:rank], right, squared_error, has_converged)
