"""The whole layout's payload: the quantised cosine spectra of the rank-r factors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.cosine import inverse_dct
from svdimg.codec.entropy import LevelReader, classes_of, write_levels
from svdimg.codec.header import Header, damaged
from svdimg.image.dtypes import is_display_type, precision_for
from svdimg.image.matrix import factors_to_planes

AXIS_DIVISOR = 4096
_REACH = 4  # a level's class looks this far along the earlier terms, either way
_SIZE_CAP = 1023
_UNIT = 4096  # of expected sizes
_CLASS_OFFSET = 131 << 23  # classes start at 2^4 units
CARRY_UNIT = 2**30
_MEMORY = 8  # the running mean forgets over about this many terms


@dataclass(frozen=True, eq=False)
class Terms:
    """`levels` (r, short + planes x long): a row is the left vector, then the right per plane."""

    levels: Array
    step: float
    axes: Array  # integers (planes, planes), in 1/AXIS_DIVISOR


def value_unit(header: Header) -> float:
    """What the step is counted in. Other types may be on a scale that float32 does not reach."""
    return 1 if is_display_type(header.dtype) else header.unit


def carried_places(header: Header) -> list[int]:
    """The levels of the first term that hold a large offset, and so may need over 31 bits."""
    if is_display_type(header.dtype):
        return []
    return [0, *(min(header.size) + plane * max(header.size) for plane in range(header.planes))]


def unit_rows(levels: Array, precision: np.dtype) -> Array:
    """The left vectors are stored without a scale: their length is 1."""
    rows = levels.astype(precision)
    unit: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return unit


def render(terms: Terms, header: Header) -> Array:
    """The picture's planes (H, W, planes)."""
    rank, short, long = len(terms.levels), min(header.size), max(header.size)
    precision = precision_for(header.dtype)
    left = inverse_dct(unit_rows(terms.levels[:, :short], precision))
    spectra = terms.levels[:, short:].astype(precision).reshape(rank, header.planes, long)
    mix = (terms.axes * (terms.step * value_unit(header) / AXIS_DIVISOR)).astype(precision)
    right = inverse_dct(spectra).swapaxes(1, 2) @ mix
    return factors_to_planes(
        left.T, right.reshape(rank, header.planes * long), header.size, header.dtype
    )


def _walk(rank: int, header: Header, visit: Callable[[int, Array], Array]) -> None:
    """Call `visit(term, classes)` for each term in turn; it returns that term's levels."""
    lengths = [min(header.size)] + [max(header.size)] * header.planes
    frequencies = np.concatenate([np.arange(length) for length in lengths])
    running = (_SIZE_CAP * _UNIT // 4 // (frequencies + 1)).astype(np.int64)
    sums = np.zeros(len(running) + 2 * _REACH + 1, np.int64)
    for term in range(rank):
        np.cumsum(running, out=sums[_REACH + 1 : -_REACH])
        sums[-_REACH:] = sums[-_REACH - 1]
        expected = (sums[2 * _REACH + 1 :] - sums[: len(running)]) // (2 * _REACH + 1)
        levels = visit(term, classes_of(expected.astype(np.float32), _CLASS_OFFSET))
        sizes = np.minimum(np.abs(levels), _SIZE_CAP) * _UNIT
        running += (sizes - running) // min(term // 2 + 1, _MEMORY)


def write(terms: Terms, header: Header) -> bytes:
    levels, classes = terms.levels.astype(np.int32), np.empty(terms.levels.shape, np.uint8)
    places = carried_places(header)
    carries, levels[:1, places] = np.divmod(terms.levels[:1, places], CARRY_UNIT)

    def record(term: int, found: Array) -> Array:
        classes[term] = found
        return np.asarray(levels[term])

    _walk(len(classes), header, record)
    writer = BitWriter()
    writer.count(len(classes))
    writer.real(terms.step)
    writer.signed(terms.axes.ravel())
    writer.signed(carries.ravel())
    write_levels(writer, levels.ravel(), classes.ravel())
    return writer.finish()


def read_rank(reader: BitReader, header: Header) -> int:
    rank = reader.count()
    if rank > min(header.size):
        raise damaged("the rank is above the picture's size")
    return rank


def read(payload: bytes, header: Header, most: int | None = None) -> Terms:
    """The stored terms, or the first `most` of them."""
    reader = BitReader(payload)
    rank, step = read_rank(reader, header), reader.real()
    axes = reader.signed(header.planes**2).reshape(header.planes, -1)
    if not 0 < step < 2**40 or np.abs(axes).max() > AXIS_DIVISOR:
        raise damaged("the step or the colour axes are out of range")
    places = carried_places(header) if rank else []
    carries = reader.signed(len(places))
    length = min(header.size) + header.planes * max(header.size)
    source = LevelReader(reader, rank * length)
    levels = np.empty((min(rank, most or rank), length), np.int64 if places else np.int32)

    def fill(term: int, classes: Array) -> Array:
        levels[term] = found = source.take(classes)
        return found

    _walk(len(levels), header, fill)
    levels[:1, places] += carries * CARRY_UNIT
    return Terms(levels, step, axes)
