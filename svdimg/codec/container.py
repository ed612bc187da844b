"""The container of a `.svd` file, which is everything but the layout's payload.

A file is a header, tagged sections and a checksum. One section is the payload. The others are zlib
streams of what a lossy layout does not code: alpha, metadata, a plain background, and the values
that must come back exactly.
"""

import math
import struct
import zlib
from dataclasses import astuple, dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import IO

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.background import MAX_COLOURS, SQUARE_SIDE, Background
from svdimg.codec.header import MAGIC, Header, damaged, read_header
from svdimg.errors import SvdimgError
from svdimg.image.colour import colour_from_planes, join_alpha
from svdimg.image.dtypes import full_value
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture, avoiding
from svdimg.io.source import stream_size

MAX_METADATA_BYTES = 2**24  # in one block, once it is inflated
MAX_PAYLOAD_BYTES = 2**32 - 1  # as a section's length has four bytes

_SECTION_START = struct.Struct("<BI")  # the tag, and the length of the body
CHECKSUM = struct.Struct("<I")


class _Tag(IntEnum):
    """The tags of the sections that are not metadata."""

    PAYLOAD = 0
    ALPHA = 1
    EXACT_MASK = 64
    EXACT_VALUES = 65
    BACKGROUND_COLOURS = 66
    BACKGROUND_LABELS = 67


# One for each field of `Metadata`, in order.
_METADATA_TAGS = range(2, 2 + len(fields(Metadata)))
_KNOWN_TAGS = {*_Tag, *_METADATA_TAGS}


@dataclass(frozen=True, eq=False)
class Container:
    """A `.svd` file without its payload."""

    header: Header
    metadata: Metadata
    sections: dict[int, bytes]  # by tag, and still deflated

    def with_background(self, background: Background) -> "Container":
        """Return a copy that also stores a plain `background`."""
        sections = dict(self.sections)
        sections[_Tag.BACKGROUND_COLOURS] = _deflate_array(background.colours)
        sections[_Tag.BACKGROUND_LABELS] = _deflate_array(background.labels)
        return replace(self, sections=sections)

    def pack(self, payload: bytes) -> bytes:
        """Return the bytes of the whole file that holds `payload`."""
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise SvdimgError("its data is above the limit of 4 GiB for a .svd file")
        parts = [self.header.pack()]
        for tag, body in (*self.sections.items(), (_Tag.PAYLOAD, payload)):
            parts += [_SECTION_START.pack(tag, len(body)), body]
        data = b"".join(parts)
        return data + CHECKSUM.pack(zlib.crc32(data))

    def assemble_picture(self, planes: Array) -> Picture:
        """Return the picture of a lossy layout's decoded `planes` (H, W, C), which it may change.

        This adds the background, the exact values, alpha and the metadata.
        """
        if _Tag.BACKGROUND_LABELS in self.sections:
            self._read_background().paint(planes)
        colour = colour_from_planes(planes, self.header.channels)
        # A value that happens to decode to the no-data value must not be taken for a gap.
        colour = avoiding(self.metadata.no_data_as(self.header.dtype), colour)
        if self.sections.get(_Tag.EXACT_MASK):
            colour = self._with_exact_values(colour)
        return Picture(join_alpha(colour, self._alpha), self.metadata)

    def _read_array(self, tag: int, count: int, dtype: np.dtype) -> Array:
        """Inflate the section `tag`, which must hold exactly `count` values of `dtype`."""
        length = count * dtype.itemsize
        data = _inflate(self.sections.get(tag, b""), length)
        if len(data) != length:
            raise damaged("a section is too short")
        return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype, copy=False)

    @cached_property
    def _alpha(self) -> Array | None:
        """Return the alpha channel (H, W), or None if the picture has none."""
        dtype = self.header.dtype
        size = self.header.size
        if self.header.channels in (1, 3):
            return None
        if _Tag.ALPHA not in self.sections:
            return np.full(size, full_value(dtype), dtype)
        # Each row is stored as the difference of its bit patterns from those of the row above.
        differences = self._read_array(_Tag.ALPHA, math.prod(size), bit_pattern_type(dtype))
        return differences.reshape(size).cumsum(axis=0, dtype=differences.dtype).view(dtype)

    def _read_background(self) -> Background:
        """Inflate the two sections of the plain background."""
        header = self.header
        rows = math.ceil(header.height / SQUARE_SIDE)
        columns = math.ceil(header.width / SQUARE_SIDE)
        labels = self._read_array(_Tag.BACKGROUND_LABELS, rows * columns, np.dtype(np.uint8))
        count = int(labels.max())
        if count > MAX_COLOURS:
            raise damaged("its background has too many colours")
        colours = self._read_array(_Tag.BACKGROUND_COLOURS, count * header.planes, header.dtype)
        return Background(colours.reshape(count, header.planes), labels.reshape(rows, columns))

    def _with_exact_values(self, colour: Array) -> Array:
        """Return a copy of the `colour` channels with the exactly stored values put back."""
        bits = self._read_array(_Tag.EXACT_MASK, math.ceil(colour.size / 8), np.dtype(np.uint8))
        mask = np.unpackbits(bits, count=colour.size).view(bool).reshape(colour.shape)
        count = int(np.count_nonzero(mask))
        colour = colour.copy()
        colour[mask] = self._read_array(_Tag.EXACT_VALUES, count, self.header.dtype)
        return colour


