"""Encodes a picture as an image file of any format but `.svd`, in memory."""

from functools import partial

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.io.convert import convert_for_format
from svdimg.io.faults import encoding
from svdimg.io.formats.capabilities import (
    IMAGE_FORMATS,
    JPEG,
    JPEG_2000,
    NETPBM,
    NPY,
    PNG,
    TIFF,
    ImageFormat,
    natural_extension,
)
from svdimg.io.formats.jpeg2000 import encode_jpeg_2000
from svdimg.io.formats.jpeg_segments import iptc_segment
from svdimg.io.formats.netpbm import encode_netpbm
from svdimg.io.formats.npy import encode_npy
from svdimg.io.formats.pillow import save_with_pillow
from svdimg.io.formats.pillow_images import pillow_info
from svdimg.io.formats.png import encode_png
from svdimg.io.size_limit import best_file_within


def _encode(picture: Picture, image_format: ImageFormat) -> bytes:
    """Pass `picture` to the encoder of `image_format`, and return the file."""
    name = image_format.name
    if max(picture.width, picture.height) > image_format.longest_side:
        raise SvdimgError(
            f"{name} holds at most {image_format.longest_side} pixels a side; try PNG"
        )
    metadata = picture.metadata
    with encoding(name):
        if image_format is TIFF:
            from svdimg.io.formats.tiff_writer import encode_tiff

            return encode_tiff(picture)
        if image_format is NPY:
            return encode_npy(picture)
        if image_format is PNG:
            return encode_png(picture.pixels, metadata)
        if image_format is NETPBM:
            return encode_netpbm(picture)
        # Pillow has no mode for several channels of 16 bits.
        if image_format is JPEG_2000 and picture.dtype == np.uint16 and picture.channels > 1:
            return encode_jpeg_2000(picture.pixels)
        options = image_format.options | pillow_info(metadata)
        if image_format is JPEG and metadata.iptc:
            options["extra"] = iptc_segment(metadata.iptc)
        return save_with_pillow(picture.pixels, name, options)


def encode_converted(
    picture: Picture, image_format: ImageFormat, max_size: int | None = None
) -> bytes:
    """Return a file of a `picture` that `convert_for_format` has fitted to `image_format`.

    With `max_size`, a JPEG, WebP or AVIF gets the best quality that fits that many bytes.
    """
    if max_size is None:
        return _encode(picture, image_format)
    return best_file_within(partial(_encode, picture), image_format, max_size)


def encode_image(
    picture: Picture, extension: str | None, max_size: int | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes of an image file of `picture`, and notices of what it could not hold.

    With no `extension` it is PNG, or TIFF for what PNG cannot hold. `max_size` limits the bytes
    of a JPEG, WebP or AVIF.
    """
    extension = extension or natural_extension(picture.dtype, picture.metadata)
    if extension not in IMAGE_FORMATS:
        raise SvdimgError(f"the extension must be one of {', '.join(IMAGE_FORMATS)}")
    image_format = IMAGE_FORMATS[extension]
    if picture.axes and image_format not in (TIFF, NPY):
        raise SvdimgError(f"a stack is written as TIFF or .npy, not as {image_format.name}")
    converted = convert_for_format(picture, image_format)
    # No format that holds a stack has a quality to lower.
    data = encode_converted(converted.picture, image_format, None if picture.axes else max_size)
    return data, converted.notices
