"""Chooses each level, weighing the error that it leaves against the bits that it costs."""

from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array
from svdimg.codec.entropy import CLASS_COUNT
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.payload import COARSE, FINE, TILE_SIDE, Levels, fill_scale, write_tile
from svdimg.codec.patch.tiles import Tile, tiles
from svdimg.codec.patch.transform import DIAGONALS, SIDE, live_diagonals
from svdimg.parallel import map_threads

# The squared error, in levels, that one bit is worth.
BIT_PRICE = 0.13
# A level that is kept is rounded down by at most this much more than usual.
MOST_PULL = 0.17
# Trailing diagonals with nothing above this would be all but empty, and are not coded.
ALIVE = 1.1

# Two classes make an octave of the weighted sum, and the mean size is that to the power 1.5.
_MEAN_SIZES = 2 ** (1.5 * ((np.arange(CLASS_COUNT) + 0.5) / 2 - 5))
# Under a geometric law each step up costs the same bits; this is how far they move a boundary.
_PULLS = (BIT_PRICE / 2 * np.log2(1 + 1 / _MEAN_SIZES)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Chooser:
    """Answers the walk over one scale of a tile, and keeps the answers in coding order."""

    exact: list[Array]  # for each plane (live bands, patches), in levels
    masking: Array | None
    dtype: np.dtype
    levels: list[Array]
    classes: list[Array]

    def __call__(self, plane: int, bands: slice, patches: Array, classes: Array) -> Array:
        values = self.exact[plane][bands].take(patches, axis=1)
        sizes, pull = np.abs(values), _PULLS.take(classes)
        if plane == 0 and self.masking is not None:
            pull *= self.masking.take(patches)
        kept = sizes - pull > 0.5
        sizes -= np.minimum(pull, MOST_PULL, out=pull)
        chosen: Array = np.rint(np.copysign(sizes, values, out=sizes), out=sizes).astype(self.dtype)
        chosen *= kept
        self.levels.append(chosen.ravel())
        self.classes.append(classes.ravel())
        return chosen


def _quantise_tile(analysis: Analysis, step: float, tile: Tile, levels: Levels) -> bytes:
    coarse, fine = analysis.coarse[tile.index], analysis.fine[tile.finer().index]
    masking = analysis.masking[tile.finer().index].ravel()
    levels.top[:] = np.rint(coarse[:, 0] / step)
    chosen, classes = [np.zeros(0, np.int16)], [np.zeros(0, np.uint8)]
    diagonals: list[int] = []
    for scale, details in ((COARSE, coarse[:, 1:]), (FINE, fine[:, 1:])):
        counts = [live_diagonals(plane, ALIVE * step) for plane in details]
        exact = [
            (plane[: DIAGONALS[count]] * np.float32(1 / step)).reshape(-1, plane[0].size)
            for plane, count in zip(details, counts, strict=True)
        ]
        dtype = levels.details[scale].dtype
        chooser = _Chooser(exact, masking if scale == FINE else None, dtype, chosen, classes)
        fill_scale(levels, scale, counts, chooser)
        diagonals += counts
    return write_tile(levels.top, diagonals, np.concatenate(chosen), np.concatenate(classes))


def quantise(analysis: Analysis, step: float) -> tuple[Levels, list[bytes]]:
    """The levels, and each tile's bytes."""
    planes, _, rows, columns = analysis.fine.shape
    levels = Levels.zeros(planes, (SIDE * rows, SIDE * columns), step)

    def work(tile: Tile) -> bytes:
        return _quantise_tile(analysis, step, tile, levels.within(tile))

    return levels, map_threads(work, tiles(levels.top.shape, TILE_SIDE), "quantising")