def bit_pattern_type(dtype: np.dtype) -> np.dtype:
    """Return the unsigned type that is as wide as `dtype`.

    Differences of values that are viewed as this type wrap around, and so are exact even for
    floats.
    """
    return np.dtype(f"u{dtype.itemsize}")


def _deflate_array(values: Array) -> bytes:
    """Return `values` as a zlib stream of little-endian numbers."""
    return zlib.compress(values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes())


def _inflate(stream: bytes, max_length: int) -> bytes:
    """Inflate a zlib `stream`, and stop with an error if it holds over `max_length` bytes."""
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(stream, max_length + 1)
    except zlib.error as error:
        raise damaged("a section does not inflate") from error
    if len(data) > max_length or not inflater.eof:
        raise damaged("a section has the wrong length")
    return data


def _exact_mask(picture: Picture, header: Header) -> Array | None:
    """Return a mask of the colour values to store exactly, or None if there are none.

    These are the missing values, and the outliers that lie beyond the header's range.
    """
    # The header's range then covers every value, so there are no outliers.
    if picture.dtype == np.uint8 or picture.full_range == (header.black, header.white):
        return picture.missing
    is_outlier: Array = (picture.colour < header.black) | (picture.colour > header.white)
    if picture.unseen is not None:
        is_outlier &= ~picture.unseen
    if not is_outlier.any():
        return picture.missing
    return is_outlier if picture.missing is None else is_outlier | picture.missing


def _metadata_sections(metadata: Metadata) -> dict[int, bytes]:
    """Return the deflated blocks of `metadata` that are not empty, by tag."""
    blocks = astuple(metadata)
    if max(len(block) for block in blocks) > MAX_METADATA_BYTES:
        raise SvdimgError("a block of its metadata is above the limit of 16 MiB")
    tagged = zip(_METADATA_TAGS, blocks, strict=True)
    return {tag: zlib.compress(block) for tag, block in tagged if block}


def _header_for(picture: Picture, layout: str, planes: int, black: float, white: float) -> Header:
    """Return a header with the size, the channels and the type of `picture`."""
    return Header(
        layout=layout,
        width=picture.width,
        height=picture.height,
        channels=picture.channels,
        planes=planes,
        dtype=picture.dtype,
        black=black,
        white=white,
    )


