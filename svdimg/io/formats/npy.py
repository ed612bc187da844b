"""NumPy's `.npy` files, which never hold pickles here."""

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

MAGIC = np.lib.format.MAGIC_PREFIX
_CHANNELS_WITH_ALPHA = (2, 4)


def may_have_alpha(dtype: np.dtype) -> bool:
    """Return whether the last of two or four channels is alpha. In measurements it is a band."""
    return bool(dtype == np.uint8)


def open_npy(stream: IO[bytes]) -> Opened:
    """Check an array's header, and return how to read it as a picture or a stack."""
    size, npy = stream_size(stream), np.lib.format
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    dtype_read = as_samples(np.zeros(0, dtype)).dtype
    if len(shape) < 2:
        raise SvdimgError(f"an image has at least two axes, and this array's shape is {shape}")
    *lengths, height, width = shape[: frame_axis_count(shape) + 2]
    axes = "Q" * len(lengths)
    start = stream.tell()
    channels = math.prod(shape[len(lengths) + 2 :])
    has_bands = channels in _CHANNELS_WITH_ALPHA and not may_have_alpha(dtype)
    if has_bands:
        axes += "S"
        lengths.append(channels)

    def load() -> Picture:
        """Read the values."""
        if math.prod(shape) * dtype.itemsize > size - start:
            raise SvdimgError("damaged image: the array is cut short")
        stream.seek(0)
        values = npy.read_array(stream, allow_pickle=False)
        pixels = np.ascontiguousarray(np.moveaxis(values, -1, -3) if has_bands else values)
        return Picture(as_samples(pixels), axes=axes, has_bands_last=has_bands)

    return Opened(
        width, height, load, axes, tuple(lengths), is_display_type(dtype_read), is_array=True
    )


def encode_npy(picture: Picture) -> bytes:
    np.save(buffer := io.BytesIO(), np.asarray(to_array(picture)), allow_pickle=False)
    return buffer.getvalue()
