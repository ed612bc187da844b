"""Reads a mask, in which white means missing."""

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.io.images.reader import read_image
from svdimg.pixels.colour import split_alpha, to_8_bits


def read_mask(path: str) -> Array:
    """True where the file, seen over black, is nearer white than black."""
    gray, alpha = split_alpha(to_8_bits(read_image(path, gray=True, metadata="none").pixels))
    missing: Array = gray >= 128 if alpha is None else gray * alpha.astype(np.uint16) >= 128 * 255
    if np.mean((gray > 32) & (gray < 224)) > 0.25 and alpha is None:
        raise SvdimgError(
            "the mask is not black and white; paint the missing pixels white on black", path
        )
    if not missing.any() and (gray if alpha is None else alpha < 255).any():
        raise SvdimgError(
            "nothing in the mask is white; paint the missing pixels white on black", path
        )
    return missing
