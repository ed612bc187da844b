"""Strips a JPEG 2000 file or bare codestream (ITU-T T.800, annexes A and I)."""

import re

from svdimg.io.originals.boxes import boxes, pack_box
from svdimg.io.originals.kinds import CODESTREAM_START

_START_OF_CODESTREAM = b"\xff\x4f"
_START_OF_TILE = b"\xff\x90"
_START_OF_DATA = b"\xff\x93"
_END_OF_CODESTREAM = b"\xff\xd9"
# From CAP and SIZ to CRG, which all say how to decode; and a tile's own header. COM is 0x64.
_CODING_MARKERS = {bytes([0xFF, code]) for code in (*range(0x50, 0x64), 0x90)}
# OpenJPEG signs every file so, which says nothing about the picture.
_ENCODERS_COMMENT = re.compile(
    rb"\xff\x64..\0\x01Created by OpenJPEG version [\d.]{1,9}", re.DOTALL
)
_TILE_LENGTH = slice(6, 10)
_HEADER_BOXES = (b"ihdr", b"bpcc", b"colr", b"pclr", b"cmap", b"cdef", b"res ")


def _segments(data: bytes, start: int, last_marker: bytes) -> tuple[list[bytes], int]:
    """Return the marker segments from `start` up to `last_marker`, and the offset of that."""
    segments = []
    while start < len(data) and not data.startswith(last_marker, start):
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segments.append(data[start:end])
        start = end
    return segments, start


def _bare_codestream(data: bytes) -> bytes | None:
    """Return the codestream without comments, or None if one of its tiles has a comment."""
    header, start = _segments(data, len(_START_OF_CODESTREAM), _START_OF_TILE)
    kept = [
        segment
        for segment in header
        if segment[:2] in _CODING_MARKERS or _ENCODERS_COMMENT.fullmatch(segment)
    ]
    while data.startswith(_START_OF_TILE, start):
        tile_header, data_start = _segments(data, start, _START_OF_DATA)
        if any(segment[:2] not in _CODING_MARKERS for segment in tile_header):
            return None
        # The last tile may give no length. The end marker cannot occur in coded data.
        length = int.from_bytes(tile_header[0][_TILE_LENGTH])
        end = start + length if length else data.find(_END_OF_CODESTREAM, data_start)
        if end <= start:
            return None
        kept.append(data[start:end])
        start = end
    return b"".join([_START_OF_CODESTREAM, *kept, _END_OF_CODESTREAM])


def picture_alone(data: bytes) -> bytes | None:
    """Return the file without comments, tags and stray bytes, or None if they cannot be cut out."""
    if data.startswith(CODESTREAM_START):
        return _bare_codestream(data)
    first_boxes: dict[bytes, bytes] = {}
    for box in boxes(data):
        first_boxes.setdefault(box.name, box.body)
    codestream = _bare_codestream(first_boxes[b"jp2c"]) if b"jp2c" in first_boxes else None
    if codestream is None:
        return None
    header = [box for box in boxes(first_boxes.get(b"jp2h", b"")) if box.name in _HEADER_BOXES]
    kept = {
        b"jP  ": first_boxes[b"jP  "],
        b"ftyp": first_boxes.get(b"ftyp", b""),
        b"jp2h": b"".join(pack_box(box.name, box.body) for box in header),
        b"jp2c": codestream,
    }
    return b"".join(pack_box(name, body) for name, body in kept.items())
