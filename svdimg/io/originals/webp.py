"""Checks the chunks of a WebP file (RFC 9649)."""

_FILE_HEADER_LENGTH = 12
_CHUNK_HEADER_LENGTH = 8
_EXTENDED_HEADER_LENGTH = 10
# The orders in which the chunks of a still picture stand, when there are no others.
_STILL_PICTURES = {
    b"VP8 ",
    b"VP8L",
    *(
        b"VP8X" + profile + pixels
        for profile in (b"", b"ICCP")
        for pixels in (b"VP8 ", b"VP8L", b"ALPHVP8 ")
    ),
}


def end_of_picture(data: bytes) -> int:
    """Return the length that the file's header gives it."""
    return min(_CHUNK_HEADER_LENGTH + int.from_bytes(data[4:8], "little"), len(data))


def picture_alone(data: bytes) -> bytes | None:
    """Return the file without the bytes after its end, or None if it has tags or other chunks."""
    data = data[: end_of_picture(data)]
    names = []
    start = _FILE_HEADER_LENGTH
    while start < len(data):
        name = data[start : start + 4]
        length = int.from_bytes(data[start + 4 : start + 8], "little")
        if name == b"VP8X" and length != _EXTENDED_HEADER_LENGTH:
            return None
        names.append(name)
        start += _CHUNK_HEADER_LENGTH + length + length % 2
    return data if b"".join(names) in _STILL_PICTURES else None
