"""A `.svd` file in the terms of Pillow, which has fewer types than svdimg."""

from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.container import unpack
from svdimg.codec.header import MAGIC as MAGIC
from svdimg.codec.lossless import BYTE_MODES
from svdimg.codec.svd_file import metadata_of
from svdimg.image.display import Window
from svdimg.image.picture import Picture
from svdimg.io.write import pillow_info

_DEEP_TYPES = {"I;16": "<u2", "I": "i4", "F": "f4"}


def _mode(dtype: np.dtype, channels: int) -> str:
    if dtype == np.uint8 or channels > 1:
        return BYTE_MODES[channels]
    if dtype == np.uint16:
        return "I;16"
    return "I" if np.can_cast(dtype, np.int32) else "F"


def pillow_header(data: bytes) -> tuple[str, tuple[int, int], dict[str, Any]]:
    """The mode, the size and the info."""
    shell, payload = unpack(data)
    header = shell.header
    mode = _mode(header.dtype, header.channels)
    return mode, (header.width, header.height), pillow_info(metadata_of(shell, payload))


def pillow_pixels(picture: Picture) -> Array:
    """Deep colour becomes 8-bit, as it does when Pillow opens a PNG."""
    if (mode := _mode(picture.dtype, picture.channels)) in _DEEP_TYPES:
        return picture.pixels.astype(_DEEP_TYPES[mode], copy=False)
    return Window.of(picture, picture.range_less_outliers).apply(picture, np.dtype(np.uint8)).pixels
