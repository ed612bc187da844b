"""The stack layout: an index, and then each group of frames as a `.svd` file of its own.

The index is the payload of an ordinary container, which has the stack's metadata. It and each
group have their own checksum, so one group can be read, or be damaged, without the others.
"""

import io
import math
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.progress import unreported
from svdimg.codec.container import CHECKSUM, Container, exact_container, unpack
from svdimg.codec.header import damaged
from svdimg.codec.lossless import decode_lossless
from svdimg.codec.modes.decoder import decode_group
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture, check_size
from svdimg.image.stacks import LazyStack, blank_pixels, sample_axis

# The number of leading axes, whether bands come last in an array, and where its frames lie.
_ARRANGEMENT = struct.Struct("<B?B")
_AXIS = struct.Struct("<cI")  # its letter and its length
_GROUP = struct.Struct("<II")  # its images and its bytes
_MAX_AXES = 16
_MAX_VALUES = 2**56  # even blank pixels need a size in bytes that numpy can count
_COPIED_BYTES = 2**24  # at a time
_MAX_NAMED_RANGES = 4  # of frames, in a message

# Opens the file anew for each read, so that a result can outlive the call that made it.
Opener: TypeAlias = Callable[[], AbstractContextManager[IO[bytes]]]


def _pack_index(template: Picture, groups: Sequence[tuple[int, int]]) -> bytes:
    """Return the start of a stack's file. Each of `groups` is its number of images and of bytes.

    `template` gives the stack's axes, shape, type and metadata. Its pixels are not used.
    """
    if len(template.axes) > _MAX_AXES:
        raise SvdimgError(f"it has more than {_MAX_AXES} axes besides those of a frame")
    parts = [_ARRANGEMENT.pack(len(template.axes), template.has_bands_last, template.array_axis)]
    for letter, length in zip(template.axes, template.lengths, strict=True):
        parts.append(_AXIS.pack(letter.encode(), length))
    parts += [_GROUP.pack(*group) for group in groups]
    return exact_container(template, "stack", template.metadata).pack(b"".join(parts))


def _pieces(stream: IO[bytes], length: int) -> Iterator[bytes]:
    """Yield the first `length` bytes of `stream`, a few megabytes at a time."""
    stream.seek(0)
    for start in range(0, length, _COPIED_BYTES):
        yield stream.read(min(_COPIED_BYTES, length - start))


def _read_template(container: Container, payload: bytes) -> tuple[Picture, bytes]:
    """Return the stack that an index describes, with blank pixels, and the rest of the index."""
    header = container.header
    start = payload[: _ARRANGEMENT.size].ljust(_ARRANGEMENT.size, b"\0")
    axis_count, has_bands_last, array_axis = _ARRANGEMENT.unpack(start)
    end = _ARRANGEMENT.size + axis_count * _AXIS.size
    if not 1 <= axis_count <= _MAX_AXES or len(payload) <= end:
        raise damaged("its index is cut short")
    letters, lengths = zip(*_AXIS.iter_unpack(payload[_ARRANGEMENT.size : end]), strict=True)
    axes = b"".join(letters)
    frame_shape = header.size if header.channels == 1 else (*header.size, header.channels)
    shape = (*lengths, *frame_shape)
    is_possible = axes.isalpha() and 0 < math.prod(shape) < _MAX_VALUES and array_axis < len(shape)
    if not is_possible or (has_bands_last and header.channels > 1):  # bands are always gray
        raise damaged("its axes are impossible")
    template = Picture(
        blank_pixels(shape, header.dtype),
        container.metadata,
        axes.decode(),
        has_bands_last=has_bands_last,
        array_axis=array_axis,
    )
    return template, payload[end:]


def _ranges_text(ranges: Iterable[range]) -> str:
    """Format rising ranges of frames as "1-250, 501-750", counted from 1. Neighbours are joined."""
    joined: list[range] = []
    for part in ranges:
        if joined and part.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, part.stop))
        elif part:
            joined.append(part)
    texts = [f"{part.start + 1}-{part.stop}" for part in joined[:_MAX_NAMED_RANGES]]
    return ", ".join(texts) + (" and more" if len(joined) > _MAX_NAMED_RANGES else "")


@dataclass(frozen=True)
class _Group:
    """Where a group lies: among the stack's images, and among the file's bytes."""

    images: range
    offset: int
    length: int


