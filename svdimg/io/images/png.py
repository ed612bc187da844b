"""The chunks of a PNG file that hold its metadata."""

import re
import struct
import zlib
from typing import IO

import numpy as np

from svdimg.arrays import Array
from svdimg.io.images.directories import EXIF_PREFIX
from svdimg.io.images.opened import decoding
from svdimg.pixels.metadata import Metadata

XMP_KEYWORD = "XML:com.adobe.xmp"
# These are carried as they are, in the fields of `Metadata` with these names.
COLOUR_CHUNKS = {
    "gamma": b"gAMA",
    "primaries": b"cHRM",
    "signal": b"cICP",
    "mastering": b"mDCV",
    "light_levels": b"cLLI",
}
_SIGNATURE_LENGTH, _END_OF_HEADER = 8, 33
_LONGEST_SMALL = 32
# A header that says 8-bit gray, of a width and a height, and then pixels of a length.
_GRAY_START = re.compile(rb"(?s)\x89PNG\r\n\x1a\n.{4}IHDR(.{4})(.{4})\x08\0.{7}(.{4})IDAT")
_END = b"\0\0\0\0IEND\xaeB`\x82"
_MOST_PLAIN_BYTES, _MOST_PLAIN_PIXELS = 2**16, 2**18


def small_chunks(stream: IO[bytes]) -> dict[bytes, bytes]:
    """The start of each chunk that precedes the pixels. Pillow passes over the HDR ones."""
    found, at, position = dict[bytes, bytes](), _SIGNATURE_LENGTH, stream.tell()
    while True:
        stream.seek(at)
        start = stream.read(8 + _LONGEST_SMALL)
        length, name = int.from_bytes(start[:4]), start[4:8]
        if name in (b"IDAT", b""):
            break
        found[name], at = start[8 : 8 + length], at + 12 + length
    stream.seek(position)
    return found


def plain_gray(stream: IO[bytes]) -> Array | None:
    """The pixels of a small PNG that holds gray and nothing else, as faces often are.

    Opening such a file in the usual way takes three times as long as decoding it.
    """
    data = stream.read(_MOST_PLAIN_BYTES)
    stream.seek(0)
    if not (start := _GRAY_START.match(data)) or not data.endswith(_END):
        return None
    width, height, length = map(int.from_bytes, start.groups())
    if start.end() + length + 4 + len(_END) != len(data) or width * height > _MOST_PLAIN_PIXELS:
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
