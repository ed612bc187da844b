"""One labelled picture of a figure or an animation."""

from collections.abc import Sequence
from dataclasses import dataclass

from svdimg._shared.arrays import Array


@dataclass(frozen=True, eq=False)
class Panel:
    pixels: Array  # 8-bit, gray or RGB
    heading: str = ""
    details: Sequence[str] = ()
    outline: tuple[float, float, float, float] | None = None  # left, top, width, height; 0 to 1
    vectors: tuple[Array, Array] | None = None  # drawn down its left and across its top
