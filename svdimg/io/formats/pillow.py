"""The formats that Pillow opens, and Pillow's own images."""

import struct
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any, TypeAlias

import numpy as np
from PIL import Image, ImageFile, ImageSequence, UnidentifiedImageError

from svdimg._shared.arrays import Array
from svdimg.image.colour import join_alpha
from svdimg.image.dtypes import as_samples, full_value
from svdimg.image.hdr import signal_tag
from svdimg.image.metadata import Metadata, as_json
from svdimg.image.picture import MAX_PIXELS, Picture
from svdimg.image.profiles import from_cmyk
from svdimg.io.formats import high_bit_depth as deep
from svdimg.io.formats import netpbm, png
from svdimg.io.metadata.exif import descriptive_tags, orientation_of, upright, xmp_orientation
from svdimg.io.metadata.extras import without_extras
from svdimg.io.metadata.ifd import exif_block, read_directory
from svdimg.io.metadata.policy import INCH, density_of
from svdimg.io.opened import NotAnImageError, Opened
from svdimg.io.source import starts_with

PillowImage: TypeAlias = Image.Image

# Named, because some other plugins start outside programs. Pillow loads the first five quickly.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000", "QOI")
IPTC_RESOURCE = 0x0404
_EXIF_KEYWORD = "Raw profile type exif"


