"""Reads and writes NumPy's `.npy` files, without pickles."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, Literal

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import (
    frame_axis_count,
    in_array_order,
    in_picture_order,
    to_array,
    with_axis_first,
)
from svdimg.image.dtypes import as_samples, is_display_type
from svdimg.image.picture import Picture, check_size
from svdimg.image.stacks import LazyStack, blank_pixels
from svdimg.io.faults import damaged_image
from svdimg.io.opened import Opened
from svdimg.io.source import stream_size

_CHANNELS_WITH_ALPHA = (2, 4)
_MAPPED_BYTES = 2**27  # of a long stack's file, that may be in memory at a time


def may_have_alpha(dtype: np.dtype) -> bool:
    """Return whether the last of two or four channels of this type is alpha, and not a band."""
    return bool(dtype == np.uint8)


@dataclass(frozen=True)
class _StoredArray:
    """The place and the form of an array in an open file."""

    file: Any
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype
    order: Literal["C", "F"] = "C"

    @property
    def byte_count(self) -> int:
        """Return the length of all the values."""
        return math.prod(self.shape) * self.dtype.itemsize

    def pieces(
        self, template: Picture, images: slice, mode: Literal["r", "r+"]
    ) -> Iterator[tuple[Array, tuple[Any, ...], slice]]:
        """Yield `(mapped, index, rows)` for each few rows of the `images`.

        `mapped` is a memory map of the file, with its axes ordered as in the stack `template`:
        (..., H, W[, C]). `mapped[index]` is those `rows` of the images, (images, rows, W[, C]).

        Where frames are not the first axis, an image is spread over the whole file. So the file is
        mapped anew for each few rows, which lets the system take back the pages that were touched.
        """
        leading = np.unravel_index(np.arange(images.start, images.stop), template.lengths)
        for rows in spans(template.height, template.height * _MAPPED_BYTES // self.byte_count):
            mapped = np.memmap(self.file, self.dtype, mode, self.offset, self.shape, self.order)
            yield in_picture_order(mapped, template), (*leading, rows), rows


def _read_header(stream: IO[bytes]) -> _StoredArray:
    """Read the header of the array in `stream`."""
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(stream)
    return _StoredArray(stream, stream.tell(), shape, dtype, "F" if is_fortran else "C")


def _blank_picture(stored: _StoredArray, axis: int | None) -> Picture:
    """Return a picture with the shape, type and axes of the array, and with blank pixels.

    With an `axis`, it is a stack of frames or bands along that axis.
    """
    shape = stored.shape
    dtype = as_samples(np.zeros(0, stored.dtype)).dtype
    if len(shape) < 2:
        raise SvdimgError(f"an image has at least two axes, and this array's shape is {shape}")

    leading_count = frame_axis_count(shape)
    if axis is not None:
        shape, axis = with_axis_first(shape, axis)
        leading_count = max(frame_axis_count(shape), 1)
    height, width, *channel_axis = shape[leading_count:]
    check_size(width, height)
    channels = math.prod(channel_axis)
    has_bands = channels in _CHANNELS_WITH_ALPHA and not may_have_alpha(dtype)
    axes = "Q" * leading_count + ("S" if has_bands else "")
    array = blank_pixels(stored.shape, dtype)
    picture = Picture(array, axes=axes, has_bands_last=has_bands, array_axis=axis or 0)
    return replace(picture, pixels=in_picture_order(array, picture))


def _check_complete(stored: _StoredArray) -> None:
    """Refuse a file that is too short for its values, before any memory is allocated for them."""
    if stored.offset + stored.byte_count > stream_size(stored.file):
        raise damaged_image("the array is cut short")


def _read_whole(stored: _StoredArray, template: Picture) -> Picture:
    """Read all the values into a picture like `template`."""
    _check_complete(stored)
    stored.file.seek(0)
    values = np.lib.format.read_array(stored.file, allow_pickle=False)
    pixels = np.ascontiguousarray(in_picture_order(values, template))
    return replace(template, pixels=as_samples(pixels))


def _open_lazily(stored: _StoredArray, template: Picture) -> LazyStack:
    """Return a stack like `template`, to be read from a memory map of the file."""
    _check_complete(stored)

    def read(images: slice) -> Array:
        """Read some images."""
        pixels = np.empty((images.stop - images.start, *template.frame_shape), stored.dtype)
        for mapped, index, rows in stored.pieces(template, images, "r"):
            pixels[:, rows] = mapped[index]
        return as_samples(pixels)

    return LazyStack(template, read)


def open_npy(stream: IO[bytes], axis: int | None = None) -> Opened:
    """Check an array's header, and return it as a picture or a stack that is not yet read.

    With an `axis`, it is a stack of frames or bands along that axis.
    """
    stored = _read_header(stream)
    template = _blank_picture(stored, axis)
    can_map = not isinstance(stream, io.BytesIO)
    return Opened(
        width=template.width,
        height=template.height,
        decode=partial(_read_whole, stored, template),
        axes=template.axes,
        lengths=template.lengths,
        fits_png=is_display_type(template.dtype),
        fits_tiff=not (template.array_axis or template.has_bands_last),
        is_array=True,
        open_lazily=partial(_open_lazily, stored, template) if can_map else None,
    )


def encode_npy(picture: Picture) -> bytes:
    """Return a `.npy` file of the picture's values."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(to_array(picture)), allow_pickle=False)
    return buffer.getvalue()


def write_long_npy(stack: LazyStack, file: IO[bytes]) -> None:
    """Write the values of `stack` to an empty `file`, a few images at a time."""
    template = stack.template
    shape = in_array_order(template.pixels, template).shape
    header = {"descr": template.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    parts = (np.asarray(to_array(part)) for part in stack.parts("writing"))
    # The images then follow one another in the file, and can simply be appended.
    if not (template.array_axis or template.has_bands_last):
        for pixels in parts:
            file.write(np.ascontiguousarray(pixels).data)
        return

    stored = _StoredArray(file, file.tell(), shape, template.dtype)
    # Zeros claim the space first, since a full disk under a map would kill the process.
    for piece in spans(stored.byte_count, _MAPPED_BYTES):
        file.write(bytes(piece.stop - piece.start))
    file.flush()
    done = 0
    for pixels in parts:
        images = slice(done, done + len(pixels))
        for mapped, index, rows in stored.pieces(template, images, "r+"):
            mapped[index] = pixels[:, rows]
        done = images.stop
