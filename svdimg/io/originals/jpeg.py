"""Strips a JPEG file segment by segment."""

import re
from collections.abc import Iterator

from svdimg.image.metadata import Metadata
from svdimg.io.formats.jpeg_segments import (
    APP0,
    APP1,
    APP2,
    APP13,
    APP14,
    COMMENT,
    END_OF_IMAGE,
    MAX_BODY_BYTES,
    START_OF_IMAGE,
    Segment,
    read_segments,
)
from svdimg.io.metadata.xmp import without_pointers

_CODING_MARKERS = {
    *range(0xC0, 0xC8),  # frame headers and Huffman tables
    *range(0xC9, 0xD0),  # the same for arithmetic coding
    *range(0xDA, 0xDE),  # scans, quantisation tables, the number of lines, the restart interval
}
_TAG_MARKERS = (APP1, APP13, COMMENT)
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_JFIF_BYTES = 12  # up to the size of its thumbnail
_NO_THUMBNAIL = b"\0\0"  # a width and a height
_ADOBE_BYTES = 12
_CMYK_PROFILE = re.compile(rb"ICC_PROFILE\0.{18}CMYK", re.DOTALL)


def _picture_segments(segments: list[Segment], keep_profile: bool) -> Iterator[Segment]:
    """Yield the segments that decide how the picture decodes, without any that only describe it."""
    # The reader converts inks to RGB by their profile, so the pixels depend on it.
    keep_profile = keep_profile or any(_CMYK_PROFILE.match(each.body) for each in segments)
    for segment in segments:
        if segment.marker in _CODING_MARKERS:
            yield segment
        elif segment.marker == APP2 and segment.body.startswith(b"ICC_PROFILE\0"):
            if keep_profile:
                yield segment
        elif segment.marker == APP14 and segment.body.startswith(b"Adobe"):
            # Its first bytes say how the colours are coded. Anything after them could be text.
            yield Segment(APP14, segment.body[:_ADOBE_BYTES])


def _pack_file(segments: list[Segment], tags: list[Segment], keep_profile: bool) -> bytes:
    """Return a file of the picture in `segments` and of `tags`.

    `tags` are the segments of metadata to write. Those in `segments` are dropped, and so is the
    colour profile without `keep_profile`.
    """
    jfif_headers = [
        Segment(APP0, segment.body[:_JFIF_BYTES] + _NO_THUMBNAIL)
        for segment in segments
        if segment.marker == APP0 and segment.body.startswith(b"JFIF\0")
    ]
    # JFIF has to stand first. Of several such headers, a decoder obeys the last.
    kept = [*jfif_headers[-1:], *tags, *_picture_segments(segments, keep_profile)]
    return b"".join([START_OF_IMAGE, *(segment.pack() for segment in kept), END_OF_IMAGE])


def with_new_tags(data: bytes, tags: Metadata) -> bytes | None:
    """Return the JPEG `data` with the EXIF and XMP of `tags` alone, or None if they do not fit."""
    bodies = [tags.exif, _XMP_PREFIX + tags.xmp if tags.xmp else b""]
    if any(len(body) > MAX_BODY_BYTES for body in bodies):
        return None
    new_segments = [Segment(APP1, body) for body in bodies if body]
    return _pack_file(read_segments(data), new_segments, keep_profile=bool(tags.profile))


def with_own_tags(data: bytes) -> bytes:
    """Return the JPEG `data` with its picture, EXIF, XMP, IPTC and comments, and nothing else."""
    segments = read_segments(data)
    tags = [
        Segment(APP1, without_pointers(each.body)) if each.body.startswith(_XMP_PREFIX) else each
        for each in segments
        if each.marker in _TAG_MARKERS
    ]
    return _pack_file(segments, tags, keep_profile=True)


def has_tags(data: bytes) -> bool:
    """Return whether a JPEG holds more than its picture, as a TIFF's strips should not."""
    return len(_pack_file(read_segments(data), [], keep_profile=False)) < len(data)
