"""Reading, writing and comparing images."""

import os
from pathlib import Path

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.targets import MaxSize
from svdimg.compression.decompress import Decompressed
from svdimg.errors import SvdimgError, errors_name_file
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
from svdimg.io.convert import convert_for_format
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.formats.pillow import PillowImage
from svdimg.io.originals.kinds import KINDS
from svdimg.io.output import write_files
from svdimg.io.size_limit import check_sized, encode_within
from svdimg.io.write import encode_image

IMAGE_EXTENSIONS = tuple(IMAGE_FORMATS)
ORIGINAL_EXTENSIONS = tuple(extension for kind in KINDS for extension in kind.extensions)


def image_file(
    picture: Picture, extension: str | None, max_size: int | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes, and notices of what they could not hold: by default PNG, or else TIFF."""
    extension = extension or natural_extension(picture.dtype, picture.metadata)
    if extension not in IMAGE_FORMATS:
        raise SvdimgError(f"the extension must be one of {', '.join(IMAGE_FORMATS)}")
    if max_size is None or picture.axes:  # which these formats refuse
        return encode_image(picture, extension)
    held = convert_for_format(picture, IMAGE_FORMATS[extension])
    return encode_within(held.picture, IMAGE_FORMATS[extension], max_size), held.notices


def decompressed_file(
    result: Decompressed, extension: str, max_size: int | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes and notices. An image file that was stored as it was comes back so."""
    own_file = result.own_file(extension)
    if own_file and (max_size is None or len(own_file) <= max_size):
        return own_file, ()
    if extension in ORIGINAL_EXTENSIONS and extension not in IMAGE_FORMATS:
        raise SvdimgError(f".{extension} is written only for a file that was stored as one")
    data, notices = image_file(result.picture, extension, max_size)
    return data, result.picture.notices + notices


def check_max_size(extension: str, max_size: int | None) -> None:
    """Refuse a `max_size` that is no size, or is for a type of file that has no quality."""
    if max_size is not None:
        MaxSize(max_size)
        check_sized(extension)


def _to_write(image: ImageLike) -> Picture:
    if is_path(image) or isinstance(image, PillowImage):
        return read_picture(image)  # which leaves out where it was taken
    if not is_bare_array(image):
        return picture_in_memory(image)
    shape = as_array(image).shape  # type: ignore[arg-type]
    return picture_in_memory(image, axes="Q" * frame_axis_count(shape))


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
    picture, extension = _to_write(image), Path(path).suffix[1:].lower() or "none"
    with errors_name_file(path):
        check_max_size(extension, max_size)
        if isinstance(image, Decompressed):
            data, notices = decompressed_file(image, extension, max_size)
        else:
            data, notices = image_file(picture, extension, max_size)
    write_files({os.fspath(path): data}, force=True)
    warn_of(os.fspath(path), notices)
