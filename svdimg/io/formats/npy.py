"""Reads and writes NumPy's `.npy` files, without pickles."""

import io
import math
from typing import IO

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import frame_axis_count, to_array
from svdimg.image.dtypes import as_samples, is_display_type
from svdimg.image.picture import Picture
from svdimg.io.opened import Opened
from svdimg.io.source import stream_size

_CHANNELS_WITH_ALPHA = (2, 4)


def may_have_alpha(dtype: np.dtype) -> bool:
    """Return whether the last of two or four channels of this type is alpha, and not a band."""
    return bool(dtype == np.uint8)


def _read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Return the array's shape and type, and leave `stream` at its first value."""
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    return shape, dtype


def open_npy(stream: IO[bytes]) -> Opened:
    """Check an array's header, and return it as a picture or a stack that is not yet read."""
    file_size = stream_size(stream)
    shape, dtype = _read_header(stream)
    value_bytes = file_size - stream.tell()
    fits_png = is_display_type(as_samples(np.zeros(0, dtype)).dtype)
    if len(shape) < 2:
        raise SvdimgError(f"an image has at least two axes, and this array's shape is {shape}")
    leading_count = frame_axis_count(shape)
    lengths = shape[:leading_count]
    height, width, *channel_axis = shape[leading_count:]
    channels = math.prod(channel_axis)
    # The letters are tifffile's: Q for an axis of unknown meaning, and S for bands.
    axes = "Q" * leading_count
    has_bands = channels in _CHANNELS_WITH_ALPHA and not may_have_alpha(dtype)
    if has_bands:
        axes += "S"
        lengths += (channels,)

    def decode() -> Picture:
        """Read the values, with any bands in front of the rows."""
        if math.prod(shape) * dtype.itemsize > value_bytes:
            raise SvdimgError("damaged image: the array is cut short")
        stream.seek(0)
        values = np.lib.format.read_array(stream, allow_pickle=False)
        pixels = np.ascontiguousarray(np.moveaxis(values, -1, -3) if has_bands else values)
        return Picture(as_samples(pixels), axes=axes, has_bands_last=has_bands)

    return Opened(width, height, decode, axes, lengths, fits_png, is_array=True)


def encode_npy(picture: Picture) -> bytes:
    """Return a `.npy` file of the picture's values."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(to_array(picture)), allow_pickle=False)
    return buffer.getvalue()
