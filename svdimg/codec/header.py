"""The header of a `.svd` file: the picture's size, type and range."""

import struct
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.dtypes import (
    LARGEST_SCALE,
    SMALLEST_SCALE,
    precision_for,
    span_of,
    stored_as,
    type_range,
)
from svdimg.image.picture import check_size

MAGIC = b"\x89SVD"
VERSION = 3
LAYOUTS = ("whole", "patch", "lossless", "original")
# A type's code is its bits, plus 1 if it is signed, or 2 if it is a float.
_TYPES = {
    8 * dtype.itemsize + "uif".index(dtype.kind): dtype
    for dtype in map(np.dtype, ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"))
}
_CODES = {dtype: code for code, dtype in _TYPES.items()}

_START = struct.Struct("<4sBBIIBBB")
_RANGES = {1: struct.Struct("<HH"), 2: struct.Struct("<dd"), 3: struct.Struct("<dd")}
LONGEST_HEADER = _START.size + _RANGES[VERSION].size


def damaged(cause: str) -> SvdimgError:
    return SvdimgError(f"damaged .svd file: {cause}")


@dataclass(frozen=True)
class Header:
    layout: str
    width: int
    height: int
    channels: int  # of the picture, with alpha
    planes: int  # that are coded: 1 or 3
    dtype: np.dtype
    black: float
    white: float
    version: int = VERSION

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def unit(self) -> float:
        """The codec counts in these, from black, so that any picture runs from 0 to 255."""
        return span_of(self.black, self.white, self.dtype) / 255

    def in_units(self, values: Array) -> Array:
        """As float32, and clipped to black and white."""
        if self.dtype == np.uint8:
            return values.astype(np.float32)
        moved = values.astype(precision_for(self.dtype)).clip(self.black, self.white) - self.black
        return np.asarray(moved / self.unit, np.float32)

    def from_units(self, units: Array) -> Array:
        """The inverse of `in_units`. It may overwrite `units`."""
        values = units.astype(precision_for(self.dtype), copy=False)
        if self.dtype != np.uint8:
            values = (values * self.unit + self.black).clip(self.black, self.white)
        return stored_as(self.dtype, values)

    def pack(self) -> bytes:
        numbers = self.width, self.height, self.channels, self.planes, _CODES[self.dtype]
        start = _START.pack(MAGIC, VERSION, LAYOUTS.index(self.layout), *numbers)
        if self.dtype == np.uint8:
            return start
        return start + _RANGES[VERSION].pack(self.black, self.white)


def _check(header: Header) -> None:
    check_size(header.width, header.height)
    if not (header.planes in (1, 3) and header.planes <= header.channels <= 4):
        raise damaged("impossible channels")
    lowest, highest = type_range(header.dtype)
    is_in_type = max(lowest, -LARGEST_SCALE) <= header.black <= header.white
    is_in_type &= header.white <= min(highest, LARGEST_SCALE)
    if not is_in_type or header.unit < SMALLEST_SCALE**2:
        raise damaged("an impossible range of values")


def read_header(data: bytes) -> tuple[Header, int]:
    """The header that `data` starts with, and its length."""
    data = data[:LONGEST_HEADER].ljust(LONGEST_HEADER, b"\0")
    _, version, layout, width, height, channels, planes, code = _START.unpack_from(data)
    if version > VERSION:
        raise SvdimgError(f"format version {version} needs a newer svdimg; this reads {VERSION}")
    if version not in _RANGES or layout >= len(LAYOUTS) or code not in _TYPES:
        raise damaged("an unknown version, layout or type")
    dtype, length = _TYPES[code], _START.size
    if dtype != np.uint8 or version == 1:
        length += _RANGES[version].size
    black, white = (
        (0, 255) if dtype == np.uint8 else _RANGES[version].unpack_from(data, _START.size)
    )
    header = Header(LAYOUTS[layout], width, height, channels, planes, dtype, black, white, version)
    _check(header)
    return header, length
