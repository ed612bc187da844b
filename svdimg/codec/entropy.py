"""Entropy coding of levels, which are quantised coefficients, for all the lossy layouts.

A layout's context model gives each level an expected magnitude, from the levels that the decoder
already holds. That picks one of 32 context classes. The levels of a class have much the same
distribution, and are coded together.

A class is coded as layers of flags: is the magnitude above 0? Of those that are, is it above 1?
And so on. Each layer is run-length coded, as Golomb codes of the gaps between its rarer flags. That
needs no probability tables, works on whole arrays, and spends no time on a run of zeros.

The decoder first unpacks every class into a queue. It then runs the context model, and takes each
level from the queue of its class.
"""

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.header import damaged

CLASS_COUNT = 32
MAX_LEVEL = 2**31 - 1

# What this leaves of a float32 is its exponent and one fraction bit: two classes an octave.
_DROPPED_FRACTION_BITS = 22
# After this many layers, or with fewer levels left than this, the rest are coded one by one.
_MAX_LAYERS = 12
_MIN_LAYER_LENGTH = 16
# Low bits are stored plainly until the mean magnitude is below this; they are nearly random.
_MAX_LAYERED_MEAN = 3
_MAX_SHIFT = 30
_SAMPLED_LEVELS = 1024  # from which that mean is estimated
_SORTED_AT_ONCE = 2**18


def context_classes(expected: Array, offset: Array | int) -> Array:
    """Return the class (uint8) of each `expected` magnitude, overwriting that float32 array.

    The class is a logarithm with two steps an octave, read from the float's bit pattern less
    `offset`. Expected magnitudes are whole numbers below 2^24. Float32 adds and multiplies those
    exactly, in any order, so every machine finds the same classes.
    """
    bits = expected.view(np.int32)
    bits -= offset
    bits >>= _DROPPED_FRACTION_BITS
    return bits.clip(0, CLASS_COUNT - 1, out=bits).astype(np.uint8)


