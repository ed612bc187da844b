"""An input file's own compressed data, less the metadata that must go.

Each format has a list of the parts that are kept, so that one that nobody thought of cannot leak.
"""

import re
import struct
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
from PIL.ExifTags import Base as Tag

from svdimg.choices import MetadataPolicy
from svdimg.io.images import png
from svdimg.io.images.directories import (
    EXIF,
    EXIF_PREFIX,
    INTEROPERABILITY,
    Directory,
    Field,
    exif_block,
    read_directory,
)
from svdimg.io.images.exif import orientation_of, says_adobe_rgb, xmp_orientation
from svdimg.io.images.rights import RIGHTS_KEYWORDS
from svdimg.pixels.metadata import Metadata

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avif|mif1.{4,16}avif)",
    "HEIC": rb"....ftyp(hei|mif1)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "TIFF": rb"II\*\0|MM\0\*",
}
# Their order gives their numbers in a `.svd` file.
KINDS = tuple(_SIGNATURES)

_RESOLUTION_TAGS = (Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit)
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JFIF, _APP1, _COMMENT, _END_OF_IMAGE = 0xE0, 0xE1, 0xFE, 0xD9
_JPEG_LOOK = {0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_JPEG_METADATA = (_APP1, 0xED, _COMMENT)
_PNG_PICTURE = (b"IHDR", b"PLTE", b"tRNS", b"iCCP", b"sRGB", b"pHYs", *png.COLOUR_CHUNKS.values())
_PNG_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_PICTURE_PARTS = {
    *(b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP"),
    *(b"ftyp", b"meta", b"mdat", b"jP  ", b"jp2h", b"jp2c"),
}
_PICTURE_ITEMS = {b"av01", b"hvc1", b"grid"}
# The tags that lay out a TIFF's pixels, and its resolution and profile.
_TIFF_PICTURE = {*range(254, 260), 262, 266, 273, 274, *range(277, 285), 296, 317, 320}
_TIFF_PICTURE |= {*range(322, 326), 338, 339, 347, *range(529, 533), 34675}


def kind_of(data: bytes) -> str | None:
    return next((k for k, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)


def _new_exif(kept: Metadata, old_exif: bytes, old_xmp: bytes) -> bytes:
    """The tags that are kept, and those that say how the stored pixels are to be shown."""
    tags, old = read_directory(kept.exif), read_directory(old_exif)
    tags |= {tag: old[tag] for tag in _RESOLUTION_TAGS if tag in old}
    if (orientation := orientation_of(old) or xmp_orientation(old_xmp)) > 1:
        tags[Tag.Orientation] = Field(3, np.array([orientation], np.uint32))
    if says_adobe_rgb(old_exif):
        photo = tags.get(EXIF)
        flag: Directory = {INTEROPERABILITY: {1: Field.of_text(b"R03")}}
        tags[EXIF] = {**(photo if isinstance(photo, dict) else {}), **flag}
    return exif_block(tags)


def _jpeg_segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker and its body, which for a scan runs on through its data. It stops at the end."""
    found = _JPEG_MARKER.search(data, 2)
    while found and (marker := found[0][1]) != _END_OF_IMAGE:
        start = found.end()
        end = start + max(int.from_bytes(data[start : start + 2]), 2)
        found = _JPEG_MARKER.search(data, end)
        if marker == 0xDA:
            end = found.start() if found else len(data)
        yield marker, data[start:end]


def _jpeg(data: bytes, kept: Metadata, policy: MetadataPolicy) -> bytes:
    segments, dropped = list[tuple[int, bytes]](), list[bytes]()
    for marker, body in _jpeg_segments(data):
        if marker == _JFIF and body[2:].startswith(b"JFIF\0"):
            segments.append((marker, b"\0\x10" + body[2:14] + bytes(2)))  # without a thumbnail
        elif (
            marker < _JFIF
            or (policy == "all" and marker in _JPEG_METADATA)
            or (marker in _JPEG_LOOK and body[2:].startswith(_JPEG_LOOK[marker]))
        ):
            segments.append((marker, body))
        elif marker == _APP1:
            dropped.append(body[2:])
    old_exif = next((body for body in dropped if body.startswith(EXIF_PREFIX)), b"")
    if policy != "all" and (exif := _new_exif(kept, old_exif, b"".join(dropped))):
        segments.insert(0, (_APP1, struct.pack(">H", len(exif) + 2) + exif))
    return b"".join([b"\xff\xd8", *(bytes([0xFF, m]) + body for m, body in segments), b"\xff\xd9"])


def _parts(data: bytes, at: int, layout: str, uncounted: int) -> Iterator[tuple[bytes, bytes]]:
    """The name and the whole of each chunk or box. Its length leaves out `uncounted` bytes."""
    while at < len(data):
        first, second = struct.unpack(layout, data[at : at + 8].ljust(8, b"\xff"))
        name, length = (first, second) if isinstance(first, bytes) else (second, first)
        end = at + length + uncounted if length + uncounted >= 8 else len(data)
        yield name, data[at:end]
        at = end + (end % 2 if data.startswith(b"RIFF") else 0)


def _png(data: bytes, kept: Metadata, policy: MetadataPolicy) -> bytes:
    chunks, dropped, pixel_data = list[bytes](), dict[bytes, bytes](), list[bytes]()
    for name, whole in takewhile(lambda part: part[0] != b"IEND", _parts(data, 8, ">I4s", 12)):
        body, is_metadata = whole[8:-4], name in (*_PNG_TEXT, b"eXIf")
        keyword = body[:80].partition(b"\0")[0].decode("latin-1") if name in _PNG_TEXT else ""
        is_wanted = policy == "all" or (policy == "safe" and keyword in RIGHTS_KEYWORDS)
        if name == b"IDAT":
            pixel_data.append(body)
        elif name in _PNG_PICTURE or (is_metadata and is_wanted):
            chunks.append(whole)
        elif is_metadata:
            dropped[name] = dropped.get(name, b"") + body
    if dropped and (exif := _new_exif(kept, dropped.pop(b"eXIf", b""), b"".join(dropped.values()))):
        chunks.append(png.chunk(b"eXIf", exif.removeprefix(EXIF_PREFIX)))
    ending = png.chunk(b"IDAT", b"".join(pixel_data)), png.chunk(b"IEND", b"")
    return b"".join([data[:8], *chunks, *ending])


def _holds_only_the_picture(data: bytes, kind: str) -> bool:
    if kind == "TIFF":
        return read_directory(data).keys() <= _TIFF_PICTURE
    if data.startswith(b"\xff\x4f"):  # a bare JPEG 2000 codestream
        return True
    parts = _parts(data, 12, "<4sI", 8) if kind == "WebP" else _parts(data, 0, ">I4s", 0)
    for name, whole in parts:
        if name not in _PICTURE_PARTS:
            return False
        items = (
            set(re.findall(rb"infe\x02.{7}(....)", whole, re.DOTALL)) if name == b"meta" else set()
        )
        if items - _PICTURE_ITEMS or (name == b"meta" and re.search(rb"thmb|udes|uuid", whole)):
            return False
    return True


def own_data(data: bytes, kept: Metadata, policy: MetadataPolicy) -> bytes | None:
    """A file of the same picture with only the metadata that is `kept`, if one can be had."""
    kind = kind_of(data)
    if kind == "JPEG":
        return _jpeg(data, kept, policy)
    if kind == "PNG":
        return _png(data, kept, policy)
    return data if kind and (policy == "all" or _holds_only_the_picture(data, kind)) else None
