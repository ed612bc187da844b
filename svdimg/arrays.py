"""The array type, and slicing an axis into blocks."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def spans(length: int, most: int) -> list[slice]:
    """Cut `range(length)` into the fewest near-equal slices of at most `most` items."""
    count = -(-length // max(most, 1))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
