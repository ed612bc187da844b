"""Converts Pillow's images to pictures, and a picture's metadata to Pillow's keywords."""

import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageSequence

from svdimg._shared.arrays import Array
from svdimg.image.colour import join_alpha
from svdimg.image.dtypes import as_samples, full_value
from svdimg.image.metadata import Metadata, as_json
from svdimg.image.picture import Picture
from svdimg.image.profiles import from_cmyk
from svdimg.io.formats.png import XMP_KEYWORD
from svdimg.io.metadata.exif import descriptive_tags
from svdimg.io.metadata.ifd import EXIF_PREFIX, exif_block, read_directory
from svdimg.io.metadata.iptc import PHOTOSHOP_RESOURCE
from svdimg.io.metadata.orientation import apply_stated_orientation
from svdimg.io.metadata.resolution import INCH, density_of, dots_per_inch

PillowImage: TypeAlias = Image.Image

_EXIF_KEYWORD = "Raw profile type exif"  # of the text in which ImageMagick stores a PNG's EXIF
_GRAY_MODES = ("1", "L", "LA", "La")
_INTEGER_AND_FLOAT_MODES = ("I", "F")  # and those that start so, such as "I;16"
_PNG_FIXED_POINT_SCALE = 1e5


def info_bytes(image: PillowImage, key: str) -> bytes:
    """Return the entry `key` of the image's `info` if that is bytes, and otherwise no bytes."""
    value = image.info.get(key)
    return value if isinstance(value, bytes) else b""


def _frame_pixels(image: PillowImage) -> Array:
    """Return the current frame as 8-bit L, LA, RGB or RGBA, or as the gray numbers it holds."""
    if image.mode == "CMYK":
        return from_cmyk(np.asarray(image), info_bytes(image, "icc_profile"))
    if image.mode.startswith(_INTEGER_AND_FLOAT_MODES):
        values = as_samples(np.asarray(image))
        transparent_value = image.info.get("transparency")
        if transparent_value is None:
            return values
        opaque = values.dtype.type(full_value(values.dtype))
        return join_alpha(values, (values != transparent_value) * opaque)
    mode = "L" if image.mode in _GRAY_MODES else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _exif(image: PillowImage) -> bytes:
    """Return the image's EXIF block, or no bytes if it has none that can be read."""
    block = info_bytes(image, "exif")
    if block:
        return block if read_directory(block) else b""
    if image.format == "TIFF" or _EXIF_KEYWORD in image.info:
        # Editors write broken tags, and the picture is fine without them.
        with suppress(Exception):
            directory = read_directory(image.getexif().tobytes())
            return exif_block(descriptive_tags(directory) if image.format == "TIFF" else directory)
    return b""


def _text(image: PillowImage) -> dict[str, str]:
    """Return a PNG's text by keyword, and a JPEG's or GIF's comment as "Comment"."""
    text = dict(getattr(image, "text", {}))
    text.pop(XMP_KEYWORD, None)
    text.pop(_EXIF_KEYWORD, None)
    comment = info_bytes(image, "comment")
    if comment:
        text["Comment"] = comment.decode(errors="replace")
    return text


def _fixed_point(values: Iterable[float]) -> bytes:
    """Pack `values` as PNG's gAMA and cHRM chunks store them."""
    integers = [round(value * _PNG_FIXED_POINT_SCALE) for value in values]
    return struct.pack(f">{len(integers)}I", *integers)


def metadata_from_pillow(image: PillowImage) -> Metadata:
    """Return the metadata that Pillow has read for `image`."""
    # Asking a PNG for its text reads the chunks after its pixels, which add to its `info`.
    text = _text(image)
    info = image.info
    # A PNG's sRGB chunk overrides its gamma and primaries.
    colour_tags = {} if "srgb" in info else info
    gamma = colour_tags.get("gamma")
    return Metadata(
        profile=b"" if image.mode == "CMYK" else info_bytes(image, "icc_profile"),
        exif=_exif(image),
        xmp=info_bytes(image, "xmp"),
        gamma=_fixed_point([gamma]) if isinstance(gamma, float) else b"",
        primaries=_fixed_point(colour_tags.get("chromaticity", ())),
        density=density_of(info.get("dpi", ()), INCH),
        iptc=info.get("photoshop", {}).get(PHOTOSHOP_RESOURCE, b""),
        text=as_json(text),
    )


def pillow_info(metadata: Metadata) -> dict[str, Any]:
    """Return the profile, EXIF, XMP and resolution in `metadata`, as keywords of `Image.save`."""
    info = {
        "icc_profile": metadata.profile,
        "exif": EXIF_PREFIX + metadata.exif.removeprefix(EXIF_PREFIX) if metadata.exif else b"",
        "xmp": metadata.xmp,
        "dpi": dots_per_inch(metadata),
    }
    return {name: value for name, value in info.items() if value}


def from_pillow(image: PillowImage) -> Picture:
    """Return the current frame of `image` as an upright picture. `image` is not changed."""
    image.load()
    if image.mode == "L" and not image.info:  # as most faces are, with nothing more to read
        return Picture(np.asarray(image))
    return apply_stated_orientation(Picture(_frame_pixels(image), metadata_from_pillow(image)))


def frames_of(image: PillowImage) -> list[Picture]:
    """Return each frame of `image` as a picture, and leave `image` at its current frame."""
    current = image.tell()
    frames = [from_pillow(frame) for frame in ImageSequence.Iterator(image)]
    image.seek(current)
    return frames


def stack_from_pillow(image: PillowImage) -> Picture:
    """Return all the frames of an animated `image` as one upright stack along time."""
    frames = [_frame_pixels(frame) for frame in ImageSequence.Iterator(image)]
    # A GIF's first frame may lack the colour or the alpha of its later ones.
    if len({frame.shape for frame in frames}) > 1:
        frames = [np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(image)]
    return apply_stated_orientation(Picture(np.stack(frames), metadata_from_pillow(image), "T"))
