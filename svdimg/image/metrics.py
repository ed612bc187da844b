"""The mean squared error (MSE) and the peak signal-to-noise ratio (PSNR) between two images."""

import math

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture

_BLOCK_VALUES = 2**16  # few enough to stay in the cache
_BLOCKS_PER_TASK = 64  # one block is too little work to hand to a thread


def mean_squared_error(first: Array, second: Array, excluded: Array | None = None) -> float:
    """Return the MSE between two arrays of one shape, except where the mask `excluded` is True."""

    def sum_of_squares(blocks: list[slice]) -> float:
        """Sum the squared differences over some blocks of rows."""
        return sum(_block_sum_of_squares(first, second, excluded, rows) for rows in blocks)

    blocks = spans(len(first), _BLOCK_VALUES // first[0].size)
    tasks = [blocks[part] for part in spans(len(blocks), _BLOCKS_PER_TASK)]
    total = sum(map_threads(sum_of_squares, tasks))
    count = first.size
    if excluded is not None:
        count -= int(np.count_nonzero(excluded))
    return total / max(count, 1)


def _block_sum_of_squares(
    first: Array, second: Array, excluded: Array | None, rows: slice
) -> float:
    """Sum the squares of `first - second` over `rows`, except where `excluded` is True."""
    first = first[rows]
    second = second[rows]
    if excluded is not None:
        included = ~excluded[rows]
        first = first[included]
        second = second[included]
    difference = np.subtract(first, second, dtype=np.float64).ravel()
    return float(np.einsum("i,i", difference, difference))  # np.dot would wake the BLAS's threads


def squared_error(original: Picture, other: Picture) -> float:
    """Return the MSE between the colour values of two pictures.

    Values that are masked in `original`, or missing in `other`, are left out.
    """
    if original.colour.shape != other.colour.shape:
        shapes = f"{original.pixels.shape} and {other.pixels.shape}"
        raise SvdimgError(f"the images differ in shape: {shapes}")
    excluded = original.unseen
    if other.missing is not None:
        excluded = other.missing if excluded is None else excluded | other.missing
    return mean_squared_error(original.colour, other.colour, excluded)


def decibels(mse: float, peak: float) -> float:
    """Convert an MSE to a PSNR in dB, for values that span `peak`. An MSE of 0 gives infinity."""
    return 20 * math.log10(peak) - 10 * math.log10(mse) if mse else math.inf


def squared_error_at(psnr: float, peak: float) -> float:
    """Convert a PSNR in dB to an MSE, for values that span `peak`."""
    return peak**2 * math.pow(10, -psnr / 10)


def psnr(original: Picture, other: Picture) -> float:
    """Return the PSNR of `other` in dB, relative to the range of values that `original` uses."""
    return decibels(squared_error(original, other), original.peak)
