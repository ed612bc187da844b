"""A bit stream that numpy can write and read a whole array at a time.

Unary codes and plain bits go to separate halves, so that one `flatnonzero` finds the end of
every unary code.
"""

import struct

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import damaged

_LENGTH = struct.Struct("<I")
_WIDTH_BITS = 5


class BitWriter:
    def __init__(self) -> None:
        self._unary: list[Array] = [np.zeros(0, np.int64)]
        self._plain: list[Array] = [np.zeros(0, np.uint8)]

    def unary(self, values: Array) -> None:
        self._unary.append(values)

    def bits(self, flags: Array) -> None:
        self._plain.append(flags.view(np.uint8) if flags.dtype == bool else flags.astype(np.uint8))

    def fixed(self, values: Array, width: int) -> None:
        """The low `width` bits of every value, one bit plane after another, highest first."""
        for bit in reversed(range(width)):
            self.bits(values & 1 << bit != 0)

    def number(self, value: int, width: int) -> None:
        self._plain.append(
            np.unpackbits(np.frombuffer(int(value).to_bytes(8), np.uint8))[64 - width :]
        )

    def count(self, value: int) -> None:
        """A number below 2^31, preceded by its width. Its leading 1 is implied."""
        width = value.bit_length()
        self.number(width, _WIDTH_BITS)
        self.number(value, max(width - 1, 0))

    def real(self, value: float) -> None:
        self.number(int(np.float32(value).view(np.uint32)), 32)

    def exp_golomb(self, values: Array) -> None:
        """Non-negative integers of any size, the small ones cheaply."""
        shifted = values.astype(np.int64) + 1
        widths = np.frexp(shifted)[1] - 1
        self.unary(widths)
        for bit in reversed(range(widths.max(initial=0))):
            self.bits(shifted[widths > bit] >> bit & 1)

    def signed(self, values: Array) -> None:
        self.exp_golomb(np.abs(values))
        self.bits(values[values != 0] < 0)

    def finish(self) -> bytes:
        ends = np.cumsum(np.concatenate(self._unary) + 1)
        marks = np.zeros(ends[-1] if len(ends) else 0, np.uint8)
        marks[ends - 1] = 1
        unary = np.packbits(marks).tobytes()
        return _LENGTH.pack(len(unary)) + unary + np.packbits(np.concatenate(self._plain)).tobytes()


class BitReader:
    """Mirrors `BitWriter`. A read past the end is damage, and is caught before any allocation."""

    def __init__(self, data: bytes) -> None:
        if len(data) < _LENGTH.size:
            raise damaged("a bit stream is cut short")
        bits = np.unpackbits(np.frombuffer(data, np.uint8, offset=_LENGTH.size))
        split = 8 * _LENGTH.unpack_from(data)[0]
        self._unary: Array = np.diff(np.flatnonzero(bits[:split].view(bool)), prepend=-1) - 1
        self._plain: Array = bits[split:]

    def unary(self, count: int) -> Array:
        values, self._unary = _split(self._unary, count)
        return values

    def bits(self, count: int) -> Array:
        values, self._plain = _split(self._plain, count)
        return values

    def fixed(self, count: int, width: int) -> Array:
        planes = self.bits(count * width).reshape(width, count)
        values: Array = (1 << np.arange(width, dtype=np.int64)[::-1]) @ planes
        return values

    def number(self, width: int) -> int:
        return int(self.fixed(1, width)[0])

    def count(self) -> int:
        width = self.number(_WIDTH_BITS)
        return (1 << width - 1) + self.number(width - 1) if width else 0

    def real(self) -> float:
        return float(struct.unpack("<f", _LENGTH.pack(self.number(32)))[0])

    def exp_golomb(self, count: int) -> Array:
        widths = self.unary(count)
        if widths.max(initial=0) > 31:
            raise damaged("a number is too large")
        values = np.ones(count, np.int64)
        for bit in reversed(range(widths.max(initial=0))):
            wide = np.flatnonzero(widths > bit)
            values[wide] = values[wide] << 1 | self.bits(len(wide))
        return values - 1

    def signed(self, count: int) -> Array:
        return self.with_signs(self.exp_golomb(count))

    def with_signs(self, sizes: Array) -> Array:
        """Read a sign for each non-zero size, in place."""
        nonzero = np.flatnonzero(sizes != 0)
        sizes[nonzero] *= 1 - 2 * self.bits(len(nonzero)).view(np.int8)
        return sizes


def _split(values: Array, count: int) -> tuple[Array, Array]:
    if count > len(values):
        raise damaged("a bit stream is cut short")
    return values[:count], values[count:]
