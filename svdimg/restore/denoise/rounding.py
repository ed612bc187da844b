"""Says how weak noise and the rounding of a picture's values bear on each other."""

import numpy as np

from svdimg.image.picture import Picture

# With less noise than this, the result would round back to the input: in whole values, and for
# floats as a share of their range.
_MIN_INTEGER_SIGMA = 0.3
MIN_RELATIVE_FLOAT_SIGMA = 1e-6
# Rounding to whole numbers would undo much of the gain on counts whose noise is less than this.
MIN_SIGMA_FOR_WHOLE_COUNTS = 4


def negligible_sigma(picture: Picture) -> float:
    """Return the standard deviation up to which noise is lost in the rounding of `picture`."""
    if picture.dtype.kind == "f":
        return MIN_RELATIVE_FLOAT_SIGMA * picture.peak
    return _MIN_INTEGER_SIGMA


def floats_for(dtype: np.dtype) -> np.dtype:
    """Return the smallest type of floats that holds every whole number of `dtype`."""
    return np.promote_types(dtype, np.float32)
