"""Writes PNG files, and reads what Pillow passes over or refuses in them."""

import io
import re
import zlib
from typing import IO

import numpy as np
from PIL import PngImagePlugin

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.metadata import Metadata
from svdimg.io.faults import decoding
from svdimg.io.formats.png_chunks import CHECKSUM_BYTES, pack_chunk, walk_chunks
from svdimg.io.metadata.ifd import EXIF_PREFIX
from svdimg.io.source import stream_size

XMP_KEYWORD = "XML:com.adobe.xmp"
# The bodies of these chunks are carried unchanged, in the fields of `Metadata` with these names.
HDR_CHUNKS = {"signal": b"cICP", "mastering": b"mDCV", "light_levels": b"cLLI"}
_COLOUR_CHUNKS = {"gamma": b"gAMA", "primaries": b"cHRM", **HDR_CHUNKS}

_END_OF_IHDR = 33
_MAX_KEYWORD_BYTES = 79
_MAX_HEADER_CHUNK_BYTES = 32  # enough for IHDR and for each of the colour chunks
_MAX_INFLATED_BYTES = 2**26  # of the profile and all text together
# The fields that precede a chunk's deflated data. The groups recur in its uncompressed form.
_FIELDS_BEFORE_DEFLATED = {
    b"iCCP": re.compile(rb"[^\0]*\0\0"),
    b"zTXt": re.compile(rb"(?P<keyword>[^\0]*\0)\0"),
    b"iTXt": re.compile(rb"(?P<keyword>[^\0]*\0)\x01\0(?P<translation>[^\0]*\0[^\0]*\0)"),
}
_PROFILE_AND_TEXT_CHUNKS = (*_FIELDS_BEFORE_DEFLATED, b"tEXt")
_NOT_COMPRESSED = b"\0\0"  # the compression flag and method of an iTXt chunk
_NO_TRANSLATION = b"\0\0"  # its language tag and translated keyword

# An IHDR chunk that says 8-bit gray, directly followed by the header of an IDAT chunk.
_PLAIN_GRAY_START = re.compile(
    rb"\x89PNG\r\n\x1a\n.{4}IHDR(?P<width>.{4})(?P<height>.{4})\x08\0.{7}(?P<length>.{4})IDAT",
    re.DOTALL,
)
_IEND_CHUNK = b"\0\0\0\0IEND\xae\x42\x60\x82"  # a length of 0, the name and its checksum
_MAX_PLAIN_BYTES = 2**16
_MAX_PLAIN_PIXELS = 2**18


def header_chunks(stream: IO[bytes]) -> dict[bytes, bytes]:
    """Return the first bytes of each chunk that precedes the pixels, by the chunk's name.

    The stream keeps its position.
    """
    bodies: dict[bytes, bytes] = {}
    position = stream.tell()
    for chunk in walk_chunks(stream):
        if chunk.name == b"IDAT":
            break
        bodies[chunk.name] = stream.read(min(chunk.length, _MAX_HEADER_CHUNK_BYTES))
    stream.seek(position)
    return bodies


def _inflate(deflated: bytes, max_bytes: int) -> bytes:
    """Return up to `max_bytes` of a zlib stream's data. A broken one gives none, as in Pillow."""
    try:
        return zlib.decompressobj().decompress(deflated, max_bytes)
    except zlib.error:
        return b""


def _uncompressed_chunk(name: bytes, fields: re.Match[bytes], text: bytes) -> bytes:
    """Return the uncompressed form of the chunk `name`, which has these `fields` and `text`.

    A profile has no such form, and gives no bytes.
    """
    if name == b"zTXt":
        return pack_chunk(b"tEXt", fields["keyword"] + text)
    if name == b"iTXt":
        return pack_chunk(name, fields["keyword"] + _NOT_COMPRESSED + fields["translation"] + text)
    return b""


