"""Tells a fault in svdimg's own code from the error that a damaged file causes."""

import traceback
from types import FrameType

from svdimg.image.picture import check_size

# What a wrong call, a misspelt name or a broken installation raises.
_PROGRAMMING_ERRORS = (TypeError, AttributeError, NameError, ImportError, KeyError, AssertionError)
# These parse files in Python, and raise the same types when a field is not what they expect.
_PARSERS = ("PIL", "tifffile", "zipfile", "numpy.lib.format", "numpy.lib._format_impl")


def _reads_unchecked_fields(frame: FrameType) -> bool:
    """Say whether the frame is a parser's, or that of the first check of a header's sizes."""
    is_parser = str(frame.f_globals.get("__name__")).startswith(_PARSERS)
    return is_parser or frame.f_code is check_size.__code__


def is_own_fault(error: Exception) -> bool:
    """Say whether `error` is a programming error that no field of a file can have caused."""
    if not isinstance(error, _PROGRAMMING_ERRORS):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    return not any(_reads_unchecked_fields(frame) for frame, _ in frames)
