"""Works out how far decoded values may stray, so that an error bound holds on every machine.

The decoder computes in floats, whose last bits differ between machines. The encoder therefore aims
inside the bound, by a margin that is several times what those bits can add up to.
"""

import math

import numpy as np

from svdimg.codec.container import Container
from svdimg.image.dtypes import precision_for

# As a share of the range of values: 32 times the precision of float32, for the sum of the modes.
_DECODING_MARGIN = 2**-18
# In units of the last place: for the scaling to the picture's own range and type.
_SCALING_MARGIN = 4


def tolerance_for(bound: float, container: Container) -> float | None:
    """Return how close a value must be decoded, on the codec's scale, to end up within `bound`.

    Return None if the bound is too tight for floats, so that only an exact copy will do.

    On that scale black is 0 and white 255, while `bound` is in the picture's own units.
    """
    header = container.header
    precision = float(np.finfo(precision_for(header.dtype)).eps)
    if header.dtype.kind == "f":
        precision = max(precision, float(np.finfo(header.dtype).eps))
        allowed = bound
    else:
        allowed = math.floor(bound) + 0.5  # as anything nearer rounds to within the bound
        no_data = container.metadata.no_data_as(header.dtype)
        if no_data is not None and header.black <= no_data.item() <= header.white:
            allowed -= 1  # a value that decodes to it is moved on by one
    magnitude = max(abs(header.black), abs(header.white))
    if header.dtype.kind == "f":  # near zero, floats are evenly spaced
        magnitude = max(magnitude, float(np.finfo(header.dtype).smallest_normal))
    margin = _DECODING_MARGIN * 255 * header.unit + _SCALING_MARGIN * precision * magnitude
    if allowed < 2 * margin:  # the margin would take over half of the bound
        return None
    return min((allowed - margin) / header.unit, 255)
