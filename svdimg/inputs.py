"""Whatever a user passes as an image becomes a picture here."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import IO, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg._shared.choices import MetadataPolicy, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.container import Container
from svdimg.codec.original import read_original
from svdimg.codec.svd_file import decode_svd, read_stack_index, read_svd
from svdimg.errors import errors_name_file
from svdimg.image.bare_arrays import checked, from_array, to_array
from svdimg.image.picture import Picture
from svdimg.image.profiles import in_srgb
from svdimg.image.stacks import LazyStack
from svdimg.io import file_types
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
from svdimg.io.source import open_source, stream_size
from svdimg.io.write import default_extension

AnyPath: TypeAlias = str | os.PathLike[str]
ImageLike: TypeAlias = AnyPath | PillowImage | Picture | ImageResult | ArrayLike

DEFAULT_METADATA: MetadataPolicy = "safe"


@dataclass(frozen=True, eq=False)
class Input:
    """An image that a user passed, and the file that it came from, if any."""

    picture: Picture  # with only the metadata that `policy` allows, and gray if that was asked for
    as_read: Picture  # with all its metadata and colours
    policy: MetadataPolicy
    path: str | None = None
    byte_count: int | None = None
    # Reads the file's bytes. They are empty unless `as_read` is the file's picture, unchanged.
    content: Callable[[], bytes] = bytes
    file_type: file_types.FileType | None = None
    # A stack's images. If it is not in memory, the two pictures above have blank pixels.
    stack: LazyStack | None = None

    def made_gray(self) -> "Input":
        """Return the input with its picture, and any stack, converted to gray."""
        if self.stack is None:
            return replace(self, picture=in_gray(self.picture))
        stack = self.stack.converted(in_gray)
        return replace(self, picture=stack.template, stack=stack)

    @property
    def is_made_gray(self) -> bool:
        """Return whether `picture` is the gray version of a colour picture."""
        return self.picture.channels < self.as_read.channels

    @property
    def name(self) -> str:
        """Return what titles and warnings call the image."""
        return os.path.basename(self.path) if self.path else "the image"


def is_path(value: object) -> TypeGuard[AnyPath]:
    """Return whether `value` is the name of a file or a folder."""
    return isinstance(value, str | os.PathLike)


def is_bare_array(image: ImageLike) -> bool:
    """Return whether `image` is only numbers, such as an array or a list, with no metadata."""
    return not (is_path(image) or isinstance(image, PillowImage | Picture | ImageResult))


def are_alike_arrays(images: Sequence[ImageLike]) -> bool:
    """Return whether `images` are all bare arrays of one type, which can simply be stacked."""
    types = {getattr(image, "dtype", None) for image in images}
    return all(map(is_bare_array, images)) and len(types) < 2


def picture_in_memory(image: ImageLike, axes: str = "") -> Picture:
    """Return any `image` but a path as a checked picture. A bare array gets the leading `axes`."""
    if isinstance(image, ImageResult):
        return image.picture
    if isinstance(image, Picture):
        return checked(image)
    if isinstance(image, PillowImage):
        with decoding():
            return with_fitting_profile(checked(from_pillow(image)))
    return from_array(image, axes)  # type: ignore[arg-type]


def file_behind(image: ImageLike) -> ImageLike:
    """Return the path of a Pillow image that is opened but not yet loaded, or else `image` itself.

    Reading the file is better, since Pillow would cut deep colour to 8 bits.
    """
    is_unloaded = isinstance(image, PillowImage) and getattr(image, "tile", None)
    if not is_unloaded:
        return image
    opened: Any = image
    # Pillow's `draft` sets `decoderconfig`, to ask for a JPEG at a smaller scale or in gray.
    if opened.tell() != 0 or getattr(opened, "decoderconfig", None):
        return image
    path = os.fsdecode(getattr(opened, "filename", ""))
    # The name may lead to another file by now, or to none.
    with suppress(OSError, AttributeError):
        if os.path.samestat(os.stat(path), os.fstat(opened.fp.fileno())):
            return path
    return image


def input_under_policy(as_read: Picture, policy: MetadataPolicy) -> Input:
    """Return an input of `as_read` with only the metadata that `policy` allows."""
    if not as_read.metadata.names:
        return Input(as_read, as_read, policy)
    picture = replace(as_read, metadata=under_policy(as_read.metadata, policy))
    return Input(picture, as_read, policy)


def with_file(found: Input, stream: IO[bytes], path: str) -> Input:
    """Return `found` as read from the file at `path`. Its `stream` must stay open for `content`."""

    def content() -> bytes:
        """Read the whole file."""
        stream.seek(0)
        return stream.read()

    position = stream.tell()
    size = stream_size(stream)
    file_type = file_types.sniff(stream)
    stream.seek(position)
    return replace(found, path=path, byte_count=size, content=content, file_type=file_type)


def _read_in_memory(image: ImageLike, policy: MetadataPolicy) -> Input:
    """Read one image, of any kind but a path."""
    picture = picture_in_memory(image)
    if not isinstance(image, PillowImage):
        check_single(picture.axes, len(picture.strip) // picture.height)
        return input_under_policy(replace(picture, pixels=picture.strip, axes=""), policy)
    found = input_under_policy(as_single_image(picture, "all"), policy)
    # A Pillow image may know its file, which gives a name and a size to report.
    path = os.fsdecode(getattr(image, "filename", ""))
    if not os.path.isfile(path):
        return found
    return replace(found, path=path, byte_count=os.path.getsize(path))


@contextmanager
def open_input(
    image: ImageLike, gray: bool = False, metadata: MetadataPolicy = DEFAULT_METADATA
) -> Iterator[Input]:
    """Read one image of any kind, and yield it. Any failure inside the block names its file."""
    check_choice("metadata", metadata, MetadataPolicy)
    # Its file has the full bit depth. But an animation stands for the one frame that it is at.
    if isinstance(image, PillowImage) and not getattr(image, "is_animated", False):
        image = file_behind(image)
    with ExitStack() as contexts:
        if is_path(image):
            path = os.fspath(image)
            stream = contexts.enter_context(open_source(path))
            as_read = decode_image(stream, "all")
            found = with_file(input_under_policy(as_read, metadata), stream, path)
        else:
            found = _read_in_memory(image, metadata)
            contexts.enter_context(errors_name_file(found.path))
        yield found.made_gray() if gray else found


def open_image(stream: IO[bytes], min_side: int | None = None) -> Opened:
    """Check the header of the image or the `.svd` file in `stream`, and return it, not yet decoded.

    With `min_side`, a JPEG may be decoded at a reduced scale that leaves both sides that long.
    """
    if file_types.sniff(stream) is not file_types.SVD:
        return open_image_file(stream, min_side)
    container, payload = read_svd(stream)
    header = container.header
    if header.layout == "stack":
        return _open_stack_file(container, payload, stream)
    opened = Opened(
        width=header.width,
        height=header.height,
        decode=lambda: decode_svd(container, payload)[0],
        fits_png=natural_extension(header.dtype, container.metadata) == "png",
        is_array=True,
    )
    if header.layout != "original":
        return opened
    # The file wraps an image file, whose own header tells whether it is a stack.
    inner = read_original(header, payload).open()
    return replace(
        opened,
        axes=inner.axes,
        lengths=inner.lengths,
        fits_png=inner.fits_png,
        fits_tiff=inner.fits_tiff,
    )


def _open_stack_file(container: Container, index: bytes, stream: IO[bytes]) -> Opened:
    """Return a `.svd` file in the stack layout, whose `stream` is just after its `index`."""
    reader = read_stack_index(container, index, stream)
    template = reader.template
    frames = range(reader.frame_count)
    return Opened(
        width=template.width,
        height=template.height,
        decode=lambda: reader.select(frames).whole(),
        axes=template.axes,
        lengths=template.lengths,
        fits_png=False,
        fits_tiff=default_extension(template) == "tif",
        is_array=True,
        open_lazily=lambda: reader.select(frames),
    )


def decode_image(stream: IO[bytes], policy: MetadataPolicy, min_side: int | None = None) -> Picture:
    """Decode the one image in `stream`, with the metadata that `policy` allows."""
    return decode_single_image(open_image(stream, min_side), policy)


def warn_of(name: str, notices: tuple[str, ...]) -> None:
    """Issue `notices` about the file `name` as warnings, where a result has no place for them."""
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
        stored = found.picture
        picture = in_srgb(stored)
    # 16-bit gray is often data, whose user should know that the numbers were changed.
    may_be_measured = stored.dtype == np.uint16 and stored.channels < 3 and not gray
    if may_be_measured and not np.array_equal(picture.pixels, stored.pixels):
        picture = picture.noting("its gamma or profile was applied; read_picture keeps the numbers")
    warn_of(found.name, picture.notices)
    return to_array(picture)
