"""The patch-group engine: gathers similar patches, has each group filtered, and averages them back.

Similar patches, as the rows of a matrix, are nearly of low rank, and noise is not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import imap_threads

# An image is padded to this, so that every patch has a full group within reach.
SHORTEST_SIDE = 24
# Reference patches are matched this many a side at a time, by one matrix product.
_TILE = 12
_TAPER = 2  # of the Kaiser window with which patches are averaged back

# Takes a function that gathers from any (C, H, W) array the groups (G, size, C, side x side), or
# with `corners` only each patch's first pixel. Returns the filtered groups.
Gather: TypeAlias = Callable[..., Array]
GroupFilter: TypeAlias = Callable[[Gather], Array]


@dataclass(frozen=True)
class Grouping:
    side: int  # of a patch
    size: int  # patches in a group
    stride: int  # between reference patches
    reach: int  # how far from its reference a patch may be


def pad_to_shortest_side(planes: Array) -> Array:
    extra = [(0, max(SHORTEST_SIDE - side, 0)) for side in planes.shape[-2:]]
    return (
        np.pad(planes, [(0, 0)] * (planes.ndim - 2) + extra, "symmetric")
        if np.any(extra)
        else planes
    )


def _references(length: int, grouping: Grouping, shift: int) -> Array:
    """Along one axis, always including both ends."""
    starts = np.arange(shift % grouping.stride - grouping.stride, length, grouping.stride)
    return np.unique(starts.clip(0, length - grouping.side))


def _match(guide: Array, rows: Array, columns: Array, grouping: Grouping) -> Array:
    """For the references at `rows` and `columns`, the flat places in `guide` of their groups."""
    side, reach = grouping.side, grouping.reach
    windows = sliding_window_view(guide - guide.mean(), (side, side))
    height, width = windows.shape[:2]
    patches = windows.reshape(height * width, side * side)
    # Half the squared distance, less a constant for each reference.
    distances = patches[rows * width + columns] @ patches.T
    np.subtract(np.einsum("ij,ij->i", patches, patches) / 2, distances, out=distances)
    each = np.arange(len(rows))
    distances[each, rows * width + columns] = -np.inf  # a reference is in its own group
    # At the image's edge the search window is moved inwards.
    tall, wide = min(2 * reach + 1, height), min(2 * reach + 1, width)
    tops, lefts = (rows - reach).clip(0, height - tall), (columns - reach).clip(0, width - wide)
    near = sliding_window_view(distances.reshape(-1, height, width), (tall, wide), (1, 2))
    nearest = near[each, tops, lefts].reshape(len(rows), -1).argpartition(grouping.size - 1)
    down, along = np.divmod(nearest[:, : grouping.size], wide)
    places: Array = (tops[:, None] + down) * guide.shape[1] + lefts[:, None] + along
    return places


def _around(starts: Array, length: int, grouping: Grouping) -> slice:
    span = 2 * grouping.reach + grouping.side
    first = max(min(starts.min() - grouping.reach, length - span), 0)
    return slice(first, min(max(starts.max() - grouping.reach, 0) + span, length))


def _tiles(
    shape: Sequence[int], grouping: Grouping, shift: int, wanted: Array | None
) -> list[Array]:
    """The rows and columns (2, references) of each tile's reference patches."""
    rows, columns = (_references(length, grouping, shift) for length in shape)
    tiles = []
    for down in spans(len(rows), _TILE):
        chosen = np.ones((len(rows[down]), len(columns)), bool)
        if wanted is not None:
            chosen = wanted[rows[down]][:, columns]
        if not chosen.any():
            continue
        for along in spans(len(columns), _TILE):
            row, column = np.nonzero(chosen[:, along])
            if len(row):
                tiles.append(np.array([rows[down][row], columns[along][column]]))
    return tiles


def filter_groups(
    planes: Array,
    guide: Array,
    grouping: Grouping,
    shift: int,
    filter_: GroupFilter,
    stage: str,
    wanted: Array | None = None,
) -> tuple[Array, Array]:
    """The weighted sum (C, H, W) of the filtered patches, and the sum of their weights (H, W).

    Patches are matched on `guide` (H, W). `shift` moves the grid of references, and `wanted`
    limits them to those whose first pixel it marks.
    """
    from scipy.sparse import csc_array

    side, taper = grouping.side, np.kaiser(grouping.side, _TAPER).astype(np.float32)

    def filter_tile(references: Array) -> tuple[slice, slice, Array, Array]:
        rows, columns = (
            _around(*axis, grouping) for axis in zip(references, guide.shape, strict=True)
        )
        local = guide[rows, columns]
        places = _match(local, references[0] - rows.start, references[1] - columns.start, grouping)
        # Patches move a line at a time, which needs a fraction of the indices that pixels would.
        starts = np.add.outer(np.arange(len(planes)) * local.size, np.arange(side) * local.shape[1])
        lines = places.astype(np.int32)[..., None, None] + starts.astype(np.int32)

        def gather(source: Array, *, corners: bool = False) -> Array:
            near = source[:, rows, columns].ravel()
            if corners:
                return near.take(places)
            # `sliding_window_view` makes the same view, in ten times as long.
            shape = (len(near) - side + 1, side)
            every_line = np.ndarray(shape, near.dtype, near, strides=near.strides * 2)
            return np.asarray(every_line.take(lines, axis=0)).reshape(*lines.shape[:3], -1)

        tapers = np.tile(taper, lines.size // side)
        pointers = np.arange(lines.size + 1, dtype=np.int32)
        adder = csc_array((tapers, lines.ravel(), pointers), (len(planes) * local.size, lines.size))
        sums = (adder @ filter_(gather).reshape(-1, side)).T
        total = sums[0] * taper[0]
        for offset in range(1, side):
            total[offset:] += sums[offset, :-offset] * taper[offset]
        uses = (
            np.bincount(places.ravel(), minlength=local.size)
            .reshape(local.shape)
            .astype(np.float32)
        )
        down, along = (_spreader(length, grouping.side) for length in local.shape)
        return rows, columns, total.reshape(-1, *local.shape), down @ uses @ along.T

    totals, weights = np.zeros(planes.shape, np.float32), np.zeros(guide.shape, np.float32)
    tiles = _tiles(guide.shape, grouping, shift, wanted)
    for rows, columns, total, weight in imap_threads(filter_tile, tiles, stage):
        totals[:, rows, columns] += total
        weights[rows, columns] += weight
    return totals, weights


@cache
def _spreader(length: int, side: int) -> Array:
    """Spreads a count at a patch's first pixel over the patch, with the window's weights."""
    return np.asarray(
        sum(w * np.eye(length, k=-i) for i, w in enumerate(np.kaiser(side, _TAPER))), np.float32
    )
