"""The peak signal-to-noise ratio between two images."""

import math
from dataclasses import replace

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.metrics import decibels, squared_error
from svdimg.image.picture import Picture
from svdimg.inputs import (
    ImageLike,
    is_bare_array,
    read_picture,
)


def _in_colour(picture: Picture) -> Picture:
    channels = [picture.colour] * 3 + ([] if picture.alpha is None else [picture.alpha])
    return replace(picture, pixels=np.dstack(channels))


def psnr(original: ImageLike, other: ImageLike, *, peak: float | None = None) -> float:
    """The peak signal-to-noise ratio, over the colour values that are not missing or transparent.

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
    first, second = read_picture(original), read_picture(other)
    # A file with three equal channels was read as gray.
    if first.channels < 3 <= second.channels and not is_bare_array(original):
        first = _in_colour(first)
    if second.channels < 3 <= first.channels and not is_bare_array(other):
        second = _in_colour(second)
    return decibels(squared_error(first, second), peak or first.peak)
