"""The whole layout's payload: the quantised cosine spectra of the rank-r factors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.container import Header, damaged
from svdimg.codec.cosine import inverse_dct
from svdimg.codec.entropy import LevelReader, classes_of, write_levels
from svdimg.pixels.matrix import factors_to_planes

AXIS_UNIT = 4096
_REACH = 4  # a level's class looks this far along the earlier terms, either way
_SIZE_CAP = 1023
_UNIT = 4096  # of expected sizes
_CLASS_OFFSET = 131 << 23  # classes start at 2^4 units
_MEMORY = 8  # the running mean forgets over about this many terms


@dataclass(frozen=True, eq=False)
class Terms:
    """`levels` (r, short + planes x long): a row is the left vector, then the right per plane."""

    levels: Array
    step: float
    axes: Array  # integers (planes, planes), in 1/AXIS_UNIT


def unit_rows(levels: Array) -> Array:
    """The left vectors are stored without a scale: their length is 1."""
    rows = levels.astype(np.float32)
    unit: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return unit


def render(terms: Terms, header: Header) -> Array:
    """The picture's planes (H, W, planes)."""
    rank, short, long = len(terms.levels), min(header.size), max(header.size)
    left = inverse_dct(unit_rows(terms.levels[:, :short]))
    spectra = terms.levels[:, short:].astype(np.float32).reshape(rank, header.planes, long)
    mix = (terms.axes * (terms.step / AXIS_UNIT)).astype(np.float32)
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
    classes = np.empty(terms.levels.shape, np.uint8)

    def record(term: int, found: Array) -> Array:
        classes[term] = found
        return np.asarray(terms.levels[term])

    _walk(len(classes), header, record)
    writer = BitWriter()
    writer.count(len(classes))
    writer.real(terms.step)
    writer.signed(terms.axes.ravel())
    write_levels(writer, terms.levels.ravel(), classes.ravel())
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
    if not 0 < step < 2**40 or np.abs(axes).max() > AXIS_UNIT:
        raise damaged("the step or the colour axes are out of range")
    length = min(header.size) + header.planes * max(header.size)
    source = LevelReader(reader, rank * length)
    levels = np.empty((min(rank, most or rank), length), np.int32)

    def fill(term: int, classes: Array) -> Array:
        levels[term] = found = source.take(classes)
        return found

    _walk(len(levels), header, fill)
    return Terms(levels, step, axes)
