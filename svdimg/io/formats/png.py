"""The chunks of a PNG file that hold its metadata."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import PngImagePlugin

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.metadata import Metadata
from svdimg.io.metadata.ifd import EXIF_PREFIX
from svdimg.io.opened import decoding
from svdimg.io.source import stream_size

XMP_KEYWORD = "XML:com.adobe.xmp"
# These are carried as they are, in the fields of `Metadata` with these names.
COLOUR_CHUNKS = {
    "gamma": b"gAMA",
    "primaries": b"cHRM",
    "signal": b"cICP",
    "mastering": b"mDCV",
    "light_levels": b"cLLI",
}
SIGNATURE = b"\x89PNG\r\n\x1a\n"
_END_OF_HEADER = 33
_BEFORE_BODY = 8  # a chunk's length and name
_AROUND_BODY = 12  # and its checksum
_MAX_INFLATED_BYTES = 2**26  # of the profile and all text together
# The fields that precede deflated data. The groups are those of an uncompressed text chunk.
_BEFORE_DEFLATED = {
    b"iCCP": re.compile(rb"[^\0]*\0\0"),
    b"zTXt": re.compile(rb"([^\0]*\0)\0"),
    b"iTXt": re.compile(rb"([^\0]*\0)\x01\0([^\0]*\0[^\0]*\0)"),
}
_LONGEST_SMALL = 32
# A header that says 8-bit gray, of a width and a height, and then pixels of a length.
_GRAY_START = re.compile(rb"(?s)\x89PNG\r\n\x1a\n.{4}IHDR(.{4})(.{4})\x08\0.{7}(.{4})IDAT")
_END = b"\0\0\0\0IEND\xaeB`\x82"
_MAX_PLAIN_BYTES, _MAX_PLAIN_PIXELS = 2**16, 2**18


def _chunk_places(stream: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Yield each chunk's name, offset and length, with the stream at the start of its body."""
    at = len(SIGNATURE)
    while True:
        stream.seek(at)
        start = stream.read(_BEFORE_BODY)
        name = start[4:]
        if name == b"IEND" or not name.isalpha():
            return
        length = int.from_bytes(start[:4])
        yield name, at, length
        at += _AROUND_BODY + length


def small_chunks(stream: IO[bytes]) -> dict[bytes, bytes]:
    """Return the start of each chunk before the pixels. Pillow passes over the HDR ones."""
    found: dict[bytes, bytes] = {}
    position = stream.tell()
    for name, _, length in _chunk_places(stream):
        if name == b"IDAT":
            break
        found[name] = stream.read(min(length, _LONGEST_SMALL))
    stream.seek(position)
    return found


def _inflated(deflated: bytes, room: int) -> bytes:
    """Return up to `room` bytes of data, or none if it is broken, which Pillow passes over."""
    try:
        return zlib.decompressobj().decompress(deflated, room)
    except zlib.error:
        return b""


def _uncompressed_chunk(name: bytes, fields: re.Match[bytes], data: bytes) -> bytes:
    """Return the chunk that holds the same text uncompressed. A profile has no such form."""
    if name == b"zTXt":
        return chunk(b"tEXt", fields[1] + data)
    return chunk(name, fields[1] + b"\0\0" + fields[2] + data) if name == b"iTXt" else b""


def within_pillows_limit(stream: IO[bytes]) -> tuple[IO[bytes], bytes]:
    """Return the file in a form that Pillow opens, and any profile that had to be taken out.

    Pillow refuses a chunk that inflates to over 1 MB, by a setting that is the host program's.
    """
    size = stream_size(stream)
    room = _MAX_INFLATED_BYTES
    profile = b""
    replacements: list[tuple[slice, bytes]] = []
    for name, at, length in _chunk_places(stream):
        if name not in (*_BEFORE_DEFLATED, b"tEXt") or at + length > size:
            continue
        data = stream.read(min(length, room))
        fields = _BEFORE_DEFLATED[name].match(data) if name in _BEFORE_DEFLATED else None
        if fields:
            data = _inflated(data[fields.end() :], room)
        room -= len(data)
        if not room:
            limit = _MAX_INFLATED_BYTES // 2**20
            raise SvdimgError(f"its profile and text are above the limit of {limit} MiB")
        if fields and len(data) >= PngImagePlugin.MAX_TEXT_CHUNK:
            place = slice(at, at + _AROUND_BODY + length)
            replacements.append((place, _uncompressed_chunk(name, fields, data)))
            profile = data if name == b"iCCP" else profile
    stream.seek(0)
    if not replacements:
        return stream, b""
    file = bytearray(stream.read())
    for place, replacement in reversed(replacements):
        file[place] = replacement
    return io.BytesIO(file), profile


def plain_gray(stream: IO[bytes]) -> Array | None:
    """The pixels of a small PNG that holds gray and nothing else, as faces often are.

    Opening such a file in the usual way takes three times as long as decoding it.
    """
    data = stream.read(_MAX_PLAIN_BYTES)
    stream.seek(0)
    if not (start := _GRAY_START.match(data)) or not data.endswith(_END):
        return None
    width, height, length = map(int.from_bytes, start.groups())
    if start.end() + length + 4 + len(_END) != len(data) or width * height > _MAX_PLAIN_PIXELS:
        return None
    import imagecodecs

    with decoding():
        return np.asarray(imagecodecs.png_decode(data))


def chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def _text_chunk(keyword: str, text: bytes) -> bytes:
    name = keyword.encode("latin-1", "replace")[:79]
    if text.isascii() and keyword != XMP_KEYWORD:
        return chunk(b"tEXt", name + b"\0" + text)
    return chunk(b"iTXt", name + bytes(5) + text)


def with_metadata(png: bytes, metadata: Metadata) -> bytes:
    """`png` has none of its own."""
    bodies = {name: getattr(metadata, field) for field, name in COLOUR_CHUNKS.items()}
    bodies |= {b"pHYs": metadata.density, b"eXIf": metadata.exif.removeprefix(EXIF_PREFIX)}
    if metadata.profile:
        bodies[b"iCCP"] = b"ICC Profile\0\0" + zlib.compress(metadata.profile)
    chunks = [chunk(name, body) for name, body in bodies.items() if body]
    for keyword, text in metadata.parsed("text").items():
        chunks.append(_text_chunk(keyword, str(text).encode(errors="replace")))
    if metadata.xmp:
        chunks.append(_text_chunk(XMP_KEYWORD, metadata.xmp))
    if not chunks:
        return png
    return b"".join([png[:_END_OF_HEADER], *chunks, memoryview(png)[_END_OF_HEADER:]])
