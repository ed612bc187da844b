"""The one image reader: any supported file becomes upright pixels, as a viewer shows them."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile, ImageOps, ImageSequence

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.io.images import tiff
from svdimg.io.images.header import decoding, open_image
from svdimg.io.images.metadata import Policy, read_metadata
from svdimg.io.images.profiles import fitting_profile, through_profile
from svdimg.io.source import open_source
from svdimg.pixels.colour import distinct_planes, join_alpha, split_alpha, to_8_bits, to_gray
from svdimg.pixels.picture import Picture


def _raw_mode(image: ImageFile.ImageFile) -> str:
    """How the file stores its samples. Pillow forgets it once they are loaded."""
    return str(image.tile[0].args) if image.tile else ""


def deep_colour_notices(image: ImageFile.ImageFile) -> list[str]:
    if image.mode not in ("RGB", "RGBA", "LA", "CMYK"):
        return []
    # The second pattern is a PPM's largest value.
    deep = re.search(r";16[BLN]", _raw_mode(image)) or (
        image.format == "PPM" and re.search(r"\d{4}", _raw_mode(image))
    )
    if deep or image.info.get("bit_depth", 8) > 8:
        return ["only 8 bits of each channel were read; 16 are kept for plain gray"]
    return []


def _mend_colour_key(image: ImageFile.ImageFile) -> None:
    """Pillow rescales a PNG's samples to 8 bits, but not the one that means transparent."""
    key, raw_mode = image.info.get("transparency"), _raw_mode(image)
    if isinstance(key, tuple) and raw_mode == "RGB;16B":
        image.info["transparency"] = tuple(value >> 8 for value in key)
    elif isinstance(key, int) and raw_mode in ("L;2", "L;4") and key < 16:
        image.info["transparency"] = key * 255 // (2 ** int(raw_mode[-1]) - 1)


def _fit_16_bits(values: Array, notices: list[str]) -> tuple[Array, float]:
    """The pixels, and how many of their levels one of the file's units has become."""
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise SvdimgError("the image holds NaN or infinite values; replace them first")
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind != "f" and low >= 0 and high <= 65535:
        return values.astype(np.uint16, copy=False), 1
    notices.append(f"its values, {low:g} to {high:g}, were mapped to 16 bits")
    scale = 65535 / (high - low) if high > low else 1
    return np.rint((values.astype(np.float64) - low) * scale).astype(np.uint16), scale


def frame_pixels(image: Image.Image) -> Array:
    """The current frame as 8-bit L, LA, RGB or RGBA, or as the gray numbers that it holds."""
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    if image.mode == mode or image.mode.startswith(("I", "F")):
        plain = image
    elif image.mode == "CMYK":
        plain = through_profile(image, image.info.get("icc_profile") or b"")
    else:
        plain = image.convert(mode)
    return tiff.mended(image, np.asarray(plain))


def frames_of(image: ImageFile.ImageFile) -> Iterator[Image.Image]:
    """Seeks `image` to each frame in turn, passing over previews, depth maps and thumbnails."""
    yield image
    if image.format not in ("MPO", "HEIF") and getattr(image, "is_animated", False):
        later = islice(ImageSequence.Iterator(image), 1, None)
        yield from (frame for frame in later if not tiff.is_thumbnail(frame))
        image.seek(0)


def turn_upright(image: Image.Image) -> None:
    image.load()
    # It turns the pixels first, and can then fail only on rewriting a broken tag.
    with suppress(ValueError, TypeError, SyntaxError, struct.error):
        ImageOps.exif_transpose(image, in_place=True)


def picture_of(image: Image.Image, *, gray: bool = False, metadata: Policy = "safe") -> Picture:
    """Turns `image` upright in place."""
    notices, scale = list[str](), 1.0
    with decoding():
        image.load()
        if image.mode == "L" and not image.info:  # as most faces are, with nothing to mend
            return Picture(np.asarray(image))
        turn_upright(image)
        pixels, carried = frame_pixels(image), read_metadata(image, metadata)
    if pixels.dtype != np.uint8:
        key = image.info.get("transparency")
        pixels, scale = _fit_16_bits(pixels, notices)
        if key is not None:
            notices.append("it was reduced to 8 bits, to keep its transparency")
            pixels = join_alpha(to_8_bits(pixels), (pixels != key).astype(np.uint8) * 255)
    colour, alpha = split_alpha(pixels)
    if colour.ndim == 3 and gray:
        pixels = to_gray(pixels)
    elif colour.ndim == 3 and not carried.profile and distinct_planes(colour).shape[2] == 1:
        pixels = join_alpha(np.ascontiguousarray(colour[..., 0]), alpha)
    profile = fitting_profile(carried.profile, is_colour=split_alpha(pixels)[0].ndim == 3)
    carried = replace(carried, profile=profile)
    return Picture(pixels, carried, tuple(notices), scale)


def decode_image(
    stream: BinaryIO, *, gray: bool = False, metadata: Policy = "safe", enough: int | None = None
) -> Picture:
    """If `enough` is given, a JPEG may be decoded at a reduced scale with sides of that many."""
    image = open_image(stream)
    with decoding():
        if len(list(islice(frames_of(image), 2))) > 1:
            raise SvdimgError("it has several frames or pages; svdimg stack works on those")
        if enough:
            image.draft(None, (enough, enough))
        notices = deep_colour_notices(image)
        _mend_colour_key(image)
    picture = picture_of(image, gray=gray, metadata=metadata)
    return replace(picture, notices=(*picture.notices, *notices))


def read_image(path: str, *, gray: bool = False, metadata: Policy = "safe") -> Picture:
    with open_source(path) as stream:
        return decode_image(stream, gray=gray, metadata=metadata)
