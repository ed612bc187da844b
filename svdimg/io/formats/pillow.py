"""Opens and saves files with Pillow, and reads by other means whatever Pillow would lose."""

import io
import re
import warnings
from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from svdimg._shared.arrays import Array
from svdimg.image.hdr import signal_tag
from svdimg.image.picture import MAX_PIXELS, Picture
from svdimg.image.profiles import from_cmyk
from svdimg.io.faults import NotAnImageError, encoding
from svdimg.io.file_types import PNG, FileType
from svdimg.io.formats import png
from svdimg.io.formats.high_bit_depth import (
    HighBitDepthDecoder,
    avif_decoder,
    png_decoder,
    scale_to_16_bits,
)
from svdimg.io.formats.jpeg2000 import jpeg_2000_decoder, jpeg_2000_profile
from svdimg.io.formats.netpbm import netpbm_decoder, stated_maxval
from svdimg.io.formats.pillow_images import (
    PillowImage,
    from_pillow,
    info_bytes,
    metadata_from_pillow,
    stack_from_pillow,
)
from svdimg.io.metadata.extras import note_auxiliary_data
from svdimg.io.metadata.orientation import apply_stated_orientation
from svdimg.io.opened import Opened

# Named, because some other plugins start outside programs. Pillow loads the first five quickly.
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000", "QOI")
# The headers of these formats, which precede their pixels, are parsed here as well.
_DECODER_FROM_HEAD = {"JPEG2000": jpeg_2000_decoder, "AVIF": avif_decoder, "PPM": netpbm_decoder}
_HEAD_BYTES = 2**22
_AVIF_COLOUR_BOX = re.compile(rb"colrnclx(?P<primaries>..)(?P<transfer>..)", re.DOTALL)


def take_over_pillow_limits() -> None:
    """Give Pillow svdimg's size limit, and silence its warnings.

    Both settings are global, so this is only for a process that is svdimg's own.
    """
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow refuses at twice this
    warnings.filterwarnings("ignore", module="PIL")


def _read_head(stream: IO[bytes]) -> bytes:
    """Return the start of the file, with all its headers. The stream keeps its position."""
    position = stream.tell()
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    stream.seek(position)
    return head


def _avif_signal_tag(head: bytes) -> bytes:
    """Return the HDR or wide-colour tag of an AVIF that starts with `head`, for `Metadata`."""
    box = _AVIF_COLOUR_BOX.search(head.partition(b"mdat")[0])
    if not box:
        return b""
    return signal_tag(int.from_bytes(box["primaries"]), int.from_bytes(box["transfer"]))


def _read_header(
    image: PillowImage, stream: IO[bytes], frame_count: int
) -> tuple[HighBitDepthDecoder | None, dict[str, bytes]]:
    """Read what Pillow passes over in the header of `stream`, which it has opened as `image`.

    Return the decoder to use in Pillow's place, if any, and the further fields of `Metadata`.
    """
    if image.format == "PNG":
        chunks = png.header_chunks(stream)
        fields = {field: chunks[name] for field, name in png.HDR_CHUNKS.items() if name in chunks}
        return png_decoder(chunks, frame_count), fields
    if image.format not in _DECODER_FROM_HEAD:
        return None, {}
    head = _read_head(stream)
    decoder = _DECODER_FROM_HEAD[image.format](head)
    if image.format == "PPM":
        return decoder, {"maxval": stated_maxval(head)}
    if image.format == "JPEG2000":
        return decoder, {"profile": jpeg_2000_profile(head)}
    if info_bytes(image, "icc_profile"):
        return decoder, {}
    return decoder, {"signal": _avif_signal_tag(head)}


def _convert_for_display(picture: Picture, is_cmyk: bool, bits: int) -> Picture:
    """Convert CMYK to RGB, or scale a picture of 10 or 12 `bits` to 16 if it is one to look at."""
    if is_cmyk:
        return replace(picture, pixels=from_cmyk(picture.pixels, picture.metadata.profile))
    # Untagged gray is a measurement, and keeps its numbers.
    is_measurement = picture.channels == 1 and not picture.metadata.describes_colour
    if bits == 16 or is_measurement:
        return picture
    scaled = replace(picture, pixels=scale_to_16_bits(picture.pixels, bits))
    return scaled.noting(f"its {bits} bits became the top ones of 16")


def _open(stream: IO[bytes]) -> PillowImage:
    """Open a file of one of the formats that Pillow is trusted with, or refuse it."""
    try:
        return Image.open(stream, formats=_FORMATS)
    except (UnidentifiedImageError, ValueError) as error:
        # Text that starts with "P1" gets as far as a ValueError.
        raise NotAnImageError("not an image that svdimg reads, or a damaged one") from error


def open_with_pillow(stream: IO[bytes], file_type: FileType | None, min_side: int | None) -> Opened:
    """Check the header of a file that was sniffed as `file_type`, and return it, not yet decoded.

    With `min_side`, a JPEG may be decoded at a reduced scale that leaves both sides that long.
    """
    large_profile = b""
    if file_type is PNG:
        stream, large_profile = png.expand_large_chunks(stream)
    image = _open(stream)
    frame_count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    axes = "T" if frame_count > 1 else ""
    decoder, fields = _read_header(image, stream, frame_count)
    if large_profile:
        fields["profile"] = large_profile

    def decode() -> Picture:
        """Read the pixels and the metadata."""
        if min_side:
            image.draft(None, (min_side, min_side))
        if decoder:
            metadata = replace(metadata_from_pillow(image), **fields)
            stream.seek(0)
            picture = Picture(decoder.decode(stream.read()), metadata, axes)
            picture = _convert_for_display(picture, image.mode == "CMYK", decoder.bits)
            picture = apply_stated_orientation(picture)
        else:
            picture = stack_from_pillow(image) if axes else from_pillow(image)
            if fields:
                picture = replace(picture, metadata=replace(picture.metadata, **fields))
        return note_auxiliary_data(picture, image, stream)

    lengths = (frame_count,) if axes else ()
    fits_png = decoder.fits_png if decoder else image.mode != "F"
    return Opened(image.width, image.height, decode, axes, lengths, fits_png)


def save_with_pillow(pixels: Array | PillowImage, name: str, options: dict[str, Any]) -> bytes:
    """Return a file of `pixels` in the format that Pillow calls `name`, with Pillow's `options`."""
    buffer = io.BytesIO()
    with encoding(name):
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(buffer, name, **options)
    return buffer.getvalue()


def read_back(data: bytes, is_colour: bool) -> Array:
    """Decode the 8-bit file `data` as RGB or gray, to measure what a lossy format did to it."""
    mode = "RGB" if is_colour else "L"
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    return np.asarray(image if image.mode == mode else image.convert(mode))
