"""Writes whatever a user holds as an image, a result too, to an image file."""

from __future__ import annotations

import os
from pathlib import Path

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.targets import MaxSize
from svdimg.errors import errors_name_file
from svdimg.image.bare_arrays import as_array, frame_axis_count
from svdimg.image.picture import Picture
from svdimg.inputs import (
    AnyPath,
    ImageLike,
    is_bare_array,
    is_path,
    picture_in_memory,
    read_picture,
    warn_of,
)
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.io.formats.pillow_images import PillowImage
from svdimg.io.results import ImageResult
from svdimg.io.safe_writer import write_files
from svdimg.io.size_limit import check_sized
from svdimg.io.write import encode_image

IMAGE_EXTENSIONS = tuple(IMAGE_FORMATS)
_UNKNOWN_AXIS = "Q"  # tifffile's letter for an axis with no stated meaning


def check_max_size(extension: str, max_size: int | None) -> None:
    """Raise an error if `max_size` is no size, or the format `extension` has no quality to set."""
    if max_size is not None:
        MaxSize(max_size)  # which checks the number
        check_sized(extension)


def _picture_to_write(image: ImageLike) -> Picture:
    """Return `image` as a picture. Unlike an input of other functions, an array may be a stack."""
    if is_path(image) or isinstance(image, PillowImage):
        return read_picture(image)  # whose default policy drops the GPS location
    if not is_bare_array(image):
        return picture_in_memory(image)
    shape = as_array(image).shape  # type: ignore[arg-type]
    return picture_in_memory(image, axes=_UNKNOWN_AXIS * frame_axis_count(shape))


@with_shared_parameters
def write_image(path: AnyPath, image: ImageLike, *, max_size: int | None = None) -> None:
    """Write or replace an image file, all or nothing.

    Parameters
    ----------
    path : path
        The extension gives the format. TIFF and ``.npy`` hold any values. Where another
        cannot, a warning says how they were mapped.
    {image}
        A result, such as that of `denoise` or `stack`, brings its profile and units along.
        An array of frames, (N, H, W[, C]), is written as TIFF or ``.npy``. The result of
        `decompress_picture` is written as the very file that was stored, if the extension fits.
    max_size : int, optional
        Write a JPEG, WebP or AVIF at the best quality that stays within this many bytes.

    Returns
    -------
    None

    Examples
    --------
    >>> svdimg.write_image("rank20.png", svdimg.approximate("photo.jpg", rank=20))
    """
    # A result writes itself, since a long stack must not be decoded whole.
    source = image if isinstance(image, ImageResult) else _picture_to_write(image)
    # An empty extension would choose a format by default, where a name without one is an error.
    extension = Path(path).suffix[1:].lower() or "none"
    with errors_name_file(path):
        check_max_size(extension, max_size)
        if isinstance(source, ImageResult):
            data, notices = source.encode(extension, max_size)
        else:
            data, notices = encode_image(source, extension, max_size)
    write_files({os.fspath(path): data}, force=True)
    warn_of(os.fspath(path), notices)
