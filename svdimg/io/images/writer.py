"""Encodes a picture in an ordinary image format, in memory."""

import io
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.io.images.metadata import dots_per_inch
from svdimg.io.images.profiles import without_profile
from svdimg.pixels.colour import over_white, split_alpha, to_8_bits
from svdimg.pixels.picture import Metadata, Picture, channel_count


@dataclass(frozen=True)
class ImageFormat:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    alpha: bool = False
    deep: bool = False  # holds 16-bit gray
    profile: bool = False
    lossy: bool = False
    longest_side: int = 2**31 - 1


# Run-length deflate is four times faster than the default on photos, for 6% more bytes.
_PNG = ImageFormat("PNG", {"compress_type": zlib.Z_RLE}, alpha=True, deep=True, profile=True)
_JPEG = ImageFormat(
    "JPEG", {"quality": 95, "subsampling": 0}, profile=True, lossy=True, longest_side=65500
)
_TIFF = ImageFormat("TIFF", alpha=True, deep=True, profile=True)
_NETPBM = ImageFormat("PPM", deep=True)
IMAGE_FORMATS = {
    "png": _PNG,
    "jpg": _JPEG,
    "jpeg": _JPEG,
    "tif": _TIFF,
    "tiff": _TIFF,
    "webp": ImageFormat(
        "WEBP", {"lossless": True, "exact": True}, alpha=True, profile=True, longest_side=16383
    ),
    "avif": ImageFormat(
        "AVIF", {"quality": 90, "subsampling": "4:4:4"}, alpha=True, profile=True, lossy=True
    ),
    "jp2": ImageFormat("JPEG2000", alpha=True, deep=True),
    "bmp": ImageFormat("BMP"),
    "gif": ImageFormat("GIF", lossy=True, longest_side=65535),
    "pgm": _NETPBM,
    "ppm": _NETPBM,
    "pnm": _NETPBM,
}


def as_held_by(picture: Picture, extension: str) -> Picture:
    """`picture` with the same look, less what the format cannot hold. The notices say what."""
    form, notices = IMAGE_FORMATS[extension], []
    stored_as_colour = form.name == "WEBP" and channel_count(picture.pixels) < 3
    if form is not _PNG and (not form.profile or not picture.metadata.profile or stored_as_colour):
        picture = without_profile(picture)
    pixels = picture.pixels
    if pixels.dtype == np.uint16 and not form.deep:
        pixels = to_8_bits(pixels)
        notices.append(f"{form.name} holds 8 bits; PNG and TIFF keep all 16")
    if split_alpha(pixels)[1] is not None and not form.alpha:
        pixels = over_white(pixels)
        notices.append(f"{form.name} has no transparency, so it was put over white")
    return replace(picture, pixels=pixels, notices=tuple(notices))


def _metadata_options(metadata: Metadata, form: ImageFormat) -> dict[str, Any]:
    options: dict[str, Any] = {"icc_profile": metadata.profile, "dpi": dots_per_inch(metadata)}
    options |= {"exif": metadata.exif, "xmp": metadata.xmp}
    if form is _PNG:
        options["pnginfo"] = chunks = PngImagePlugin.PngInfo()
        for name, body in ((b"gAMA", metadata.gamma), (b"cHRM", metadata.primaries)):
            if body:
                chunks.add(name, body)
        if metadata.xmp:
            chunks.add_itxt("XML:com.adobe.xmp", metadata.xmp.decode(errors="replace"))
    return {name: value for name, value in options.items() if value}


def save_to_bytes(image: Image.Image, name: str, options: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    try:
        image.save(buffer, name, **options)
    except MemoryError:
        raise
    except Exception as error:  # each of Pillow's encoders has its own types
        raise SvdimgError(f"cannot be written as {name} ({error}); try PNG") from error
    return buffer.getvalue()


def encode_image(picture: Picture, extension: str) -> tuple[bytes, tuple[str, ...]]:
    """The file's bytes, and notices of what the format could not hold."""
    form, held = IMAGE_FORMATS[extension], as_held_by(picture, extension)
    if max(held.pixels.shape[:2]) > form.longest_side:
        raise SvdimgError(f"{form.name} holds at most {form.longest_side} pixels a side; try PNG")
    options = form.options | _metadata_options(held.metadata, form)
    return save_to_bytes(Image.fromarray(held.pixels), form.name, options), held.notices


def read_back(data: bytes, like: Array) -> Array:
    """The colour of a file that `encode_image` wrote, to measure what a lossy format did."""
    image = Image.open(io.BytesIO(data))
    mode = "L" if channel_count(like) < 3 else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))
