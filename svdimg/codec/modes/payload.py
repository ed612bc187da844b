"""Writes and reads the modes layout's payload.

It is a bit stream of the group's shape, its means and its basis; then the mosaic of its modes, as a
payload of the patch layout; and then any corrections, in a bit stream for each block of columns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.bits import BitReader, BitWriter, join_streams, split_streams
from svdimg.codec.cosine import inverse_dct
from svdimg.codec.entropy import LevelReader, read_class, write_class, write_levels
from svdimg.codec.header import Header, damaged
from svdimg.codec.modes.basis import Reflections
from svdimg.codec.modes.shape import GroupShape, Mosaic
from svdimg.codec.running_contexts import RunningContexts, running_classes
from svdimg.image.picture import MAX_PIXELS

MAX_FRAMES = 1024
_MAX_STEP = 2.0**20
_MAX_MOSAIC_PIXELS = 4 * MAX_PIXELS  # the largest picture's three planes, and their padding


@dataclass(frozen=True, eq=False)
class SideInfo:
    """The side information: all that a decoder needs besides the modes and the corrections.

    Steps are on the codec's scale, on which black is 0 and white 255.
    """

    shape: GroupShape
    mean_step: float
    mean_levels: Array  # the DCT of the rows' means, in units of `mean_step`
    reflections: Reflections
    mode_count: int
    mode_unit: float  # what a value of 1 in the mosaic stands for
    correction_step: float  # 0 if there are no corrections

    @property
    def mosaic(self) -> Mosaic:
        """Return the arrangement of the modes."""
        return Mosaic(self.shape, self.mode_count)

    @property
    def means(self) -> Array:
        """Return the rows' means, as a float32 column."""
        means = inverse_dct(self.mean_levels * self.mean_step)
        return means.astype(np.float32)[:, None]


def write_side_info(side_info: SideInfo) -> bytes:
    """Return the bit stream that a payload starts with."""
    shape = side_info.shape
    levels = side_info.reflections.levels
    writer = BitWriter()
    for count in (shape.frames, shape.depth, side_info.mode_count, len(levels)):
        writer.write_count(count)
    for step in (side_info.mean_step, side_info.mode_unit, side_info.correction_step):
        writer.write_real(step)
    writer.write_number(int(side_info.reflections.uses_cosines), 1)
    write_class(writer, side_info.mean_levels)

    # Each entry of the basis is coded in a class for the magnitude that earlier rows suggest. Row k
    # is 0 before entry k, so only the upper triangle is stored.
    classes = running_classes(levels, [shape.rows])
    is_stored = np.triu(np.ones(levels.shape, bool))
    write_levels(writer, levels[is_stored], classes[is_stored])
    return writer.to_bytes()


def _read_shape(reader: BitReader, header: Header) -> GroupShape:
    """Read and check how the picture that `header` describes is cut into frames."""
    frames = reader.read_count()
    depth = reader.read_count()
    if not 1 <= frames <= MAX_FRAMES or depth < 1 or header.height % (frames * depth):
        raise damaged("its frames do not make up its picture")
    height = header.height // (frames * depth)
    return GroupShape(frames, depth, height, header.width, header.planes)


def _read_side_info(stream: bytes, header: Header) -> SideInfo:
    """Read and check the bit stream that a payload starts with."""
    reader = BitReader(stream)
    shape = _read_shape(reader, header)
    mode_count = reader.read_count()
    reflection_count = reader.read_count()
    if not reflection_count <= mode_count <= shape.rows:
        raise damaged("it has too many modes")
    if mode_count and math.prod(Mosaic(shape, mode_count).size) > _MAX_MOSAIC_PIXELS:
        raise damaged("its modes are too large")
    mean_step = reader.read_real()
    mode_unit = reader.read_real()
    correction_step = reader.read_real()
    if not all(0 <= step <= _MAX_STEP for step in (mean_step, mode_unit, correction_step)):
        raise damaged("a step is out of range")
    uses_cosines = reader.read_number(1) == 1
    mean_levels = read_class(reader, shape.rows)

    levels = np.zeros((reflection_count, shape.rows), np.int32)
    queues = LevelReader(reader, levels.size)
    contexts = RunningContexts([shape.rows])
    for k, row in enumerate(levels):
        row[k:] = queues.take(contexts.next_classes()[k:])
        contexts.update(row)
    return SideInfo(
        shape=shape,
        mean_step=mean_step,
        mean_levels=mean_levels,
        reflections=Reflections(levels, uses_cosines),
        mode_count=mode_count,
        mode_unit=mode_unit,
        correction_step=correction_step,
    )


def write_corrections(levels: Array) -> bytes:
    """Return the bit stream of one block's corrections, `levels` (rows, columns)."""
    writer = BitWriter()
    write_class(writer, levels.ravel())
    return writer.to_bytes()


def read_corrections(stream: bytes, block_shape: tuple[int, ...]) -> Array:
    """Return the corrections of a block of that shape, (rows, columns)."""
    rows, columns = block_shape
    return read_class(BitReader(stream), rows * columns).reshape(rows, columns)


def write_payload(side_info: bytes, mosaic: bytes, corrections: Sequence[bytes]) -> bytes:
    """Join the streams of the side information, the mosaic and the corrections."""
    return join_streams([side_info, join_streams([mosaic, *corrections])])


def read_payload(payload: bytes, header: Header) -> tuple[SideInfo, bytes, list[bytes]]:
    """Return a payload's side information, and the streams of its mosaic and its corrections."""
    first_stream, rest = split_streams(payload, 2)
    side_info = _read_side_info(first_stream, header)
    block_count = len(side_info.shape.column_blocks) if side_info.correction_step else 0
    mosaic, *corrections = split_streams(rest, 1 + block_count)
    return side_info, mosaic, corrections
