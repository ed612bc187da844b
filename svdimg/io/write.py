"""Encodes a picture in an ordinary image format, in memory."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.convert import convert_for_format
from svdimg.io.faults import is_own_fault
from svdimg.io.formats import png
from svdimg.io.formats.capabilities import (
    IMAGE_FORMATS,
    JPEG,
    JPEG_2000,
    NETPBM,
    NPY,
    PNG,
    TIFF,
    ImageFormat,
)
from svdimg.io.formats.netpbm import encode_netpbm
from svdimg.io.formats.npy import encode_npy
from svdimg.io.formats.pillow import IPTC_RESOURCE
from svdimg.io.metadata.ifd import EXIF_PREFIX
from svdimg.io.metadata.policy import dots_per_inch


@contextmanager
def _encoding(name: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, SvdimgError):
        raise
    except Exception as error:  # each encoder has its own types
        if is_own_fault(error):
            raise
        raise SvdimgError(f"cannot be written as {name} ({error}); try another type") from error


def iptc_segment(iptc: bytes) -> bytes:
    """JPEG's APP13, as Photoshop writes it."""
    resource = b"8BIM" + struct.pack(">HHI", IPTC_RESOURCE, 0, len(iptc)) + iptc
    body = b"Photoshop 3.0\0" + resource + bytes(len(iptc) % 2)
    return b"\xff\xed" + struct.pack(">H", len(body) + 2) + body


def pillow_info(metadata: Metadata) -> dict[str, Any]:
    """Under the names that Pillow gives them."""
    exif = metadata.exif and EXIF_PREFIX + metadata.exif.removeprefix(EXIF_PREFIX)
    info = {"icc_profile": metadata.profile, "exif": exif, "xmp": metadata.xmp}
    return {name: v for name, v in {**info, "dpi": dots_per_inch(metadata)}.items() if v}


def save_with_pillow(pixels: Array | Image.Image, name: str, options: dict[str, Any]) -> bytes:
    with _encoding(name):
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(buffer := io.BytesIO(), name, **options)
    return buffer.getvalue()


def _png(pixels: Array) -> bytes:
    """Pillow tries every filter on every row, which takes twice as long for the same size."""
    import imagecodecs

    # On photos, run-length deflate is four times faster than the default, for 6% more bytes.
    strategy, paeth = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.PAETH
    # imagecodecs's own guess leaves out the byte that each row has for its filter.
    room = (pixels.nbytes + len(pixels)) * 9 // 8 + 1024
    values = np.ascontiguousarray(pixels)
    return bytes(imagecodecs.png_encode(values, strategy=strategy, filter=paeth, out=room))


def _deep_jpeg_2000(pixels: Array) -> bytes:
    """Encode 16-bit colour, which Pillow has no mode for."""
    import imagecodecs

    values = np.ascontiguousarray(pixels)
    return bytes(imagecodecs.jpeg2k_encode(values, codecformat="jp2", reversible=True))


def encode_held(picture: Picture, form: ImageFormat) -> bytes:
    """Return the file's bytes, for a `picture` that the format holds."""
    if max(picture.width, picture.height) > form.longest_side:
        raise SvdimgError(f"{form.name} holds at most {form.longest_side} pixels a side; try PNG")
    metadata = picture.metadata
    with _encoding(form.name):
        if form is TIFF:
            from svdimg.io.formats.tiff_writer import encode_tiff

            return encode_tiff(picture)
        if form is NPY:
            return encode_npy(picture)
        if form is PNG:
            return png.with_metadata(_png(picture.pixels), metadata)
        if form is NETPBM:
            return encode_netpbm(picture)
        if form is JPEG_2000 and picture.dtype == np.uint16 and picture.channels > 1:
            return _deep_jpeg_2000(picture.pixels)
        options = form.options | pillow_info(metadata)
        if form is JPEG and metadata.iptc:
            options["extra"] = iptc_segment(metadata.iptc)
        return save_with_pillow(picture.pixels, form.name, options)


def encode_image(picture: Picture, extension: str) -> tuple[bytes, tuple[str, ...]]:
    """The file's bytes, and notices of what the format could not hold."""
    form = IMAGE_FORMATS[extension]
    if picture.axes and form.bits is not None:
        raise SvdimgError(f"a stack is written as TIFF or .npy, not as {form.name}")
    held = convert_for_format(picture, form)
    return encode_held(held.picture, form), held.notices


def read_back(data: bytes, is_colour: bool) -> Array:
    """The colour of an 8-bit file, to measure what a lossy format did."""
    image, mode = Image.open(io.BytesIO(data)), "RGB" if is_colour else "L"
    return np.asarray(image if image.mode == mode else image.convert(mode))
