"""What a mask's picture means: white is missing, or else what was erased."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.display import Window, to_gray
from svdimg.image.dtypes import is_display_type
from svdimg.image.picture import Picture

_ADVICE = "paint the missing pixels white on black"


def _is_erased(gray: Array, alpha: Array) -> bool:
    """Whether it is a picture with holes, and not white paint on a clear sheet or on black."""
    seen, is_mostly_opaque = gray[alpha >= 128], np.mean(alpha >= 128) > 0.5
    if not len(seen) or len(seen) == gray.size or seen.min() >= 224:
        return False
    if np.mean((seen > 32) & (seen < 224)) > 0.25:  # a photo, unless it is one colour's strokes
        return bool(is_mostly_opaque or np.ptp(seen) > 32)
    return bool(is_mostly_opaque and (seen.max() < 128 or np.mean(seen >= 128) > 0.5))


def mask_of(picture: Picture) -> Array:
    """Return where `picture`, seen over black, is nearer white than black; or its holes."""
    # Other types have no white of their own, and hold a mask as 0 and 1, or as 0 and 255.
    white = picture.white if is_display_type(picture.dtype) else picture.full_range[1]
    window = Window(0, white, picture.metadata.is_inverted)
    shown = window.apply(to_gray(picture), np.dtype(np.uint8))
    gray, alpha = shown.colour, shown.alpha
    if alpha is not None and _is_erased(gray, alpha):
        return np.asarray(alpha < 255)
    missing: Array = gray >= 128 if alpha is None else gray * alpha.astype(np.uint16) >= 128 * 255
    if np.mean((gray > 32) & (gray < 224)) > 0.25 and (alpha is None or alpha.min() == 255):
        raise SvdimgError(f"the mask is not black and white; {_ADVICE}")
    if not missing.any() and (picture.colour if alpha is None else alpha < 255).any():
        raise SvdimgError(f"nothing in the mask is white; {_ADVICE}")
    return missing
