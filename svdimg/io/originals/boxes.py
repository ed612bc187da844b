"""Walks the boxes of which AVIF, HEIC and JPEG 2000 files are made (ISO/IEC 14496-12)."""

from collections.abc import Iterator
from dataclasses import dataclass

_HEADER_LENGTH = 8
_RUNS_TO_THE_END = 0
_HAS_LONG_LENGTH = 1


@dataclass(frozen=True)
class Box:
    """A box's name, its body, and the offset at which that body ends."""

    name: bytes
    body: bytes
    end: int


def boxes(data: bytes, start: int = 0) -> Iterator[Box]:
    """Yield the boxes from `start` on. Bytes that are not a whole box come as one with no name."""
    while start < len(data):
        length = int.from_bytes(data[start : start + 4])
        body_start = start + _HEADER_LENGTH
        if length == _HAS_LONG_LENGTH:
            length = int.from_bytes(data[body_start : body_start + 8])
            body_start += 8
        end = len(data) if length == _RUNS_TO_THE_END else start + length
        if not body_start <= end <= len(data):
            yield Box(b"", data[start:], len(data))
            return
        yield Box(data[start + 4 : start + 8], data[body_start:end], end)
        start = end


def pack_box(name: bytes, body: bytes) -> bytes:
    """Return a box as it stands in a file."""
    return (len(body) + _HEADER_LENGTH).to_bytes(4) + name + body
