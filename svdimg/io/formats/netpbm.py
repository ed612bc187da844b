"""Reads 16-bit PGM and PPM files, and writes any with the maxval that its picture came with."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.display import rescaled
from svdimg.image.dtypes import full_value, stored_as
from svdimg.image.picture import Picture
from svdimg.io.formats.high_bit_depth import HighBitDepthDecoder

_NUMBER_AFTER_SPACE_OR_COMMENT = rb"(?:\s|#[^\r\n]*[\r\n])+(\d+)"
_HEADER = re.compile(rb"(P[2356])" + 3 * _NUMBER_AFTER_SPACE_OR_COMMENT + rb"\s")
_COMMENT = re.compile(rb"#.*")
_BINARY_MAGIC = (b"P5", b"P6")
_COLOUR_MAGIC = (b"P3", b"P6")
_MAXVAL_8_BITS = 255
_MAXVAL_16_BITS = 65535


@dataclass(frozen=True)
class _Header:
    """What precedes the pixels of a PGM or PPM file, and its `length` in bytes."""

    is_binary: bool
    shape: tuple[int, ...]
    maxval: int
    length: int


def _parse_header(data: bytes) -> _Header | None:
    """Return the header with which `data` starts, or None if it is no PGM or PPM file."""
    match = _HEADER.match(data)
    if not match:
        return None
    magic, width, height, maxval = match.groups()
    size = (int(height), int(width))
    shape = (*size, 3) if magic in _COLOUR_MAGIC else size
    return _Header(magic in _BINARY_MAGIC, shape, int(maxval), match.end())


def stated_maxval(head: bytes) -> bytes:
    """Return the maxval of a file that starts with `head`, as decimal text.

    It is empty if the type of the values says the same.
    """
    header = _parse_header(head)
    if header is None or header.maxval in (_MAXVAL_8_BITS, _MAXVAL_16_BITS):
        return b""
    return b"%d" % header.maxval


def netpbm_decoder(head: bytes) -> HighBitDepthDecoder | None:
    """Return the decoder for a file that starts with `head`, or None if it has 8 bits or fewer."""
    header = _parse_header(head)
    if header is None or header.maxval <= _MAXVAL_8_BITS:
        return None

    def decode(data: bytes) -> Array:
        """Return the numbers that the file `data` holds, unscaled."""
        body = data[header.length :]
        count = math.prod(header.shape)
        if header.is_binary:
            values = np.frombuffer(body, ">u2", count).astype(np.uint16)
        else:
            values = np.array(_COMMENT.sub(b"", body).split()[:count], np.uint16)
        return values.reshape(header.shape)

    return HighBitDepthDecoder(decode)


def holds_only_pixels(data: bytes) -> bool:
    """Return whether `data` is one binary PGM or PPM, with no comment and nothing after it."""
    header = _parse_header(data)
    if header is None or not header.is_binary or b"#" in data[: header.length]:
        return False
    bytes_per_value = 2 if header.maxval > _MAXVAL_8_BITS else 1
    return len(data) == header.length + math.prod(header.shape) * bytes_per_value


def _maxval(picture: Picture) -> int:
    """Return the maxval to write `picture` with."""
    return picture.metadata.maxval_for(picture.dtype) or int(full_value(picture.dtype))


def _stored_values(picture: Picture) -> Array:
    """Return the numbers that a file of `picture` holds, from 0 to its maxval."""
    maxval = _maxval(picture)
    if maxval == picture.white:
        return np.minimum(picture.pixels, maxval)
    return rescaled(picture.pixels, (0, picture.white), (0, maxval), picture.dtype)


def quantise_to_maxval(picture: Picture) -> Picture:
    """Return an 8- or 16-bit `picture` as it will be read back from its PGM or PPM file."""
    maxval = _maxval(picture)
    pixels = _stored_values(picture)
    if maxval != picture.white:
        # In Pillow's order of operations, so that halves are rounded as they are on reading.
        pixels = stored_as(picture.dtype, pixels / maxval * picture.white)
    return replace(picture, pixels=pixels)


def encode_netpbm(picture: Picture) -> bytes:
    """Return a binary PGM or PPM file of an 8- or 16-bit `picture` without alpha."""
    magic = b"P6" if picture.channels > 1 else b"P5"
    header = b"%s\n%d %d\n%d\n" % (magic, picture.width, picture.height, _maxval(picture))
    return header + _stored_values(picture).astype(picture.dtype.newbyteorder(">")).tobytes()
