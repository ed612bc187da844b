"""The leading singular triplets by block power iteration (Halko, Martinsson and Tropp, 2011)."""

from functools import partial

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.linalg.blocks import WideMatrix

# Stop when half a round lowers the squared error by less than this share: 0.009 dB.
SETTLED = 0.002
# An error below this share of the matrix's squared norm is lost in float32.
RESOLUTION = 2e-5
MAX_ROUNDS = 12


def block_size(rank: int) -> int:
    return rank + max(16, rank // 2)


def _orthonormal(columns: Array) -> tuple[Array, Array]:
    """Singular values and the mix that turns `columns` (n, k) into its left singular vectors."""
    precise = columns.astype(np.float64)
    squares, vectors = np.linalg.eigh(precise.T @ precise)
    values = np.sqrt(np.maximum(squares[::-1], squares[-1] * 1e-14 + 1e-30))
    return values, (vectors[:, ::-1] / values).astype(np.float32)


def power_svd(
    matrix: WideMatrix, rank: int, *, patient: bool
) -> tuple[Array, Array, Array, float, bool]:
    """Left vectors, values, right vectors, the squared error, and whether that is surely near best.

    `patient` iterates until the weaker vectors have settled too, not only the error.
    """
    basis = np.random.default_rng(0).standard_normal((matrix.short, block_size(rank)), np.float32)
    across = np.empty((matrix.long, basis.shape[1]), np.float32)

    def multiply(part: slice, block: Array, basis: Array, is_first: bool) -> tuple[Array, float]:
        np.matmul(block.T, basis, out=across[part])
        squares = np.einsum("ij,ij->i", block, block).sum(dtype=np.float64) if is_first else 0
        return block @ across[part], float(squares)

    total = 0.0
    for turn in range(MAX_ROUNDS):
        back, work = np.zeros_like(basis), partial(multiply, basis=basis, is_first=turn == 0)
        for product, squares in matrix.map_blocks(work, np.float32, "iterating"):
            back += product
            total += squares
        if turn == 0:
            basis = np.linalg.qr(back)[0]
            continue
        before, mix = _orthonormal(across)
        basis, values, rotation = np.linalg.svd(
            (back @ mix).astype(np.float64), full_matrices=False
        )
        basis, kept = basis.astype(np.float32), float(np.sum(values[:rank] ** 2))
        error = max(total - kept, 0)
        is_resolved = error > RESOLUTION * total
        is_settled = kept - np.sum(before[:rank] ** 2) < SETTLED * error / (20 if patient else 1)
        if is_settled or not is_resolved:
            break
    right = (rotation[:rank] @ mix.T).astype(np.float32) @ across.T
    values = np.where(values > 1e-4 * values[0], values, 0)[:rank]  # the rest is rounding
    return basis[:, :rank], values, right, error, bool(is_settled and is_resolved)
