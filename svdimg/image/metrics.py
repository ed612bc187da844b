"""How far one image is from another."""

import math

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture


def mean_squared_error(first: Array, second: Array, left_out: Array | None = None) -> float:
    def summed(rows: slice) -> float:
        one, other = first[rows], second[rows]
        if left_out is not None:
            one, other = one[~left_out[rows]], other[~left_out[rows]]
        difference = np.subtract(one, other, dtype=np.float64).ravel()
        return float(np.einsum("i,i", difference, difference))  # the BLAS would wake its threads

    blocks = spans(len(first), 2**16 // first[0].size)  # which stay in the cache
    groups = [blocks[part] for part in spans(len(blocks), 64)]
    total = sum(map_threads(lambda group: sum(map(summed, group)), groups))
    count = first.size if left_out is None else first.size - int(np.count_nonzero(left_out))
    return total / max(count, 1)


def squared_error(original: Picture, other: Picture) -> float:
    """The mean over the colour values that are seen in `original`, and not missing in `other`."""
    if original.colour.shape != other.colour.shape:
        shapes = f"{original.pixels.shape} and {other.pixels.shape}"
        raise SvdimgError(f"the images differ in shape: {shapes}")
    left_out = original.unseen
    if other.missing is not None:
        left_out = other.missing if left_out is None else left_out | other.missing
    return mean_squared_error(original.colour, other.colour, left_out)


def decibels(error: float, peak: float) -> float:
    return 20 * math.log10(peak) - 10 * math.log10(error) if error else math.inf


def squared_error_at(psnr: float, peak: float) -> float:
    return peak**2 * math.pow(10, -psnr / 10)


def psnr(original: Picture, other: Picture) -> float:
    return decibels(squared_error(original, other), original.peak)
