"""The context model, which gives each AC level a class from what a decoder already holds.

A level's expected magnitude is a weighted sum of context values, with fitted weights. A patch's
context values are the compressed magnitudes of:

- five derivatives of the DC image at that patch,
- its levels in the earlier planes,
- its levels on the earlier diagonals of this plane.

Each counts three times, with different weights: in the patch itself, summed over its four
neighbours, and summed over the 5x5 around it.

So that numpy can do many levels at once, a plane is scanned a whole diagonal at a time, in the two
halves of a checkerboard of patches. The second half also sees its neighbours in the first. The
encoder and the decoder run the same scan, and differ only in where the levels come from.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.entropy import context_classes
from svdimg.codec.patch.style import Style
from svdimg.codec.patch.transform import AC_BANDS, DIAGONAL_BOUNDS

DC_CONTEXTS = 5
MAX_MAGNITUDE = 255
# A magnitude m enters as 8 m^0.7, so that one outlier does not rule.
CONTEXT_SCALE = 8
CONTEXT_POWER = 0.7
CONTEXT_OF_MAGNITUDE = np.rint(
    CONTEXT_SCALE * np.arange(MAX_MAGNITUDE + 1) ** CONTEXT_POWER
).astype(np.float32)
# The tables hold class offsets in 32nds of an octave, and a float32's octave is 2^23 bit patterns.
_OFFSET_SHIFT = 18
_BORDER = 2  # in patches, as a 5x5 needs
_MIN_COLUMNS_FOR_ROW_LOOP = 400

# Is called with a plane, a diagonal's slice of AC bands, the flat indices of some patches, and the
# classes (bands, patches) there. Returns the levels, in the shape of the classes.
LevelSource: TypeAlias = Callable[[int, slice, Array, Array], Array]


@dataclass(frozen=True)
class _FlatGrid:
    """A grid of patches laid out as one flat row of cells, with a border of zeros.

    A neighbour is then a fixed shift, so that a sum over neighbours adds contiguous slices. Arrays
    on the grid are (count, cells).
    """

    rows: int
    columns: int

    @property
    def stride(self) -> int:
        """Return the cells from one row to the next. Two rows share the border between them."""
        return self.columns + _BORDER

    @property
    def margin(self) -> int:
        """Return the cells of border before the first row, and after the last."""
        return _BORDER * (self.stride + 1)

    @cached_property
    def halves(self) -> list[tuple[Array, Array]]:
        """Return, for each half of the checkerboard, its patches' flat indices and their cells."""
        row, column = np.indices((self.rows, self.columns)).reshape(2, -1)
        cells = row * self.stride + column + self.margin
        halves = []
        for parity in (0, 1):
            patches = np.flatnonzero((row + column) % 2 == parity)
            halves.append((patches, cells[patches]))
        return halves

    def zeros(self, count: int) -> Array:
        """Return `count` float32 grids of zeros, as (count, cells)."""
        return np.zeros((count, self.rows * self.stride + 2 * self.margin), np.float32)

    def without_border(self, values: Array) -> Array:
        """Return the view (count, rows, columns) of `values` (count, cells)."""
        rows = values[:, self.margin : -self.margin].reshape(len(values), self.rows, self.stride)
        return rows[..., : self.columns]

    def add_neighbour_sums(self, total: Array, values: Array) -> None:
        """Add to each cell of `total` the sum of `values` at its four neighbours."""
        flat = values.reshape(-1)
        target = total.reshape(-1)[self.stride : -self.stride]
        for shift in (-self.stride, -1, 1, self.stride):  # up, left, right and down
            start = self.stride + shift
            target += flat[start : start + len(target)]

    def add_window_sums(self, total: Array, values: Array) -> None:
        """Add to each cell of `total` the sum of `values` over the 5x5 around it."""
        flat = values.reshape(-1)
        # Along and then down, each sum of five takes three additions: two pairs, and the fifth.
        for shift in (1, self.stride):
            pairs = flat[:-shift] + flat[shift:]
            fives = pairs[: -3 * shift] + pairs[2 * shift : -shift]
            fives += flat[4 * shift :]
            flat = fives
        total.reshape(-1)[self.margin : -self.margin] += flat


def level_contexts(levels: Array) -> Array:
    """Return the context value of each of the integer `levels`, as float32.

    That is 8 m^0.7, rounded, for a magnitude m of at most 255, so that no outlier rules.
    """
    return CONTEXT_OF_MAGNITUDE.take(np.abs(levels), mode="clip")


