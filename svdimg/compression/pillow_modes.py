"""Describes a `.svd` file in the terms of Pillow, which has fewer types than svdimg."""

import io
from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import MAGIC
from svdimg.codec.lossless import BYTE_MODES
from svdimg.codec.svd_file import is_stack, metadata_of, read_svd
from svdimg.errors import SvdimgError
from svdimg.image.display import Window
from svdimg.image.picture import Picture
from svdimg.io.formats.pillow_images import pillow_info

# Pillow's gray modes of more than 8 bits, and the numpy type of each.
_HIGH_BIT_DEPTH_TYPES = {"I;16": "<u2", "I": "i4", "F": "f4"}


def is_svd_file(start: bytes) -> bool:
    """Return whether `start`, the first bytes of a file, are those of a `.svd` file."""
    return start.startswith(MAGIC)


def _pillow_mode(dtype: np.dtype, channels: int) -> str:
    """Return the Pillow mode that comes closest to holding `channels` values of `dtype` a pixel."""
    if dtype == np.uint8 or channels > 1:
        return BYTE_MODES[channels]
    if dtype == np.uint16:
        return "I;16"
    return "I" if np.can_cast(dtype, np.int32) else "F"


def pillow_header(data: bytes) -> tuple[str, tuple[int, int], dict[str, Any]]:
    """Return the `mode`, `size` and `info` of a Pillow image of the `.svd` file `data`."""
    container, payload = read_svd(io.BytesIO(data))
    header = container.header
    if is_stack(container, payload):
        raise SvdimgError("it holds a stack of frames, which svdimg.decompress reads")
    mode = _pillow_mode(header.dtype, header.channels)
    return mode, (header.width, header.height), pillow_info(metadata_of(container, payload))


def pillow_pixels(picture: Picture) -> Array:
    """Return the pixels of `picture` in the type of its Pillow mode.

    Colour of more than 8 bits becomes 8-bit, as it does when Pillow opens a PNG.
    """
    mode = _pillow_mode(picture.dtype, picture.channels)
    if mode in _HIGH_BIT_DEPTH_TYPES:
        return picture.pixels.astype(_HIGH_BIT_DEPTH_TYPES[mode], copy=False)
    window = Window.of(picture, picture.range_less_outliers)
    return window.apply(picture, np.dtype(np.uint8)).pixels
