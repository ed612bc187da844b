"""The image formats that are written, and what each can hold."""

from dataclasses import dataclass, field
from typing import Any

from svdimg.image.dtypes import is_display_type
from svdimg.image.metadata import Metadata


@dataclass(frozen=True, eq=False)
class ImageFormat:
    """What a format can hold, and how it is saved."""

    name: str  # as Pillow spells it
    bits: int | None = 8  # the most of an unsigned sample; None if it holds any type of number
    alpha: bool = False
    holds: tuple[str, ...] = ()  # fields of `Metadata`
    options: dict[str, Any] = field(default_factory=dict)  # keywords of Pillow's `Image.save`
    lossy: bool = False
    longest_side: int = 2**31 - 1  # in pixels


_COMMON_FIELDS = ("profile", "exif", "xmp")
_PNG_FIELDS = ("gamma", "primaries", "signal", "mastering", "light_levels", "text")

PNG = ImageFormat("PNG", bits=16, alpha=True, holds=(*_COMMON_FIELDS, "density", *_PNG_FIELDS))
JPEG = ImageFormat(
    "JPEG",
    holds=(*_COMMON_FIELDS, "density", "iptc"),
    options={"quality": 95, "subsampling": 0},
    lossy=True,
    longest_side=65500,
)
TIFF = ImageFormat(
    "TIFF",
    bits=None,
    alpha=True,
    holds=(*_COMMON_FIELDS, "density", "iptc", *Metadata.UNIT_FIELDS),
)
NPY = ImageFormat("NPY", bits=None, alpha=True)
WEBP = ImageFormat(
    "WEBP",
    alpha=True,
    holds=_COMMON_FIELDS,
    options={"lossless": True, "exact": True},
    longest_side=16383,
)
AVIF = ImageFormat(
    "AVIF",
    alpha=True,
    holds=_COMMON_FIELDS,
    options={"quality": 90, "subsampling": "4:4:4"},
    lossy=True,
)
JPEG_2000 = ImageFormat("JPEG2000", bits=16, alpha=True)
BMP = ImageFormat("BMP", holds=("density",))
GIF = ImageFormat("GIF", lossy=True, longest_side=65535)
NETPBM = ImageFormat("PPM", bits=16, holds=("maxval",))

# By extension.
IMAGE_FORMATS = {
    "png": PNG,
    "jpg": JPEG,
    "jpeg": JPEG,
    "tif": TIFF,
    "tiff": TIFF,
    "npy": NPY,
    "webp": WEBP,
    "avif": AVIF,
    "jp2": JPEG_2000,
    "bmp": BMP,
    "gif": GIF,
    "pgm": NETPBM,
    "ppm": NETPBM,
    "pnm": NETPBM,
}
STACK_FORMATS = ("tif", "tiff", "npy")


def natural_extension(dtype: Any, metadata: Metadata) -> str:
    """Return "png" if PNG holds values of `dtype` with their `metadata`, and otherwise "tif"."""
    return "png" if is_display_type(dtype) and not metadata.describes_units else "tif"
