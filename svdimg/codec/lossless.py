"""The lossless layout, which stores an exact copy of any picture's values with a library's coder.

Pictures of 8 bits are lossless WebP. For other types, each value's bit pattern is replaced by its
difference from its neighbours along 0, 1 or 2 axes, whichever packs a sample best. The bytes are
shuffled so that those of equal significance lie together, and packed by Zstandard. The frames of a
stack may also be differenced from each other.
"""

import io
import math
import struct
import zlib
from dataclasses import replace
from itertools import pairwise

import numpy as np
from PIL import Image

from svdimg._shared.arrays import Array
from svdimg.codec.container import Container, bit_pattern_type, exact_container
from svdimg.codec.header import Header, damaged
from svdimg.image.bare_arrays import checked
from svdimg.image.colour import split_alpha
from svdimg.image.picture import Picture
from svdimg.io.faults import decoding
from svdimg.io.formats.capabilities import WEBP
from svdimg.io.formats.pillow import save_with_pillow

BYTE_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}  # Pillow's modes for 8 bits, by channels

# The payload's first byte is how many axes the values are differenced along, or else says WebP.
_DIFFERENCED_AXES = (0, 1, 2)
_WEBP_MARKER = b"\3"
_WEBP_SIDE_BITS = 14
# For a stack, the first byte is the number of differenced axes plus this. Then comes the lag: the
# height of a frame if each frame is stored as its difference from the one before, or else 0.
_STACK_MARKER = 4
_LAG = struct.Struct("<I")

# Larger pictures get the coders' faster settings.
_MAX_PIXELS_FOR_EFFORT = 3_000_000
_THOROUGH_ZSTANDARD_LEVEL = 12
_FAST_ZSTANDARD_LEVEL = 3

# A sample is a few strips of rows. From top to bottom, they take these places from left to right.
_STRIP_PLACES = [2, 5, 0, 3, 1, 4]
_SAMPLED_PIXELS = 12_000
_MAX_STRIP_WIDTH = 500
_MIN_STRIP_HEIGHT = 4
# In a drawing or a page, over this share of the pixels equal their left neighbour.
_MIN_REPEATS_IN_DRAWING = 0.4
# How many times smaller than deflate the real coder may be. In a drawing it finds repeats that a
# few rows do not show.
_MAX_GAIN_ON_PHOTOS = 1.6
_MAX_GAIN_ON_DRAWINGS = 12


def _bit_patterns(pixels: Array) -> Array:
    """Return the bit patterns of `pixels`, as little-endian unsigned integers."""
    unsigned = bit_pattern_type(pixels.dtype)
    return pixels.view(unsigned).astype(unsigned.newbyteorder("<"), copy=False)


def _zigzag(differences: Array) -> Array:
    """Map the wrapped `differences` 0, -1, 1, -2... to 0, 1, 2, 3..., whose high bytes are zero."""
    signs = differences >> (8 * differences.itemsize - 1)
    return np.asarray((differences << 1) ^ -signs, differences.dtype)


def _shuffled_bytes(pixels: Array, differenced_axes: int, *, zigzag: bool = False) -> bytes:
    """Return the lowest byte of every value, then the next, after differencing the first axes."""
    values = _bit_patterns(pixels)
    for axis in range(differenced_axes):
        values = np.diff(values, axis=axis, prepend=values.dtype.type(0))
    if zigzag:
        values = _zigzag(values)
    return np.ascontiguousarray(values).view(np.uint8).reshape(-1, pixels.itemsize).T.tobytes()