class StackReader:
    """Reads the groups of a stack's file as they are needed."""

    def __init__(self, container: Container, payload: bytes, start: int, opener: Opener) -> None:
        """Read the index in `payload`. The groups lie from `start` in the file of `opener`."""
        self.template, entries = _read_template(container, payload)
        self._opener = opener
        self._groups: list[_Group] = []
        if len(entries) % _GROUP.size:
            raise damaged("its index is cut short")
        image_count = 0
        for images, length in _GROUP.iter_unpack(entries):
            check_size(container.header.width, container.header.height * images)
            self._groups.append(_Group(range(image_count, image_count + images), start, length))
            image_count += images
            start += length
        if image_count != math.prod(self.template.lengths):
            raise damaged("its groups do not make up its frames")
        self._end = start
        self._axis = sample_axis(self.template.axes)
        self.frame_count = self.template.lengths[self._axis]
        self._depth = math.prod(self.template.lengths[self._axis + 1 :])  # the images of a frame
        self._decoded: dict[_Group, Array] = {}  # it never holds more than one

    def _frames_of(self, group: _Group) -> range:
        """Return the frames, counted from 0, of which `group` holds some image."""
        first = group.images[0] // self._depth
        last = group.images[-1] // self._depth
        # Where another axis comes before that of the frames, their numbers start again.
        # A group that crosses such a restart is taken to touch every frame.
        if first // self.frame_count != last // self.frame_count:
            return range(self.frame_count)
        return range(first % self.frame_count, last % self.frame_count + 1)

    def _unpack(self, group: _Group) -> tuple[Container, bytes]:
        """Read and check the file of one group, and return its container and its payload."""
        with self._opener() as stream:
            stream.seek(group.offset)
            data = stream.read(group.length)
        container, payload = unpack(data)
        header = container.header
        template = self.template
        size = (template.height * len(group.images), template.width)
        expected = (size, template.channels, template.dtype)
        is_group = header.layout in ("modes", "lossless")
        if not is_group or (header.size, header.channels, header.dtype) != expected:
            raise damaged("a group is not a part of its stack")
        return container, payload

    def _is_whole(self, group: _Group) -> bool:
        """Return whether `group` is all there, with the right checksum."""
        try:
            self._unpack(group)
        except SvdimgError:
            return False
        return True

    def _damage_error(self) -> SvdimgError:
        """Return the error that names the frames of all damaged groups, and those that remain."""
        lost = [self._frames_of(group) for group in self._groups if not self._is_whole(group)]
        lost.sort(key=lambda frames: frames.start)
        remaining = []
        next_frame = 0
        # The empty range at the end collects the frames after the last damaged group.
        for frames in (*lost, range(self.frame_count, self.frame_count)):
            remaining.append(range(next_frame, frames.start))
            next_frame = max(next_frame, frames.stop)
        cause = f"frames {_ranges_text(lost)} were changed or cut off"
        if any(remaining):
            cause += f"; `frames` still decodes {_ranges_text(remaining)}"
        return damaged(cause)

    def _check(self, frames: range) -> None:
        """Raise an error if a group that holds one of `frames` is damaged. Nothing is decoded."""
        for group in self._groups:
            held = self._frames_of(group)
            is_needed = held.start < frames.stop and frames.start < held.stop
            if is_needed and not self._is_whole(group):
                raise self._damage_error()

    def check_whole_file(self) -> None:
        """Raise an error if any byte of the file has changed."""
        with self._opener() as stream:
            checksum = 0
            for piece in _pieces(stream, min(self._end, stream.seek(0, io.SEEK_END))):
                checksum = zlib.crc32(piece, checksum)
            is_right = stream.read(CHECKSUM.size + 1) == CHECKSUM.pack(checksum)
        self._check(range(self.frame_count))
        if not is_right:
            raise damaged("its last bytes were changed, though all its frames can be decoded")

    def _images_of(self, group: _Group) -> Array:
        """Decode a group as (images, H, W[, C]). The last one is kept, for the next read."""
        if group not in self._decoded:
            self._decoded.clear()  # frees it before the next is made
            container, payload = self._unpack(group)
            decode = decode_group if container.header.layout == "modes" else decode_lossless
            with unreported():
                pixels = decode(container, payload).pixels
            self._decoded[group] = pixels.reshape(-1, *self.template.frame_shape)
        return self._decoded[group]

    def _read(self, numbers: Array) -> Array:
        """Return the images with these rising `numbers`, as (images, H, W[, C])."""
        images = np.empty((len(numbers), *self.template.frame_shape), self.template.dtype)
        for group in self._groups:
            first, stop = np.searchsorted(numbers, [group.images.start, group.images.stop])
            if first < stop:
                within = numbers[first:stop] - group.images.start
                # The indices are in range. "clip" only spares numpy a buffered copy of `out`.
                self._images_of(group).take(within, axis=0, out=images[first:stop], mode="clip")
        return images

    def select(self, frames: range) -> LazyStack:
        """Return the stack of some consecutive `frames`, counted from 0, not yet decoded.

        The checksums of their groups are checked first.
        """
        self._check(frames)
        shape = list(self.template.pixels.shape)
        shape[self._axis] = len(frames)
        template = replace(self.template, pixels=blank_pixels(tuple(shape), self.template.dtype))

        def read(images: slice) -> Array:
            """Decode some images of the selection."""
            # With axes such as (Z, T), the chosen frames are a separate run of images for each Z.
            # Find each image's run and its place there, and from those its number in the file.
            run, place = np.divmod(np.arange(images.start, images.stop), len(frames) * self._depth)
            return self._read((run * self.frame_count + frames.start) * self._depth + place)

        return LazyStack(template, read)


class StackWriter:
    """Collects the groups of a stack, and then writes its file."""

    def __init__(self, template: Picture, group_count: int, buffer: IO[bytes]) -> None:
        """Start the file of a stack like `template`, whose groups wait in the empty `buffer`."""
        self._template = template
        self._buffer = buffer
        self._entries: list[tuple[int, int]] = []  # each group's number of images and of bytes
        # The size of the file so far. That of the index depends only on the number of groups.
        self.byte_count = len(_pack_index(template, [(0, 0)] * group_count)) + CHECKSUM.size

    def add_group(self, image_count: int, data: bytes) -> None:
        """Append `data`, the `.svd` file of the next `image_count` images."""
        self._buffer.write(data)
        self._entries.append((image_count, len(data)))
        self.byte_count += len(data)

    @cached_property
    def _index(self) -> bytes:
        """Return the start of the file, once every group has been added."""
        return _pack_index(self._template, self._entries)

    def write(self, file: IO[bytes]) -> None:
        """Write the index, the groups, and the checksum of all that."""
        file.write(self._index)
        checksum = zlib.crc32(self._index)
        for piece in _pieces(self._buffer, self._buffer.seek(0, io.SEEK_END)):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        file.write(CHECKSUM.pack(checksum))

    def decode(self) -> Picture:
        """Return the whole stack that the file decodes to."""
        container, payload = unpack(self._index)
        reader = StackReader(container, payload, start=0, opener=lambda: nullcontext(self._buffer))
        return reader.select(range(reader.frame_count)).whole()
