"""Reads which pixels a mask marks as missing: the white ones, or else those that were erased.

People make masks in three ways: white paint on black, white paint on a transparent layer, and by
erasing parts of a copy of the photo. All are judged as 8-bit gray and alpha.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import as_array
from svdimg.image.display import Window, to_gray
from svdimg.image.dtypes import is_display_type
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_bare_array, open_input

_ADVICE = "paint the missing pixels white on black"
_OPAQUE = 255
_HALF = 128
_NEAR_BLACK = 32
_NEAR_WHITE = 224
_MAX_MIDTONE_SHARE = 0.25  # soft strokes have some midtones, and a photo has more
_MAX_RANGE_OF_ONE_COLOUR = 32


def read_mask(mask: ImageLike) -> Array:
    """Return a boolean array (H, W) of the pixels that `mask` marks as missing.

    In a plain array (H, W) they are the non-zero ones. Anything else is read as an image.
    """
    if is_bare_array(mask):
        array = as_array(mask)  # type: ignore[arg-type]
        if array.ndim != 3:
            return np.asarray(array != 0)
    with open_input(mask) as source:
        return mask_of(source.picture)


def mask_of(picture: Picture) -> Array:
    """Return a mask (H, W) of what was erased in `picture`, or else of what is white over black."""
    # Other types have no white of their own, and hold a mask as 0 and 1, or as 0 and 255.
    white = picture.white if is_display_type(picture.dtype) else picture.full_range[1]
    window = Window(0, white, picture.metadata.is_inverted)
    shown = window.apply(to_gray(picture), np.dtype(np.uint8))
    gray = shown.colour
    alpha = shown.alpha
    if alpha is None:
        missing = gray >= _HALF
        has_marks = picture.colour.any()
        is_opaque = True
    elif _was_erased(gray, alpha):
        return np.asarray(alpha < _OPAQUE)
    else:
        # This is what would be at least half white if it were laid over black.
        missing = gray * alpha.astype(np.uint16) >= _HALF * _OPAQUE
        has_marks = alpha.min() < _OPAQUE
        is_opaque = not has_marks
    # This is likely a photo, given as the mask by mistake.
    if is_opaque and _has_many_midtones(gray):
        raise SvdimgError(f"the mask is not black and white; {_ADVICE}")
    # Something was painted, but too dark to count. A wholly blank mask is no error.
    if has_marks and not missing.any():
        raise SvdimgError(f"nothing in the mask is white; {_ADVICE}")
    return np.asarray(missing)


def _has_many_midtones(gray: Array) -> bool:
    """Return whether too many of these 8-bit values are neither black nor white for a mask."""
    return bool(np.mean((gray > _NEAR_BLACK) & (gray < _NEAR_WHITE)) > _MAX_MIDTONE_SHARE)


def _was_erased(gray: Array, alpha: Array) -> bool:
    """Return whether 8-bit `gray` and `alpha` are a picture with holes, and not painted strokes."""
    is_visible = alpha >= _HALF
    visible = gray[is_visible]
    if len(visible) in (0, gray.size):  # nothing is erased, or nothing is left
        return False
    if visible.min() >= _NEAR_WHITE:  # white strokes on a transparent layer
        return False
    is_mostly_visible = is_visible.mean() > 0.5
    if _has_many_midtones(visible):  # a photo, unless it is a few strokes of one colour
        return bool(is_mostly_visible or np.ptp(visible) > _MAX_RANGE_OF_ONE_COLOUR)
    # It is black and white. A painted mask has some white, but less white than black.
    is_all_dark = visible.max() < _HALF
    is_mostly_light = np.mean(visible >= _HALF) > 0.5
    return bool(is_mostly_visible and (is_all_dark or is_mostly_light))