def _sample_strips(pixels: Array) -> Array:
    """Return a few short strips from all over a picture, stacked; or all of a small picture."""
    height, width = pixels.shape[:2]
    if height * width <= _SAMPLED_PIXELS:
        return pixels
    count = len(_STRIP_PLACES)
    strip_width = min(width, _MAX_STRIP_WIDTH)
    strip_height = min(max(_SAMPLED_PIXELS // count // strip_width, _MIN_STRIP_HEIGHT), height)
    tops = np.linspace(0, height - strip_height, count + 2)[1:-1].astype(int)
    lefts = np.linspace(0, width - strip_width, count).astype(int)[_STRIP_PLACES]
    strips = []
    for top, left in zip(tops, lefts, strict=True):
        strips.append(pixels[top : top + strip_height, left : left + strip_width])
    return np.concatenate(strips)


def _deflated_length(sample: Array, differenced_axes: int, *, zigzag: bool = False) -> int:
    """Return the bytes that a fast deflate needs for `sample`, as a stand-in for the real coder."""
    return len(zlib.compress(_shuffled_bytes(sample, differenced_axes, zigzag=zigzag), level=1))


def _repeated_share(pixels: Array) -> float:
    """Return the share of `pixels` that equal their left neighbour in every channel."""
    bits = np.atleast_3d(_bit_patterns(pixels))
    is_repeat = (bits[:, 1:] == bits[:, :-1]).all(axis=2)
    return float(np.count_nonzero(is_repeat) / bits[..., 0].size)


def estimate_min_bytes(pixels: Array, *, may_be_drawing: bool) -> float:
    """Estimate from a sample the fewest bytes that `pixels` could take in the lossless layout.

    With `may_be_drawing`, a picture with many repeated pixels is expected to shrink far more.
    """
    sample = _sample_strips(pixels)
    if may_be_drawing and _repeated_share(sample) > _MIN_REPEATS_IN_DRAWING:
        sample_bytes = _deflated_length(sample, differenced_axes=0)
        max_gain: float = _MAX_GAIN_ON_DRAWINGS
    else:
        sample_bytes = _deflated_length(sample, differenced_axes=1)
        max_gain = _MAX_GAIN_ON_PHOTOS
    return sample_bytes * pixels.size / sample.size / max_gain


def _encode_payload(pixels: Array) -> bytes:
    """Return the payload for `pixels`: WebP where that can hold them, and otherwise Zstandard."""
    height, width = pixels.shape[:2]
    is_small = height * width <= _MAX_PIXELS_FOR_EFFORT
    if pixels.dtype == np.uint8 and max(height, width) <= WEBP.longest_side:
        effort = {"method": 4, "quality": 75} if is_small else {"method": 2, "quality": 30}
        return _WEBP_MARKER + save_with_pillow(pixels, "WEBP", WEBP.options | effort)
    import imagecodecs

    sample = _sample_strips(pixels)
    axes = min(_DIFFERENCED_AXES, key=lambda count: _deflated_length(sample, count))
    level = _THOROUGH_ZSTANDARD_LEVEL if is_small else _FAST_ZSTANDARD_LEVEL
    frame = imagecodecs.zstd_encode(_shuffled_bytes(pixels, axes), level=level)
    return bytes([axes]) + frame


def _encode_stack_payload(pixels: Array, frame_height: int) -> bytes:
    """Return the payload for frames that lie one below another, each `frame_height` rows high.

    Try a sample with and without subtracting the previous frame, and with differences along 0, 1 or
    2 axes, and use the way that packs best.
    """
    import imagecodecs

    bits = _bit_patterns(pixels)
    changes = bits.copy()
    changes[frame_height:] -= bits[:-frame_height]
    values_by_lag = {0: bits, frame_height: changes}
    lengths = {}
    for lag, values in values_by_lag.items():
        sample = _sample_strips(values)
        for axes in _DIFFERENCED_AXES:
            lengths[lag, axes] = _deflated_length(sample, axes, zigzag=True)
    lag, axes = min(lengths, key=lengths.__getitem__)
    data = _shuffled_bytes(values_by_lag[lag], axes, zigzag=True)
    frame = imagecodecs.zstd_encode(data, level=_FAST_ZSTANDARD_LEVEL)
    return bytes([_STACK_MARKER + axes]) + _LAG.pack(lag) + frame


def without_hidden_colour(picture: Picture) -> Picture:
    """Return `picture` with black under its fully transparent pixels, unless they are all alike.

    An exact copy would otherwise give away what was erased. Missing values stay missing.
    """
    if picture.alpha is None:
        return picture
    is_transparent = picture.alpha == 0
    hidden = picture.strip[is_transparent]
    if (hidden == hidden[:1]).all():
        return picture
    strip = np.where(is_transparent[..., None], 0, picture.strip)
    if picture.missing is not None:
        colour, _ = split_alpha(strip)
        colour[picture.missing] = picture.colour[picture.missing]
    return replace(picture, pixels=strip.reshape(picture.pixels.shape))


def lossless_file(picture: Picture, frame_height: int | None = None) -> bytes:
    """Return a `.svd` file that holds an exact copy of the values of `picture`.

    If the picture is frames that lie one below another, `frame_height` is the rows of each.
    """
    container = exact_container(picture, "lossless", picture.metadata)
    if frame_height:
        return container.pack(_encode_stack_payload(picture.pixels, frame_height))
    return container.pack(_encode_payload(picture.pixels))


def _decode_webp(data: bytes, header: Header) -> Array:
    """Return the pixels of a simple lossless WebP file, which must have the header's size."""
    # Pillow sets aside the whole picture on opening, so the size is checked before that. The first
    # chunk starts with a signature byte, and then the width and the height, each less 1.
    sides = int.from_bytes(data[21:25], "little")
    mask = (1 << _WEBP_SIDE_BITS) - 1
    width = (sides & mask) + 1
    height = ((sides >> _WEBP_SIDE_BITS) & mask) + 1
    if data[8:16] != b"WEBPVP8L" or (height, width) != header.size:
        raise damaged("its lossless picture is not of the kind and size that it claims")
    mode = BYTE_MODES[header.channels]
    return np.asarray(Image.open(io.BytesIO(data), formats=["WEBP"]).convert(mode))


def _decode_zstandard(
    frame: bytes, differenced_axes: int, header: Header, lag: int | None = None
) -> Array:
    """Return the pixels whose differenced and shuffled bytes a Zstandard `frame` holds.

    `lag` is None for a single image. For a stack it is the height of a frame if each frame is
    stored as its difference from the one before, or else 0. Only a stack's differences are in
    zigzag order, in which 0, 1, 2, 3... stand for 0, -1, 1, -2...
    """
    import imagecodecs

    shape = header.size if header.channels == 1 else (*header.size, header.channels)
    itemsize = header.dtype.itemsize
    unsigned = bit_pattern_type(header.dtype)
    data = imagecodecs.zstd_decode(frame, out=itemsize * math.prod(shape))
    byte_planes = np.frombuffer(data, np.uint8).reshape(itemsize, -1)
    values = np.ascontiguousarray(byte_planes.T).view(unsigned.newbyteorder("<")).reshape(shape)
    if lag is not None:
        values = (values >> 1) ^ -(values & 1)
    for axis in range(differenced_axes):
        values = values.cumsum(axis=axis, dtype=values.dtype)
    if lag:
        frames = values.reshape(-1, lag, *shape[1:])
        for earlier, later in pairwise(frames):
            later += earlier
        values = frames.reshape(shape)
    return values.astype(unsigned, copy=False).view(header.dtype)


def decode_lossless(container: Container, payload: bytes) -> Picture:
    """Decode a file in the lossless layout."""
    header = container.header
    with decoding():
        if payload.startswith(_WEBP_MARKER) and header.dtype == np.uint8:
            pixels = _decode_webp(payload[1:], header)
        elif payload and payload[0] in _DIFFERENCED_AXES:
            pixels = _decode_zstandard(payload[1:], payload[0], header)
        elif len(payload) > _LAG.size and payload[0] - _STACK_MARKER in _DIFFERENCED_AXES:
            [lag] = _LAG.unpack_from(payload, 1)
            if lag and header.height % lag:
                raise damaged("its frames do not make up its picture")
            frame = payload[1 + _LAG.size :]
            pixels = _decode_zstandard(frame, payload[0] - _STACK_MARKER, header, lag)
        else:
            raise damaged("an unknown lossless coder")
        return checked(Picture(pixels, container.metadata))