def take_over_pillow_limits() -> None:
    """For a process that is svdimg's own: its size limit, and no warnings from Pillow."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow refuses at twice this
    warnings.filterwarnings("ignore", module="PIL")


def _frame_pixels(image: Image.Image) -> Array:
    """The current frame as 8-bit L, LA, RGB or RGBA, or as the gray numbers that it holds."""
    if image.mode == "CMYK":
        return from_cmyk(np.asarray(image), _block(image, "icc_profile"))
    if image.mode.startswith(("I", "F")):
        values, key = as_samples(np.asarray(image)), image.info.get("transparency")
        opaque = values.dtype.type(full_value(values.dtype))
        return values if key is None else join_alpha(values, (values != key) * opaque)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _block(image: Image.Image, name: str) -> bytes:
    value = image.info.get(name)
    return value if isinstance(value, bytes) else b""


def _exif(image: Image.Image) -> bytes:
    if block := _block(image, "exif"):
        return block if read_directory(block) else b""
    if image.format == "TIFF" or _EXIF_KEYWORD in image.info:
        # Editors write broken tags, and the picture is fine without them.
        with suppress(Exception):
            directory = read_directory(image.getexif().tobytes())
            return exif_block(descriptive_tags(directory) if image.format == "TIFF" else directory)
    return b""


def _fixed_point(values: Any) -> bytes:
    """As PNG stores its gamma and primaries."""
    whole = [round(value * 1e5) for value in values]
    return struct.pack(f">{len(whole)}I", *whole)


def _metadata(image: Image.Image) -> Metadata:
    info = image.info
    text = {
        k: v
        for k, v in getattr(image, "text", {}).items()
        if k not in (png.XMP_KEYWORD, _EXIF_KEYWORD)
    }
    if comment := _block(image, "comment"):
        text["Comment"] = comment.decode(errors="replace")
    look = {} if "srgb" in info else info
    return Metadata(
        profile=b"" if image.mode == "CMYK" else _block(image, "icc_profile"),
        exif=_exif(image),
        xmp=_block(image, "xmp"),
        gamma=_fixed_point([look["gamma"]]) if isinstance(look.get("gamma"), float) else b"",
        primaries=_fixed_point(look.get("chromaticity", ())),
        density=density_of(info.get("dpi", ()), INCH),
        iptc=info.get("photoshop", {}).get(IPTC_RESOURCE, b""),
        text=as_json(text),
    )


def _as_shown(picture: Picture) -> Picture:
    metadata = picture.metadata
    if not (metadata.exif or metadata.xmp):
        return picture
    orientation = orientation_of(read_directory(metadata.exif)) or xmp_orientation(metadata.xmp)
    return upright(picture, orientation)


def from_pillow(image: Image.Image) -> Picture:
    """Its current frame. `image` is not changed."""
    image.load()
    if image.mode == "L" and not image.info:  # as most faces are, with nothing more to read
        return Picture(np.asarray(image))
    return _as_shown(Picture(_frame_pixels(image), _metadata(image)))


def frames_of(image: Image.Image) -> list[Picture]:
    current = image.tell()
    frames = [from_pillow(frame) for frame in ImageSequence.Iterator(image)]
    image.seek(current)
    return frames


def _all_frames(image: Image.Image) -> Picture:
    frames = [_frame_pixels(frame) for frame in ImageSequence.Iterator(image)]
    # A GIF's first frame may lack the colour or the alpha of its later ones.
    if len({frame.shape for frame in frames}) > 1:
        frames = [np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image)]
    return Picture(np.stack(frames), _metadata(image), "T")


def _tags_that_pillow_misses(
    image: Image.Image, head: bytes, chunks: dict[bytes, bytes]
) -> dict[str, bytes]:
    """Return the fields of `Metadata` that the file states and Pillow does not report."""
    if image.format == "PPM":
        return {"maxval": netpbm.stated_maxval(head)}
    if image.format == "JPEG2000":
        return {"profile": deep.jpeg_2000_profile(head)}
    if image.format == "AVIF" and not _block(image, "icc_profile"):
        return {"signal": signal_tag(*deep.avif_colour(head))}
    hdr_fields = ("signal", "mastering", "light_levels")
    return {
        name: chunks[png.COLOUR_CHUNKS[name]]
        for name in hdr_fields
        if png.COLOUR_CHUNKS[name] in chunks
    }


def _deep_picture(
    image: Image.Image, stream: IO[bytes], found: deep.Deep, axes: str, tags: dict[str, bytes]
) -> Picture:
    metadata = replace(_metadata(image), **tags)
    stream.seek(0)
    picture = Picture(found.decode(stream.read()), metadata, axes)
    if image.mode == "CMYK":
        return replace(picture, pixels=from_cmyk(picture.pixels, metadata.profile))
    # Untagged gray is a measurement, and keeps its numbers. Anything else is for looking at.
    if found.bits < 16 and (picture.channels > 1 or metadata.describes_colour):
        scaled = replace(picture, pixels=deep.over_16_bits(picture.pixels, found.bits))
        return scaled.noting(f"its {found.bits} bits became the top ones of 16")
    return picture


def open_with_pillow(stream: IO[bytes], enough: int | None) -> Opened:
    """Check a file's header, and return how to read it.

    If `enough` is given, a JPEG may be decoded at a reduced scale with sides of that many.
    """
    large_profile = b""
    if starts_with(stream, png.SIGNATURE):
        stream, large_profile = png.within_pillows_limit(stream)
    try:
        image: ImageFile.ImageFile = Image.open(stream, formats=FORMATS)
    except (UnidentifiedImageError, ValueError) as error:
        # Text that starts with "P1" gets as far as a ValueError.
        raise NotAnImageError("not an image that svdimg reads, or a damaged one") from error
    frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    axes, lengths = ("T", (frames,)) if frames > 1 else ("", ())
    chunks = png.small_chunks(stream) if image.format == "PNG" else {}
    head = deep.head_of(stream) if image.format in ("JPEG2000", "AVIF", "PPM") else b""
    found = deep.deep_png(chunks, frames) if chunks else deep.deep_other(image, head)

    def load() -> Picture:
        """Read the pixels and the tags."""
        tags = _tags_that_pillow_misses(image, head, chunks)
        if large_profile:
            tags["profile"] = large_profile
        if enough:
            image.draft(None, (enough, enough))
        if found:
            picture = _as_shown(_deep_picture(image, stream, found, axes, tags))
        else:
            picture = _as_shown(_all_frames(image)) if axes else from_pillow(image)
        if tags:
            picture = replace(picture, metadata=replace(picture.metadata, **tags))
        return without_extras(picture, image, stream)

    fits_png = found.fits_png if found else image.mode != "F"
    return Opened(image.width, image.height, load, axes, lengths, fits_png)
