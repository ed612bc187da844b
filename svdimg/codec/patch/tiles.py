"""Cuts a grid of patches into tiles, which bound memory and can run on threads."""

from dataclasses import dataclass
from itertools import product
from types import EllipsisType

from svdimg._shared.arrays import spans
from svdimg.codec.patch.transform import SIDE

# In patches a side: what the transform and the filter work on at a time.
CACHED_TILE = 48


def patch_count(length: int) -> int:
    return -(-length // SIDE)


@dataclass(frozen=True)
class Tile:
    rows: slice
    columns: slice

    @property
    def index(self) -> tuple[EllipsisType, slice, slice]:
        return ..., self.rows, self.columns

    @property
    def pixels(self) -> tuple[slice, slice]:
        """The index into an image, whose rows and columns come first."""
        return self.rows, self.columns

    def finer(self) -> "Tile":
        """The same area, counted in units 8 times smaller. It may run past the end."""
        return Tile(*(slice(SIDE * s.start, SIDE * s.stop) for s in (self.rows, self.columns)))

    def widened(self, halo: int) -> tuple["Tile", "Tile"]:
        """This tile with a halo, and this tile's place within that."""
        sides = (self.rows, self.columns)
        outer = [slice(max(side.start - halo, 0), side.stop + halo) for side in sides]
        inner = [
            slice(s.start - o.start, s.stop - o.start) for s, o in zip(sides, outer, strict=True)
        ]
        return Tile(*outer), Tile(*inner)


def tiles(shape: tuple[int, ...], side: int) -> list[Tile]:
    """Near-equal tiles over the last two axes of `shape`, row by row."""
    return [Tile(*sides) for sides in product(spans(shape[-2], side), spans(shape[-1], side))]
