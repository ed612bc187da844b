"""Encodes a picture as an image file of any format but `.svd`."""

from functools import partial

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.image.stacks import LazyStack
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
from svdimg.io.formats.npy import encode_npy, write_long_npy
from svdimg.io.formats.pillow import save_with_pillow
from svdimg.io.formats.pillow_images import pillow_info
from svdimg.io.formats.png import encode_png
from svdimg.io.safe_writer import Writer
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


def _format_for(picture: Picture, extension: str | None) -> ImageFormat:
    """Return the format of `extension`, or with none the one that suits `picture`."""
    extension = extension or default_extension(picture)
    if extension not in IMAGE_FORMATS:
        raise SvdimgError(f"the extension must be one of {', '.join(IMAGE_FORMATS)}")
    image_format = IMAGE_FORMATS[extension]
    if picture.axes and image_format not in (TIFF, NPY):
        raise SvdimgError(f"a stack is written as TIFF or .npy, not as {image_format.name}")
    return image_format


def default_extension(picture: Picture) -> str:
    """Return the extension of a format that holds `picture` as it is."""
    if picture.array_axis or picture.has_bands_last:
        return "npy"  # as a TIFF has its frames and bands first
    return "tif" if picture.axes else natural_extension(picture.dtype, picture.metadata)


def encode_image(
    picture: Picture, extension: str | None, max_size: int | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes of an image file of `picture`, and notices of what it could not hold.

    With no `extension` it is PNG, or TIFF for what PNG cannot hold. `max_size` limits the bytes
    of a JPEG, WebP or AVIF.
    """
    image_format = _format_for(picture, extension)
    converted = convert_for_format(picture, image_format)
    # No format that holds a stack has a quality to lower.
    data = encode_converted(converted.picture, image_format, None if picture.axes else max_size)
    return data, converted.notices


def long_stack_writer(stack: LazyStack, extension: str | None) -> tuple[Writer, tuple[str, ...]]:
    """Return a function that writes `stack` in parts, and notices of what the file cannot hold."""
    from svdimg.io.formats.tiff_writer import write_long_tiff

    image_format = _format_for(stack.template, extension)
    # All images are converted alike, so the first gives the notices for all.
    notices = convert_for_format(stack.part(slice(0, 1)), image_format).notices
    converted = stack.converted(lambda part: convert_for_format(part, image_format).picture)
    return partial(write_long_tiff if image_format is TIFF else write_long_npy, converted), notices
