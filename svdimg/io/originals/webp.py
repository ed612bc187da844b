"""Strips a WebP file of what follows it, if its chunks are only its picture (RFC 9649)."""

import re

_FILE_HEADER_BYTES = 12
_CHUNK_HEADER_BYTES = 8
_FRAME_HEADER_BYTES = 16  # of an animation's frame, before its own chunks
_FIXED_LENGTHS = {b"VP8X": 10, b"ANIM": 6}
# Patterns for the joined names of the chunks of one frame, and of a file that has no others.
_PIXEL_CHUNKS = rb"(ALPH)?VP8 |VP8L"
_PICTURE_CHUNKS = rb"VP8[ L]|VP8X(ICCP)?(%s|ANIM(ANMF)+)" % _PIXEL_CHUNKS


def _chunk_header(data: bytes, start: int) -> tuple[bytes, int]:
    """Return the name of the RIFF chunk at `start`, and the length of its body."""
    header = data[start : start + _CHUNK_HEADER_BYTES]
    return header[:4], int.from_bytes(header[4:], "little")


def end_of_picture(data: bytes) -> int:
    """Return the length that the file's header gives it."""
    _, length = _chunk_header(data, 0)  # the whole file is one chunk
    return min(_CHUNK_HEADER_BYTES + length, len(data))


def _chunks(data: bytes, start: int) -> list[tuple[bytes, bytes]]:
    """Return the name and the body of each chunk in `data`, from `start` on."""
    chunks = []
    while start < len(data):
        name, length = _chunk_header(data, start)
        start += _CHUNK_HEADER_BYTES
        chunks.append((name, data[start : start + length]))
        start += length + length % 2  # padded to an even length
    return chunks


def _holds_only_pixels(name: bytes, body: bytes) -> bool:
    """Return whether a chunk has room for nothing but what the format puts there."""
    if name == b"ANMF":
        inner_names = b"".join(inner for inner, _ in _chunks(body, _FRAME_HEADER_BYTES))
        return re.fullmatch(_PIXEL_CHUNKS, inner_names) is not None
    return len(body) == _FIXED_LENGTHS.get(name, len(body))


def strip_to_picture(data: bytes) -> bytes | None:
    """Return the file without the bytes after its end, or None if it has tags or other chunks."""
    data = data[: end_of_picture(data)]
    chunks = _chunks(data, _FILE_HEADER_BYTES)
    is_in_order = re.fullmatch(_PICTURE_CHUNKS, b"".join(name for name, _ in chunks))
    return data if is_in_order and all(_holds_only_pixels(*chunk) for chunk in chunks) else None
