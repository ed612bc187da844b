"""The image formats that are written, and what each can hold."""

from dataclasses import dataclass, field
from typing import Any

from svdimg.image.dtypes import is_display_type
from svdimg.image.metadata import Metadata


@dataclass(frozen=True, eq=False)
class ImageFormat:
    name: str
    bits: int | None = 8  # None for any type of number
    alpha: bool = False
    holds: tuple[str, ...] = ()  # fields of `Metadata`
    options: dict[str, Any] = field(default_factory=dict)  # Pillow's
    lossy: bool = False
    longest_side: int = 2**31 - 1


_USUAL = ("profile", "exif", "xmp")
_PNG_ONLY = ("gamma", "primaries", "signal", "mastering", "light_levels", "text")
PNG = ImageFormat("PNG", 16, True, (*_USUAL, "density", *_PNG_ONLY))
JPEG = ImageFormat(
    "JPEG",
    holds=(*_USUAL, "density", "iptc"),
    options={"quality": 95, "subsampling": 0},
    lossy=True,
    longest_side=65500,
)
TIFF = ImageFormat("TIFF", None, True, (*_USUAL, "density", "iptc", *Metadata.UNIT_FIELDS))
NPY = ImageFormat("NPY", None, True)
WEBP = ImageFormat("WEBP", 8, True, _USUAL, {"lossless": True, "exact": True}, longest_side=16383)
JPEG_2000 = ImageFormat("JPEG2000", 16, True)
NETPBM = ImageFormat("PPM", 16, holds=("maxval",))
IMAGE_FORMATS = {
    "png": PNG,
    "jpg": JPEG,
    "jpeg": JPEG,
    "tif": TIFF,
    "tiff": TIFF,
    "npy": NPY,
    "webp": WEBP,
    "avif": ImageFormat("AVIF", 8, True, _USUAL, {"quality": 90, "subsampling": "4:4:4"}, True),
    "jp2": JPEG_2000,
    "bmp": ImageFormat("BMP", holds=("density",)),
    "gif": ImageFormat("GIF", lossy=True, longest_side=65535),
    "pgm": NETPBM,
    "ppm": NETPBM,
    "pnm": NETPBM,
}


def natural_extension(dtype: Any, metadata: Metadata) -> str:
    """PNG where that holds the picture, and TIFF otherwise."""
    return "png" if is_display_type(dtype) and not metadata.describes_units else "tif"
