"""Whatever a user passes as an image becomes a picture here."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias, TypeGuard

from numpy.typing import ArrayLike

from svdimg.api.results import Shown
from svdimg.choices import MetadataPolicy, check_choice
from svdimg.errors import blaming
from svdimg.io.images.any_file import decode_image
from svdimg.io.images.metadata import under_policy
from svdimg.io.images.opened import decoding
from svdimg.io.images.pillow_reader import PillowImage, from_pillow
from svdimg.io.images.pillow_reader import take_over_pillow_limits as take_over_pillow_limits
from svdimg.io.images.reader import (
    as_single_image,
    check_single,
    in_gray,
    with_fitting_profile,
)
from svdimg.io.source import open_source, stream_size
from svdimg.pixels.bare_arrays import checked, from_array
from svdimg.pixels.picture import Picture

AnyPath: TypeAlias = str | os.PathLike[str]
ImageLike: TypeAlias = AnyPath | PillowImage | Picture | Shown | ArrayLike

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
    return not (is_path(image) or isinstance(image, PillowImage | Picture | Shown))


def are_alike_arrays(images: Sequence[ImageLike]) -> bool:
    """Whether they are bare, and of one type, so that they can simply be stacked."""
    types = {getattr(image, "dtype", None) for image in images}
    return all(map(is_bare_array, images)) and len(types) < 2


def picture_in_memory(image: ImageLike, axes: str = "") -> Picture:
    """`axes` are those of a bare array."""
    if isinstance(image, Shown):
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
def taking(
    image: ImageLike, gray: bool = False, metadata: MetadataPolicy = DEFAULT_METADATA
) -> Iterator[Input]:
    """One image. Any failure inside the block names its file."""
    check_choice("metadata", metadata, MetadataPolicy)
    found = _read(image, metadata)
    with blaming(found.path):
        yield replace(found, picture=in_gray(found.picture)) if gray else found
