"""The array type, and slicing an axis into blocks."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Rows(Protocol):
    """An array, or something too large for memory that is sliced like one."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: slice | tuple[slice, slice], /) -> Array: ...
    def __setitem__(self, rows: slice, values: Array, /) -> None: ...
    def reshape(self, rows: int, columns: int, /) -> "Rows": ...


def evenly(length: int, most: int) -> list[int]:
    """At most `most` indices, spread evenly over `range(length)`."""
    return list(np.linspace(0, length - 1, min(length, most)).astype(int).tolist())


def sample_of(rows: Rows, most: int) -> Array:
    return np.concatenate([rows[index : index + 1] for index in evenly(len(rows), most)])


def spans(length: int, most: int) -> list[slice]:
    """Cut `range(length)` into the fewest near-equal slices of at most `most` items."""
    count = -(-length // max(most, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
