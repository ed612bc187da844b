"""The array type, and ways to cut up or sample an axis."""

import math
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Rows(Protocol):
    """An array, or something too large for memory that is sliced by rows like one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Return the length of each axis."""

    @property
    def dtype(self) -> np.dtype:
        """Return the type of the values."""

    def __len__(self) -> int:
        """Return the number of rows."""

    def __getitem__(self, index: slice | tuple[slice, slice], /) -> Array:
        """Return some rows, or some columns of them, as an array in memory."""

    def __setitem__(self, rows: slice, values: Array, /) -> None:
        """Overwrite some rows."""

    def reshape(self, rows: int, columns: int, /) -> "Rows":
        """Return the same values as a matrix."""


def evenly(length: int, limit: int) -> list[int]:
    """Return at most `limit` indices, spread evenly over `range(length)` and with both its ends."""
    return list(np.linspace(0, length - 1, min(length, limit)).astype(int).tolist())


def sample_of(rows: Rows, limit: int) -> Array:
    """Return at most `limit` evenly spaced rows, as an array in memory."""
    return np.concatenate([rows[index : index + 1] for index in evenly(len(rows), limit)])


def spans(length: int, max_length: int) -> list[slice]:
    """Cut `range(length)` into the fewest near-equal slices of at most `max_length` items."""
    count = math.ceil(length / max(max_length, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
