"""Entropy coding of quantised levels, for both layouts.

Each level has a class, which the decoder works out from levels that it already holds. A class is
coded as layers of flags (is the size above 0? of those, above 1? ...), and each layer as Golomb
codes of the gaps between its rarer flags. That needs no tables, and a run of zeros costs no time.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.header import damaged

CLASS_COUNT = 32
MAX_LEVEL = 2**31 - 1

_MAX_LAYERS = 12
_MIN_FOR_LAYER = 16
# Low bits are stored plainly until the mean size is below this; they are nearly random.
_LAYERED_MEAN = 3


def classes_of(expected: Array, offset: Array | int) -> Array:
    """Two classes an octave, from the bit pattern of float32 `expected`, which is overwritten.

    Expected sizes are whole numbers below 2^24. Float32 adds and multiplies those exactly, in
    any order, so every machine finds the same classes.
    """
    bits = expected.view(np.int32)
    bits -= offset
    bits >>= 22
    return bits.clip(0, CLASS_COUNT - 1, out=bits).astype(np.uint8)


def _golomb(length: int, marked: int) -> tuple[int, int, int]:
    """The best divisor for the gaps, its remainders' short width, and how many have that width."""
    divisor = max((710 * length + 157 * marked) // (1024 * marked), 1)  # ln 2 / p + 0.153
    width = divisor.bit_length() - 1
    return divisor, width, (2 << width) - divisor


def _write_flags(writer: BitWriter, flags: Array) -> Array:
    """Returns the places of the set flags."""
    length, places = len(flags), np.flatnonzero(flags)
    writer.number(len(places), length.bit_length())
    rare = np.flatnonzero(~flags) if 2 * len(places) > length else places
    if len(rare):
        divisor, width, short = _golomb(length, len(rare))
        gaps = rare.astype(np.int32)
        gaps[1:] -= gaps[:-1] + 1
        quotients = gaps // divisor
        remainders = gaps - quotients * divisor
        writer.unary(quotients)
        long = np.flatnonzero(remainders >= short)
        excess = remainders[long] - short
        remainders[long] = short + (excess >> 1)
        writer.fixed(remainders, width)
        writer.bits(excess & 1)
    return places


def _read_flags(reader: BitReader, length: int) -> Array:
    count = reader.number(length.bit_length())
    if count > length:
        raise damaged("a layer has too many flags")
    marked = min(count, length - count)
    rare: Array = np.zeros(0, np.int64)
    if marked:
        divisor, width, short = _golomb(length, marked)
        quotients, remainders = reader.unary(marked), reader.fixed(marked, width)
        long = np.flatnonzero(remainders >= short)
        remainders[long] = 2 * remainders[long] - short + reader.bits(len(long))
        rare = np.cumsum(quotients * divisor + remainders + 1) - 1
        if rare[-1] >= length:
            raise damaged("a gap runs past the end of its layer")
    if marked == count:
        return rare
    flags = np.ones(length, bool)
    flags[rare] = False
    return np.flatnonzero(flags)


def write_class(writer: BitWriter, levels: Array) -> None:
    if not len(levels):
        return
    sizes = np.abs(levels)
    # A few outliers must not set the shift.
    sample = np.sort(sizes[:: len(sizes) // 1024 + 1])
    typical = np.minimum(sample, 2 * np.int64(sample[len(sample) * 9 // 10]) + 2).mean()
    shift = int(typical / _LAYERED_MEAN).bit_length()
    writer.unary(np.array([shift]))
    writer.fixed(sizes, shift)
    rest = sizes >> shift if shift else sizes
    for _ in range(_MAX_LAYERS):
        if len(rest) < _MIN_FOR_LAYER:
            break
        rest = rest.take(_write_flags(writer, rest > 0)) - 1
    writer.exp_golomb(rest)
    writer.bits(levels.take(np.flatnonzero(levels != 0)) < 0)


def read_class(reader: BitReader, length: int) -> Array:
    if not length:
        return np.zeros(0, np.int32)
    shift = int(reader.unary(1)[0])
    if shift > 30:
        raise damaged("a level is too large")
    low_bits = reader.fixed(length, shift) if shift else None
    sizes = np.zeros(length, np.int32)
    places, layers = None, 0
    while layers < _MAX_LAYERS and length >= _MIN_FOR_LAYER:
        found = _read_flags(reader, length)
        places = found if places is None else places[found]
        layers, length = layers + 1, len(found)
        sizes[places] = layers
    rest = reader.exp_golomb(length) + layers
    if rest.max(initial=0) > MAX_LEVEL >> shift:
        raise damaged("a level is too large")
    sizes[slice(None) if places is None else places] = rest
    if low_bits is not None:
        sizes <<= shift
        sizes |= low_bits
    return reader.with_signs(sizes)


def _by_class(classes: Array) -> tuple[Array, Array, Array]:
    """A mask of class 0, the places of the rest sorted by class, and each class's size.

    Most levels of a large photo are in class 0, so keeping it out of the sort saves much.
    """
    lowest = classes == 0
    rest = np.flatnonzero(~lowest)
    higher = classes.take(rest)
    order = np.argsort(higher, kind="stable")
    ends = np.searchsorted(higher, np.arange(1, CLASS_COUNT + 1, dtype=np.uint8), sorter=order)
    return lowest, rest.take(order), np.diff(ends, prepend=len(rest) - len(classes))


def write_levels(writer: BitWriter, levels: Array, classes: Array) -> None:
    """Code flat `levels`, given in the order in which the decoder will take them."""
    lowest, order, sizes = _by_class(classes)
    for members in [levels[lowest], *np.split(levels.take(order), sizes[1:-1].cumsum())]:
        writer.count(len(members))
        write_class(writer, members)


class LevelReader:
    """Unpacks every class at once, then deals the levels out as their classes become known."""

    def __init__(self, reader: BitReader, total: int) -> None:
        self._levels = np.empty(total, np.int32)
        bounds = [0]
        for _ in range(CLASS_COUNT):
            start, length = bounds[-1], reader.count()
            if start + length > total:
                raise damaged("there are too many levels")
            self._levels[start : start + length] = read_class(reader, length)
            bounds.append(start + length)
        self._next, self._ends = np.array(bounds[:-1]), np.array(bounds[1:])

    def take(self, classes: Array) -> Array:
        lowest, order, sizes = _by_class(classes.ravel())
        first, self._next = self._next, self._next + sizes
        if (self._next > self._ends).any():
            raise damaged("a class has too few levels")
        levels = np.empty(classes.size, np.int32)
        ranges = zip(first.tolist(), self._next.tolist(), strict=True)
        levels[lowest], *higher = (self._levels[start:stop] for start, stop in ranges)
        levels[order] = np.concatenate(higher)
        return levels.reshape(classes.shape)
