"""A matrix seen as wide (short x long) and visited in blocks of columns, to bound memory."""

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

R = TypeVar("R")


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
        blocks = self.raw_blocks(self._width, "measuring")
        return 1e-6 < max(float(max(raw.max(), -raw.min())) for raw in blocks) < 1e9

    @property
    def _width(self) -> int:
        return max(BLOCK_VALUES // self.short, 512)

    def _raw(self, part: slice) -> Array:
        return self.source[part].T if self.transposed else self.source[:, part]

    def _block(self, part: slice, dtype: DTypeLike) -> Array:
        block = self._raw(part).astype(dtype)
        if self.mean is not None:
            block -= (self.mean[:, None] if self.transposed else self.mean[part]).astype(dtype)
        return block

    def raw_blocks(self, width: int, stage: str) -> Iterator[Array]:
        parts = spans(self.long, width)
        return map(self._raw, tracked(parts, stage, len(parts)))

    def blocks(self, dtype: DTypeLike, stage: str) -> Iterator[Array]:
        parts = spans(self.long, self._width)
        return (self._block(part, dtype) for part in tracked(parts, stage, len(parts)))

    def map_blocks(
        self, work: Callable[[slice, Array], R], dtype: DTypeLike, stage: str
    ) -> Iterator[R]:
        """`work` of each block's columns and values, on threads."""
        parts = spans(self.long, self._width // 2)
        return imap_threads(lambda part: work(part, self._block(part, dtype)), parts, stage)

    def project(self, basis: Array) -> Array:
        """`basis.T @ self`, in the precision of `basis` (short, r)."""
        product = np.empty((basis.shape[1], self.long), basis.dtype)

        def fill(part: slice, block: Array) -> None:
            np.matmul(basis.T, block, out=product[:, part])

        list(self.map_blocks(fill, basis.dtype, "projecting"))
        return product
