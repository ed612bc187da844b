"""What counts as an image, and what travels with it."""

from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError

MAX_PIXELS = 250_000_000
MAX_SIDE = 1_000_000


@dataclass(frozen=True)
class Metadata:
    """Carried from input to output. Each field is empty when absent."""

    profile: bytes = b""  # ICC
    exif: bytes = b""
    xmp: bytes = b""
    gamma: bytes = b""  # the body of a PNG gAMA chunk
    primaries: bytes = b""  # the body of a PNG cHRM chunk
    density: bytes = b""  # the body of a PNG pHYs chunk


@dataclass(frozen=True, eq=False)
class Picture:
    """Pixels as `as_image` describes them, their metadata, and what reading had to change."""

    pixels: Array
    metadata: Metadata = Metadata()
    notices: tuple[str, ...] = ()
    scale: float = 1  # pixel values in one of the file's own units, where those were mapped


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise SvdimgError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise SvdimgError(f"{width}x{height} is above the limit of {MAX_PIXELS // 10**6} MP")
    if max(width, height) > MAX_SIDE:
        raise SvdimgError(f"{width}x{height} is above the limit of {MAX_SIDE:,} pixels a side")


def as_image(pixels: Array, *, floats: bool = False) -> Array:
    """Check that `pixels` is uint8 or uint16 (H, W), or uint8 (H, W, C) for LA, RGB or RGBA."""
    image = np.asarray(pixels)
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (2, 3, 4))):
        raise SvdimgError(f"an image has shape (H, W) or (H, W, 2 to 4), not {image.shape}")
    if floats and image.dtype.kind == "f":
        if not np.isfinite(image).all():
            raise SvdimgError("the image holds NaN or infinite values")
    elif image.dtype != np.uint8 and (image.dtype != np.uint16 or image.ndim == 3):
        raise SvdimgError(
            f"an image is uint8, or uint16 if gray, not {image.dtype}; "
            "scale it to 0..255, round, and use astype('uint8')"
        )
    check_size(image.shape[1], image.shape[0])
    return image


def channel_count(image: Array) -> int:
    return 1 if image.ndim == 2 else int(image.shape[2])


def value_range(image: Array) -> tuple[int, int]:
    """Black and white: 0 and 255, or for 16 bits the range in use."""
    return (0, 255) if image.dtype == np.uint8 else (int(image.min()), int(image.max()))


def bulk_range(image: Array) -> tuple[int, int]:
    """`value_range` without a 16-bit image's hot and dead pixels, as a viewer would stretch it."""
    if image.dtype == np.uint8:
        return 0, 255
    sample = image.reshape(-1)[:: image.size // 10**6 | 1]
    low, high = np.quantile(sample, [0.001, 0.999], method="nearest").tolist()
    return (low, high) if high > low else value_range(image)


def round_into(target: Array, values: Array) -> None:
    """Round and clip float `values` into the integer array `target`. Overwrites `values`."""
    np.clip(values, 0, np.iinfo(target.dtype).max, out=values)
    np.rint(values, out=target, casting="unsafe")
