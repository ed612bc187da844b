"""All of a `.svd` file but its payload: header, alpha, exact values, metadata and checksum."""

import math
import struct
import zlib
from dataclasses import astuple, dataclass, fields, replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.backdrop import MAX_COLOURS, SIDE, Backdrop
from svdimg.codec.header import MAGIC, Header, damaged, read_header
from svdimg.errors import SvdimgError
from svdimg.image.colour import colour_from_planes, join_alpha
from svdimg.image.dtypes import full_value
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture, avoiding

MAX_METADATA_BYTES = 2**24
MAX_PAYLOAD_BYTES = 2**32 - 1

_SECTION = struct.Struct("<BI")
_CHECKSUM = struct.Struct("<I")
_PAYLOAD, _ALPHA, _FIRST_METADATA = 0, 1, 2
_EXACT_PLACES, _EXACT_VALUES, _BACKDROP_COLOURS, _BACKDROP_OWNERS = range(64, 68)
_METADATA_TAGS = range(_FIRST_METADATA, _FIRST_METADATA + len(fields(Metadata)))
_TAGS = {_PAYLOAD, _ALPHA, *_METADATA_TAGS, *range(_EXACT_PLACES, _BACKDROP_OWNERS + 1)}


def _inflate(packed: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed, most + 1)
    except zlib.error as error:
        raise damaged("a section does not inflate") from error
    if len(data) > most or not inflater.eof:
        raise damaged("a section has the wrong length")
    return data


def _deflate_values(values: Array) -> bytes:
    return zlib.compress(values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes())


def _inflate_values(packed: bytes, count: int, dtype: np.dtype) -> Array:
    data = _inflate(packed, count * dtype.itemsize)
    if len(data) != count * dtype.itemsize:
        raise damaged("a section is too short")
    return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype, copy=False)


def _bit_type(dtype: np.dtype) -> np.dtype:
    """Differences of bit patterns, which wrap around, are exact for every type."""
    return np.dtype(f"u{dtype.itemsize}")


