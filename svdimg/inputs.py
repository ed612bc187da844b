"""Whatever a user passes as an image becomes a picture here."""

import io
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg._shared.choices import MetadataPolicy, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.header import MAGIC
from svdimg.codec.original import read_original
from svdimg.codec.svd_file import decode_svd, read_svd
from svdimg.errors import errors_name_file
from svdimg.image.bare_arrays import checked, from_array, to_array
from svdimg.image.picture import Picture
from svdimg.image.profiles import in_srgb
from svdimg.io.faults import decoding
from svdimg.io.formats.capabilities import natural_extension
from svdimg.io.formats.pillow_images import PillowImage, from_pillow
from svdimg.io.metadata.policy import under_policy
from svdimg.io.opened import Opened
from svdimg.io.read import (
    as_single_image,
    check_single,
    decode_single_image,
    in_gray,
    open_image_file,
    with_fitting_profile,
)
from svdimg.io.results import ImageResult
from svdimg.io.source import open_source, starts_with, stream_size

AnyPath: TypeAlias = str | os.PathLike[str]
ImageLike: TypeAlias = AnyPath | PillowImage | Picture | ImageResult | ArrayLike

DEFAULT_METADATA: MetadataPolicy = "safe"


@dataclass(frozen=True, eq=False)
class Input:
    """An image that a user passed, and the file that it came from, if any."""

    picture: Picture  # under the policy, and gray if that was asked for
    as_read: Picture  # before either
    policy: MetadataPolicy
    path: str | None = None
    byte_count: int | None = None
    content: Callable[[], bytes] = bytes  # reads the file; empty unless `as_read` is all from it

    @property
    def is_made_gray(self) -> bool:
        """Whether `picture` is the gray version of a colour picture."""
        return self.picture.channels < self.as_read.channels

    @property
    def name(self) -> str:
        return os.path.basename(self.path) if self.path else "the image"


def is_path(value: object) -> TypeGuard[AnyPath]:
    return isinstance(value, str | os.PathLike)


def is_bare_array(image: ImageLike) -> bool:
    return not (is_path(image) or isinstance(image, PillowImage | Picture | ImageResult))


def are_alike_arrays(images: Sequence[ImageLike]) -> bool:
    """Whether they are bare, and of one type, so that they can simply be stacked."""
    types = {getattr(image, "dtype", None) for image in images}
    return all(map(is_bare_array, images)) and len(types) < 2


def picture_in_memory(image: ImageLike, axes: str = "") -> Picture:
    """`axes` are those of a bare array."""
    if isinstance(image, ImageResult):
        return image.picture
    if isinstance(image, Picture):
        return checked(image)
    if isinstance(image, PillowImage):
        with decoding():
            return with_fitting_profile(checked(from_pillow(image)))
    return from_array(image, axes)  # type: ignore[arg-type]


def file_behind(image: ImageLike) -> ImageLike:
    """The path of a Pillow image that has only been opened, since Pillow would cut deep values."""
    if not isinstance(image, PillowImage) or not getattr(image, "tile", None):
        return image
    path = os.fsdecode(getattr(image, "filename", ""))
    # A draft asks for a JPEG at a smaller scale, or in gray.
    is_as_saved = image.tell() == 0 and not getattr(image, "decoderconfig", None)
    # The name may lead to another file by now, or to none.
    with suppress(OSError, AttributeError):
        if is_as_saved and os.path.samestat(os.stat(path), os.fstat(image.fp.fileno())):  # type: ignore[attr-defined]
            return path
    return image


def _under(policy: MetadataPolicy, as_read: Picture) -> Input:
    """Return an input of `as_read` with only the metadata that `policy` allows."""
    if not as_read.metadata.names:
        return Input(as_read, as_read, policy)
    picture = replace(as_read, metadata=under_policy(as_read.metadata, policy))
    return Input(picture, as_read, policy)


def _read(image: ImageLike, policy: MetadataPolicy) -> Input:
    """Read one image, of any kind that the library takes."""
    if isinstance(image, PillowImage) and not getattr(image, "is_animated", False):
        image = file_behind(image)
    if is_path(image):
        with open_source(path := os.fspath(image)) as stream:
            size = stream_size(stream)
            content = stream.getvalue if isinstance(stream, io.BytesIO) else Path(path).read_bytes
            found = _under(policy, decode_image(stream, "all"))
            return replace(found, path=path, byte_count=size, content=content)
    picture = picture_in_memory(image)
    if not isinstance(image, PillowImage):
        check_single(picture.axes, len(picture.strip) // picture.height)
        return _under(policy, replace(picture, pixels=picture.strip, axes=""))
    found = _under(policy, as_single_image(picture, "all"))
    path = os.fsdecode(getattr(image, "filename", ""))
    if not os.path.isfile(path):
        return found
    return replace(found, path=path, byte_count=os.path.getsize(path))


@contextmanager
def open_input(
    image: ImageLike, gray: bool = False, metadata: MetadataPolicy = DEFAULT_METADATA
) -> Iterator[Input]:
    """One image. Any failure inside the block names its file."""
    check_choice("metadata", metadata, MetadataPolicy)
    found = _read(image, metadata)
    with errors_name_file(found.path):
        yield replace(found, picture=in_gray(found.picture)) if gray else found


def open_image(stream: IO[bytes], enough: int | None = None) -> Opened:
    """With `enough`, a JPEG may be read at a reduced scale with sides that long."""
    if not starts_with(stream, MAGIC):
        return open_image_file(stream, enough)
    shell, payload = read_svd(stream)
    header = shell.header
    if header.layout == "original":
        fits_png = open_image_file(io.BytesIO(read_original(header, payload).data)).fits_png
    else:
        fits_png = natural_extension(header.dtype, shell.metadata) == "png"
    return Opened(
        header.width,
        header.height,
        lambda: decode_svd(shell, payload)[0],
        fits_png=fits_png,
        is_array=True,
    )


def decode_image(stream: IO[bytes], policy: MetadataPolicy, enough: int | None = None) -> Picture:
    return decode_single_image(open_image(stream, enough), policy)


def warn_of(name: str, notices: tuple[str, ...]) -> None:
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
    with open_input(image, gray, metadata) as found:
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
    with open_input(path, gray) as found:
        picture = in_srgb(stored := found.picture)
    may_be_measured = stored.dtype == np.uint16 and stored.channels < 3 and not gray
    if may_be_measured and not np.array_equal(picture.pixels, stored.pixels):
        picture = picture.noting("its gamma or profile was applied; read_picture keeps the numbers")
    warn_of(found.name, picture.notices)
    return to_array(picture)
