"""An exact copy of any picture's values, by a library's coder: WebP for 8 bits, else Zstandard."""

import io
import zlib

import numpy as np
from PIL import Image

from svdimg._shared.arrays import Array
from svdimg.codec.header import Header, damaged
from svdimg.io.formats.capabilities import WEBP
from svdimg.io.write import save_with_pillow

# The payload's first byte: WebP, or how many axes the values are differenced along.
_WEBP, _DIFFERENCES = 3, (0, 1, 2)
BYTE_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_SAMPLED_PIXELS, _SAMPLED_BANDS = 12_000, 6
# How many times smaller than deflate the real coder may be. In a drawing or a page it finds
# repeats that a few rows do not show.
_GAIN_ON_PHOTOS, _GAIN_ON_DRAWINGS = 1.6, 12
_SMALL_PIXELS = 3_000_000


def _bit_patterns(pixels: Array) -> Array:
    """Their differences, which wrap around, are exact for every type."""
    return pixels.view(f"u{pixels.itemsize}").astype(f"<u{pixels.itemsize}", copy=False)


def _byte_planes(pixels: Array, differences: int) -> bytes:
    values = _bit_patterns(pixels)
    for axis in range(differences):
        values = np.diff(values, axis=axis, prepend=values.dtype.type(0))
    return np.ascontiguousarray(values).view(np.uint8).reshape(-1, pixels.itemsize).T.tobytes()


def _sample(pixels: Array) -> Array:
    """A few short bands of rows, from all over."""
    height, width = pixels.shape[:2]
    wide = min(width, 500)
    tall = min(max(_SAMPLED_PIXELS // _SAMPLED_BANDS // wide, 4), height)
    tops = np.linspace(0, height - tall, _SAMPLED_BANDS + 2)[1:-1].astype(int)
    lefts = np.linspace(0, width - wide, _SAMPLED_BANDS).astype(int)[[2, 5, 0, 3, 1, 4]]
    bands = [pixels[y : y + tall, x : x + wide] for y, x in zip(tops, lefts, strict=True)]
    return pixels if height * width <= _SAMPLED_PIXELS else np.concatenate(bands)


def _deflated_size(sample: Array, differences: int) -> int:
    return len(zlib.compress(_byte_planes(sample, differences), 1))


def fewest_bytes(pixels: Array, *, may_be_drawing: bool) -> float:
    """A quick guess at the least that `encode_lossless` could take."""
    sample = _sample(pixels)
    bits = np.atleast_3d(_bit_patterns(sample))
    repeats = np.count_nonzero((bits[:, 1:] == bits[:, :-1]).all(axis=2)) / bits[..., 0].size
    is_drawing = may_be_drawing and repeats > 0.4
    size = _deflated_size(sample, differences=0 if is_drawing else 1) * pixels.size / sample.size
    return size / (_GAIN_ON_DRAWINGS if is_drawing else _GAIN_ON_PHOTOS)


def encode_lossless(pixels: Array) -> bytes:
    is_small = pixels.shape[0] * pixels.shape[1] <= _SMALL_PIXELS
    if pixels.dtype == np.uint8 and max(pixels.shape[:2]) <= WEBP.longest_side:
        effort = {"method": 4, "quality": 75} if is_small else {"method": 2, "quality": 30}
        return bytes([_WEBP]) + save_with_pillow(pixels, "WEBP", WEBP.options | effort)
    import imagecodecs

    sample = _sample(pixels)
    differences = min(_DIFFERENCES, key=lambda count: _deflated_size(sample, count))
    packed = imagecodecs.zstd_encode(_byte_planes(pixels, differences), 12 if is_small else 3)
    return bytes([differences]) + packed


def _decode_webp(data: bytes, header: Header) -> Array:
    # Pillow sets aside the whole picture on opening, so the size is checked before that.
    sides = int.from_bytes(data[21:25], "little")
    size = (sides & 0x3FFF) + 1, (sides >> 14 & 0x3FFF) + 1
    if data[8:16] != b"WEBPVP8L" or size != (header.width, header.height):
        raise damaged("its lossless picture is not of the kind and size that it claims")
    return np.asarray(
        Image.open(io.BytesIO(data), formats=["WEBP"]).convert(BYTE_MODES[header.channels])
    )


def decode_lossless(payload: bytes, header: Header) -> Array:
    if payload[:1] == bytes([_WEBP]) and header.dtype == np.uint8:
        return _decode_webp(payload[1:], header)
    if not payload or payload[0] not in _DIFFERENCES:
        raise damaged("an unknown lossless coder")
    import imagecodecs

    shape = header.size if header.channels == 1 else (*header.size, header.channels)
    width, length = header.dtype.itemsize, header.dtype.itemsize * int(np.prod(shape))
    planes = np.frombuffer(imagecodecs.zstd_decode(payload[1:], out=length), np.uint8)
    values = np.ascontiguousarray(planes.reshape(width, -1).T).view(f"<u{width}").reshape(shape)
    for axis in range(payload[0]):
        values = values.cumsum(axis=axis, dtype=values.dtype)
    return values.astype(f"u{width}", copy=False).view(header.dtype)