def exact_container(picture: Picture, layout: str, metadata: Metadata) -> Container:
    """Return the container for an exact layout, whose payload holds alpha and gaps itself."""
    planes = 1 if picture.channels < 3 else 3
    # The range means nothing in these layouts, but must be a valid one.
    white = 255 if picture.dtype == np.uint8 else 1
    header = _header_for(picture, layout, planes, black=0, white=white)
    return Container(header, metadata, _metadata_sections(metadata))


def container_for(
    picture: Picture,
    layout: str,
    coded: Picture | None = None,
    *,
    value_range: tuple[float, float] | None = None,
) -> Container:
    """Return the container for a lossy `layout`, with all of `picture` but its colour planes.

    Those are the planes of `coded`, if that is given. Values outside `value_range` are stored
    exactly, so that the layout need not waste its range on them. By default they are those far
    outside the range in use.
    """
    coded = coded or picture
    if picture.dtype == np.uint8 or value_range is None:
        value_range = coded.range_less_outliers
    black, white = value_range
    header = _header_for(picture, layout, coded.planes.shape[2], black, white)
    sections = _metadata_sections(picture.metadata)
    if picture.alpha is not None and (picture.alpha != full_value(picture.dtype)).any():
        bits = picture.alpha.view(bit_pattern_type(picture.dtype))
        sections[_Tag.ALPHA] = _deflate_array(np.diff(bits, axis=0, prepend=bits.dtype.type(0)))
    mask = _exact_mask(coded, header)
    if mask is not None:
        sections[_Tag.EXACT_MASK] = _deflate_array(np.packbits(mask))
        sections[_Tag.EXACT_VALUES] = _deflate_array(picture.colour[mask])
    return Container(header, picture.metadata, sections)


def _read_sections(data: bytes, start: int, end: int) -> dict[int, bytes]:
    """Return the bodies of the sections that fill `data[start:end]`, by tag."""
    sections: dict[int, bytes] = {}
    position = start
    while position + _SECTION_START.size <= end:
        tag, length = _SECTION_START.unpack_from(data, position)
        if tag in sections or tag not in _KNOWN_TAGS:
            raise damaged("an unknown or repeated section")
        position += _SECTION_START.size
        sections[tag] = data[position : position + length]
        position += length
    if position != end or _Tag.PAYLOAD not in sections:
        raise damaged("its sections do not add up")
    return sections


def _read_metadata(sections: dict[int, bytes]) -> Metadata:
    """Inflate the metadata among a file's `sections`."""
    blocks = []
    for tag in _METADATA_TAGS:
        stream = sections.get(tag)
        blocks.append(_inflate(stream, MAX_METADATA_BYTES) if stream else b"")
    return Metadata(*blocks)


def read_container(stream: IO[bytes], header_length: int) -> bytes:
    """Read a file's start up to the checksum after its payload, which is its last section."""
    end = header_length
    seen_tags = set()
    while _Tag.PAYLOAD not in seen_tags:
        stream.seek(end)
        section_start = stream.read(_SECTION_START.size)
        if len(section_start) < _SECTION_START.size:
            raise damaged("it is cut short")
        tag, length = _SECTION_START.unpack(section_start)
        if tag in seen_tags:
            raise damaged("an unknown or repeated section")
        seen_tags.add(tag)
        end += _SECTION_START.size + length
    stream.seek(0)
    return stream.read(min(end + CHECKSUM.size, stream_size(stream)))


def unpack(data: bytes) -> tuple[Container, bytes]:
    """Check the bytes of a `.svd` file, and split them into the container and the payload.

    Nothing the size of the picture is allocated.
    """
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise SvdimgError("not a .svd file, or damaged at its start")
    end = len(data) - CHECKSUM.size
    if end <= len(MAGIC):
        raise damaged("it is cut short")
    if CHECKSUM.unpack_from(data, end)[0] != zlib.crc32(memoryview(data)[:end]):
        raise damaged("the checksum is wrong, so it was changed or cut short")
    header, header_length = read_header(data)
    sections = _read_sections(data, header_length, end)
    payload = sections.pop(_Tag.PAYLOAD)
    return Container(header, _read_metadata(sections), sections), payload
