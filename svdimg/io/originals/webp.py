"""Strips a WebP file of what follows it, if its chunks are only its picture (RFC 9649)."""

_FILE_HEADER_BYTES = 12
_CHUNK_HEADER_BYTES = 8
_EXTENDED_HEADER_BYTES = 10  # the body of VP8X
# The orders in which the chunks of a still picture stand, when there are no others.
_STILL_PICTURES = {
    b"VP8 ",
    b"VP8L",
    b"VP8X" + b"VP8 ",
    b"VP8X" + b"VP8L",
    b"VP8X" + b"ALPH" + b"VP8 ",
    b"VP8X" + b"ICCP" + b"VP8 ",
    b"VP8X" + b"ICCP" + b"VP8L",
    b"VP8X" + b"ICCP" + b"ALPH" + b"VP8 ",
}


def _chunk_header(data: bytes, start: int) -> tuple[bytes, int]:
    """Return the name of the RIFF chunk at `start`, and the length of its body."""
    header = data[start : start + _CHUNK_HEADER_BYTES]
    return header[:4], int.from_bytes(header[4:], "little")


def end_of_picture(data: bytes) -> int:
    """Return the length that the file's header gives it."""
    _, length = _chunk_header(data, 0)  # the whole file is one chunk
    return min(_CHUNK_HEADER_BYTES + length, len(data))


def strip_to_picture(data: bytes) -> bytes | None:
    """Return the file without the bytes after its end, or None if it has tags or other chunks."""
    data = data[: end_of_picture(data)]
    names = []
    start = _FILE_HEADER_BYTES
    while start < len(data):
        name, length = _chunk_header(data, start)
        if name == b"VP8X" and length != _EXTENDED_HEADER_BYTES:
            return None
        names.append(name)
        start += _CHUNK_HEADER_BYTES + length + length % 2  # padded to an even length
    return data if b"".join(names) in _STILL_PICTURES else None
