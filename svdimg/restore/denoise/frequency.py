"""Filters and resamples whole planes through their orthonormal DCT.

A frequency is radial, and a share of the Nyquist frequency of one axis, so it runs from 0 to the
root of 2.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import thread_count

_VALUES_AT_ONCE = 2**17  # bounds the temporaries


def _dct(plane: Array) -> Array:
    """Return the two-dimensional DCT of `plane`."""
    return np.asarray(fft.dctn(plane, norm="ortho", workers=thread_count()))


def _inverse_dct(coefficients: Array) -> Array:
    """Return the plane that has these DCT `coefficients`, which may be overwritten."""
    workers = thread_count()
    return np.asarray(fft.idctn(coefficients, norm="ortho", overwrite_x=True, workers=workers))


def _apply_gains(
    coefficients: Array, frequencies: Sequence[float] | Array, gains: Sequence[float] | Array
) -> Array:
    """Multiply DCT `coefficients` in place by `gains`, interpolated between `frequencies`.

    The coefficients are (H, W). Frequencies are radial, and shares of the Nyquist frequency.
    """
    height, width = coefficients.shape
    vertical = np.arange(height, dtype=np.float32) / height
    horizontal = np.arange(width, dtype=np.float32) / width
    for rows in spans(height, _VALUES_AT_ONCE // width):
        radial = np.sqrt(vertical[rows, None] ** 2 + horizontal**2)
        coefficients[rows] *= np.interp(radial, frequencies, gains)
    return coefficients


def filter_in_place(planes: Array, frequencies: Array, gains: Array) -> None:
    """Filter each of `planes` (C, H, W) by its row of `gains` (C, F), given at `frequencies`."""
    for plane, plane_gains in zip(planes, gains, strict=True):
        plane[:] = _inverse_dct(_apply_gains(_dct(plane), frequencies, plane_gains))


def halve(planes: Array) -> Array:
    """Halve the sides of `planes` (C, H, W), by keeping the lower half of their frequencies.

    White noise stays white and as strong, while the picture's values double.
    """
    height = planes.shape[1] // 2
    width = planes.shape[2] // 2
    return np.array([_inverse_dct(_dct(plane)[:height, :width]) for plane in planes])


def replace_low_frequencies(fine: Array, coarse: Array, fade: tuple[float, float]) -> None:
    """Give the plane `fine`, in place, the low frequencies of `coarse`, which is half its size.

    The weight of `coarse` falls from 1 to 0 between the two frequencies of `fade`, which are
    shares of its own Nyquist frequency.
    """
    coefficients = _dct(fine)
    low = coefficients[: coarse.shape[0], : coarse.shape[1]]
    low += _apply_gains(_dct(coarse) - low, fade, (1, 0))
    fine[:] = _inverse_dct(coefficients)