def dc_contexts(dc: Array) -> Array:
    """Return the context values (C, 5, rows, columns) from the DC image `dc` (C, rows, columns).

    They measure its first and second derivatives along and down, and its mixed derivative.
    """
    padded = np.pad(dc, ((0, 0), (1, 1), (1, 1)), mode="edge")
    slopes = padded[..., 2:] - padded[..., :-2]
    left = padded[:, 1:-1, :-2]
    right = padded[:, 1:-1, 2:]
    above = padded[:, :-2, 1:-1]
    below = padded[:, 2:, 1:-1]
    derivatives = [
        right - left,
        below - above,
        left + right - 2 * dc,
        above + below - 2 * dc,
        slopes[:, 2:] - slopes[:, :-2],
    ]
    magnitudes = np.abs(np.stack(derivatives, axis=1), order="C")
    magnitudes *= 4  # they are counted in quarters of a level
    return level_contexts(magnitudes.clip(max=MAX_MAGNITUDE).astype(np.uint8))


@dataclass(frozen=True, eq=False)
class _Weights:
    """The context model of one plane at one scale. Its names are the table's keys."""

    before: Array  # (3: patch, neighbours, 5x5; 63 bands; 5 + 3 x 63 context values)
    beside: Array  # (63, 63): for the second half, on its neighbours' levels in the same diagonal
    base: Array  # (63, 1): the constant term
    offsets: Array  # (2 halves, 63, 1): where the classes start, as float32 bit patterns


@cache
def _load_weights(style: Style, scale: int, plane: int) -> _Weights:
    """Return the fitted weights for one plane at one scale, in the types that the scan uses."""
    table = style.table("contexts")
    return _Weights(
        before=table["before"][scale, plane].astype(np.float32),
        beside=table["beside"][scale, plane].astype(np.float32),
        base=table["base"][scale, plane, :, None].astype(np.float32),
        offsets=table["offsets"][scale, plane, ..., None].astype(np.int32) << _OFFSET_SHIFT,
    )


def scan(
    style: Style, scale: int, dc: Array, diagonal_counts: Sequence[int], source: LevelSource
) -> None:
    """Ask `source` for the AC levels of one tile at one scale, in coding order.

    `dc` (C, rows, columns) is the tile's DC image at that scale, in units of the step. Only the
    first `diagonal_counts[plane]` diagonals of each plane are coded.
    """
    grid = _FlatGrid(*dc.shape[1:])
    contexts = grid.zeros(DC_CONTEXTS + sum(DIAGONAL_BOUNDS[count] for count in diagonal_counts))
    # The column of the weights for each row of `contexts` so far. Bands not coded have no row.
    columns = list(range(DC_CONTEXTS))
    for plane, from_dc in enumerate(dc_contexts(dc)):
        weights = _load_weights(style, scale, plane)
        grid.without_border(contexts[:DC_CONTEXTS])[:] = from_dc
        for start, stop in pairwise(DIAGONAL_BOUNDS[: diagonal_counts[plane] + 1]):
            bands = slice(start, stop)
            band_count = stop - start
            known = len(columns)
            # Weighting before summing over neighbours leaves far fewer rows to sum.
            matrix = weights.before[:, bands, columns].reshape(3 * band_count, -1)
            weighted = (matrix @ contexts[:known]).reshape(3, band_count, -1)
            expected, for_neighbours, for_window = weighted
            grid.add_neighbour_sums(expected, for_neighbours)
            grid.add_window_sums(expected, for_window)
            expected += weights.base[bands]

            new_contexts = contexts[known : known + band_count]
            for half, (patches, cells) in enumerate(grid.halves):
                if half == 1:
                    grid.add_neighbour_sums(expected, weights.beside[bands, bands] @ new_contexts)
                offsets = weights.offsets[half, bands]
                classes = context_classes(expected.take(cells, axis=1), offsets)
                levels = source(plane, bands, patches, classes)
                set_columns(new_contexts, cells, level_contexts(levels))
            first_column = DC_CONTEXTS + plane * AC_BANDS
            columns += range(first_column + start, first_column + stop)


def set_columns(target: Array, columns: Array, values: Array) -> None:
    """Set `target[:, columns] = values`, which for many columns numpy does faster row by row."""
    if len(columns) < _MIN_COLUMNS_FOR_ROW_LOOP:
        target[:, columns] = values
        return
    for target_row, row in zip(target, values, strict=True):
        target_row[columns] = row
