"""Arranges a group of frames as a matrix, and a set of modes as one picture."""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.codec.patch.tiles import CODED_TILE_SIDE, patch_grid
from svdimg.codec.patch.transform import PATCH_SIDE

# The matrix is worked on in blocks of columns of about this many values, which stay in the cache.
_BLOCK_VALUES = 2**18
_MAX_MOSAIC_HEIGHT = CODED_TILE_SIDE * PATCH_SIDE**2  # in pixels, unless one image is taller


@dataclass(frozen=True)
class GroupShape:
    """The shape of a group: its `frames`, each of `depth` images with `planes` of colour.

    A frame has several images in a hyperstack, such as the slices of a volume.
    """

    frames: int
    depth: int
    height: int
    width: int
    planes: int

    @property
    def rows(self) -> int:
        """Return the number of rows of the matrix: one for each plane of each frame."""
        return self.planes * self.frames

    @property
    def columns(self) -> int:
        """Return the number of columns of the matrix: one for each pixel of a frame."""
        return self.depth * self.height * self.width

    @property
    def column_blocks(self) -> list[slice]:
        """Return the blocks of columns that are decoded, and corrected, one at a time."""
        return spans(self.columns, _BLOCK_VALUES // self.rows)

    def to_matrix(self, strip: Array) -> Array:
        """Return the matrix (rows, columns) of `strip`, which has the images one below another."""
        by_plane = np.moveaxis(strip, 2, 0)
        return by_plane.reshape(self.rows, self.columns)

    def to_strip(self, matrix: Array) -> Array:
        """Undo `to_matrix`, and return the images as (images x height, width, planes)."""
        by_plane = matrix.reshape(self.planes, -1, self.width)
        return np.ascontiguousarray(np.moveaxis(by_plane, 0, 2))


@dataclass(frozen=True)
class Mosaic:
    """A grid of the images of `mode_count` modes, filled column by column."""

    shape: GroupShape
    mode_count: int

    @property
    def _cell_size(self) -> tuple[int, int]:
        """Return the height and the width of an image, rounded up to whole patches."""
        rows, columns = patch_grid((self.shape.height, self.shape.width))
        return rows * PATCH_SIDE, columns * PATCH_SIDE

    @property
    def _grid(self) -> tuple[int, int]:
        """Return the number of cells down and across."""
        image_count = self.mode_count * self.shape.depth
        max_down = max(_MAX_MOSAIC_HEIGHT // self._cell_size[0], 1)
        across = math.ceil(image_count / max_down)
        return math.ceil(image_count / across), across

    @property
    def size(self) -> tuple[int, int]:
        """Return the mosaic's height and width in pixels."""
        down, across = self._grid
        cell_height, cell_width = self._cell_size
        return down * cell_height, across * cell_width

    def _cells(self, mosaic: Array) -> list[Array]:
        """Return a view of each image's cell in `mosaic`."""
        down, across = self._grid
        cell_height, cell_width = self._cell_size
        grid = mosaic.reshape(down, cell_height, across, cell_width)
        cells = []
        for index in range(self.mode_count * self.shape.depth):
            column, row = divmod(index, down)
            cell = grid[row, :, column]
            # Every other image is upside down, so that neighbours meet at like edges.
            cells.append(cell[::-1] if row % 2 else cell)
        return cells

    def assemble(self, modes: Array) -> Array:
        """Return the mosaic (H, W, 1) of `modes` (mode_count, columns)."""
        height = self.shape.height
        width = self.shape.width
        mosaic = np.zeros((*self.size, 1), np.float32)
        for cell, image in zip(self._cells(mosaic), modes.reshape(-1, height, width), strict=True):
            cell[:height, :width] = image
            # The padding continues the image, less the noise of its last line.
            cell[:height, width:] = image[:, -2:].mean(axis=1, keepdims=True)
            cell[height:] = cell[max(height - 2, 0) : height].mean(axis=0)
        return mosaic

    def split(self, mosaic: Array) -> Array:
        """Undo `assemble`, and return the modes (mode_count, columns)."""
        images = [cell[: self.shape.height, : self.shape.width] for cell in self._cells(mosaic)]
        return np.stack(images).reshape(self.mode_count, -1)
