"""Whole planes (C, H, W) by frequency: filtering them, halving them, and joining two scales.

A frequency is a share of the highest that one axis holds, so it runs from 0 to the root of 2.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import thread_count

# Frequencies, and what a curve is at each.
Curve = tuple[Sequence[float] | Array, Sequence[float] | Array]


def _spectrum(plane: Array) -> Array:
    return np.asarray(fft.dctn(plane, norm="ortho", workers=thread_count()))


def _plane(spectrum: Array) -> Array:
    workers = thread_count()
    return np.asarray(fft.idctn(spectrum, norm="ortho", overwrite_x=True, workers=workers))


def _weigh(spectrum: Array, curve: Curve) -> Array:
    """One plane's, in place."""
    down, along = (np.arange(side, dtype=np.float32) / side for side in spectrum.shape)
    for rows in spans(len(down), 2**17 // len(along)):
        spectrum[rows] *= np.interp(np.sqrt(down[rows, None] ** 2 + along**2), *curve)
    return spectrum


def filter_in_place(planes: Array, gains: Sequence[Curve]) -> None:
    for plane, curve in zip(planes, gains, strict=True):
        plane[:] = _plane(_weigh(_spectrum(plane), curve))


def halved(planes: Array) -> Array:
    """White noise stays white and as strong, while the picture's values double."""
    height, width = (side // 2 for side in planes.shape[1:])
    return np.array([_plane(_spectrum(plane)[:height, :width]) for plane in planes])


def join_in_place(fine: Array, coarse: Array, fade: tuple[float, float]) -> None:
    """One plane takes `coarse`'s frequencies, which `fade` out over these of its own."""
    spectrum = _spectrum(fine)
    low = spectrum[: coarse.shape[0], : coarse.shape[1]]
    low += _weigh(_spectrum(coarse) - low, (fade, (1, 0)))
    fine[:] = _plane(spectrum)