@dataclass(frozen=True, eq=False)
class Container:
    """What surrounds the coded planes. `sections` are packed, and lack the payload."""

    header: Header
    metadata: Metadata
    sections: dict[int, bytes]

    @cached_property
    def alpha(self) -> Array | None:
        dtype, size = self.header.dtype, self.header.size
        if self.header.channels in (1, 3):
            return None
        if _ALPHA not in self.sections:
            return np.full(size, full_value(dtype), dtype)
        changes = _inflate_values(self.sections[_ALPHA], math.prod(size), _bit_type(dtype))
        return changes.reshape(size).cumsum(axis=0, dtype=changes.dtype).view(dtype)

    def _backdrop(self) -> Backdrop:
        header, shape = self.header, tuple(-(-side // SIDE) for side in self.header.size)
        owners = _inflate_values(self.sections[_BACKDROP_OWNERS], math.prod(shape), np.dtype("u1"))
        if (count := int(owners.max())) > MAX_COLOURS:
            raise damaged("its backdrop has too many colours")
        packed = self.sections.get(_BACKDROP_COLOURS, b"")
        colours = _inflate_values(packed, count * header.planes, header.dtype)
        return Backdrop(colours.reshape(count, header.planes), owners.reshape(shape))

    def with_backdrop(self, backdrop: Backdrop) -> "Container":
        colours, owners = _deflate_values(backdrop.colours), _deflate_values(backdrop.owners)
        more = {_BACKDROP_COLOURS: colours, _BACKDROP_OWNERS: owners}
        return replace(self, sections=self.sections | more)

    def around(self, planes: Array) -> Picture:
        """The picture that the decoded `planes` belong to. It may change them."""
        dtype = self.header.dtype
        if _BACKDROP_OWNERS in self.sections:
            self._backdrop().paint(planes)
        colour = colour_from_planes(planes, self.header.channels)
        colour = avoiding(self.metadata.no_data_as(dtype), colour)
        if packed := self.sections.get(_EXACT_PLACES):
            bits = _inflate_values(packed, -(-colour.size // 8), np.dtype(np.uint8))
            places = np.unpackbits(bits, count=colour.size).view(bool).reshape(colour.shape)
            values, count = self.sections.get(_EXACT_VALUES, b""), int(np.count_nonzero(places))
            colour = colour.copy()
            colour[places] = _inflate_values(values, count, dtype)
        return Picture(join_alpha(colour, self.alpha), self.metadata)

    def pack(self, payload: bytes) -> bytes:
        """The whole file."""
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise SvdimgError("its data is above the limit of 4 GiB for a .svd file")
        parts = [self.header.pack()]
        for tag, body in (*self.sections.items(), (_PAYLOAD, payload)):
            parts += [_SECTION.pack(tag, len(body)), body]
        data = b"".join(parts)
        return data + _CHECKSUM.pack(zlib.crc32(data))


def _exact_places(picture: Picture, header: Header) -> Array | None:
    """What is missing, and the outliers that lie beyond the header's range."""
    if picture.dtype == np.uint8 or picture.full_range == (header.black, header.white):
        return picture.missing
    outside: Array = (picture.colour < header.black) | (picture.colour > header.white)
    if picture.unseen is not None:
        outside &= ~picture.unseen
    return outside if picture.missing is None else outside | picture.missing


def _metadata_sections(metadata: Metadata) -> dict[int, bytes]:
    if max(map(len, astuple(metadata))) > MAX_METADATA_BYTES:
        raise SvdimgError("a block of its metadata is above the limit of 16 MiB")
    blocks = zip(_METADATA_TAGS, astuple(metadata), strict=True)
    return {tag: zlib.compress(body) for tag, body in blocks if body}


def bare_container(picture: Picture, layout: str, metadata: Metadata) -> Container:
    """For a payload that holds the whole of `picture`, with its alpha and what is missing."""
    shape = picture.width, picture.height, picture.channels, 1 if picture.channels < 3 else 3
    header = Header(layout, *shape, picture.dtype, 0, 255 if picture.dtype == np.uint8 else 1)
    return Container(header, metadata, _metadata_sections(metadata))


def container_for(picture: Picture, layout: str) -> Container:
    # Factors stand for the true matrix, outliers and all. Patches would waste their range on them.
    is_whole_range = layout == "whole" and picture.dtype != np.uint8
    black, white = picture.full_range if is_whole_range else picture.range_less_outliers
    shape = picture.width, picture.height, picture.channels, picture.planes.shape[2]
    header = Header(layout, *shape, picture.dtype, black, white)
    sections = _metadata_sections(picture.metadata)
    if picture.alpha is not None and (picture.alpha != full_value(picture.dtype)).any():
        bits = picture.alpha.view(_bit_type(picture.dtype))
        sections[_ALPHA] = _deflate_values(np.diff(bits, axis=0, prepend=bits.dtype.type(0)))
    if (places := _exact_places(picture, header)) is not None:
        sections[_EXACT_PLACES] = _deflate_values(np.packbits(places))
        sections[_EXACT_VALUES] = _deflate_values(picture.colour[places])
    return Container(header, picture.metadata, sections)


def _read_sections(data: bytes, at: int, end: int) -> dict[int, bytes]:
    sections: dict[int, bytes] = {}
    while at + _SECTION.size <= end:
        tag, length = _SECTION.unpack_from(data, at)
        if tag in sections or tag not in _TAGS:
            raise damaged("an unknown or repeated section")
        at += _SECTION.size + length
        sections[tag] = data[at - length : at]
    if at != end or _PAYLOAD not in sections:
        raise damaged("its sections do not add up")
    return sections


def unpack(data: bytes) -> tuple[Container, bytes]:
    """Check a file, and split off its payload. Nothing the size of the picture is allocated."""
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise SvdimgError("not a .svd file, or damaged at its start")
    end = len(data) - _CHECKSUM.size
    if end <= len(MAGIC):
        raise damaged("it is cut short")
    if _CHECKSUM.unpack_from(data, end)[0] != zlib.crc32(memoryview(data)[:end]):
        raise damaged("the checksum is wrong, so it was changed or cut short")
    header, length = read_header(data)
    sections = _read_sections(data, length, end)
    blocks = [sections.get(tag) for tag in _METADATA_TAGS]
    metadata = Metadata(*(_inflate(b, MAX_METADATA_BYTES) if b else b"" for b in blocks))
    payload = sections.pop(_PAYLOAD)
    return Container(header, metadata, sections), payload
