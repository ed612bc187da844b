"""The errors of reading and writing images, and how a bug in svdimg is told from a bad file."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from PIL import Image

from svdimg.errors import SvdimgError
from svdimg.image.picture import check_size

# What a wrong call, a misspelt name or a broken installation raises.
_PROGRAMMING_ERRORS = (TypeError, AttributeError, NameError, ImportError, KeyError, AssertionError)
# These parse files in Python, and raise the same types when a field is not what they expect.
_PARSERS = ("PIL", "tifffile", "zipfile", "numpy.lib.format", "numpy.lib._format_impl")
_MAX_CAUSE_CHARACTERS = 200

_is_decoding = ContextVar("is_decoding", default=False)
# A damaged file is reported once, by its error. What a host program decodes is logged as ever.
logging.getLogger("imagecodecs").addFilter(lambda _: not _is_decoding.get())


class NotAnImageError(SvdimgError):
    """The file is not of any image format that svdimg reads."""


class UnreadFormatError(NotAnImageError):
    """The file is an image, but of a format that has to be converted first."""


def raw_file_error() -> UnreadFormatError:
    """Return the error with which a camera's RAW file is refused."""
    return UnreadFormatError("it is a camera's RAW file; develop it, and save it as 16-bit TIFF")


def damaged_image(cause: str) -> SvdimgError:
    """Return the error for an image file that is damaged in the way that `cause` describes."""
    return SvdimgError(f"damaged image: {cause}")


def _reads_unchecked_fields(frame: FrameType) -> bool:
    """Return whether a stack frame is a parser's, or that of the first check of a header's size."""
    is_parser = str(frame.f_globals.get("__name__")).startswith(_PARSERS)
    return is_parser or frame.f_code is check_size.__code__


def is_own_fault(error: Exception) -> bool:
    """Return whether `error` is a programming error that no field of a file can have caused."""
    if not isinstance(error, _PROGRAMMING_ERRORS):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    return not any(_reads_unchecked_fields(frame) for frame, _ in frames)


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a decoder raises in the block for a damaged file into an `SvdimgError`."""
    token = _is_decoding.set(True)
    try:
        yield
    except (SvdimgError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        megapixels = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6  # Pillow refuses at twice its setting
        raise SvdimgError(f"the image is above the limit of {megapixels:.0f} MP") from error
    except Exception as error:  # each decoder has its own types
        if is_own_fault(error):
            raise
        one_line = " ".join(str(error).split())
        raise damaged_image(one_line[:_MAX_CAUSE_CHARACTERS]) from error
    finally:
        _is_decoding.reset(token)


@contextmanager
def encoding(format_name: str) -> Iterator[None]:
    """Turn whatever an encoder raises in the block for a picture into an `SvdimgError`."""
    try:
        yield
    except (SvdimgError, MemoryError):
        raise
    except Exception as error:  # each encoder has its own types
        if is_own_fault(error):
            raise
        cause = f"cannot be written as {format_name} ({error}); try another type"
        raise SvdimgError(cause) from error
