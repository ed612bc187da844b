"""Adaptive quantisation and AC prediction, for the perceptual style.

Both work from the decoded DC coefficients (C, rows, columns), which form a small copy of the
picture. The decoder holds them before it needs either, so neither costs a bit.

- Texture masks error. A small network looks at how much the DC image varies around each patch, and
  gives a gain on the quantisation step for each plane and each group of AC bands.
- A patch's lowest AC bands follow the slopes and curves of the DC image. A fitted 5x5 filter
  predicts each of them, and only the residual is quantised.

A second network, which only the encoder runs, scales the Lagrange multiplier of its
rate-distortion optimisation in the same way.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array
from svdimg.codec.patch.style import FINE, MAX_PLANES, PERCEPTUAL
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.transform import DC_GAIN, DIAGONAL_BOUNDS

# The AC bands of a group share a gain: the diagonals 1, 2, 3 to 4, 5 to 6, and 7 to 14.
BAND_GROUPS = [
    slice(DIAGONAL_BOUNDS[start], DIAGONAL_BOUNDS[stop])
    for start, stop in pairwise((0, 1, 2, 4, 6, 14))
]
PREDICTED_DIAGONALS = 3
PREDICTED_BANDS = DIAGONAL_BOUNDS[PREDICTED_DIAGONALS]
LOG_GAIN_LIMITS = (-1.5, 1.5)
LOG_LAMBDA_LIMITS = (-3, 2)
_HALO = 4  # in patches: how far the widest feature reaches
_PREDICTION_RADIUS = 2


def _box_filter(planes: Array) -> Array:
    """Return the mean of each 3x3 in the last two axes, which lose one entry on every side."""
    sums = planes[..., :-2, :] + planes[..., 1:-1, :] + planes[..., 2:, :]
    return np.asarray((sums[..., :-2] + sums[..., 1:-1] + sums[..., 2:]) * np.float32(1 / 9))


def _crop(planes: Array, margin: int) -> Array:
    """Return a view of `planes` without `margin` entries on every side of the last two axes."""
    return planes[..., margin:-margin, margin:-margin]


def _halo_indices(side: slice, length: int) -> Array:
    """Return the indices of `side` and its halo on an axis of `length`, repeating at the ends."""
    return np.arange(side.start - _HALO, min(side.stop, length) + _HALO).clip(0, length - 1)


def dc_with_halo(dc: Array, area: Tile) -> Array:
    """Return `dc` (C, rows, columns) in `area` and four patches around it, as float32.

    Beyond the picture's edges, the values at the edge are repeated.
    """
    rows = _halo_indices(area.rows, dc.shape[1])
    columns = _halo_indices(area.columns, dc.shape[2])
    # Not `take`, which would copy all of `dc` for each area.
    return np.ascontiguousarray(dc[:, rows[:, None], columns], np.float32)


def masking_features(padded_dc: Array, step: float) -> Array:
    """Return the networks' inputs (9, rows, columns), from the result of `dc_with_halo`.

    Seven are the logarithms of local energies, one is the brightness and one the step. The
    constants that centre them near zero are part of the format.
    """
    values = padded_dc * np.float32(step * DC_GAIN)  # the patch means, from 0 to 255
    brightness = _crop(values[0], _HALO) / 100 - 1.2
    values -= values.mean(axis=(1, 2), keepdims=True)  # which keeps the variances precise
    local_mean = _box_filter(values)
    variance = np.abs(_box_filter(values * values) - local_mean**2)
    squared_high_pass = (_crop(values, 1) - local_mean)[0] ** 2
    smoothed_variance = _box_filter(variance)

    # Each box filter has used up one patch of the halo, and the crops take off what is left.
    energies = np.zeros((4 + MAX_PLANES, *brightness.shape), np.float32)
    energies[0] = _crop(variance[0], _HALO - 1)
    energies[1] = _box_filter(_box_filter(smoothed_variance[0]))
    energies[2] = _crop(squared_high_pass, _HALO - 1)
    energies[3] = _crop(_box_filter(squared_high_pass), _HALO - 2)
    energies[4 : 4 + len(values)] = _crop(smoothed_variance, _HALO - 2)
    log_step = np.full_like(brightness, min(max(math.log(step), 1), 4) - 2.5)
    return np.concatenate([np.log(energies + 1) / 2 - 1.2, [brightness, log_step]])


def energy_features(energies: Array) -> Array:
    """Return the encoder's further inputs: the logarithms of the true AC `energies`, centred."""
    return np.asarray(np.log(energies + 100) / 2 - 3.3)


