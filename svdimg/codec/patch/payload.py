"""Writes and reads the patch layout's payload.

It is a bit stream of parameters, and then one for each tile. Tiles are entropy coded independently,
so they can be written and read on threads. A tile holds how many diagonals of each plane are coded,
its coarse DC levels as differences from a neighbour, and its AC levels at both scales.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.bits import BitReader, BitWriter, join_streams, split_streams
from svdimg.codec.entropy import LevelReader, read_class, write_class, write_levels
from svdimg.codec.header import Header, damaged
from svdimg.codec.patch.curve import Curve
from svdimg.codec.patch.levels import Levels
from svdimg.codec.patch.style import COARSE, FINE, FLAT, MODES, PERCEPTUAL, Style
from svdimg.codec.patch.tiles import CODED_TILE_SIDE, patch_grid, split_into_tiles
from svdimg.codec.patch.transform import DIAGONAL_BOUNDS, ROTATION_DIVISOR, ROTATION_ENTRIES

COLOUR_DIVISOR = 128  # the colour axes are stored as whole multiples of 1 over this
MIN_STEP = 2.0**-11
MAX_STEP = 2.0**15
_MAX_AXIS_ENTRY = 8 * COLOUR_DIVISOR
_MAX_ROTATION_ENTRY = 2 * ROTATION_DIVISOR  # as far as an orthogonal matrix is from the identity

_DIAGONAL_COUNT_BITS = 4
_FIRST_VERSION_WITH_CURVES = 3


@dataclass(frozen=True, eq=False)
class Parameters:
    """What a decoder needs, besides the header, to turn levels into pixels."""

    style: Style
    step: float  # the quantisation step, on a scale where black is 0 and white 255
    axes: Array  # integers (C, C): row i is the colour of one unit of plane i, in 1/COLOUR_DIVISOR
    rotations: Array  # integers (2, ROTATION_ENTRIES): of the DCT down a patch, and along it


def write_tile(
    coarse_dc: Array, diagonal_counts: Sequence[int], ac_levels: Array, classes: Array
) -> bytes:
    """Return the bit stream of one tile.

    `coarse_dc` is (C, rows, columns). `diagonal_counts` has an entry for each scale and plane. It,
    the flat `ac_levels` and their `classes` are in coding order, the coarse scale first.
    """
    writer = BitWriter()
    writer.write_fixed(np.array(diagonal_counts), _DIAGONAL_COUNT_BITS)
    for plane in coarse_dc:
        # The first column is predicted from above, and the others from the left.
        differences = np.diff(plane, axis=1, prepend=0)
        writer.write_signed(np.diff(differences[:, 0], prepend=0))
        write_class(writer, differences[:, 1:].ravel())
    write_levels(writer, ac_levels, classes)
    return writer.to_bytes()


def _read_tile(stream: bytes, levels: Levels) -> None:
    """Decode the bit stream of one tile into `levels`, which is a view of that tile."""
    reader = BitReader(stream)
    plane_count, rows, columns = levels.coarse_dc.shape
    diagonal_counts = reader.read_fixed(2 * plane_count, _DIAGONAL_COUNT_BITS)
    if diagonal_counts.max() >= len(DIAGONAL_BOUNDS):
        raise damaged("a tile has too many diagonals")
    for plane in levels.coarse_dc:
        first_column = reader.read_signed(rows).cumsum()
        differences = read_class(reader, rows * (columns - 1)).reshape(rows, columns - 1)
        plane[:] = np.column_stack([first_column, differences]).cumsum(axis=1)

    coarse_counts, fine_counts = diagonal_counts.reshape(2, plane_count).tolist()
    scales = [(COARSE, coarse_counts), (FINE, fine_counts)]
    level_count = 0
    for scale, counts in scales:
        band_count = sum(DIAGONAL_BOUNDS[count] for count in counts)
        level_count += band_count * levels.ac[scale][0, 0].size
    queues = LevelReader(reader, level_count)
    for scale, counts in scales:
        levels.fill_ac(scale, counts, lambda plane, bands, patches, classes: queues.take(classes))


def _write_parameters(parameters: Parameters) -> bytes:
    """Return the bit stream that a payload starts with."""
    writer = BitWriter()
    writer.write_real(parameters.step)
    writer.write_signed(np.concatenate([parameters.axes.ravel(), parameters.rotations.ravel()]))
    style = parameters.style
    writer.write_number(int(style.is_perceptual), 1)
    if style.is_perceptual:
        writer.write_number(int(style.curve is not None), 1)
    if style.curve:
        style.curve.write(writer)
    return writer.to_bytes()


def _read_style(reader: BitReader, header: Header) -> Style:
    """Read the style, which ends the parameters."""
    # Version 1 has only the flat style, and no bit for it.
    if header.version == 1 or not reader.read_number(1):
        return MODES if header.layout == "modes" else FLAT
    if header.layout == "modes":
        raise damaged("modes are always in the flat style")
    if header.version >= _FIRST_VERSION_WITH_CURVES and reader.read_number(1):
        return replace(PERCEPTUAL, curve=Curve.read(reader))
    if header.dtype != np.uint8:
        raise damaged("the perceptual style needs 8 bits or a curve")
    return PERCEPTUAL


def _read_parameters(stream: bytes, header: Header) -> Parameters:
    """Read and check the bit stream that a payload starts with."""
    reader = BitReader(stream)
    step = reader.read_real()
    axis_entries = header.planes**2
    entries = reader.read_signed(axis_entries + 2 * ROTATION_ENTRIES)
    axes = entries[:axis_entries].reshape(header.planes, header.planes)
    rotations = entries[axis_entries:].reshape(2, ROTATION_ENTRIES)
    if not MIN_STEP <= step <= MAX_STEP:
        raise damaged("the step is out of range")
    if np.abs(axes).max() > _MAX_AXIS_ENTRY or np.abs(rotations).max() > _MAX_ROTATION_ENTRY:
        raise damaged("a basis is out of range")
    return Parameters(_read_style(reader, header), step, axes, rotations)


def write_payload(parameters: Parameters, tile_streams: Sequence[bytes]) -> bytes:
    """Join the parameters and the tiles' streams, each but the last preceded by its length."""
    return join_streams([_write_parameters(parameters), *tile_streams])


def read_payload(payload: bytes, header: Header) -> tuple[Parameters, Levels]:
    """Entropy decode a payload, and return its parameters and all its levels."""
    fine_grid = patch_grid(header.size)
    tiles = split_into_tiles(patch_grid(fine_grid), CODED_TILE_SIDE)
    parameter_stream, *tile_streams = split_streams(payload, 1 + len(tiles))
    parameters = _read_parameters(parameter_stream, header)
    levels = Levels.zeros(parameters.style, header.planes, fine_grid, parameters.step)
    jobs = [(stream, levels.within(tile)) for stream, tile in zip(tile_streams, tiles, strict=True)]
    map_threads(lambda job: _read_tile(*job), jobs, "decoding")
    return parameters, levels
