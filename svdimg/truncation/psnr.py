"""The peak signal-to-noise ratio between two images."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.metrics import decibels, measure_errors
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_bare_array, read_picture
from svdimg.truncation.arguments import unrounded

_RGB_CHANNELS = 3


def _as_rgb(gray: Picture) -> Picture:
    """Return the `gray` picture with three equal colour channels, and its alpha if it has one."""
    channels = [gray.colour] * _RGB_CHANNELS
    if gray.alpha is not None:
        channels.append(gray.alpha)
    return replace(gray, pixels=np.dstack(channels))


def psnr(original: ImageLike, other: ImageLike, *, peak: float | None = None) -> float:
    """Return the peak signal-to-noise ratio, over the values that are not missing or transparent.

    Parameters
    ----------
    original, other : path, Pillow image, Picture or array
        Of one shape, and in the same units.
    peak : float, optional
        By default 255 for 8 bits. For other types it is the range that `original` uses, less
        the outermost 0.1% of its values at each end.

    Returns
    -------
    float
        Decibels, or ``inf`` if the images are equal.

    Examples
    --------
    >>> round(svdimg.psnr([[0.0, 0.5]], [[0.1, 0.4]], peak=1), 6)
    20.0
    """
    if peak is not None and not 0 < peak < math.inf:
        raise SvdimgError(f"`peak` must be a number above 0, not {peak}")
    second = read_picture(other)
    # Beside floats a list is a matrix, as `approximate` takes it, and not an 8-bit image.
    first = read_picture(unrounded(original) if second.dtype.kind == "f" else original)
    # A file with three equal channels was read as gray.
    if first.channels < _RGB_CHANNELS <= second.channels and not is_bare_array(original):
        first = _as_rgb(first)
    if second.channels < _RGB_CHANNELS <= first.channels and not is_bare_array(other):
        second = _as_rgb(second)
    return decibels(measure_errors(first, second).mse, peak or first.peak)
