"""What a mask's picture means: white is missing."""

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.pixels.display import Window, to_gray
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import full_value, is_display_type

_ADVICE = "paint the missing pixels white on black"


def mask_of(picture: Picture) -> Array:
    """True where `picture`, seen over black, is nearer white than black."""
    # Other types have no white of their own, and hold a mask as 0 and 1, or as 0 and 255.
    white = full_value(picture.dtype) if is_display_type(picture.dtype) else picture.full_range[1]
    shown = Window(0, white).apply(to_gray(picture), np.dtype(np.uint8))
    gray, alpha = shown.colour, shown.alpha
    missing: Array = gray >= 128 if alpha is None else gray * alpha.astype(np.uint16) >= 128 * 255
    if np.mean((gray > 32) & (gray < 224)) > 0.25 and alpha is None:
        raise SvdimgError(f"the mask is not black and white; {_ADVICE}")
    if not missing.any() and (picture.colour if alpha is None else alpha < 255).any():
        raise SvdimgError(f"nothing in the mask is white; {_ADVICE}")
    return missing
