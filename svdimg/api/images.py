"""Reading, writing and comparing images."""

import math
import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from svdimg.api.compression import Decompressed
from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import (
    DEFAULT_METADATA,
    AnyPath,
    ImageLike,
    is_bare_array,
    is_path,
    picture_in_memory,
    taking,
)
from svdimg.arrays import Array
from svdimg.choices import MetadataPolicy
from svdimg.codec.targets import MaxSize
from svdimg.errors import SvdimgError, blaming
from svdimg.io.images.budget import check_sized, encode_within
from svdimg.io.images.formats import IMAGE_FORMATS, natural_extension
from svdimg.io.images.holding import hold
from svdimg.io.images.originals.kinds import KINDS
from svdimg.io.images.pillow_reader import PillowImage
from svdimg.io.images.profiles import in_srgb
from svdimg.io.images.writer import encode_image
from svdimg.io.output import write_files
from svdimg.pixels.bare_arrays import as_array, frame_axis_count, to_array
from svdimg.pixels.metrics import decibels, squared_error
from svdimg.pixels.picture import MAX_PIXELS as MAX_PIXELS
from svdimg.pixels.picture import Picture

IMAGE_EXTENSIONS = tuple(IMAGE_FORMATS)
ORIGINAL_EXTENSIONS = tuple(extension for kind in KINDS for extension in kind.extensions)


def _warn(name: str, notices: tuple[str, ...]) -> None:
    """For the functions whose result has no place for notices."""
    for notice in notices:
        warnings.warn(f"{name}: {notice}", stacklevel=3)


@with_shared_parameters
def read_picture(
    image: ImageLike, *, gray: bool = False, metadata: MetadataPolicy = DEFAULT_METADATA
) -> Picture:
    """Read an image as the commands do: its true values, upright, with its profile and units.

    Parameters
    ----------
    {image}
    {gray}
    {metadata}

    Returns
    -------
    Picture
        Every function takes it, and `write_image` writes all that it holds.

    Examples
    --------
    >>> svdimg.read_picture("photo.jpg")
    <Picture: 600x400, RGB, uint8>
    """
    with taking(image, gray, metadata) as found:
        return found.picture


@with_shared_parameters
def read_image(path: ImageLike, *, gray: bool = False) -> Array:
    """Read an image's values, upright, and in sRGB since an array carries no profile.

    Parameters
    ----------
    path : path or Pillow image
    {gray}

    Returns
    -------
    ndarray
        In the file's own type and units. What is missing is NaN, or among integers is masked.
        A warning names whatever could not be kept.

    Examples
    --------
    >>> svdimg.read_image("photo.jpg", gray=True).shape
    (400, 600)
    """
    with taking(path, gray) as found:
        picture = in_srgb(stored := found.picture)
    may_be_measured = stored.dtype == np.uint16 and stored.channels < 3 and not gray
    if may_be_measured and not np.array_equal(picture.pixels, stored.pixels):
        picture = picture.noting("its gamma or profile was applied; read_picture keeps the numbers")
    _warn(found.name, picture.notices)
    return to_array(picture)


def image_file(
    picture: Picture, extension: str | None, max_size: int | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes, and notices of what they could not hold: by default PNG, or else TIFF."""
    extension = extension or natural_extension(picture.dtype, picture.metadata)
    if extension not in IMAGE_FORMATS:
        raise SvdimgError(f"the extension must be one of {', '.join(IMAGE_FORMATS)}")
    if max_size is None or picture.axes:  # which these formats refuse
        return encode_image(picture, extension)
    held = hold(picture, IMAGE_FORMATS[extension])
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
    with blaming(path):
        check_max_size(extension, max_size)
        if isinstance(image, Decompressed):
            data, notices = decompressed_file(image, extension, max_size)
        else:
            data, notices = image_file(picture, extension, max_size)
    write_files({os.fspath(path): data}, force=True)
    _warn(os.fspath(path), notices)


def _in_colour(picture: Picture) -> Picture:
    channels = [picture.colour] * 3 + ([] if picture.alpha is None else [picture.alpha])
    return replace(picture, pixels=np.dstack(channels))


def psnr(original: ImageLike, other: ImageLike, *, peak: float | None = None) -> float:
    """The peak signal-to-noise ratio, over the colour values that are not missing or transparent.

    Parameters
    ----------
    original, other : path, Pillow image, Picture or array
        Of one shape, and in the same units.
    peak : float, optional
        By default 255 for 8 bits. For other types it is the range that `original` uses, less
        the outermost 0.1% of its values at each end.

    Returns
    -------
    float
        Decibels, or ``inf`` if the images are equal.

    Examples
    --------
    >>> round(svdimg.psnr([[0.0, 0.5]], [[0.1, 0.4]], peak=1), 6)
    20.0
    """
    if peak is not None and not 0 < peak < math.inf:
        raise SvdimgError(f"`peak` must be a number above 0, not {peak}")
    first, second = read_picture(original), read_picture(other)
    # A file with three equal channels was read as gray.
    if first.channels < 3 <= second.channels and not is_bare_array(original):
        first = _in_colour(first)
    if second.channels < 3 <= first.channels and not is_bare_array(other):
        second = _in_colour(second)
    return decibels(squared_error(first, second), peak or first.peak)