def _golomb_parameters(length: int, rare_count: int) -> tuple[int, int, int]:
    """Return the Golomb code for the gaps between `rare_count` flags among `length`.

    It is `(divisor, width, cutoff)`. Remainders are in truncated binary: those below `cutoff` take
    `width` bits, and the others one more.
    """
    # ln 2 / p + 0.153 for a density p, in integers so that every machine agrees.
    divisor = max((710 * length + 157 * rare_count) // (1024 * rare_count), 1)
    width = divisor.bit_length() - 1
    return divisor, width, (2 << width) - divisor


def _write_flags(writer: BitWriter, flags: Array) -> Array:
    """Write one layer of boolean `flags`, and return the indices of those that are set."""
    length = len(flags)
    set_indices = np.flatnonzero(flags)
    writer.write_number(len(set_indices), length.bit_length())
    # Only the gaps between the rarer kind of flag are stored. The count tells which kind that is.
    rare_indices = np.flatnonzero(~flags) if 2 * len(set_indices) > length else set_indices
    if len(rare_indices):
        divisor, width, cutoff = _golomb_parameters(length, len(rare_indices))
        gaps = rare_indices.astype(np.int32)
        gaps[1:] -= gaps[:-1] + 1
        quotients = gaps // divisor
        remainders = gaps - quotients * divisor
        writer.write_unary(quotients)
        # Two remainders from the cutoff on share a code, and an extra bit tells them apart.
        long_codes = np.flatnonzero(remainders >= cutoff)
        excess = remainders[long_codes] - cutoff
        remainders[long_codes] = cutoff + (excess >> 1)
        writer.write_fixed(remainders, width)
        writer.write_bits(excess & 1)
    return set_indices


def _read_flags(reader: BitReader, length: int) -> Array:
    """Read one layer of `length` flags, and return the indices of those that are set."""
    set_count = reader.read_number(length.bit_length())
    if set_count > length:
        raise damaged("a layer has too many flags")
    rare_count = min(set_count, length - set_count)
    rare_indices: Array = np.zeros(0, np.int64)
    if rare_count:
        divisor, width, cutoff = _golomb_parameters(length, rare_count)
        quotients = reader.read_unary(rare_count)
        remainders = reader.read_fixed(rare_count, width)
        long_codes = np.flatnonzero(remainders >= cutoff)
        extra_bits = reader.read_bits(len(long_codes))
        remainders[long_codes] = 2 * remainders[long_codes] - cutoff + extra_bits
        rare_indices = np.cumsum(quotients * divisor + remainders + 1) - 1
        if rare_indices[-1] >= length:
            raise damaged("a gap runs past the end of its layer")
    if rare_count == set_count:  # the gaps were between set flags, and else between clear ones
        return rare_indices
    flags = np.ones(length, bool)
    flags[rare_indices] = False
    return np.flatnonzero(flags)


def _plain_bit_count(magnitudes: Array) -> int:
    """Return how many low bits of these `magnitudes` to store plainly, judged on a sample."""
    sample = np.sort(magnitudes[:: len(magnitudes) // _SAMPLED_LEVELS + 1])
    # A few outliers must not decide, so they are capped at about twice the 90th percentile.
    percentile = np.int64(sample[len(sample) * 9 // 10])
    mean = np.minimum(sample, 2 * percentile + 2).mean()
    return int(mean / _MAX_LAYERED_MEAN).bit_length()


def write_class(writer: BitWriter, levels: Array) -> None:
    """Write the flat `levels` of one class, but not how many there are.

    In order come the plain low bits, the layers of flags, what the layers leave of the largest
    magnitudes, and the signs.

    Layer k flags, of the magnitudes that reached it, those that are above k.
    """
    if not len(levels):
        return
    magnitudes = np.abs(levels)
    shift = _plain_bit_count(magnitudes)
    writer.write_unary(np.array([shift]))
    writer.write_fixed(magnitudes, shift)
    remaining = magnitudes >> shift if shift else magnitudes
    for _ in range(_MAX_LAYERS):
        if len(remaining) < _MIN_LAYER_LENGTH:
            break
        remaining = remaining.take(_write_flags(writer, remaining > 0)) - 1
    writer.write_exp_golomb(remaining)
    writer.write_bits(levels.take(np.flatnonzero(levels != 0)) < 0)


def read_class(reader: BitReader, length: int) -> Array:
    """Read the `length` levels of one class, as int32."""
    if not length:
        return np.zeros(0, np.int32)
    shift = int(reader.read_unary(1)[0])
    if shift > _MAX_SHIFT:
        raise damaged("a level is too large")
    low_bits = reader.read_fixed(length, shift) if shift else None

    magnitudes = np.zeros(length, np.int32)
    # A level is open while all its flags have been set. None stands for all, and spares an array.
    open_indices = None
    open_count = length
    layers = 0
    while layers < _MAX_LAYERS and open_count >= _MIN_LAYER_LENGTH:
        set_indices = _read_flags(reader, open_count)
        open_indices = set_indices if open_indices is None else open_indices[set_indices]
        open_count = len(set_indices)
        layers += 1
        magnitudes[open_indices] = layers
    largest = reader.read_exp_golomb(open_count) + layers
    if largest.max(initial=0) > MAX_LEVEL >> shift:
        raise damaged("a level is too large")
    magnitudes[slice(None) if open_indices is None else open_indices] = largest

    if low_bits is not None:
        magnitudes <<= shift
        magnitudes |= low_bits
    return reader.read_signs(magnitudes)


def _sort_by_class(classes: Array) -> tuple[Array, Array, Array]:
    """Return a mask of class 0, the other indices sorted by class, and the count of each class.

    Most levels of a large photo are in class 0, so keeping it out of the sort saves much.
    """
    is_lowest = classes == 0
    indices = np.flatnonzero(~is_lowest)
    higher = classes.take(indices)
    order = np.argsort(higher, kind="stable")
    ends = np.searchsorted(higher, np.arange(1, CLASS_COUNT + 1, dtype=np.uint8), sorter=order)
    lowest_count = len(classes) - len(indices)
    return is_lowest, indices.take(order), np.diff(ends, prepend=-lowest_count)


def _split_by_class(levels: Array, classes: Array) -> list[Array]:
    """Return the flat `levels` of each class, in their order."""
    is_lowest, order, counts = _sort_by_class(classes)
    return [levels[is_lowest], *np.split(levels.take(order), counts[1:-1].cumsum())]


def write_levels(writer: BitWriter, levels: Array, classes: Array) -> None:
    """Write flat `levels` class by class, given in the order in which the decoder takes them."""
    # Sorting a part at a time stays in the cache, and is twice as fast.
    parts = spans(len(levels), _SORTED_AT_ONCE) or [slice(0)]
    split_parts = [_split_by_class(levels[part], classes[part]) for part in parts]
    for pieces in zip(*split_parts, strict=True):
        members = np.concatenate(pieces)
        writer.write_count(len(members))
        write_class(writer, members)


class LevelReader:
    """A queue of levels for each class, from which they are taken as their classes become known."""

    def __init__(self, reader: BitReader, total: int) -> None:
        """Read every class from `reader`. More than `total` levels in all are damage."""
        self._levels = np.empty(total, np.int32)  # the queues, one after another
        bounds = [0]
        for _ in range(CLASS_COUNT):
            start = bounds[-1]
            length = reader.read_count()
            if start + length > total:
                raise damaged("there are too many levels")
            self._levels[start : start + length] = read_class(reader, length)
            bounds.append(start + length)
        self._heads = np.array(bounds[:-1])
        self._ends = np.array(bounds[1:])

    def take(self, classes: Array) -> Array:
        """Return the next level from the queue of each of `classes`, in an array of that shape."""
        is_lowest, order, counts = _sort_by_class(classes.ravel())
        starts = self._heads
        self._heads = starts + counts
        if (self._heads > self._ends).any():
            raise damaged("a class has too few levels")
        bounds = zip(starts.tolist(), self._heads.tolist(), strict=True)
        by_class = [self._levels[start:stop] for start, stop in bounds]
        levels = np.empty(classes.size, np.int32)
        levels[is_lowest] = by_class[0]
        levels[order] = np.concatenate(by_class[1:])
        return levels.reshape(classes.shape)
