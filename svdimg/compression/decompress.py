"""Gets the picture of a `.svd` file back."""

from __future__ import annotations

import io
import os
import zlib
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.svd_file import decode_svd, read_stack_index, read_svd, stored_rank
from svdimg.compression.result import Compressed
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.image.stacks import frame_count, sample_axis
from svdimg.inputs import AnyPath, is_path
from svdimg.io.file_types import IMAGE_TYPES, extensions_of
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.io.results import ImageOrStackResult
from svdimg.io.safe_writer import Content
from svdimg.io.source import open_source, stream_size
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank

if TYPE_CHECKING:
    from svdimg.codec.stack_file import Opener, StackReader

# One frame, or the first and the last of several. They are counted from 1.
Frames: TypeAlias = int | tuple[int, int]
# The entries of an ImageJ or OME calibration that have an item for each image, or each channel.
_PER_IMAGE_KEYS = ("Labels",)
_PER_CHANNEL_KEYS = ("Channel", "LUTs", "Ranges")

# The formats that svdimg cannot encode, and writes only by giving back a stored file.
STORED_ONLY_EXTENSIONS = tuple(
    extension
    for kind in IMAGE_TYPES
    for extension in kind.extensions
    if extension not in IMAGE_FORMATS
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Decompressed(ImageOrStackResult):
    """The `pixels` of a `.svd` file, and as `picture` the same with their metadata.

    A long stack is decoded only when one of those is asked for. `write_image` writes it without
    ever holding all of it in memory.

    Attributes
    ----------
    template : Picture
        The decoded picture. For a stack that is too long to be decoded at once, it has only the
        shape, type and metadata, and its pixels are zeros that take no space.
    layout : str
        "whole", "patch", "modes", "stack", "lossless" or "original".
    rank : int or None
        The number of terms that were decoded, in the whole layout.
    input_bytes : int
        The size of the `.svd` file.
    original_data : bytes
        The image file that was stored, in the original layout.
    """

    layout: str
    input_bytes: int
    rank: int | None = None
    original_data: bytes = b""
    _original_checksum: int = 0  # of the pixels that `original_data` shows

    def _can_write_original(self, extension: str, max_size: int | None) -> bool:
        """Return whether a stored image file suits the arguments and still shows `pixels`."""
        if not self.original_data:
            return False
        if extension and extension not in extensions_of(self.original_data):
            return False
        if max_size is not None and len(self.original_data) > max_size:
            return False
        return _checksum(self.picture) == self._original_checksum

    def encode(
        self, extension: str, max_size: int | None = None
    ) -> tuple[Content, tuple[str, ...]]:
        """Return an image file of the result, and notices. A stored file comes back as it was."""
        if self._can_write_original(extension, max_size):
            return self.original_data, ()
        if extension in STORED_ONLY_EXTENSIONS:
            raise SvdimgError(f".{extension} is written only for a file that was stored as one")
        content, notices = super().encode(extension, max_size)
        return content, self.template.notices + notices


def _checksum(picture: Picture) -> int:
    """Return a number that changes when a caller changes the pixels of `picture`."""
    return zlib.crc32(np.ascontiguousarray(picture.pixels).data)


def _frame_range(frames: Frames | None, count: int) -> range:
    """Return the `frames` that a user asked for of a stack of `count`, as a range from 0."""
    if frames is None:
        return range(count)
    ends = frames if isinstance(frames, tuple | list) else (frames, frames)
    if len(ends) != 2 or not all(isinstance(end, Integral) for end in ends):
        raise SvdimgError(f"`frames` must be a whole number, or a first and a last, not {frames}")
    first, last = ends
    if not 1 <= first <= last <= count:
        asked = f"{first}" if first == last else f"{first}-{last}"
        raise SvdimgError(f"`frames` must lie within 1-{count}, not {asked}")
    return range(first - 1, last)


def _as_selection(picture: Picture, count: int) -> Picture:
    """Return some frames of a stack of `count`, without the tags that list all of them."""
    if frame_count(picture) == count:
        return picture
    is_of_channels = picture.axes[sample_axis(picture.axes)] == "C"
    keys = (*_PER_IMAGE_KEYS, *(_PER_CHANNEL_KEYS if is_of_channels else ()))
    return replace(picture, metadata=picture.metadata.without_calibration(*keys))


def _decode_stack(reader: StackReader, frames: Frames | None, input_bytes: int) -> Decompressed:
    """Decode some `frames` of a file in the stack layout, or prepare to if they are many."""
    stack = reader.select(_frame_range(frames, reader.frame_count))
    stack = replace(stack, template=_as_selection(stack.template, reader.frame_count))
    if stack.is_long:
        return Decompressed(
            stack.template, long_stack=stack, layout="stack", input_bytes=input_bytes
        )
    return Decompressed(stack.whole(), layout="stack", input_bytes=input_bytes)


def _decode(
    stream: IO[bytes], opener: Opener, rule: Rank | None, frames: Frames | None
) -> Decompressed:
    """Decode the `.svd` file in `stream`: all of it, the terms that `rule` keeps, or some `frames`.

    `opener` opens the same file again, for a long stack that is decoded later.
    """
    input_bytes = stream_size(stream)
    container, payload = read_svd(stream)
    layout = container.header.layout
    # With a rule, a stack goes on to `decode_svd`, which says that it has no one rank.
    if layout == "stack" and rule is None:
        reader = read_stack_index(container, payload, stream, opener)
        return _decode_stack(reader, frames, input_bytes)

    rank = stored_rank(container, payload)
    picture, original_data = decode_svd(container, payload, rule.count if rule else None)
    if frames is not None:
        if not picture.axes:
            raise SvdimgError("it holds one image, and `frames` is for a stack")
        count = frame_count(picture)
        pixels = picture.pixels.take(_frame_range(frames, count), sample_axis(picture.axes))
        picture = _as_selection(replace(picture, pixels=pixels), count)
        original_data = b""  # the stored file has all the frames, and not just these
    # With writable pixels, a caller's change to the result's `pixels` shows in its `picture`.
    picture = replace(picture, pixels=np.require(picture.pixels, requirements="W"))
    notices: tuple[str, ...] = ()
    if rule is not None and rank is not None:
        notices = rank_notices(rule, rank)
        rank = min(rule.count, rank)
    return Decompressed(
        template=picture,
        layout=layout,
        input_bytes=input_bytes,
        rank=rank,
        notices=notices,
        original_data=original_data,
        _original_checksum=_checksum(picture) if original_data else 0,
    )


@with_shared_parameters
def decompress_picture(
    data: bytes | Compressed | AnyPath, *, rank: int | None = None, frames: Frames | None = None
) -> Decompressed:
    """Decode a ``.svd`` file with its profile, rights and units, which `write_image` then keeps.

    Parameters
    ----------
    {decoding}

    Returns
    -------
    Decompressed
        With ``pixels``, ``picture``, ``layout`` and ``rank``.

    Examples
    --------
    >>> back = svdimg.decompress_picture(svdimg.compress("photo.jpg", rank=20))
    >>> back.layout, back.rank
    ('whole', 20)
    """
    rule = None if rank is None else Rank(rank)
    if not is_path(data):
        stream = io.BytesIO(data.data if isinstance(data, Compressed) else data)  # type: ignore[arg-type]
        return _decode(stream, lambda: nullcontext(stream), rule, frames)
    path = os.fspath(data)
    with open_source(path) as file:
        if isinstance(file, io.BytesIO):  # from a pipe, which cannot be opened again
            return _decode(file, lambda: nullcontext(file), rule, frames)
        return _decode(file, partial(open_source, os.path.abspath(path)), rule, frames)


@with_shared_parameters
def decompress(
    data: bytes | Compressed | AnyPath, *, rank: int | None = None, frames: Frames | None = None
) -> Array:
    """Return the pixels of a ``.svd`` file.

    Parameters
    ----------
    {decoding}

    Returns
    -------
    ndarray
        In the type, shape and units that were compressed.

    Examples
    --------
    >>> svdimg.decompress(svdimg.compress("photo.jpg").data).shape
    (400, 600, 3)
    >>> svdimg.decompress(svdimg.compress("faces/s5", psnr=35), frames=(3, 4)).shape
    (2, 112, 92)
    """
    return decompress_picture(data, rank=rank, frames=frames).pixels
