"""Walks and packs the segments of which a JPEG file is made (ITU-T T.81, annex B)."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from svdimg.io.metadata.iptc import PHOTOSHOP_RESOURCE

START_OF_IMAGE = b"\xff\xd8"
END_OF_IMAGE = b"\xff\xd9"
# The second bytes of markers. The first is always 0xFF.
START_OF_SCAN = 0xDA
APP0 = 0xE0  # JFIF
APP1 = 0xE1  # EXIF and XMP
APP2 = 0xE2  # the ICC profile
APP13 = 0xED  # IPTC
APP14 = 0xEE  # Adobe's colour transform
COMMENT = 0xFE

_LENGTH_BYTES = 2  # a segment's length counts these too
MAX_BODY_BYTES = 0xFFFF - _LENGTH_BYTES
# Any marker but a stuffed zero, a restart or a fill byte, which occur inside a scan.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
# Photoshop's signature, the resource's number, an empty name, and the length of its data.
_RESOURCE_HEADER = struct.Struct(">4sH2xI")


@dataclass(frozen=True)
class Segment:
    """A marker, the body that its length counts, and for a scan the coded data that follows."""

    marker: int
    body: bytes
    scan: bytes | memoryview = b""

    def pack(self) -> bytes:
        """Return the segment as it stands in a file."""
        header = struct.pack(">BBH", 0xFF, self.marker, _LENGTH_BYTES + len(self.body))
        return header + self.body + self.scan


def _walk(data: bytes) -> Iterator[tuple[Segment, int]]:
    """Yield each segment of the first picture, and the offset of the marker after it."""
    match = _MARKER.search(data, len(START_OF_IMAGE))
    while match and match[0] != END_OF_IMAGE:
        _, marker = match[0]
        start = match.end()
        body_start = start + _LENGTH_BYTES
        end = start + max(int.from_bytes(data[start:body_start]), _LENGTH_BYTES)
        match = _MARKER.search(data, end)
        next_marker = match.start() if match else len(data)
        scan = memoryview(data)[end:next_marker] if marker == START_OF_SCAN else b""
        yield Segment(marker, data[body_start:end], scan), next_marker


def read_segments(data: bytes) -> list[Segment]:
    """Return the segments of the first picture in the JPEG file `data`."""
    return [segment for segment, _ in _walk(data)]


def end_of_picture(data: bytes) -> int:
    """Return the length of the first picture in the JPEG file `data`, with its end marker."""
    last_marker = max((next_marker for _, next_marker in _walk(data)), default=0)
    return min(last_marker + len(END_OF_IMAGE), len(data))


def iptc_segment(iptc: bytes) -> bytes:
    """Return the bytes of a segment that holds an `iptc` block, as Photoshop writes it."""
    header = _RESOURCE_HEADER.pack(b"8BIM", PHOTOSHOP_RESOURCE, len(iptc))
    padding = bytes(len(iptc) % 2)
    return Segment(APP13, b"Photoshop 3.0\0" + header + iptc + padding).pack()
