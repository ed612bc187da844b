"""NumPy's `.npy` files, which never hold pickles here."""

import io
import math
from typing import IO

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.io.images.opened import Opened
from svdimg.io.source import stream_size
from svdimg.pixels.bare_arrays import frame_axis_count, to_array
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import as_samples, is_display_type

MAGIC = np.lib.format.MAGIC_PREFIX


def open_npy(stream: IO[bytes]) -> Opened:
    size, npy = stream_size(stream), np.lib.format
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    dtype_read = as_samples(np.zeros(0, dtype)).dtype
    if len(shape) < 2:
        raise SvdimgError(f"an image has at least two axes, and this array's shape is {shape}")
    *lengths, height, width = shape[: frame_axis_count(shape) + 2]
    axes, start = "Q" * len(lengths), stream.tell()

    def load() -> Picture:
        if math.prod(shape) * dtype.itemsize > size - start:
            raise SvdimgError("damaged image: the array is cut short")
        stream.seek(0)
        values = np.ascontiguousarray(npy.read_array(stream, allow_pickle=False))
        return Picture(as_samples(values), axes=axes)

    return Opened(
        width, height, load, axes, tuple(lengths), is_display_type(dtype_read), is_array=True
    )


def encode_npy(picture: Picture) -> bytes:
    np.save(buffer := io.BytesIO(), np.asarray(to_array(picture)), allow_pickle=False)
    return buffer.getvalue()
