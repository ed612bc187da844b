"""A cheap model of the PSNR and the size that a quantisation step would give.

The magnitudes of a sample of the coefficients go into a histogram with logarithmic bins. For any
step, a smooth formula gives the error and the bits of a coefficient in each bin, and the histogram
adds them up. The formulas' constants were fitted to the real encoder on photos.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.payload import COLOUR_DIVISOR
from svdimg.codec.patch.style import COARSE, FINE, FLAT, PERCEPTUAL, Style
from svdimg.image.metrics import decibels

_SAMPLED_PATCHES = 4096  # at each scale
# The histogram covers 40 octaves from 2^-16.
_BINS_PER_OCTAVE = 16
_LOWEST_OCTAVE = -16
_BIN_COUNT = 40 * _BINS_PER_OCTAVE
_BIN_CENTRES = 2 ** ((np.arange(_BIN_COUNT) + 0.5) / _BINS_PER_OCTAVE + _LOWEST_OCTAVE)

_DEAD_ZONE = 0.65  # in steps: the magnitude at which half of the coefficients become zero
_ROUNDING_ERROR = 0.057  # in squared steps, of a coefficient that does not
# A coefficient of m steps costs `factor * log2(1 + (m / knee)^4)` bits.
_RATE_FACTOR = {FLAT: 0.447, PERCEPTUAL: 0.59}
_RATE_KNEE = {FLAT: 0.394, PERCEPTUAL: 0.48}
_FIXED_BYTES = 50  # about what a payload of zeros takes


class MagnitudeHistogram:
    """Counts coefficients by magnitude, and estimates their error and their bits at any step."""

    def __init__(self) -> None:
        """Start with no coefficients."""
        self._counts = np.zeros(_BIN_COUNT)
        self._error_weights = np.zeros(_BIN_COUNT)

    def add(self, values: Array, repeats: Array | float, error_weight: float = 1) -> None:
        """Count each of `values` as `repeats` coefficients, whose errors have that weight."""
        bins = (np.log2(np.abs(values) + 2.0**_LOWEST_OCTAVE) - _LOWEST_OCTAVE) * _BINS_PER_OCTAVE
        weights = np.broadcast_to(repeats, values.shape).ravel()
        counts = np.bincount(bins.astype(np.intp).ravel(), weights, _BIN_COUNT)[:_BIN_COUNT]
        self._counts += counts
        self._error_weights += counts * error_weight

    def squared_error(self, step: float) -> float:
        """Estimate the sum of the squared errors at `step`."""
        zeroed_share = 1 / (1 + (_BIN_CENTRES / (_DEAD_ZONE * step)) ** 8)
        errors = zeroed_share * _BIN_CENTRES**2 + (1 - zeroed_share) * _ROUNDING_ERROR * step**2
        return float(self._error_weights @ errors)

    def payload_bytes(self, step: float, style: Style = FLAT) -> float:
        """Estimate the length of the payload at `step`."""
        costs = np.log2(1 + (_BIN_CENTRES / (_RATE_KNEE[style] * step)) ** 4)
        bits = _RATE_FACTOR[style] * float(self._counts @ costs)
        return bits / 8 + _FIXED_BYTES


def error_in_pixels(mean_error: float, header: Header) -> float:
    """Convert a mean squared error on the codec's scale to that of the decoded, rounded pixels.

    On that scale black is 0 and white 255. The result is in the picture's own units, squared.
    """
    mean_error *= header.unit**2
    return mean_error if header.dtype.kind == "f" else _mean_square_after_rounding(mean_error)


class RateDistortionModel:
    """Estimates one picture's PSNR and payload size at any quantisation step."""

    def __init__(self, analysis: Analysis, header: Header, peak: float) -> None:
        """Build the histogram of the coefficients in `analysis`. `peak` is that of the PSNR."""
        self._header = header
        self._peak = peak
        self._style = analysis.style
        self._value_count = analysis.fine.size
        self._histogram = MagnitudeHistogram()
        # An error in a plane counts in the pixels by the squared length of its colour axis.
        plane_weights = np.sum((analysis.axes / COLOUR_DIVISOR) ** 2, axis=1)
        steps = analysis.style.quantisation_matrix[..., 0]
        self._add_sample(analysis.fine[:, 1:], steps[FINE, :, 1:], plane_weights)
        self._add_sample(analysis.coarse, steps[COARSE], plane_weights)

    def _add_sample(self, coefficients: Array, steps: Array, plane_weights: Array) -> None:
        """Add a sample of `coefficients` (C, bands, rows, columns) to the histogram.

        They are divided by their relative `steps` (3, bands, 1), and counted as if for all patches.
        """
        patch_count = coefficients[0, 0].size
        sample = np.sort(np.random.default_rng(0).permutation(patch_count)[:_SAMPLED_PATCHES])
        for plane, bands in enumerate(coefficients):
            values = bands.reshape(len(bands), -1).take(sample, axis=1) / steps[plane]
            self._histogram.add(values, patch_count / len(sample), plane_weights[plane])

    def psnr(self, step: float) -> float:
        """Estimate the PSNR of the decoded picture at `step`, in decibels."""
        mean_error = self._histogram.squared_error(step) / self._value_count
        return decibels(error_in_pixels(mean_error, self._header), self._peak)

    def payload_bytes(self, step: float) -> float:
        """Estimate the length of the payload at `step`."""
        return self._histogram.payload_bytes(step, self._style)


def _mean_square_after_rounding(variance: float) -> float:
    """Return the mean square of normal errors of that `variance`, once rounded to integers."""
    if variance > 0.5:
        return variance + 1 / 12  # rounding then acts as uniform noise
    # An error that reaches k - 1/2 adds k^2 - (k - 1)^2, and hardly any gets beyond 3.
    scale = math.sqrt(2 * variance) + 1e-9
    mean_square = sum((2 * k - 1) * math.erfc((k - 0.5) / scale) for k in (1, 2, 3))
    return max(mean_square, 1e-30)  # which keeps the PSNR finite
