"""Recognises an image by its content and checks its header, before any pixel is read."""

import ctypes
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from PIL import Image, ImageFile, UnidentifiedImageError, _imaging

from svdimg.codec.container import MAGIC
from svdimg.errors import SvdimgError
from svdimg.pixels.picture import MAX_PIXELS, check_size

# Named, because some other plugins start outside programs. Pillow loads the first five quickly.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "QOI")
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")


class NotAnImageError(SvdimgError):
    pass


def take_over_pillow_limits() -> None:
    """For a process that is svdimg's own: its size limit, and no warnings from Pillow."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow refuses at twice this
    warnings.filterwarnings("ignore", module="PIL")
    # libtiff prints its own errors, and Pillow has no switch for that.
    with suppress(OSError, AttributeError):
        ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)


@contextmanager
def decoding() -> Iterator[None]:
    """Pillow's decoders raise many types for a damaged file; this makes them one."""
    try:
        yield
    except (SvdimgError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6
        raise SvdimgError(f"the image is above the limit of {limit:.0f} MP") from error
    except Exception as error:
        raise SvdimgError(f"damaged image: {' '.join(str(error).split())}") from error


def _heif_format() -> str:
    try:
        import pi_heif
    except ImportError:
        raise SvdimgError(
            "reading HEIC needs the heic extra: run pip install '.[heic]' in svdimg's folder"
        ) from None
    pi_heif.register_heif_opener()
    return "HEIF"


def open_image(stream: BinaryIO) -> ImageFile.ImageFile:
    start = stream.read(32)
    stream.seek(0)
    if not start:
        raise NotAnImageError("the file is empty")
    if start.startswith(MAGIC):
        raise NotAnImageError("it is a .svd file already; svdimg decompress makes an image of it")
    is_heif = start[4:].startswith(_HEIF_BRANDS) and b"avif" not in start
    formats = (_heif_format(),) if is_heif else FORMATS
    with decoding():
        try:
            image = Image.open(stream, formats=formats)
        except (UnidentifiedImageError, ValueError) as error:
            # Text that starts with "P1" gets as far as a ValueError.
            raise NotAnImageError("not an image that svdimg reads, or a damaged one") from error
    check_size(*image.size)
    return image
