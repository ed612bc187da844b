"""Strips a JPEG 2000 file or bare codestream (ITU-T T.800, annexes A and I)."""

import re

from svdimg.io.file_types import J2K_CODESTREAM_START
from svdimg.io.formats.boxes import pack_box, walk_boxes

_START_OF_CODESTREAM = b"\xff\x4f"
_START_OF_TILE = b"\xff\x90"
_START_OF_DATA = b"\xff\x93"
_END_OF_CODESTREAM = b"\xff\xd9"
_MARKER_BYTES = 2
# The markers from CAP to CRG, which all say how to decode. A comment's is the next, 0x64.
_CODING_MARKERS = {bytes([0xFF, code]) for code in range(0x50, 0x64)} | {_START_OF_TILE}
# OpenJPEG signs every file so, which says nothing about the picture.
_ENCODERS_COMMENT = re.compile(
    rb"\xff\x64..\0\x01Created by OpenJPEG version [\d.]{1,9}", re.DOTALL
)
_TILE_LENGTH = slice(6, 10)  # of the segment that starts a tile
# The boxes inside `jp2h` that give the size, the channels, the colours and the resolution.
_HEADER_BOXES = (b"ihdr", b"bpcc", b"colr", b"pclr", b"cmap", b"cdef", b"res ")


def _read_segments(data: bytes, start: int, last_marker: bytes) -> tuple[list[bytes], int]:
    """Return the marker segments from `start` up to `last_marker`, and the offset of that."""
    segments = []
    while start < len(data) and not data.startswith(last_marker, start):
        after_marker = start + _MARKER_BYTES
        # The two bytes after a marker are the segment's length, which counts them but not the
        # marker.
        end = after_marker + int.from_bytes(data[after_marker : after_marker + 2])
        segments.append(data[start:end])
        start = end
    return segments, start


def _strip_codestream(data: bytes) -> bytes | None:
    """Return the codestream without comments, or None if one of its tiles has a comment."""
    header, start = _read_segments(data, len(_START_OF_CODESTREAM), _START_OF_TILE)
    kept = [
        segment
        for segment in header
        if segment[:_MARKER_BYTES] in _CODING_MARKERS or _ENCODERS_COMMENT.fullmatch(segment)
    ]
    while data.startswith(_START_OF_TILE, start):
        tile_header, data_start = _read_segments(data, start, _START_OF_DATA)
        if any(segment[:_MARKER_BYTES] not in _CODING_MARKERS for segment in tile_header):
            return None
        # The last tile may give no length. The end marker cannot occur in coded data.
        length = int.from_bytes(tile_header[0][_TILE_LENGTH])
        end = start + length if length else data.find(_END_OF_CODESTREAM, data_start)
        if end <= start:  # there is no end marker, so the file is cut short
            return None
        kept.append(data[start:end])
        start = end
    return b"".join([_START_OF_CODESTREAM, *kept, _END_OF_CODESTREAM])


def strip_to_picture(data: bytes) -> bytes | None:
    """Return the file without comments, tags and stray bytes, or None if they cannot be cut out."""
    if data.startswith(J2K_CODESTREAM_START):
        return _strip_codestream(data)
    first_boxes: dict[bytes, bytes] = {}
    for box in walk_boxes(data):
        first_boxes.setdefault(box.name, box.read())
    codestream = _strip_codestream(first_boxes[b"jp2c"]) if b"jp2c" in first_boxes else None
    if codestream is None:
        return None
    header = [box for box in walk_boxes(first_boxes.get(b"jp2h", b"")) if box.name in _HEADER_BOXES]
    kept = {
        b"jP  ": first_boxes[b"jP  "],
        b"ftyp": first_boxes.get(b"ftyp", b""),
        b"jp2h": b"".join(pack_box(box.name, box.read()) for box in header),
        b"jp2c": codestream,
    }
    return b"".join(pack_box(name, body) for name, body in kept.items())
