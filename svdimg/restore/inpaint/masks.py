"""Reads which pixels a mask marks as missing: those that were painted, or else those erased.

People make masks in three ways: by painting on black, by painting on a transparent layer, and by
erasing parts of a copy of the photo. All are judged as 8-bit values and alpha.
"""

import numpy as np
from scipy.ndimage import binary_dilation

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import as_array
from svdimg.image.display import Window
from svdimg.image.dtypes import is_display_type
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_bare_array, open_input
from svdimg.io import file_types

_ADVICE = "paint the missing pixels white on black"
_OPAQUE = 255
_HALF = 128
_NEAR_BLACK = 32
_NEAR_WHITE = 224
_MAX_MIDTONE_SHARE = 0.25  # soft strokes have some midtones, and a photo has more
_MAX_RANGE_OF_ONE_COLOUR = 32
_MAX_PAINTS = 8
_MIN_SHARE_OF_PAINTS = 0.9
# These formats leave ripples of up to this height beside a stroke.
_LOSSY_TYPES = (file_types.JPEG, file_types.WEBP, file_types.AVIF, file_types.HEIC)
_MAX_RIPPLE = 64
_MAX_SOFT_EDGE = 8  # pixels
_GROUND_DEVIATIONS = 8  # paint is this many median deviations above a ground that is not quite even


def read_mask(mask: ImageLike) -> Array:
    """Return a boolean array (H, W) of the pixels that `mask` marks as missing.

    In a plain array (H, W) they are the non-zero ones. Anything else is read as an image.
    """
    if is_bare_array(mask):
        array = as_array(mask)  # type: ignore[arg-type]
        if array.ndim != 3:
            return np.asarray(array != 0)
    with open_input(mask) as source:
        return mask_of(source.picture, is_lossy=source.file_type in _LOSSY_TYPES)


def mask_of(picture: Picture, *, is_lossy: bool = False) -> Array:
    """Return a mask (H, W) of what was erased in `picture`, or else of what was painted in it.

    If its file `is_lossy`, faint values are ripples and not paint.
    """
    # Deep types may hold a mask as 0 and 1, or as 0 and 255, so their own white is no guide.
    has_own_white = picture.dtype == np.uint8 or picture.metadata.is_inverted
    highest = max(picture.full_range[1], 1 if picture.dtype.kind == "f" else _OPAQUE)
    white = picture.white if has_own_white and is_display_type(picture.dtype) else highest
    window = Window(0, white, picture.metadata.is_inverted)
    shown = window.apply(picture, np.dtype(np.uint8))
    paint = np.asarray(np.atleast_3d(shown.colour).max(axis=2))  # so that any colour counts
    alpha = shown.alpha
    if alpha is None or alpha.min() == _OPAQUE:
        # This is likely a photo, given as the mask by mistake.
        if _has_many_midtones(paint):
            raise SvdimgError(f"the mask is not black and white; {_ADVICE}")
    elif _was_erased(paint, alpha):
        return np.asarray(alpha < _OPAQUE)
    elif not _has_white(shown):  # without white to set it off, even black is paint
        paint = alpha
    else:
        paint = np.ceil(paint * (alpha / _OPAQUE)).astype(np.uint8)
    return _strokes(paint, _MAX_RIPPLE if is_lossy else 0)


def _strokes(paint: Array, max_ripple: int) -> Array:
    """Return the strokes in 8-bit `paint` (H, W), with their soft edges.

    A pixel that is only partly covered would leave a ghost, so it counts too.
    """
    strongest = int(paint.max())
    if strongest <= max_ripple:
        if strongest:  # a wholly blank mask is no error
            raise SvdimgError(f"nothing in the mask is white; {_ADVICE}")
        return np.zeros(paint.shape, bool)
    if strongest <= _NEAR_BLACK:  # the values are labels, such as 0 and 1
        return np.asarray(paint > 0)
    core = paint > max(_NEAR_BLACK, max_ripple)
    if core.all():
        return np.asarray(core)
    ground = np.median(paint[~core])
    unevenness = np.median(np.abs(paint[~core] - ground))
    is_tinted = paint > max(ground + _GROUND_DEVIATIONS * unevenness, max_ripple)
    neighbours = np.ones((3, 3), bool)
    return np.asarray(binary_dilation(core, neighbours, _MAX_SOFT_EDGE, mask=is_tinted))


def _has_white(shown: Picture) -> bool:
    """Return whether any visible pixel of the 8-bit picture `shown` is white in all its colours."""
    is_white = np.atleast_3d(shown.colour).min(axis=2) >= _NEAR_WHITE
    return bool((is_white & (shown.alpha != 0)).any())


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
    if _has_many_midtones(visible):  # a photo, unless it is strokes of a few flat colours
        commonest = np.sort(np.bincount(visible))[-_MAX_PAINTS:]
        is_paint = commonest.sum() > _MIN_SHARE_OF_PAINTS * len(visible)
        is_paint |= np.ptp(visible) <= _MAX_RANGE_OF_ONE_COLOUR
        return bool(is_mostly_visible or not is_paint)
    # It is black and white. A painted mask has some white, but less white than black.
    is_all_dark = visible.max() < _HALF
    is_mostly_light = np.mean(visible >= _HALF) > 0.5
    return bool(is_mostly_visible and (is_all_dark or is_mostly_light))
