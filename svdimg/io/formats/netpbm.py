"""PGM and PPM files: their header, and writing them with the maxval that they came with."""

import re
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.display import rescaled
from svdimg.image.dtypes import full_value, stored_as
from svdimg.image.picture import Picture

# Its groups are the kind, the width, the height and the maxval.
HEADER = re.compile(rb"P([2356])" + rb"(?:\s|#[^\r\n]*[\r\n])+(\d+)" * 3 + rb"\s")
_WHOLE_TYPES = (255, 65535)


def stated_maxval(head: bytes) -> bytes:
    """Return the header's maxval as decimal text, or nothing if the type alone says it."""
    header = HEADER.match(head)
    return b"%d" % int(header[4]) if header and int(header[4]) not in _WHOLE_TYPES else b""


def _maxval(picture: Picture) -> int:
    """Return the maxval to write `picture` with."""
    return picture.metadata.maxval_for(picture.dtype) or int(full_value(picture.dtype))


def _levels(picture: Picture) -> Array:
    """Return the numbers that the file holds, from 0 to its maxval."""
    maxval = _maxval(picture)
    if maxval == picture.white:
        return np.minimum(picture.pixels, maxval)
    return rescaled(picture.pixels, (0, picture.white), (0, maxval), picture.dtype)


def within_maxval(picture: Picture) -> Picture:
    """Return an 8- or 16-bit `picture` as it will be read back from its file."""
    maxval = _maxval(picture)
    pixels = _levels(picture)
    if maxval != picture.white:
        # In Pillow's order of operations, so that halves are rounded as they are on reading.
        pixels = stored_as(picture.dtype, pixels / maxval * picture.white)
    return replace(picture, pixels=pixels)


def encode_netpbm(picture: Picture) -> bytes:
    """Return a binary PGM or PPM file of an 8- or 16-bit `picture` without alpha."""
    kind = b"P6" if picture.channels > 1 else b"P5"
    header = b"%s\n%d %d\n%d\n" % (kind, picture.width, picture.height, _maxval(picture))
    return header + _levels(picture).astype(picture.dtype.newbyteorder(">")).tobytes()
