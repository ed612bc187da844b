"""Walks the segments of a JPEG file (ITU-T T.81, annex B)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from svdimg.image.metadata import Metadata
from svdimg.io.metadata.xmp import without_pointers

_START_OF_IMAGE = b"\xff\xd8"
_END_OF_IMAGE = b"\xff\xd9"
_START_OF_SCAN = 0xDA
_APP0 = 0xE0  # JFIF
_APP1 = 0xE1  # EXIF and XMP
_APP2 = 0xE2  # the ICC profile
_APP13 = 0xED  # IPTC
_APP14 = 0xEE  # Adobe's colour transform
_COMMENT = 0xFE
# The frame header, the Huffman and quantisation tables, the restart interval and the scans.
_CODING_MARKERS = {*range(0xC0, 0xC8), *range(0xC9, 0xD0), *range(0xDA, 0xDE)}
_TAG_MARKERS = (_APP1, _APP13, _COMMENT)
# Any marker but a stuffed zero, a restart or a fill byte, which occur inside a scan.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_JFIF_LENGTH = 12  # up to the size of its thumbnail
_ADOBE_LENGTH = 12
_MAX_BODY = 2**16 - 3
_CMYK_PROFILE = re.compile(rb"ICC_PROFILE\0.{18}CMYK", re.DOTALL)


@dataclass(frozen=True)
class Segment:
    """A marker, the body that its length counts, and for a scan the coded data that follows."""

    marker: int
    body: bytes
    scan: bytes | memoryview = b""

    def pack(self) -> bytes:
        """Return the segment as it stands in a file."""
        return bytes([0xFF, self.marker]) + (len(self.body) + 2).to_bytes(2) + self.body + self.scan


def _walk(data: bytes) -> Iterator[tuple[Segment, int]]:
    """Yield each segment of the first picture, and the offset of the marker after it."""
    found = _MARKER.search(data, len(_START_OF_IMAGE))
    while found and found[0] != _END_OF_IMAGE:
        marker = found[0][1]
        start = found.end()
        end = start + max(int.from_bytes(data[start : start + 2]), 2)
        found = _MARKER.search(data, end)
        following = found.start() if found else len(data)
        scan = memoryview(data)[end:following] if marker == _START_OF_SCAN else b""
        yield Segment(marker, data[start + 2 : end], scan), following


def end_of_picture(data: bytes) -> int:
    """Return the length of the first picture in the file, with its end marker."""
    last_marker = max((following for _, following in _walk(data)), default=0)
    return min(last_marker + len(_END_OF_IMAGE), len(data))


def _picture_segments(segments: list[Segment], has_profile: bool) -> Iterator[Segment]:
    """Yield the segments that decide how the picture decodes, without any that only describe it."""
    is_profile_used = has_profile or any(_CMYK_PROFILE.match(each.body) for each in segments)
    for segment in segments:
        if segment.marker in _CODING_MARKERS:
            yield segment
        elif segment.marker == _APP2 and segment.body.startswith(b"ICC_PROFILE\0"):
            if is_profile_used:
                yield segment
        elif segment.marker == _APP14 and segment.body.startswith(b"Adobe"):
            yield Segment(_APP14, segment.body[:_ADOBE_LENGTH])


def _joined(segments: list[Segment], tags: list[Segment], has_profile: bool) -> bytes:
    """Return a file of the picture in `segments` and of `tags`. JFIF has to stand first."""
    headers = [
        Segment(_APP0, segment.body[:_JFIF_LENGTH] + bytes(2))  # with a thumbnail of 0x0
        for segment in segments
        if segment.marker == _APP0 and segment.body.startswith(b"JFIF\0")
    ]
    kept = [*headers[-1:], *tags, *_picture_segments(segments, has_profile)]
    return b"".join([_START_OF_IMAGE, *(segment.pack() for segment in kept), _END_OF_IMAGE])


def with_new_tags(data: bytes, tags: Metadata) -> bytes | None:
    """Return the picture with the EXIF and XMP of `tags` alone, or None if they do not fit."""
    bodies = [tags.exif, tags.xmp and _XMP_PREFIX + tags.xmp]
    if max(map(len, bodies)) > _MAX_BODY:
        return None
    new_segments = [Segment(_APP1, body) for body in bodies if body]
    return _joined([segment for segment, _ in _walk(data)], new_segments, bool(tags.profile))


def with_own_tags(data: bytes) -> bytes:
    """Return the picture with its EXIF, XMP, IPTC and comments, and nothing else."""
    segments = [segment for segment, _ in _walk(data)]
    tags = [
        Segment(_APP1, without_pointers(each.body)) if each.body.startswith(_XMP_PREFIX) else each
        for each in segments
        if each.marker in _TAG_MARKERS
    ]
    return _joined(segments, tags, has_profile=True)


def has_tags(data: bytes) -> bool:
    """Return whether a JPEG holds more than its picture, as a TIFF's strips should not."""
    segments = [segment for segment, _ in _walk(data)]
    return len(_joined(segments, [], has_profile=False)) < len(data)
