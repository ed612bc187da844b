"""The envelope of a `.svd` file: header, sections and checksum."""

import struct
import zlib
from dataclasses import astuple, dataclass, fields

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.pixels.colour import split_alpha
from svdimg.pixels.picture import Metadata, Picture, channel_count, check_size, value_range

MAGIC = b"\x89SVD"
VERSION = 1
LAYOUTS = ("whole", "patch")
MAX_METADATA_BYTES = 2**24

_HEADER = struct.Struct("<4sBBIIBBBHH")
_SECTION = struct.Struct("<BI")
_CHECKSUM = struct.Struct("<I")
_PAYLOAD, _ALPHA, _FIRST_METADATA = 0, 1, 2
_TAG_COUNT = _FIRST_METADATA + len(fields(Metadata))


def damaged(cause: str) -> SvdimgError:
    return SvdimgError(f"damaged .svd file: {cause}")


@dataclass(frozen=True)
class Header:
    layout: str
    width: int
    height: int
    channels: int  # of the picture, with alpha
    planes: int  # that are coded: 1 or 3
    bit_depth: int
    black: int
    white: int

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def peak(self) -> int:
        return max(self.white - self.black, 1)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.bit_depth == 8 else np.uint16)


def header_of(image: Array, layout: str, planes: int) -> Header:
    height, width = image.shape[:2]
    depth = 8 * image.itemsize
    return Header(layout, width, height, channel_count(image), planes, depth, *value_range(image))


@dataclass(frozen=True)
class Container:
    header: Header
    payload: bytes
    metadata: Metadata
    packed_alpha: bytes

    def alpha(self) -> Array | None:
        if self.header.channels in (1, 3):
            return None
        if not self.packed_alpha:
            return np.full(self.header.size, 255, np.uint8)
        count = self.header.width * self.header.height
        changes = np.frombuffer(_inflate(self.packed_alpha, count), np.uint8)
        if len(changes) != count:
            raise damaged("the alpha plane is too short")
        return changes.reshape(self.header.size).cumsum(axis=0, dtype=np.uint8)


def _inflate(packed: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed, most + 1)
    except zlib.error as error:
        raise damaged("a section does not inflate") from error
    if len(data) > most or not inflater.eof:
        raise damaged("a section has the wrong length")
    return data


def _section(tag: int, body: bytes) -> bytes:
    return _SECTION.pack(tag, len(body)) + body


def envelope(header: Header, picture: Picture) -> bytes:
    """Everything that precedes the payload: the header, `picture`'s alpha and its metadata."""
    layout, *numbers = astuple(header)
    parts = [_HEADER.pack(MAGIC, VERSION, LAYOUTS.index(layout), *numbers)]
    alpha = split_alpha(picture.pixels)[1]
    if alpha is not None and alpha.min() < 255:
        changes = np.diff(alpha, axis=0, prepend=np.uint8(0))
        parts.append(_section(_ALPHA, zlib.compress(changes.tobytes())))
    for tag, body in enumerate(astuple(picture.metadata), _FIRST_METADATA):
        if len(body) > MAX_METADATA_BYTES:
            raise SvdimgError("a block of its metadata is above the limit of 16 MiB")
        if body:
            parts.append(_section(tag, zlib.compress(body)))
    return b"".join(parts)


def seal(opening: bytes, payload: bytes) -> bytes:
    """The file made of an `envelope` and a payload."""
    body = opening + _section(_PAYLOAD, payload)
    return body + _CHECKSUM.pack(zlib.crc32(body))


def _read_header(data: bytes) -> Header:
    _, version, layout, *numbers = _HEADER.unpack_from(data)
    if version > VERSION:
        raise SvdimgError(f"format version {version} needs a newer svdimg; this reads {VERSION}")
    if version != VERSION or layout >= len(LAYOUTS):
        raise damaged("unknown version or layout")
    header = Header(LAYOUTS[layout], *numbers)
    check_size(header.width, header.height)
    if header.bit_depth == 16:
        valid = header.channels == header.planes == 1 and header.black <= header.white
    else:
        valid = (header.bit_depth, header.black, header.white) == (8, 0, 255)
        valid &= 1 <= header.channels <= 4 and header.planes in (1, 3)
    if not valid or header.planes > header.channels:
        raise damaged("impossible channels or bit depth")
    return header


def _read_sections(data: bytes) -> dict[int, bytes]:
    sections: dict[int, bytes] = {}
    at, end = _HEADER.size, len(data) - _CHECKSUM.size
    while at + _SECTION.size <= end:
        tag, length = _SECTION.unpack_from(data, at)
        if tag in sections or tag >= _TAG_COUNT:
            raise damaged("an unknown or repeated section")
        at += _SECTION.size + length
        sections[tag] = data[at - length : at]
    if at != end or _PAYLOAD not in sections:
        raise damaged("its sections do not add up")
    return sections


def unseal(data: bytes) -> Container:
    """Check and split a file. Nothing the size of the picture is allocated."""
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise SvdimgError("not a .svd file, or damaged at its start")
    end = len(data) - _CHECKSUM.size
    if end < _HEADER.size:
        raise damaged("it is cut short")
    if _CHECKSUM.unpack_from(data, end)[0] != zlib.crc32(memoryview(data)[:end]):
        raise damaged("the checksum is wrong, so it was changed or cut short")
    header, sections = _read_header(data), _read_sections(data)
    blocks = [sections.get(tag) for tag in range(_FIRST_METADATA, _TAG_COUNT)]
    metadata = Metadata(*(_inflate(b, MAX_METADATA_BYTES) if b else b"" for b in blocks))
    return Container(header, sections[_PAYLOAD], metadata, sections.get(_ALPHA, b""))


def declared_pixels(start: bytes) -> int:
    """What the unchecked first bytes of a file claim, as a guide to the memory that it needs."""
    width, height = _HEADER.unpack_from(start.ljust(_HEADER.size, b"\0"))[3:5]
    return int(width * height)
