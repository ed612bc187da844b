"""How far one image is from another."""

import math

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.pixels.colour import split_alpha
from svdimg.pixels.picture import value_range


def peak_of(image: Array) -> int:
    black, white = value_range(image)
    return max(white - black, 1)


def mean_squared_error(original: Array, other: Array) -> float:
    """Over the colour channels."""
    first, second = split_alpha(original)[0], split_alpha(other)[0]
    if first.shape != second.shape:
        raise SvdimgError(f"the images differ in shape: {original.shape} and {other.shape}")
    total = 0.0
    for rows in spans(len(first), 2**16 // first[0].size):  # blocks that stay in the cache
        difference = np.subtract(first[rows], second[rows], dtype=np.float64).ravel()
        total += float(difference @ difference)
    return total / first.size


def decibels(squared_error: float, peak: float) -> float:
    return 10 * math.log10(peak**2 / squared_error) if squared_error else math.inf


def squared_error_at(psnr: float, peak: float) -> float:
    return peak**2 * math.pow(10, -psnr / 10)


def psnr(original: Array, other: Array) -> float:
    """Peak signal-to-noise ratio in dB over the colour channels; `inf` if they are equal.

    The peak is 255, or for a 16-bit `original` its largest value minus its smallest.
    """
    return decibels(mean_squared_error(original, other), peak_of(original))
