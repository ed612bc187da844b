"""Block matching and aggregation: filters an image through groups of similar patches.

Similar patches, as the rows of a matrix, are nearly of low rank, and noise is not. As in BM3D
(Dabov et al., 2007), there are three steps:

1. Block matching finds, for each reference patch on a grid, the nearest patches in a window.
2. The caller's filter is applied to each such group.
3. Aggregation averages the filtered patches back into place, weighted by a Kaiser window.

Images are float32 planes (C, H, W), and groups are (G, group size, C, pixels of a patch). A patch's
position is that of its top left pixel. The work is done on threads, a tile of references at a time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import imap_threads

# An image is padded to this side, so that every patch has a full group within its search window.
MIN_SIDE = 24
# Reference patches are matched this many a side at a time, by one matrix product.
_TILE_SIDE = 12
_KAISER_BETA = 2


@dataclass(frozen=True)
class Matching:
    """The settings of block matching. Lengths are in pixels."""

    patch_side: int
    group_size: int  # patches in a group
    stride: int  # between reference patches
    search_radius: int  # how far from its reference a patch may be


class PatchGroups:
    """The positions of one tile's groups, with which patches are gathered and aggregated.

    Patches move a row at a time, which needs a fraction of the indices that pixels would.
    """

    def __init__(
        self, region: tuple[slice, slice], positions: Array, channels: int, patch_side: int
    ) -> None:
        """Index the patches at `positions` (G, group size), which are flat indices in `region`."""
        rows, columns = region
        self._region = region
        self._positions = positions
        self._side = patch_side
        self._channels = channels
        self._height = rows.stop - rows.start
        self._width = columns.stop - columns.start
        plane_offsets = np.arange(channels) * self._height * self._width
        offsets = np.add.outer(plane_offsets, np.arange(patch_side) * self._width)
        # (G, group size, C, patch side): where each row of each patch starts in the flat region.
        self._row_starts = positions.astype(np.int32)[..., None, None] + offsets.astype(np.int32)

    def gather(self, planes: Array) -> Array:
        """Copy the groups (G, group size, C, pixels) out of `planes` (C, H, W)."""
        values = planes[:, *self._region].ravel()
        # Row i of this view is `values[i : i + side]`. `sliding_window_view` is ten times as slow.
        shape = (len(values) - self._side + 1, self._side)
        every_row = np.ndarray(shape, values.dtype, values, strides=values.strides * 2)
        patches = np.asarray(every_row.take(self._row_starts, axis=0))
        return patches.reshape(*self._row_starts.shape[:3], -1)

    def sample(self, plane: Array) -> Array:
        """Return the value of `plane` (H, W) at each patch's position, as (G, group size)."""
        return plane[self._region].ravel().take(self._positions)

    def aggregate(self, groups: Array) -> tuple[Array, Array]:
        """Add `groups` into the region, and return the weighted sum (C, h, w) and weights (h, w).

        The window is separable. A sparse product applies it down the patches while it adds up the
        rows that start at one place, and a loop then applies it along those rows.
        """
        from scipy.sparse import csc_array

        window = _kaiser_window(self._side)
        area = self._height * self._width
        row_count = self._row_starts.size
        row_weights = np.tile(window, row_count // self._side)
        one_entry_a_column = np.arange(row_count + 1, dtype=np.int32)
        scatter = csc_array(
            (row_weights, self._row_starts.ravel(), one_entry_a_column),
            shape=(self._channels * area, row_count),
        )
        column_sums = (scatter @ groups.reshape(-1, self._side)).T
        total = column_sums[0] * window[0]
        for offset in range(1, self._side):
            total[offset:] += column_sums[offset, :-offset] * window[offset]

        patch_counts = np.bincount(self._positions.ravel(), minlength=area).astype(np.float32)
        patch_counts = patch_counts.reshape(self._height, self._width)
        vertical = _window_convolution(self._height, self._side)
        horizontal = _window_convolution(self._width, self._side)
        return total.reshape(-1, self._height, self._width), vertical @ patch_counts @ horizontal.T


# Gathers the groups that it needs, and returns them filtered: (G, group size, C, pixels).
GroupFilter: TypeAlias = Callable[[PatchGroups], Array]


@cache
def _kaiser_window(patch_side: int) -> Array:
    """Return the weights, along one side of a patch, with which it is aggregated."""
    return np.kaiser(patch_side, _KAISER_BETA).astype(np.float32)


@cache
def _window_convolution(length: int, patch_side: int) -> Array:
    """Return the matrix (length, length) that spreads a count at a position over its window."""
    matrix = np.zeros((length, length), np.float32)
    for offset, weight in enumerate(_kaiser_window(patch_side)):
        matrix += weight * np.eye(length, k=-offset, dtype=np.float32)
    return matrix


def pad_to_min_side(planes: Array) -> Array:
    """Mirror the bottom and the right of `planes` (..., H, W) until both sides reach `MIN_SIDE`."""
    height, width = planes.shape[-2:]
    if min(height, width) >= MIN_SIDE:
        return planes
    padding = [(0, 0)] * (planes.ndim - 2)
    padding += [(0, max(MIN_SIDE - height, 0)), (0, max(MIN_SIDE - width, 0))]
    return np.pad(planes, padding, "symmetric")


def _reference_positions(length: int, matching: Matching, grid_shift: int) -> Array:
    """Return the reference patches' positions along an axis of `length`, with both of its ends.

    They are a stride apart, on a grid that is moved by `grid_shift` pixels.
    """
    first = grid_shift % matching.stride - matching.stride
    positions = np.arange(first, length, matching.stride)
    return np.unique(positions.clip(0, length - matching.patch_side))


def _reference_tiles(
    shape: Sequence[int], matching: Matching, grid_shift: int, mask: Array | None
) -> list[Array]:
    """Return the rows and columns (2, references) of the reference patches, tile by tile.

    With a `mask` (H, W), only the positions that it marks are references.
    """
    rows = _reference_positions(shape[0], matching, grid_shift)
    columns = _reference_positions(shape[1], matching, grid_shift)
    tiles = []
    for row_span in spans(len(rows), _TILE_SIDE):
        tile_rows = rows[row_span]
        if mask is None:
            selected = np.ones((len(tile_rows), len(columns)), bool)
        else:
            selected = mask[tile_rows][:, columns]
        if not selected.any():
            continue
        for column_span in spans(len(columns), _TILE_SIDE):
            row_indices, column_indices = np.nonzero(selected[:, column_span])
            if len(row_indices):
                tile_columns = columns[column_span]
                tiles.append(np.array([tile_rows[row_indices], tile_columns[column_indices]]))
    return tiles


def _search_span(positions: Array, length: int, matching: Matching) -> slice:
    """Return the part of an axis of `length` that holds the search windows about `positions`.

    A window that would cross an end of the axis is moved inwards, and keeps its size.
    """
    window = 2 * matching.search_radius + matching.patch_side
    start = max(min(positions.min() - matching.search_radius, length - window), 0)
    stop = min(max(positions.max() - matching.search_radius, 0) + window, length)
    return slice(int(start), int(stop))


def _match(guide: Array, rows: Array, columns: Array, matching: Matching) -> Array:
    """Find the patches of `guide` (h, w) that are nearest to each reference, by squared distance.

    The G references are at `rows` and `columns`. The result (G, group size) holds flat indices
    into `guide`, in no particular order.
    """
    side = matching.patch_side
    radius = matching.search_radius
    windows = sliding_window_view(guide - guide.mean(), (side, side))
    height, width = windows.shape[:2]
    patches = windows.reshape(height * width, side * side)
    references = rows * width + columns
    groups = np.arange(len(references))
    # Half the squared distance, less a constant for each reference.
    distances = patches[references] @ patches.T
    np.subtract(np.einsum("ij,ij->i", patches, patches) / 2, distances, out=distances)
    distances[groups, references] = -np.inf  # a reference is in its own group

    # At the image's edge the search window is moved inwards.
    search_height = min(2 * radius + 1, height)
    search_width = min(2 * radius + 1, width)
    tops = (rows - radius).clip(0, height - search_height)
    lefts = (columns - radius).clip(0, width - search_width)
    searches = sliding_window_view(
        distances.reshape(-1, height, width), (search_height, search_width), (1, 2)
    )
    candidates = searches[groups, tops, lefts].reshape(len(groups), -1)
    nearest = candidates.argpartition(matching.group_size - 1)[:, : matching.group_size]
    row_offsets, column_offsets = np.divmod(nearest, search_width)
    match_rows = tops[:, None] + row_offsets
    return np.asarray(match_rows * guide.shape[1] + lefts[:, None] + column_offsets)


def filter_groups(
    group_filter: GroupFilter,
    guide: Array,
    matching: Matching,
    *,
    channels: int,
    grid_shift: int,
    reference_mask: Array | None,
    stage: str,
) -> tuple[Array, Array]:
    """Match patches on `guide` (H, W), apply `group_filter` to the groups, and aggregate them.

    The result is the weighted sum of the filtered patches (`channels`, H, W), and the sum of the
    weights (H, W), which is 0 where no patch fell. Their ratio is the filtered image.

    `grid_shift` moves the grid of references, so that iterations differ. `reference_mask` (H, W)
    limits them to the positions that it marks. `stage` names the work in progress reports.
    """

    def filter_tile(references: Array) -> tuple[tuple[slice, slice], Array, Array]:
        """Return the region around a tile's references, and its weighted sum and weights."""
        rows, columns = references
        row_span = _search_span(rows, guide.shape[0], matching)
        column_span = _search_span(columns, guide.shape[1], matching)
        region = (row_span, column_span)
        positions = _match(
            guide[region], rows - row_span.start, columns - column_span.start, matching
        )
        groups = PatchGroups(region, positions, channels, matching.patch_side)
        return region, *groups.aggregate(group_filter(groups))

    totals = np.zeros((channels, *guide.shape), np.float32)
    weights = np.zeros(guide.shape, np.float32)
    tiles = _reference_tiles(guide.shape, matching, grid_shift, reference_mask)
    for region, tile_totals, tile_weights in imap_threads(filter_tile, tiles, stage):
        totals[:, *region] += tile_totals
        weights[region] += tile_weights
    return totals, weights
