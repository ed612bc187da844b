"""Walks and packs the chunks of which a PNG file is made."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CHECKSUM_BYTES = 4
_HEADER_BYTES = 8  # a chunk's length and its name
_VALID_NAME = re.compile(rb"\w{4}")  # what Pillow accepts; the standard allows only letters


class Chunk(NamedTuple):
    """A chunk's name, its offset in the file, and the length that it declares for its body."""

    name: bytes
    start: int
    length: int

    @property
    def body(self) -> slice:
        """Return the range of the file that the body fills."""
        body_start = self.start + _HEADER_BYTES
        return slice(body_start, body_start + self.length)

    @property
    def end(self) -> int:
        """Return the offset after the checksum, which is beyond a file that is cut off."""
        return self.start + _HEADER_BYTES + self.length + CHECKSUM_BYTES


def walk_chunks(source: bytes | IO[bytes]) -> Iterator[Chunk]:
    """Yield the chunks of a PNG file, up to and with IEND, or up to bytes that are no chunk.

    A stream is at the start of each chunk's body when that chunk is yielded.
    """
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    offset = len(SIGNATURE)
    name = b""
    while name != b"IEND":
        stream.seek(offset)
        header = stream.read(_HEADER_BYTES)
        name = header[4:]
        if not _VALID_NAME.fullmatch(name):
            return
        chunk = Chunk(name, offset, length=int.from_bytes(header[:4]))
        yield chunk
        offset = chunk.end


def end_of_picture(data: bytes) -> int:
    """Return the length of the PNG file `data` up to the end of IEND, or all of it without one."""
    for chunk in walk_chunks(data):
        if chunk.name == b"IEND":
            return min(chunk.end, len(data))
    return len(data)


def pack_chunk(name: bytes, body: bytes) -> bytes:
    """Return the bytes of a chunk with this `name` and `body`."""
    checksum = zlib.crc32(body, zlib.crc32(name))
    return b"".join([len(body).to_bytes(4), name, body, checksum.to_bytes(CHECKSUM_BYTES)])
