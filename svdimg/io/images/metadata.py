"""Chooses the metadata that travels from an input to its result."""

import struct
from contextlib import suppress
from typing import Literal, TypeAlias

from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from svdimg.pixels.picture import Metadata

Policy: TypeAlias = Literal["safe", "all", "none"]

# A list of what is kept, so that a tag that nobody thought of cannot leak.
_SAFE_MAIN = (Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright)
_SAFE_PHOTO = (
    Tag.DateTimeOriginal,
    Tag.DateTimeDigitized,
    Tag.OffsetTimeOriginal,
    Tag.SubsecTimeOriginal,
    Tag.ExposureTime,
    Tag.FNumber,
    Tag.ISOSpeedRatings,
    Tag.ExposureBiasValue,
    Tag.Flash,
    Tag.FocalLength,
    Tag.FocalLengthIn35mmFilm,
    Tag.LensMake,
    Tag.LensModel,
)
# A TIFF keeps its pixel layout among the same tags, and that must not travel.
_DESCRIPTIVE_MAIN = (*_SAFE_MAIN, Tag.ImageDescription, Tag.Software, Tag.DocumentName)
_INCH = 0.0254


def _exif(image: Image.Image, policy: Policy) -> bytes:
    if policy == "all" and (block := image.info.get("exif")):
        Image.Exif().load(block)  # raises if it is junk
        return bytes(block)
    source, kept = image.getexif(), Image.Exif()
    main = _SAFE_MAIN if policy == "safe" else _DESCRIPTIVE_MAIN
    kept.update({tag: source[tag] for tag in main if tag in source})
    photo = {
        t: v for t, v in source.get_ifd(IFD.Exif).items() if policy == "all" or t in _SAFE_PHOTO
    }
    if photo:
        kept[IFD.Exif] = photo
    if policy == "all" and (location := source.get_ifd(IFD.GPSInfo)):
        kept[IFD.GPSInfo] = location
    return kept.tobytes() if len(kept) else b""


def _packed(values: tuple[float, ...], scale: float) -> bytes:
    """PNG's fixed-point numbers; nothing if they are out of range."""
    whole = [round(value * scale) for value in map(float, values) if 0 <= value * scale < 2**31]
    return struct.pack(f">{len(whole)}I", *whole) if len(whole) == len(values) else b""


def read_metadata(image: Image.Image, policy: Policy) -> Metadata:
    """What decides the picture's look and printed size is kept under every policy."""
    info, exif = image.info, b""
    if policy != "none":
        # Cameras and editors write broken tags, and the picture is fine without them.
        with suppress(Exception):
            exif = _exif(image, policy)
    xmp, profile = info.get("xmp") if policy == "all" else None, info.get("icc_profile")
    dpi = info.get("dpi", ())
    density = _packed(dpi, 1 / _INCH) if len(dpi) == 2 and min(dpi) > 1 else b""
    colour_chunks = {} if "srgb" in info else info
    return Metadata(
        profile=profile if isinstance(profile, bytes) else b"",
        exif=exif,
        xmp=xmp if isinstance(xmp, bytes) else b"",
        gamma=_packed((colour_chunks["gamma"],), 1e5) if "gamma" in colour_chunks else b"",
        primaries=_packed(colour_chunks.get("chromaticity", ()), 1e5),
        density=density and density + b"\x01",
    )


def dots_per_inch(metadata: Metadata) -> tuple[float, float] | None:
    if len(metadata.density) != 9:
        return None
    across, down = struct.unpack_from(">II", metadata.density)
    return round(across * _INCH, 1), round(down * _INCH, 1)
