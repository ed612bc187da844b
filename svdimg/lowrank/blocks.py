"""A matrix seen as wide (short x long) and visited in blocks of columns, to bound memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from svdimg.arrays import Array, Rows, spans
from svdimg.progress import tracked

BLOCK_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class WideMatrix:
    """`source` less the row `mean`, transposed if that makes it wide."""

    source: Rows
    mean: Array | None = None

    @property
    def transposed(self) -> bool:
        return self.source.shape[0] > self.source.shape[1]

    @property
    def short(self) -> int:
        return min(self.source.shape)

    @property
    def long(self) -> int:
        return max(self.source.shape)

    @cached_property
    def fits_float32(self) -> bool:
        """Whether sums of the values' squares stay well within float32's range."""
        if self.source.dtype.kind != "f":
            return self.source.dtype.itemsize <= 2
        blocks = self.raw_blocks(max(BLOCK_VALUES // self.short, 512), "measuring")
        return 1e-6 < max(float(max(raw.max(), -raw.min())) for _, raw in blocks) < 1e9

    def raw_blocks(self, width: int, stage: str) -> Iterator[tuple[slice, Array]]:
        parts = spans(self.long, width)
        for part in tracked(parts, stage, len(parts)):
            yield part, self.source[part].T if self.transposed else self.source[:, part]

    def blocks(self, dtype: DTypeLike, stage: str) -> Iterator[tuple[slice, Array]]:
        for part, raw in self.raw_blocks(max(BLOCK_VALUES // self.short, 512), stage):
            block = raw.astype(dtype)
            if self.mean is not None:
                block -= (self.mean[:, None] if self.transposed else self.mean[part]).astype(dtype)
            yield part, block

    def project(self, basis: Array) -> Array:
        """`basis.T @ self`, in the precision of `basis` (short, r)."""
        product = np.empty((basis.shape[1], self.long), basis.dtype)
        for part, block in self.blocks(basis.dtype, "projecting"):
            np.matmul(basis.T, block, out=product[:, part])
        return product
