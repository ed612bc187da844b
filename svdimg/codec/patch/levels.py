"""The quantised coefficients of a picture, which both the encoder and the decoder fill in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.patch.contexts import LevelSource, scan, set_columns
from svdimg.codec.patch.style import COARSE, FINE, Style
from svdimg.codec.patch.tiles import Tile, patch_grid
from svdimg.codec.patch.transform import (
    AC_BANDS,
    COARSE_TRANSFORM,
    DIAGONAL_BOUNDS,
    trim_zero_diagonals,
)


@dataclass(frozen=True, eq=False)
class Levels:
    """The integer levels of a picture or a tile. The fine DC is not among them, but see `dc`."""

    style: Style
    ac: tuple[Array, Array]  # by scale, FINE or COARSE: (C, 63, rows, columns)
    coarse_dc: Array  # (C, rows, columns)

    @classmethod
    def zeros(
        cls, style: Style, plane_count: int, fine_grid: tuple[int, ...], step: float
    ) -> "Levels":
        """Return levels of zero for a picture of `fine_grid` rows and columns of patches.

        Bands that stay zero are never touched, and so take no memory.
        """
        coarse_grid = patch_grid(fine_grid)
        # With a step above 1, the coefficients of values up to 255 fit in 16 bits.
        is_small = step > 1 and not (style.is_for_modes or style.curve)
        fine_ac = np.zeros((plane_count, AC_BANDS, *fine_grid), np.int16 if is_small else np.int32)
        coarse_ac = np.zeros((plane_count, AC_BANDS, *coarse_grid), np.int32)
        coarse_dc = np.zeros((plane_count, *coarse_grid), np.int32)
        return cls(style, (fine_ac, coarse_ac), coarse_dc)

    def within(self, tile: Tile) -> "Levels":
        """Return a writable view of the levels in a `tile` of coarse patches."""
        fine_ac = self.ac[FINE][tile.finer().index]
        coarse_ac = self.ac[COARSE][tile.index]
        return Levels(self.style, (fine_ac, coarse_ac), self.coarse_dc[tile.index])

    def dc(self, scale: int) -> Array:
        """Return the DC image (C, rows, columns) at `scale`, exactly, as float64.

        At the coarse scale it is the stored levels. At the fine scale it is the inverse transform
        of the dequantised coarse scale, in units of the file's step.
        """
        if scale == COARSE:
            return self.coarse_dc.astype(np.float64)
        steps = self.style.quantisation_matrix[COARSE, : len(self.coarse_dc)].astype(np.float64)
        coarse_ac = []
        for plane, plane_steps in zip(self.ac[COARSE], steps, strict=True):
            bands = trim_zero_diagonals(plane)
            coarse_ac.append(bands * plane_steps[1 : 1 + len(bands)])
        rows, columns = self.ac[FINE].shape[2:]
        return COARSE_TRANSFORM.inverse(self.coarse_dc * steps[:, 0], coarse_ac)[:, :rows, :columns]

    def fill_ac(self, scale: int, diagonal_counts: Sequence[int], source: LevelSource) -> None:
        """Run the context model over one tile at `scale`, and store the AC levels from `source`.

        Only the first `diagonal_counts[plane]` diagonals of each plane are filled. The DC image at
        that scale must be known, so the coarse scale comes first.
        """
        target = self.ac[scale]
        patch_count = target[0, 0].size
        # A tile's view is not contiguous, so flat indices need a buffer (bands, patches) a plane.
        buffers = [
            np.empty((DIAGONAL_BOUNDS[count], patch_count), target.dtype)
            for count in diagonal_counts
        ]

        def store(plane: int, bands: slice, patches: Array, classes: Array) -> Array:
            """Pass on the levels from `source`, and keep a copy."""
            levels = source(plane, bands, patches, classes)
            set_columns(buffers[plane][bands], patches, levels.astype(target.dtype, copy=False))
            return levels

        scan(self.style, scale, self.dc(scale), diagonal_counts, store)
        for plane, buffer in zip(target, buffers, strict=True):
            plane[: len(buffer)] = buffer.reshape(-1, *plane.shape[1:])
