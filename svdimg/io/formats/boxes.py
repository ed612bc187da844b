"""Walks the boxes of which AVIF, HEIC and JPEG 2000 files are made (ISO/IEC 14496-12)."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

_HEADER_BYTES = 8  # a box's length and its name
_LONG_LENGTH_BYTES = 8
# These two stand in place of a length.
_RUNS_TO_THE_END = 0
_HAS_LONG_LENGTH = 1


@dataclass(frozen=True)
class Box:
    """A box whose body lies from `start` to `end` in a `stream`.

    A box that is not whole has a length that does not fit the file. It is taken to run to the end.
    """

    declared_name: bytes
    is_whole: bool
    start: int
    end: int
    stream: IO[bytes]

    @property
    def name(self) -> bytes:
        """Return the four-letter name. A broken box has none, so that no allow-list passes it."""
        return self.declared_name if self.is_whole else b""

    def read(self) -> bytes:
        """Read the box's body."""
        self.stream.seek(self.start)
        return self.stream.read(self.end - self.start)


def walk_boxes(source: bytes | IO[bytes], offset: int = 0) -> Iterator[Box]:
    """Yield the boxes of a file or of a box's body, from `offset` on, without reading them."""
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    size = stream.seek(0, io.SEEK_END)
    while offset < size:
        stream.seek(offset)
        length = int.from_bytes(stream.read(4))
        name = stream.read(4)
        start = offset + _HEADER_BYTES
        if length == _HAS_LONG_LENGTH:
            length = int.from_bytes(stream.read(_LONG_LENGTH_BYTES))
            start += _LONG_LENGTH_BYTES
            end = offset + length
        else:
            end = size if length == _RUNS_TO_THE_END else offset + length
        if not start <= end <= size:
            yield Box(name, False, min(start, size), size, stream)
            return
        yield Box(name, True, start, end, stream)
        offset = end


def pack_box(name: bytes, body: bytes) -> bytes:
    """Return the bytes of a box with this `name` and `body`."""
    return (len(body) + _HEADER_BYTES).to_bytes(4) + name + body
