"""The header of a `.svd` file: its layout, and the picture's size, type and range of values."""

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
# A layout's code is its index.
LAYOUTS = ("whole", "patch", "lossless", "original", "modes", "stack")

# A type's code is its bits, plus 1 if it is signed, or 2 if it is a float.
_TYPE_OF_CODE: dict[int, np.dtype] = {
    8: np.dtype(np.uint8),
    9: np.dtype(np.int8),
    16: np.dtype(np.uint16),
    17: np.dtype(np.int16),
    18: np.dtype(np.float16),
    32: np.dtype(np.uint32),
    33: np.dtype(np.int32),
    34: np.dtype(np.float32),
    64: np.dtype(np.uint64),
    65: np.dtype(np.int64),
    66: np.dtype(np.float64),
}
_CODE_OF_TYPE = {dtype: code for code, dtype in _TYPE_OF_CODE.items()}

# The magic, version, layout, width, height, channels, planes and type.
_FIXED_FIELDS = struct.Struct("<4sBBIIBBB")
# Black and white, by version.
_RANGE_FIELDS = {1: struct.Struct("<HH"), 2: struct.Struct("<dd"), 3: struct.Struct("<dd")}
MAX_HEADER_BYTES = _FIXED_FIELDS.size + _RANGE_FIELDS[VERSION].size


def damaged(cause: str) -> SvdimgError:
    """Return the error to raise for a `.svd` file that breaks the format."""
    return SvdimgError(f"damaged .svd file: {cause}")


@dataclass(frozen=True)
class Header:
    """What a `.svd` file says about its picture before any of it is decoded."""

    layout: str
    width: int
    height: int
    channels: int  # of the picture, with alpha
    planes: int  # of colour that are coded: 1 or 3
    dtype: np.dtype
    black: float  # the lowest value that is coded
    white: float  # the highest
    version: int = VERSION

    @property
    def size(self) -> tuple[int, int]:
        """Return the height and the width, in that order."""
        return self.height, self.width

    @property
    def unit(self) -> float:
        """Return a 255th of the range, in which the codec counts so that all types look alike."""
        return span_of(self.black, self.white, self.dtype) / 255

    def to_units(self, values: Array) -> Array:
        """Return pixel `values` as float32, clipped and scaled so that black is 0 and white 255."""
        if self.dtype == np.uint8:
            return values.astype(np.float32)
        precision = precision_for(self.dtype)
        above_black = values.astype(precision).clip(self.black, self.white) - self.black
        return np.asarray(above_black / self.unit, np.float32)

    def from_units(self, units: Array) -> Array:
        """Return the pixel values of `units`, which run from 0 to 255 and may be overwritten."""
        values = units.astype(precision_for(self.dtype), copy=False)
        if self.dtype != np.uint8:
            values = (values * self.unit + self.black).clip(self.black, self.white)
        return stored_as(self.dtype, values)

    def pack(self) -> bytes:
        """Return the header's bytes, in the current version of the format."""
        fixed_fields = _FIXED_FIELDS.pack(
            MAGIC,
            VERSION,
            LAYOUTS.index(self.layout),
            self.width,
            self.height,
            self.channels,
            self.planes,
            _CODE_OF_TYPE[self.dtype],
        )
        if self.dtype == np.uint8:
            return fixed_fields
        return fixed_fields + _RANGE_FIELDS[VERSION].pack(self.black, self.white)


def _check_header(header: Header) -> None:
    """Raise an error if a header's size is above the limit, or its other fields are impossible."""
    check_size(header.width, header.height)
    if not (header.planes in (1, 3) and header.planes <= header.channels <= 4):
        raise damaged("impossible channels")
    type_min, type_max = type_range(header.dtype)
    lowest = max(type_min, -LARGEST_SCALE)
    highest = min(type_max, LARGEST_SCALE)
    if not lowest <= header.black <= header.white <= highest or header.unit < SMALLEST_SCALE**2:
        raise damaged("an impossible range of values")


def claims_layout(data: bytes, layout: str) -> bool:
    """Return whether the unchecked header that `data` starts with is of that `layout`."""
    _, _, code, *_ = _FIXED_FIELDS.unpack_from(data.ljust(_FIXED_FIELDS.size, b"\0"))
    return bool(code == LAYOUTS.index(layout))


def claimed_length(data: bytes) -> int:
    """Return the length of the unchecked header of the current version that `data` starts with."""
    *_, type_code = _FIXED_FIELDS.unpack_from(data.ljust(_FIXED_FIELDS.size, b"\0"))
    has_range = type_code != _CODE_OF_TYPE[np.dtype(np.uint8)]
    return MAX_HEADER_BYTES if has_range else _FIXED_FIELDS.size


def read_header(data: bytes) -> tuple[Header, int]:
    """Return the checked header that `data` starts with, and its length in bytes."""
    data = data[:MAX_HEADER_BYTES].ljust(MAX_HEADER_BYTES, b"\0")
    _, version, layout, width, height, channels, planes, type_code = _FIXED_FIELDS.unpack_from(data)
    if version > VERSION:
        raise SvdimgError(f"format version {version} needs a newer svdimg; this reads {VERSION}")
    if version not in _RANGE_FIELDS or layout >= len(LAYOUTS) or type_code not in _TYPE_OF_CODE:
        raise damaged("an unknown version, layout or type")
    dtype = _TYPE_OF_CODE[type_code]

    # The range of 8 bits is always 0 to 255, and only version 1 stores it.
    black = 0
    white = 255
    length = _FIXED_FIELDS.size
    if dtype != np.uint8:
        black, white = _RANGE_FIELDS[version].unpack_from(data, _FIXED_FIELDS.size)
    if dtype != np.uint8 or version == 1:
        length += _RANGE_FIELDS[version].size
    header = Header(
        layout=LAYOUTS[layout],
        width=width,
        height=height,
        channels=channels,
        planes=planes,
        dtype=dtype,
        black=black,
        white=white,
        version=version,
    )
    _check_header(header)
    return header, length
