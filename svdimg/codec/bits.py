"""A bit stream that numpy can write and read a whole array at a time.

An ordinary stream of variable-length codes has to be read one code after another. This one keeps
the unary parts of all codes in its first half and their plain bits in its second. One `flatnonzero`
then finds the end of every unary code, and those say how many plain bits each value has.
"""

import struct
from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import damaged

_UNARY_LENGTH = struct.Struct("<I")  # in bytes, at the start of a stream
_STREAM_LENGTH = struct.Struct("<I")
_WIDTH_BITS = 5  # which hold the number of bits in a count
_MAX_WIDTH = 2**_WIDTH_BITS - 1
_FLOAT_BITS = 32


class BitWriter:
    """Collects codes, and packs them into bytes at the end."""

    def __init__(self) -> None:
        """Start an empty stream."""
        self._unary: list[Array] = [np.zeros(0, np.int64)]
        self._plain: list[Array] = [np.zeros(0, np.uint8)]

    def write_unary(self, values: Array) -> None:
        """Write each of `values` as that many zeros and then a one."""
        self._unary.append(values)

    def write_bits(self, bits: Array) -> None:
        """Write an array of booleans, or of zeros and ones, as plain bits."""
        self._plain.append(bits.view(np.uint8) if bits.dtype == bool else bits.astype(np.uint8))

    def write_fixed(self, values: Array, width: int) -> None:
        """Write the low `width` bits of `values`, one bit plane after another, highest first."""
        for bit in reversed(range(width)):
            self.write_bits((values & (1 << bit)) != 0)

    def write_number(self, value: int, width: int) -> None:
        """Write the low `width` bits of one number, highest first."""
        bits = np.unpackbits(np.frombuffer(int(value).to_bytes(8), np.uint8))
        self._plain.append(bits[len(bits) - width :])

    def write_count(self, value: int) -> None:
        """Write a number below 2^31 as its width, and then its bits after the leading 1."""
        width = value.bit_length()
        self.write_number(width, _WIDTH_BITS)
        self.write_number(value, max(width - 1, 0))

    def write_real(self, value: float) -> None:
        """Write a number as the bits of a float32."""
        self.write_number(int(np.float32(value).view(np.uint32)), _FLOAT_BITS)

    def write_exp_golomb(self, values: Array) -> None:
        """Write non-negative integers as exponential Golomb codes, which favour small ones.

        Each value plus 1 is written as the number of bits after its leading 1, in unary, and
        then those bits.
        """
        shifted = values.astype(np.int64) + 1
        widths = np.frexp(shifted)[1] - 1
        self.write_unary(widths)
        for bit in reversed(range(widths.max(initial=0))):
            self.write_bits((shifted[widths > bit] >> bit) & 1)

    def write_signed(self, values: Array) -> None:
        """Write integers as exponential Golomb codes, and then the signs of the non-zero ones."""
        self.write_exp_golomb(np.abs(values))
        self.write_bits(values[values != 0] < 0)

    def to_bytes(self) -> bytes:
        """Return the stream: the length of its unary half, that half, and the plain bits."""
        code_ends = np.cumsum(np.concatenate(self._unary) + 1)
        unary_bits = np.zeros(code_ends[-1] if len(code_ends) else 0, np.uint8)
        unary_bits[code_ends - 1] = 1
        unary = np.packbits(unary_bits).tobytes()
        plain = np.packbits(np.concatenate(self._plain)).tobytes()
        return _UNARY_LENGTH.pack(len(unary)) + unary + plain


class BitReader:
    """Reads what `BitWriter` wrote. A read past the end is damage, caught before any allocation."""

    def __init__(self, data: bytes) -> None:
        """Unpack the stream `data`, and decode all its unary codes at once."""
        if len(data) < _UNARY_LENGTH.size:
            raise damaged("a bit stream is cut short")
        bits = np.unpackbits(np.frombuffer(data, np.uint8, offset=_UNARY_LENGTH.size))
        split = 8 * _UNARY_LENGTH.unpack_from(data)[0]
        self._unary: Array = np.diff(np.flatnonzero(bits[:split].view(bool)), prepend=-1) - 1
        self._plain: Array = bits[split:]

    def read_unary(self, count: int) -> Array:
        """Read `count` unary codes, each the number of zeros before a one."""
        values, self._unary = _split_off(self._unary, count)
        return values

    def read_bits(self, count: int) -> Array:
        """Read `count` plain bits, as uint8."""
        bits, self._plain = _split_off(self._plain, count)
        return bits

    def read_fixed(self, count: int, width: int) -> Array:
        """Read `count` numbers of `width` bits, which are stored by bit planes, highest first."""
        bit_planes = self.read_bits(count * width).reshape(width, count)
        place_values = 1 << np.arange(width, dtype=np.int64)[::-1]
        values: Array = place_values @ bit_planes
        return values

    def read_number(self, width: int) -> int:
        """Read one number of `width` bits."""
        # Packing fills the last byte with zeros, which the shift drops again.
        return int.from_bytes(np.packbits(self.read_bits(width)).tobytes()) >> (-width % 8)

    def read_count(self) -> int:
        """Read a number that is stored as its width, and then its bits after the leading 1."""
        width = self.read_number(_WIDTH_BITS)
        if width == 0:
            return 0
        return (1 << (width - 1)) + self.read_number(width - 1)

    def read_real(self) -> float:
        """Read the bits of a float32."""
        data = self.read_number(_FLOAT_BITS).to_bytes(4, "little")
        return float(struct.unpack("<f", data)[0])

    def read_exp_golomb(self, count: int) -> Array:
        """Read `count` non-negative integers from their exponential Golomb codes."""
        widths = self.read_unary(count)
        widest = widths.max(initial=0)
        if widest > _MAX_WIDTH:
            raise damaged("a number is too large")
        values = np.ones(count, np.int64)
        for bit in reversed(range(widest)):
            unfinished = np.flatnonzero(widths > bit)
            values[unfinished] = (values[unfinished] << 1) | self.read_bits(len(unfinished))
        return values - 1

    def read_signed(self, count: int) -> Array:
        """Read `count` integers, as exponential Golomb codes and then signs."""
        return self.read_signs(self.read_exp_golomb(count))

    def read_signs(self, magnitudes: Array) -> Array:
        """Read a sign for each non-zero magnitude, apply it in place, and return the array."""
        nonzero = np.flatnonzero(magnitudes != 0)
        # A set bit means negative.
        magnitudes[nonzero] *= 1 - 2 * self.read_bits(len(nonzero)).view(np.int8)
        return magnitudes


def _split_off(values: Array, count: int) -> tuple[Array, Array]:
    """Return views of the first `count` values and of the others; too few values are damage."""
    if count > len(values):
        raise damaged("a bit stream is cut short")
    return values[:count], values[count:]


def join_streams(streams: Sequence[bytes]) -> bytes:
    """Join `streams`, each but the last preceded by its length."""
    parts = []
    for stream in streams[:-1]:
        parts += [_STREAM_LENGTH.pack(len(stream)), stream]
    return b"".join([*parts, streams[-1]])


def split_streams(data: bytes, count: int) -> list[bytes]:
    """Undo `join_streams` for that `count` of streams."""
    streams = []
    end = 0
    for _ in range(count - 1):
        start = end + _STREAM_LENGTH.size
        end = start + int.from_bytes(data[end:start], "little")
        if end > len(data):
            raise damaged("a stream is missing")
        streams.append(data[start:end])
    return [*streams, data[end:]]
