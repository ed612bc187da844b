"""Strips a PNG file chunk by chunk."""

import zlib

from svdimg.image.metadata import Metadata
from svdimg.io.formats.png import insert_metadata
from svdimg.io.formats.png_chunks import SIGNATURE, pack_chunk, walk_chunks

_COLOUR_TYPE_OFFSET = 25  # in the file
_INDEXED_COLOUR = 3  # a colour type
# The chunks that decide how the picture looks, each with the most bytes that it may have.
_PICTURE_CHUNKS = {
    b"IHDR": 13,
    b"PLTE": 768,
    b"tRNS": 256,
    b"sRGB": 1,
    b"pHYs": 9,
    b"gAMA": 4,
    b"cHRM": 32,
    b"cICP": 4,
    b"mDCV": 24,
    b"cLLI": 8,
}
_TAG_CHUNKS = (b"iCCP", b"eXIf", b"tEXt", b"zTXt", b"iTXt")
# An animation's frame count and each frame's place and timing, with their lengths.
_ANIMATION_CONTROLS = {b"acTL": 8, b"fcTL": 26}
_SEQUENCE_NUMBER_BYTES = 4  # at the start of a later frame's data
_INFLATE_STEP_BYTES = 2**14


def _pixel_data(data: bytes) -> bytes:
    """Return the zlib stream that the IDAT chunks hold between them."""
    view = memoryview(data)
    return b"".join(view[chunk.body] for chunk in walk_chunks(data) if chunk.name == b"IDAT")


def _animation_chunks(data: bytes, first_pixels: bytes) -> list[bytes]:
    """Return the chunks of an animation's frames in order, with `first_pixels` as its IDAT."""
    kept: list[bytes] = []
    frames_left = 0  # a decoder passes over those beyond the declared number
    has_pixels = False
    for chunk in walk_chunks(data):
        body = data[chunk.body]
        if chunk.name == b"acTL" and not kept:
            frames_left = int.from_bytes(body[:4])
        elif chunk.name == b"fcTL":
            frames_left -= 1
        if frames_left < 0:
            break
        if chunk.name == b"IDAT" and not has_pixels:
            kept.append(first_pixels)
            has_pixels = True
        elif chunk.name in (*_ANIMATION_CONTROLS, b"fdAT"):
            kept.append(pack_chunk(chunk.name, body[: _ANIMATION_CONTROLS.get(chunk.name)]))
    return kept


def _keep_chunks(data: bytes, tag_chunks: tuple[bytes, ...], is_animation: bool) -> bytes:
    """Return a file of the chunks that the picture needs, and of those named in `tag_chunks`."""
    # Each picture chunk is kept once. In a picture of true colours, a palette is only a suggestion.
    max_lengths = dict(_PICTURE_CHUNKS)
    if data[_COLOUR_TYPE_OFFSET] != _INDEXED_COLOUR:
        del max_lengths[b"PLTE"]
    kept = []
    for chunk in walk_chunks(data):
        if chunk.name in tag_chunks:
            kept.append(pack_chunk(chunk.name, data[chunk.body]))
        elif chunk.name in max_lengths:
            max_length = max_lengths.pop(chunk.name)
            kept.append(pack_chunk(chunk.name, data[chunk.body][:max_length]))
    pixels = pack_chunk(b"IDAT", _pixel_data(data))
    frames = _animation_chunks(data, pixels) if is_animation else [pixels]
    return b"".join([SIGNATURE, *kept, *frames, pack_chunk(b"IEND", b"")])


def with_new_tags(data: bytes, tags: Metadata, *, is_animation: bool = False) -> bytes:
    """Return the PNG `data` with the profile, EXIF, XMP and text of `tags` alone."""
    return insert_metadata(_keep_chunks(data, (), is_animation), tags)


def with_own_tags(data: bytes, *, is_animation: bool = False) -> bytes:
    """Return the PNG `data` with its picture, profile, EXIF and text, and nothing else."""
    return _keep_chunks(data, _TAG_CHUNKS, is_animation)


def has_bytes_after_pixels(data: bytes) -> bool:
    """Return whether a frame's chunks go on after their zlib stream, as a cropped file's may."""
    later_frames = [bytearray()]
    for chunk in walk_chunks(data):
        if chunk.name == b"fcTL":
            later_frames.append(bytearray())
        elif chunk.name == b"fdAT":
            later_frames[-1] += data[chunk.body][_SEQUENCE_NUMBER_BYTES:]
    return any(map(_goes_on_after_end, [_pixel_data(data), *map(bytes, later_frames)]))


def _goes_on_after_end(stream: bytes) -> bool:
    """Return whether a zlib `stream` is broken, or has further bytes after its end."""
    inflater = zlib.decompressobj()
    try:
        for start in range(0, len(stream), _INFLATE_STEP_BYTES):
            inflater.decompress(stream[start : start + _INFLATE_STEP_BYTES])
            if inflater.unused_data:
                return True
    except zlib.error:
        return True
    return False


def holds_more_than_tags(data: bytes) -> bool:
    """Return whether the file has a chunk that svdimg does not carry, or bytes beyond its end."""
    known = {*_PICTURE_CHUNKS, *_TAG_CHUNKS, b"IDAT", b"IEND"}
    chunks = list(walk_chunks(data))
    if any(chunk.name not in known for chunk in chunks):
        return True
    return not chunks or chunks[-1].end < len(data) or has_bytes_after_pixels(data)
