"""A view of a large matrix that the solvers read in blocks of columns, to bound their memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from svdimg._shared.arrays import Array, Rows, spans
from svdimg._shared.progress import tracked
from svdimg._shared.threads import imap_threads

BLOCK_VALUES = 2**22
_MIN_BLOCK_COLUMNS = 512
# If the largest magnitude lies between these, sums of squares stay well within float32's range.
_MIN_FLOAT32_MAGNITUDE = 1e-6
_MAX_FLOAT32_MAGNITUDE = 1e9

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class WideMatrix:
    """The matrix `source - mean`, transposed if it is tall, so that its shape is (short, long).

    `mean` is one row, or None. The whole matrix is never built: each block is converted and
    centred as it is read. In the methods, `stage` is the name that the progress bar shows.
    """

    source: Rows
    mean: Array | None = None

    @property
    def transposed(self) -> bool:
        """Return whether `source` is tall, so that this matrix is its transpose."""
        return self.source.shape[0] > self.source.shape[1]

    @property
    def short(self) -> int:
        """Return the number of rows, which is the shorter side of `source`."""
        return min(self.source.shape)

    @property
    def long(self) -> int:
        """Return the number of columns, which is the longer side of `source`."""
        return max(self.source.shape)

    @cached_property
    def fits_float32(self) -> bool:
        """Return whether the values are safe to square and sum in float32."""
        if self.source.dtype.kind != "f":
            return self.source.dtype.itemsize <= 2  # float32 would round wider integers
        blocks = self.raw_blocks(self._block_width, "measuring")
        magnitude = max(float(max(block.max(), -block.min())) for block in blocks)
        return _MIN_FLOAT32_MAGNITUDE < magnitude < _MAX_FLOAT32_MAGNITUDE

    @property
    def _block_width(self) -> int:
        """Return the number of columns in a block."""
        return max(BLOCK_VALUES // self.short, _MIN_BLOCK_COLUMNS)

    def _raw_block(self, columns: slice) -> Array:
        """Return some columns in the dtype of `source`, with no mean subtracted."""
        return self.source[columns].T if self.transposed else self.source[:, columns]

    def _block(self, columns: slice, dtype: DTypeLike) -> Array:
        """Return a copy of some columns as `dtype`, with the mean subtracted."""
        block = self._raw_block(columns).astype(dtype)
        if self.mean is not None:
            mean = self.mean[:, None] if self.transposed else self.mean[columns]
            block -= mean.astype(dtype)
        return block

    def raw_blocks(self, width: int, stage: str) -> Iterator[Array]:
        """Yield blocks of at most `width` columns as `source` has them, with no mean subtracted."""
        slices = spans(self.long, width)
        return map(self._raw_block, tracked(slices, stage, len(slices)))

    def blocks(self, dtype: DTypeLike, stage: str) -> Iterator[Array]:
        """Yield the matrix from left to right, in blocks of columns of `dtype`."""
        slices = spans(self.long, self._block_width)
        return (self._block(columns, dtype) for columns in tracked(slices, stage, len(slices)))

    def map_blocks(
        self, work: Callable[[slice, Array], Result], dtype: DTypeLike, stage: str
    ) -> Iterator[Result]:
        """Call `work(columns, block)` on threads for each block, and yield the results in order."""
        slices = spans(self.long, self._block_width // 2)  # each thread holds a block of its own
        return imap_threads(
            lambda columns: work(columns, self._block(columns, dtype)), slices, stage
        )

    def project(self, basis: Array) -> Array:
        """Return `basis.T @ self`, (r, long), computed in the dtype of `basis` (short, r)."""
        product = np.empty((basis.shape[1], self.long), basis.dtype)

        def project_block(columns: slice, block: Array) -> None:
            """Write the projection of one block into its columns of `product`."""
            np.matmul(basis.T, block, out=product[:, columns])

        list(self.map_blocks(project_block, basis.dtype, "projecting"))
        return product
