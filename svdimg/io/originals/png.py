"""Strips a PNG file chunk by chunk."""

import zlib
from collections.abc import Iterator

from svdimg.image.metadata import Metadata
from svdimg.io.formats.png import chunk, with_metadata

_SIGNATURE_LENGTH = 8
_CHUNK_OVERHEAD = 12  # its length, name and checksum
_PALETTE_TYPE = 3
_COLOUR_TYPE_OFFSET = 25
# The chunks that decide how the picture looks, each with the most bytes that it may have.
_PICTURE_CHUNKS = {
    b"IHDR": 13,
    b"PLTE": 768,
    b"tRNS": 256,
    b"sRGB": 1,
    b"pHYs": 9,
    b"gAMA": 4,
    b"cHRM": 32,
    b"cICP": 4,
    b"mDCV": 24,
    b"cLLI": 8,
}
_TAG_CHUNKS = (b"iCCP", b"eXIf", b"tEXt", b"zTXt", b"iTXt")
_INFLATE_STEP = 2**14


def _walk(data: bytes) -> Iterator[tuple[bytes, memoryview, int]]:
    """Yield the name, the body and the end of each chunk, up to and with IEND."""
    start = _SIGNATURE_LENGTH
    name = b""
    while start < len(data) and name != b"IEND":
        end = start + int.from_bytes(data[start : start + 4]) + _CHUNK_OVERHEAD
        name = data[start + 4 : start + 8]
        yield name, memoryview(data)[start + 8 : end - 4], end
        start = end


def end_of_picture(data: bytes) -> int:
    """Return the length of the file up to the end of its last chunk."""
    return min(max(end for *_, end in _walk(data)), len(data))


def _pixel_data(data: bytes) -> bytes:
    """Return the zlib stream that the IDAT chunks hold between them."""
    return b"".join(body for name, body, _ in _walk(data) if name == b"IDAT")


def _stripped(data: bytes, tag_chunks: tuple[bytes, ...]) -> bytes:
    """Return a file of the chunks that the picture needs, and of those named in `tag_chunks`."""
    # In a picture of true colours, a palette is only a suggestion.
    seen = set() if data[_COLOUR_TYPE_OFFSET] == _PALETTE_TYPE else {b"PLTE"}
    kept = [data[:_SIGNATURE_LENGTH]]
    for name, body, _ in _walk(data):
        if name in tag_chunks:
            kept.append(chunk(name, bytes(body)))
        elif name in _PICTURE_CHUNKS and name not in seen:
            kept.append(chunk(name, bytes(body[: _PICTURE_CHUNKS[name]])))
            seen.add(name)
    return b"".join([*kept, chunk(b"IDAT", _pixel_data(data)), chunk(b"IEND", b"")])


def with_new_tags(data: bytes, tags: Metadata) -> bytes:
    """Return the picture with the profile, EXIF, XMP and text of `tags` alone."""
    return with_metadata(_stripped(data, ()), tags)


def with_own_tags(data: bytes) -> bytes:
    """Return the picture with its profile, EXIF and text, and nothing else."""
    return _stripped(data, _TAG_CHUNKS)


def has_bytes_after_pixels(data: bytes) -> bool:
    """Return whether the IDAT chunks go on after their zlib stream, as a cropped file's may."""
    stream = _pixel_data(data)
    inflater = zlib.decompressobj()
    try:
        for start in range(0, len(stream), _INFLATE_STEP):
            inflater.decompress(stream[start : start + _INFLATE_STEP])
            if inflater.unused_data:
                return True
    except zlib.error:
        return True
    return False


def holds_more_than_tags(data: bytes) -> bool:
    """Return whether the file has a chunk that svdimg does not carry, or bytes beyond its end."""
    known = {*_PICTURE_CHUNKS, *_TAG_CHUNKS, b"IDAT", b"IEND"}
    has_other_chunks = any(name not in known for name, *_ in _walk(data))
    return has_other_chunks or end_of_picture(data) < len(data) or has_bytes_after_pixels(data)
