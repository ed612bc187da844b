"""Cuts a grid of patches into tiles, which bound memory and can run on threads."""

import math
from dataclasses import dataclass
from itertools import product
from types import EllipsisType

from svdimg._shared.arrays import spans
from svdimg.codec.patch.transform import PATCH_SIDE

# In coarse patches, which is 1,536 pixels: the tiles that a file codes independently.
CODED_TILE_SIDE = 24
# In fine patches: what the transform and the post-filter work on at a time, to stay in the cache.
WORKING_TILE_SIDE = 48


@dataclass(frozen=True)
class Tile:
    """A rectangle in a grid of patches or pixels. It may run past the grid's end."""

    rows: slice
    columns: slice

    @property
    def index(self) -> tuple[EllipsisType, slice, slice]:
        """Return the tile's index into an array whose last axes are rows and columns."""
        return ..., self.rows, self.columns

    @property
    def image_index(self) -> tuple[slice, slice]:
        """Return the tile's index into an image, whose first axes are rows and columns."""
        return self.rows, self.columns

    def finer(self) -> "Tile":
        """Return the same area one scale down: coarse patches as fine ones, or those as pixels."""
        rows = slice(PATCH_SIDE * self.rows.start, PATCH_SIDE * self.rows.stop)
        columns = slice(PATCH_SIDE * self.columns.start, PATCH_SIDE * self.columns.stop)
        return Tile(rows, columns)

    def with_halo(self, halo: int) -> tuple["Tile", "Tile"]:
        """Return this tile grown by `halo` on every side, and this tile's place within that.

        It does not grow above or to the left of the grid.
        """
        outer = []
        inner = []
        for side in (self.rows, self.columns):
            start = max(side.start - halo, 0)
            outer.append(slice(start, side.stop + halo))
            inner.append(slice(side.start - start, side.stop - start))
        return Tile(*outer), Tile(*inner)


def patch_grid(shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the rows and columns of patches that cover an image of `shape` (H, W, ...)."""
    return math.ceil(shape[0] / PATCH_SIDE), math.ceil(shape[1] / PATCH_SIDE)


def split_into_tiles(shape: tuple[int, ...], max_side: int) -> list[Tile]:
    """Return near-equal tiles that cover the last two axes of `shape`, row by row."""
    row_spans = spans(shape[-2], max_side)
    column_spans = spans(shape[-1], max_side)
    return [Tile(rows, columns) for rows, columns in product(row_spans, column_spans)]
