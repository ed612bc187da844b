"""An image file whose header has been checked, and whose pixels have not been read yet."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from PIL import Image

from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture, check_size
from svdimg.io.faults import is_own_fault

_is_decoding = ContextVar("is_decoding", default=False)
# A damaged file is reported once, by its error. What a host program decodes is logged as ever.
logging.getLogger("imagecodecs").addFilter(lambda _: not _is_decoding.get())


class NotAnImageError(SvdimgError):
    pass


class UnreadFormatError(NotAnImageError):
    """An image, but of a format that has to be converted first."""


def raw_file_error() -> UnreadFormatError:
    return UnreadFormatError("it is a camera's RAW file; develop it, and save it as 16-bit TIFF")


@dataclass(frozen=True)
class Opened:
    width: int
    height: int
    load: Callable[[], Picture]
    axes: str = ""
    lengths: tuple[int, ...] = ()  # along the `axes`
    fits_png: bool = True
    is_array: bool = False

    def __post_init__(self) -> None:
        check_size(self.width, self.height, self.frames)

    @property
    def frames(self) -> int:
        return math.prod(self.lengths)


@contextmanager
def decoding() -> Iterator[None]:
    """Turn the many types that decoders raise for a damaged file into an `SvdimgError`."""
    token = _is_decoding.set(True)
    try:
        yield
    except (SvdimgError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6
        raise SvdimgError(f"the image is above the limit of {limit:.0f} MP") from error
    except Exception as error:
        if is_own_fault(error):
            raise
        raise SvdimgError(f"damaged image: {' '.join(str(error).split())[:200]}") from error
    finally:
        _is_decoding.reset(token)
