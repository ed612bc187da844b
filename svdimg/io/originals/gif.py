"""Strips a GIF file to its frames, their timing and its loop count."""

_SCREEN_BYTES = 13  # the signature and the logical screen descriptor
_SCREEN_FLAGS = 10
_DESCRIPTOR_BYTES = 10  # of an image, with its flags last
_HAS_PALETTE = 0x80
_PALETTE_BITS = 0x07
_IMAGE = b","
_EXTENSION = b"!"
_TRAILER = b";"
# How each extension that is kept starts, and its whole length: a frame's timing; the loop count.
_KEPT_EXTENSIONS = {b"!\xf9\x04": 8, b"!\xff\x0bNETSCAPE2.0\x03\x01": 19}


def _palette_bytes(flags: int) -> int:
    """Return the length of the palette that follows a descriptor with these `flags`."""
    return 3 * 2 ** ((flags & _PALETTE_BITS) + 1) if flags & _HAS_PALETTE else 0


def _end_of_sub_blocks(data: bytes, start: int) -> int:
    """Return where the chain of sub-blocks at `start` ends. Each starts with its length."""
    while data[start]:
        start += 1 + data[start]
    return start + 1


def _kept_blocks(data: bytes) -> list[bytes]:
    """Return the parts of the file that its frames need. One that is cut off is an `IndexError`."""
    start = _SCREEN_BYTES + _palette_bytes(data[_SCREEN_FLAGS])
    blocks = [data[:start]]
    while data.startswith((_IMAGE, _EXTENSION), start):
        if data.startswith(_IMAGE, start):
            palette = start + _DESCRIPTOR_BYTES
            # After the palette, one byte gives the length of the first codes.
            end = _end_of_sub_blocks(data, palette + _palette_bytes(data[palette - 1]) + 1)
            blocks.append(data[start:end])
        else:
            end = _end_of_sub_blocks(data, start + 2)
            for opening, length in _KEPT_EXTENSIONS.items():
                if data.startswith(opening, start) and end - start == length:
                    blocks.append(data[start:end])
        start = end
    return blocks


def strip_to_picture(data: bytes) -> bytes | None:
    """Return the file without comments, tags or bytes after its end, or None if it is cut off."""
    try:
        return b"".join([*_kept_blocks(data), _TRAILER])
    except IndexError:
        return None
