"""The patch layout's payload: a few parameters, then the levels, tile by tile."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.entropy import LevelReader, read_class, write_class, write_levels
from svdimg.codec.header import Header, damaged
from svdimg.codec.patch.contexts import Visit, scatter, walk
from svdimg.codec.patch.style import COARSE, FINE, Style
from svdimg.codec.patch.tiles import Tile, patch_count, tiles
from svdimg.codec.patch.transform import (
    DETAIL_BANDS,
    DIAGONALS,
    MEANS,
    MIX_COUNT,
    MIX_UNIT,
    live_diagonals,
)

# A tile has at most this many coarse patches a side, which is 1,536 pixels.
TILE_SIDE = 24
COLOUR_UNIT = 128
FINEST_STEP, COARSEST_STEP = 2.0**-11, 2.0**15

_LENGTH = struct.Struct("<I")


@dataclass(frozen=True, eq=False)
class Parameters:
    style: Style
    step: float
    axes: Array  # integers (C, C): row i is the colour of one level of plane i, in 1/COLOUR_UNIT
    mixes: Array  # integers (2, MIX_COUNT)


@dataclass(frozen=True, eq=False)
class Levels:
    """`details[scale]` is (C, 63, rows, columns); `top` holds the coarse patches' means."""

    style: Style
    details: tuple[Array, Array]
    top: Array

    @classmethod
    def zeros(cls, style: Style, planes: int, size: tuple[int, ...], step: float) -> "Levels":
        """Bands that stay zero are never touched, and so take no memory."""
        fine = tuple(map(patch_count, size))
        coarse = tuple(map(patch_count, fine))
        return cls(
            style,
            (
                np.zeros((planes, DETAIL_BANDS, *fine), np.int16 if step > 1 else np.int32),
                np.zeros((planes, DETAIL_BANDS, *coarse), np.int32),
            ),
            np.zeros((planes, *coarse), np.int32),
        )

    def within(self, tile: Tile) -> "Levels":
        fine, coarse = self.details
        return Levels(
            self.style, (fine[tile.finer().index], coarse[tile.index]), self.top[tile.index]
        )

    def means(self, scale: int) -> Array:
        """The patch means at `scale`, in levels, computed exactly."""
        if scale == COARSE:
            return self.top.astype(np.float64)
        rows, columns = self.details[FINE].shape[2:]
        steps = self.style.band_steps[COARSE, : len(self.top)].astype(np.float64)
        live = [bands[: DIAGONALS[live_diagonals(bands)]] for bands in self.details[COARSE]]
        details = [bands * own[1 : 1 + len(bands)] for bands, own in zip(live, steps, strict=True)]
        return MEANS.inverse(self.top * steps[:, 0], details)[:, :rows, :columns]


def fill_scale(levels: Levels, scale: int, diagonals: Sequence[int], source: Visit) -> None:
    """Walk one scale of a tile, and store the levels that `source` gives."""
    target = levels.details[scale]
    flat = [np.empty((DIAGONALS[count], target[0, 0].size), target.dtype) for count in diagonals]

    def visit(plane: int, bands: slice, patches: Array, classes: Array) -> Array:
        found = source(plane, bands, patches, classes)
        scatter(flat[plane][bands], patches, found.astype(target.dtype, copy=False))
        return found

    walk(levels.style, scale, levels.means(scale), diagonals, visit)
    for plane, bands in zip(target, flat, strict=True):
        plane[: len(bands)] = bands.reshape(-1, *plane.shape[1:])


def write_tile(top: Array, diagonals: Sequence[int], levels: Array, classes: Array) -> bytes:
    """`diagonals`, `levels` and `classes` are in coding order, the coarse scale first."""
    writer = BitWriter()
    writer.fixed(np.array(diagonals), 4)
    for plane in top:
        changes = np.diff(plane, axis=1, prepend=0)
        writer.signed(np.diff(changes[:, 0], prepend=0))
        write_class(writer, changes[:, 1:].ravel())
    write_levels(writer, levels, classes)
    return writer.finish()


def _read_tile(data: bytes, levels: Levels) -> None:
    reader, (planes, rows, columns) = BitReader(data), levels.top.shape
    diagonals = reader.fixed(2 * planes, 4).reshape(2, planes)
    if diagonals.max() >= len(DIAGONALS):
        raise damaged("a tile has too many diagonals")
    for plane in levels.top:
        first = reader.signed(rows).cumsum()
        changes = read_class(reader, rows * (columns - 1)).reshape(rows, columns - 1)
        plane[:] = np.column_stack([first, changes]).cumsum(axis=1)
    scales = dict(zip((COARSE, FINE), diagonals.tolist(), strict=True))
    total = sum(
        DIAGONALS[count] * levels.details[scale][0, 0].size
        for scale, counts in scales.items()
        for count in counts
    )
    source = LevelReader(reader, total)
    for scale, counts in scales.items():
        fill_scale(levels, scale, counts, lambda _, __, ___, classes: source.take(classes))


def write(parameters: Parameters, packed_tiles: Sequence[bytes]) -> bytes:
    writer = BitWriter()
    writer.real(parameters.step)
    writer.signed(np.concatenate([parameters.axes.ravel(), parameters.mixes.ravel()]))
    writer.number(parameters.style.is_for_eye, 1)
    *parts, last = writer.finish(), *packed_tiles
    return b"".join([*(_LENGTH.pack(len(part)) + part for part in parts), last])


def _parts(payload: bytes, count: int) -> list[bytes]:
    """Each part but the last is preceded by its length."""
    parts, at = [], 0
    for _ in range(count - 1):
        start = at + _LENGTH.size
        at = start + int.from_bytes(payload[at:start], "little")
        if at > len(payload):
            raise damaged("a tile is missing")
        parts.append(payload[start:at])
    return [*parts, payload[at:]]


def _read_parameters(data: bytes, header: Header) -> Parameters:
    reader, planes = BitReader(data), header.planes
    step = reader.real()
    axes, mixes = np.split(reader.signed(planes**2 + 2 * MIX_COUNT), [planes**2])
    if not FINEST_STEP <= step <= COARSEST_STEP:
        raise damaged("the step is out of range")
    if np.abs(axes).max() > 8 * COLOUR_UNIT or np.abs(mixes).max() > 2 * MIX_UNIT:
        raise damaged("a basis is out of range")
    style = Style(is_for_eye=header.version > 1 and reader.number(1) == 1)
    if style.is_for_eye and header.dtype != np.uint8:
        raise damaged("the eye's style is for 8 bits")
    return Parameters(style, step, axes.reshape(planes, planes), mixes.reshape(2, -1))


def read(payload: bytes, header: Header) -> tuple[Parameters, Levels]:
    grid = tiles(tuple(patch_count(patch_count(side)) for side in header.size), TILE_SIDE)
    first, *packed = _parts(payload, 1 + len(grid))
    parameters = _read_parameters(first, header)
    levels = Levels.zeros(parameters.style, header.planes, header.size, parameters.step)
    jobs = [(data, levels.within(tile)) for data, tile in zip(packed, grid, strict=True)]
    map_threads(lambda job: _read_tile(*job), jobs, "decoding")
    return parameters, levels
