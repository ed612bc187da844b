"""One labelled picture of a figure or an animation. Making one needs no matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

from svdimg.arrays import Array


@dataclass(frozen=True, eq=False)
class Panel:
    pixels: Array  # gray or RGB, 0 to 255
    heading: str = ""
    details: Sequence[str] = ()
    outline: tuple[float, float, float, float] | None = None  # left, top, width, height; 0 to 1
    vectors: tuple[Array, Array] | None = None  # drawn down its left and across its top