def expand_large_chunks(stream: IO[bytes]) -> tuple[IO[bytes], bytes]:
    """Return a PNG in a form that Pillow opens, and any profile that had to be taken out of it.

    Pillow refuses a chunk that inflates to over 1 MB, by a setting that is the host program's.
    """
    size = stream_size(stream)
    budget = _MAX_INFLATED_BYTES
    profile = b""
    replacements: list[tuple[slice, bytes]] = []
    for chunk in walk_chunks(stream):
        if chunk.name not in _PROFILE_AND_TEXT_CHUNKS or chunk.start + chunk.length > size:
            continue
        data = stream.read(min(chunk.length, budget))
        pattern = _FIELDS_BEFORE_DEFLATED.get(chunk.name)
        fields = pattern.match(data) if pattern else None
        if fields:
            data = _inflate(data[fields.end() :], budget)
        budget -= len(data)
        if not budget:
            limit = _MAX_INFLATED_BYTES // 2**20
            raise SvdimgError(f"its profile and text are above the limit of {limit} MiB")
        if fields and len(data) >= PngImagePlugin.MAX_TEXT_CHUNK:
            replacement = _uncompressed_chunk(chunk.name, fields, data)
            replacements.append((slice(chunk.start, chunk.end), replacement))
            if chunk.name == b"iCCP":
                profile = data
    stream.seek(0)
    if not replacements:
        return stream, b""
    file = bytearray(stream.read())
    for place, replacement in reversed(replacements):
        file[place] = replacement
    return io.BytesIO(file), profile


def plain_gray(stream: IO[bytes]) -> Array | None:
    """Decode a small PNG that holds 8-bit gray and nothing else. Return None for any other file.

    Faces often come so, and opening such a file in the usual way takes three times as long as
    decoding it.
    """
    data = stream.read(_MAX_PLAIN_BYTES)
    stream.seek(0)
    start = _PLAIN_GRAY_START.match(data)
    if not start:
        return None
    end_of_pixels = start.end() + int.from_bytes(start["length"]) + CHECKSUM_BYTES
    pixel_count = int.from_bytes(start["width"]) * int.from_bytes(start["height"])
    if data[end_of_pixels:] != _IEND_CHUNK or pixel_count > _MAX_PLAIN_PIXELS:
        return None
    import imagecodecs

    with decoding():
        return np.asarray(imagecodecs.png_decode(data))


def _text_chunk(keyword: str, text: bytes) -> bytes:
    """Return a tEXt chunk for ASCII `text`, or an iTXt chunk for UTF-8 and for XMP."""
    prefix = keyword.encode("latin-1", "replace")[:_MAX_KEYWORD_BYTES] + b"\0"
    if text.isascii() and keyword != XMP_KEYWORD:
        return pack_chunk(b"tEXt", prefix + text)
    return pack_chunk(b"iTXt", prefix + _NOT_COMPRESSED + _NO_TRANSLATION + text)


def insert_metadata(png: bytes, metadata: Metadata) -> bytes:
    """Return the file `png` with chunks for `metadata`. It must not have such chunks already."""
    bodies = {name: getattr(metadata, field) for field, name in _COLOUR_CHUNKS.items()}
    bodies[b"pHYs"] = metadata.density
    bodies[b"eXIf"] = metadata.exif.removeprefix(EXIF_PREFIX)
    if metadata.profile:
        bodies[b"iCCP"] = b"ICC Profile\0\0" + zlib.compress(metadata.profile)
    chunks = [pack_chunk(name, body) for name, body in bodies.items() if body]
    for keyword, text in metadata.parsed("text").items():
        chunks.append(_text_chunk(keyword, str(text).encode(errors="replace")))
    if metadata.xmp:
        chunks.append(_text_chunk(XMP_KEYWORD, metadata.xmp))
    if not chunks:
        return png
    return b"".join([png[:_END_OF_IHDR], *chunks, memoryview(png)[_END_OF_IHDR:]])


def encode_png(pixels: Array, metadata: Metadata) -> bytes:
    """Return a PNG file of 8- or 16-bit `pixels` and their `metadata`.

    Pillow is not used: it tries every filter on every row, which takes twice as long for the
    same size.
    """
    import imagecodecs

    # imagecodecs's own estimate leaves out the byte that each row has for its filter.
    buffer_size = (pixels.nbytes + len(pixels)) * 9 // 8 + 1024
    png = imagecodecs.png_encode(
        np.ascontiguousarray(pixels),
        # On photos, run-length deflate is four times faster than the default, for 6% more bytes.
        strategy=imagecodecs.PNG.STRATEGY.RLE,
        filter=imagecodecs.PNG.FILTER.PAETH,
        out=buffer_size,
    )
    return insert_metadata(bytes(png), metadata)
