"""The whole layout, which stores the rank-r SVD of the whole image.

The image is a matrix of `short` rows, the length of its shorter side, and of `long` columns for
each of its C colour planes. A term is one left singular vector, and one right vector for each
plane, which carries the singular value. The vectors are smooth, so what is quantised and stored is
their DCT. The first terms alone give a picture of lower rank.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.container import Container, container_for
from svdimg.codec.cosine import inverse_dct
from svdimg.codec.entropy import LevelReader, write_levels
from svdimg.codec.header import Header, damaged
from svdimg.codec.running_contexts import RunningContexts, running_classes
from svdimg.image.dtypes import is_display_type, precision_for
from svdimg.image.matrix import factors_to_planes
from svdimg.image.picture import Picture

AXIS_DIVISOR = 4096  # the colour axes are stored as whole multiples of 1 over this
CARRY_UNIT = 2**30  # a level that may not fit in int32 is stored as its divmod by this
_MAX_STEP = 2**40


@dataclass(frozen=True, eq=False)
class Terms:
    """The quantised terms of an SVD, as a payload holds them."""

    levels: Array  # (r, short + C x long): the left vector's DCT, then each plane's right one's
    step: float  # the quantisation step, in `value_unit`
    axes: Array  # integers (C, C): row i is the colour of plane i, in 1/AXIS_DIVISOR


def _vector_lengths(header: Header) -> list[int]:
    """Return the lengths of a term's vectors: the left one, then each plane's right one."""
    return [min(header.size)] + [max(header.size)] * header.planes


def container_of(picture: Picture) -> Container:
    """Return the container for the factors of `picture`, which stand for its outliers too."""
    return container_for(picture, "whole", value_range=picture.full_range)


def value_unit(header: Header) -> float:
    """Return the pixel value that a quantisation step of 1 stands for.

    It is 1 for unsigned 8 and 16 bits. Other types may be on a scale that float32 does not reach.
    """
    return 1 if is_display_type(header.dtype) else header.unit


def carried_positions(header: Header) -> list[int]:
    """Return the positions of the first term's levels that are stored with a carry.

    They are the DC coefficients of its vectors, which hold any large offset of the values and so
    may need over 31 bits. Unsigned 8 and 16 bits need no carries.
    """
    if is_display_type(header.dtype):
        return []
    short, long = sorted(header.size)
    return [0] + [short + plane * long for plane in range(header.planes)]


def unit_rows(levels: Array, precision: np.dtype) -> Array:
    """Return the rows of `levels` scaled to length 1, as floats. A row of zeros stays as it is.

    This dequantises the left vectors, which are stored without a scale.
    """
    rows = levels.astype(precision)
    normalised: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return normalised


def render(terms: Terms, header: Header) -> Array:
    """Return the planes (H, W, C) that `terms` add up to, in the picture's type."""
    rank = len(terms.levels)
    short, long = sorted(header.size)
    precision = precision_for(header.dtype)
    left = inverse_dct(unit_rows(terms.levels[:, :short], precision))
    right_levels = terms.levels[:, short:].astype(precision).reshape(rank, header.planes, long)
    to_colours = (terms.axes * (terms.step * value_unit(header) / AXIS_DIVISOR)).astype(precision)
    right = inverse_dct(right_levels).swapaxes(1, 2) @ to_colours
    return factors_to_planes(
        left.T, right.reshape(rank, header.planes * long), header.size, header.dtype
    )


def write(terms: Terms, header: Header) -> bytes:
    """Return the payload that holds `terms`."""
    levels = terms.levels.astype(np.int32)
    positions = carried_positions(header)
    carries, remainders = np.divmod(terms.levels[:1, positions], CARRY_UNIT)
    levels[:1, positions] = remainders
    classes = running_classes(levels, _vector_lengths(header))

    writer = BitWriter()
    writer.write_count(len(levels))
    writer.write_real(terms.step)
    writer.write_signed(terms.axes.ravel())
    writer.write_signed(carries.ravel())
    write_levels(writer, levels.ravel(), classes.ravel())
    return writer.to_bytes()


def _start_reading(payload: bytes, header: Header) -> tuple[BitReader, int]:
    """Read the rank that a payload starts with, and return the reader and that rank."""
    reader = BitReader(payload)
    rank = reader.read_count()
    if rank > min(header.size):
        raise damaged("the rank is above the picture's size")
    return reader, rank


def read_rank(payload: bytes, header: Header) -> int:
    """Return how many terms a payload holds, without decoding them."""
    _, rank = _start_reading(payload, header)
    return rank


def read_terms(payload: bytes, header: Header, max_rank: int | None = None) -> Terms:
    """Return the terms that a payload holds, or at most the first `max_rank` of them."""
    reader, rank = _start_reading(payload, header)
    step = reader.read_real()
    axes = reader.read_signed(header.planes**2).reshape(header.planes, -1)
    if not 0 < step < _MAX_STEP or np.abs(axes).max() > AXIS_DIVISOR:
        raise damaged("the step or the colour axes are out of range")
    positions = carried_positions(header) if rank else []
    carries = reader.read_signed(len(positions))
    term_length = sum(_vector_lengths(header))
    queues = LevelReader(reader, rank * term_length)

    decoded_rank = min(rank, max_rank) if max_rank else rank
    levels = np.empty((decoded_rank, term_length), np.int64 if positions else np.int32)
    model = RunningContexts(_vector_lengths(header))
    for term in range(decoded_rank):
        term_levels = queues.take(model.next_classes())
        model.update(term_levels)
        levels[term] = term_levels
    levels[:1, positions] += carries * CARRY_UNIT
    return Terms(levels, step, axes)


def decode_whole(container: Container, payload: bytes, max_rank: int | None = None) -> Picture:
    """Decode a file in the whole layout, from all its terms or at most the first `max_rank`."""
    header = container.header
    return container.assemble_picture(render(read_terms(payload, header, max_rank), header))