def _run_network(name: str, inputs: Array, log_limits: tuple[float, float]) -> Array:
    """Return the factors (3 planes, groups, rows, columns) that a fitted network gives.

    The network has one hidden layer, and takes `inputs` (features, rows, columns) patch by patch.
    Its outputs are the factors' logarithms. `name` is the prefix of its keys in the table: "gain"
    for the gains on the step, or "price" for the factors on the Lagrange multiplier.
    """
    table = PERCEPTUAL.table("steps")
    hidden = table[f"{name}_in"] @ inputs.reshape(len(inputs), -1)
    hidden += table[f"{name}_in_bias"]
    logs = table[f"{name}_out"] @ np.maximum(hidden, 0, out=hidden)
    logs += table[f"{name}_out_bias"]
    factors: Array = np.exp(logs.clip(*log_limits, out=logs), out=logs)
    return factors.reshape(MAX_PLANES, len(BAND_GROUPS), *inputs.shape[1:])


@dataclass(frozen=True, eq=False)
class Adaptation:
    """The gains and the predictions for an area of fine patches."""

    features: Array  # (9, rows, columns)
    gains: Array  # (3 planes, groups, rows, columns), on each band's own step
    prediction: Array  # (C, PREDICTED_BANDS, rows, columns), in units of the file's step

    @classmethod
    def from_dc(cls, dc: Array, area: Tile, step: float) -> "Adaptation":
        """Return the adaptation of `area`, from the whole picture's `dc` in units of `step`."""
        padded_dc = dc_with_halo(dc, area)
        features = masking_features(padded_dc, step)
        grid = features.shape[1:]
        kernels = PERCEPTUAL.table("steps")["prediction"]  # (PREDICTED_BANDS, 25 taps)
        # The area, shifted by each of the 5x5 taps: (C, 5, 5, rows, columns).
        shifted = sliding_window_view(_crop(padded_dc, _HALO - _PREDICTION_RADIUS), grid, (1, 2))
        prediction = kernels @ shifted.reshape(len(dc), kernels.shape[1], -1)
        gains = _run_network("gain", features, LOG_GAIN_LIMITS)
        return cls(features, gains, prediction.reshape(len(dc), -1, *grid))

    def at(self, rows: Array, columns: Array) -> "Adaptation":
        """Return the adaptation of some patches of this area, as an area of one row."""
        index = (..., rows[None], columns[None])
        return Adaptation(self.features[index], self.gains[index], self.prediction[index])

    def adapt(self, plane: int, levels: Array) -> None:
        """Take the prediction off one plane's AC `levels`, and divide them by the gains, in place.

        `levels` (bands, rows, columns) are coefficients divided by the steps of their bands.
        """
        steps = PERCEPTUAL.quantisation_matrix[FINE, plane, 1 : 1 + PREDICTED_BANDS]
        levels[:PREDICTED_BANDS] -= self.prediction[plane] / steps
        for group, gain in zip(BAND_GROUPS, self.gains[plane], strict=True):
            levels[group] *= 1 / gain

    def lambda_scales(self, energies: Array) -> Array:
        """Return the factors (3 planes, groups, rows, columns) on the Lagrange multiplier.

        `energies` (groups, rows, columns) are those of the first plane's unquantised AC bands.
        """
        inputs = np.concatenate([self.features, energy_features(energies)])
        return _run_network("price", inputs, LOG_LAMBDA_LIMITS)
