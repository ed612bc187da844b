"""Gives each level a class, from the sizes around it that a decoder already holds.

A plane is visited diagonal by diagonal, and each diagonal in the two halves of a checkerboard.
The expected size of a level is a weighted sum of clues in its own patch, in the four next to it
and in the 5x5 around it. Clues are: how the patch means vary, the earlier planes' sizes, and the
earlier diagonals' sizes. The second half also sees the first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.entropy import classes_of
from svdimg.codec.patch.style import Style
from svdimg.codec.patch.transform import DETAIL_BANDS, DIAGONALS

MEAN_CLUES = 5
# A size enters as 8 size^0.7, so that one outlier does not rule.
CLUE_OF_SIZE = np.rint(8 * np.arange(256) ** 0.7).astype(np.float32)
_BORDER = 2
_MANY_COLUMNS = 400

# Takes the plane, the bands, the patches' flat indices and their classes; returns their levels.
Visit = Callable[[int, slice, Array, Array], Array]


@dataclass(frozen=True)
class Grid:
    """Patches in one flat row with a border of zeros, so that a neighbour is a fixed shift."""

    rows: int
    columns: int

    @property
    def pitch(self) -> int:
        return self.columns + _BORDER

    @property
    def margin(self) -> int:
        return _BORDER * (self.pitch + 1)

    @cached_property
    def halves(self) -> list[tuple[Array, Array]]:
        """For each half of the checkerboard, its patches' indices without and with the border."""
        row, column = np.indices((self.rows, self.columns)).reshape(2, -1)
        halves = [np.flatnonzero((row + column) % 2 == half) for half in (0, 1)]
        return [(half, (row * self.pitch + column + self.margin)[half]) for half in halves]

    def zeros(self, count: int) -> Array:
        return np.zeros((count, self.rows * self.pitch + 2 * self.margin), np.float32)

    def inside(self, values: Array) -> Array:
        """The view (count, rows, columns) of `values` (count, cells)."""
        cells = values[:, self.margin : -self.margin].reshape(len(values), self.rows, self.pitch)
        return cells[..., : self.columns]

    def add_near(self, total: Array, values: Array) -> None:
        """Add to each cell of `total` the sum of `values` at its four neighbours."""
        flat, target = values.reshape(-1), total.reshape(-1)[self.pitch : -self.pitch]
        for start in (0, self.pitch - 1, self.pitch + 1, 2 * self.pitch):
            target += flat[start : start + len(target)]

    def add_wide(self, total: Array, values: Array) -> None:
        """Add to each cell of `total` the sum of `values` over the 5x5 around it."""
        flat = values.reshape(-1)
        for shift in (1, self.pitch):
            pairs = flat[:-shift] + flat[shift:]
            fives = pairs[: -3 * shift] + pairs[2 * shift : -shift]
            fives += flat[4 * shift :]
            flat = fives
        total.reshape(-1)[self.margin : -self.margin] += flat


def size_clues(levels: Array) -> Array:
    return CLUE_OF_SIZE.take(np.abs(levels), mode="clip")


def mean_clues(means: Array) -> Array:
    """Slopes, curvatures and twist (C, 5, rows, columns) of `means` (C, rows, columns)."""
    around = np.pad(means, ((0, 0), (1, 1), (1, 1)), mode="edge")
    slopes = around[..., 2:] - around[..., :-2]
    left, right = around[:, 1:-1, :-2], around[:, 1:-1, 2:]
    above, below = around[:, :-2, 1:-1], around[:, 2:, 1:-1]
    curvatures = left + right - 2 * means, above + below - 2 * means
    changes = [right - left, below - above, *curvatures, slopes[:, 2:] - slopes[:, :-2]]
    quarters = np.abs(np.stack(changes, axis=1), order="C")
    quarters *= 4
    return size_clues(quarters.clip(max=255).astype(np.uint8))


@dataclass(frozen=True, eq=False)
class Weights:
    """For one plane of one scale."""

    before: Array  # (3: own, near, wide; 63 bands; clues)
    beside: Array  # (63, 63): of the first half's sizes, for the second half
    base: Array  # (63, 1)
    offsets: Array  # (2 halves, 63, 1)


@cache
def weights_of(style: Style, scale: int, plane: int) -> Weights:
    names = ("before", "beside", "base", "offsets")
    *sums, offsets = (style.table("contexts")[name][scale, plane] for name in names)
    before, beside, base = (values.astype(np.float32) for values in sums)
    return Weights(before, beside, base[:, None], offsets[..., None].astype(np.int32) << 18)


def walk(style: Style, scale: int, means: Array, diagonals: Sequence[int], visit: Visit) -> None:
    """Visit the first `diagonals[plane]` diagonals of each plane, in coding order."""
    grid = Grid(*means.shape[1:])
    clues = grid.zeros(MEAN_CLUES + sum(DIAGONALS[count] for count in diagonals))
    # Which of the weights' columns each row of `clues` belongs to; dead bands have no row.
    known = list(range(MEAN_CLUES))
    for plane, (from_means, count) in enumerate(zip(mean_clues(means), diagonals, strict=True)):
        weights = weights_of(style, scale, plane)
        grid.inside(clues[:MEAN_CLUES])[:] = from_means
        for start, stop in pairwise(DIAGONALS[: count + 1]):
            bands, size = slice(start, stop), stop - start
            mixed = weights.before[:, bands, known].reshape(3 * size, -1) @ clues[: len(known)]
            expected, near, wide = mixed.reshape(3, size, -1)
            grid.add_near(expected, near)
            grid.add_wide(expected, wide)
            expected += weights.base[bands]
            found = clues[len(known) : len(known) + size]
            for half, (patches, cells) in enumerate(grid.halves):
                if half:
                    grid.add_near(expected, weights.beside[bands, bands] @ found)
                offsets = weights.offsets[half, bands]
                classes = classes_of(expected.take(cells, axis=1), offsets)
                scatter(found, cells, size_clues(visit(plane, bands, patches, classes)))
            known += [MEAN_CLUES + plane * DETAIL_BANDS + band for band in range(start, stop)]


def scatter(target: Array, columns: Array, values: Array) -> None:
    """`target[:, columns] = values`, which for many columns numpy does faster row by row."""
    if len(columns) < _MANY_COLUMNS:
        target[:, columns] = values
        return
    for row, source in zip(target, values, strict=True):
        row[columns] = source
