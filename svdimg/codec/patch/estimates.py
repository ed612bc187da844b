"""Cheap estimates of a step's PSNR and size, from a sample of the coefficients."""

import math

import numpy as np

from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.payload import COLOUR_UNIT
from svdimg.codec.patch.style import EYE, FLAT
from svdimg.image.metrics import decibels

_SAMPLED_PATCHES = 4096
_BINS_AN_OCTAVE, _LOWEST, _BIN_COUNT = 16, -16, 16 * 40
_SIZES = 2 ** ((np.arange(_BIN_COUNT) + 0.5) / _BINS_AN_OCTAVE + _LOWEST)

# Fitted to the real encoder on photos.
DEAD_ZONE, KEPT_ERROR = 0.65, 0.057
BITS_AND_KNEE = {FLAT: (0.447, 0.394), EYE: (0.59, 0.48)}


class Estimates:
    def __init__(self, analysis: Analysis, header: Header, peak: float) -> None:
        self._header, self._peak = header, peak
        self._bits, self._knee = BITS_AND_KNEE[analysis.style]
        self._samples = analysis.fine.size
        costs = np.sum((analysis.axes / COLOUR_UNIT) ** 2, axis=1)
        self._counts, self._weights = np.zeros((2, _BIN_COUNT))
        fine_steps, coarse_steps = analysis.style.band_steps[..., 0]
        for bands, steps in (
            (analysis.fine[:, 1:], fine_steps[:, 1:]),
            (analysis.coarse, coarse_steps),
        ):
            patches = bands[0, 0].size
            some = np.random.default_rng(0).permutation(patches)[:_SAMPLED_PATCHES]
            for plane, step, cost in zip(bands, steps, costs, strict=False):
                sizes = np.abs(
                    plane.reshape(len(plane), -1).take(np.sort(some), axis=1) / step
                ).ravel()
                bins = (np.log2(sizes + 2.0**_LOWEST) - _LOWEST) * _BINS_AN_OCTAVE
                counts = np.bincount(bins.astype(np.intp), minlength=_BIN_COUNT)[:_BIN_COUNT]
                self._counts += counts * (patches / len(some))
                self._weights += counts * (cost * patches / len(some))

    def psnr(self, step: float) -> float:
        dropped = 1 / (1 + (_SIZES / (DEAD_ZONE * step)) ** 8)
        errors = dropped * _SIZES**2 + (1 - dropped) * KEPT_ERROR * step**2
        error = float(self._weights @ errors) / self._samples * self._header.unit**2
        is_rounded = self._header.dtype.kind != "f"
        return decibels(_after_rounding(error) if is_rounded else error, self._peak)

    def payload_bytes(self, step: float) -> float:
        lengths = np.log2(1 + (_SIZES / (self._knee * step)) ** 4)
        return self._bits * float(self._counts @ lengths) / 8 + 50


def _after_rounding(error: float) -> float:
    """The mean square of normal errors of variance `error`, once they are rounded."""
    if error > 0.5:
        return error + 1 / 12
    spread = math.sqrt(2 * error) + 1e-9
    return max(sum((2 * k - 1) * math.erfc((k - 0.5) / spread) for k in (1, 2, 3)), 1e-30)
