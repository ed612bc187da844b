"""What the decoded patch means say about the details, for the eye's style.

They predict each patch's lowest bands, and they show where the picture is busy enough to hide a
coarser step. The decoder holds the means before it needs either, so neither costs a bit.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array
from svdimg.codec.patch.tables import tables
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.transform import DIAGONALS, MEAN_LEVEL

# The bands of a group share a gain: the diagonals 1, 2, 3 to 4, 5 to 6, and the rest.
GROUPS = [slice(DIAGONALS[a], DIAGONALS[b]) for a, b in pairwise((0, 1, 2, 4, 6, 14))]
PREDICTED_BANDS = DIAGONALS[3]
GAIN_LIMIT = 1.5  # of its logarithm
PRICE_LIMITS = (-3, 2)
_REACH = 4  # in patches


def _box(planes: Array) -> Array:
    """The mean of each 3x3, so one less on every side."""
    tall = planes[..., :-2, :] + planes[..., 1:-1, :] + planes[..., 2:, :]
    return np.asarray((tall[..., :-2] + tall[..., 1:-1] + tall[..., 2:]) * np.float32(1 / 9))


def _inner(planes: Array, margin: int) -> Array:
    return planes[..., margin:-margin, margin:-margin]


def surroundings(means: Array, area: Tile) -> Array:
    """`means` (C, rows, columns) in and around `area`, repeated beyond the picture's edges."""
    rows, columns = (
        np.arange(side.start - _REACH, min(side.stop, length) + _REACH).clip(0, length - 1)
        for side, length in zip(area.pixels, means.shape[1:], strict=True)
    )
    # Not `take`, which would copy all the means for each area.
    return np.ascontiguousarray(means[:, rows[:, None], columns], np.float32)


def features_of(around: Array, step: float) -> Array:
    """(9, rows, columns): how much the `surroundings` vary, near and far; brightness; the step."""
    values = around * np.float32(step * MEAN_LEVEL)
    brightness = _inner(values[0], _REACH) / 100 - 1.2
    values -= values.mean(axis=(1, 2), keepdims=True)  # which keeps the variances precise
    smooth = _box(values)
    variance, bump = np.abs(_box(values * values) - smooth**2), (_inner(values, 1) - smooth)[0] ** 2
    wider = _box(variance)
    energies = np.zeros((7, *brightness.shape), np.float32)
    energies[:4] = (
        _inner(variance[0], 3),
        _box(_box(wider[0])),
        _inner(bump, 3),
        _inner(_box(bump), 2),
    )
    energies[4 : 4 + len(wider)] = _inner(wider, 2)
    coarseness = np.full_like(brightness, min(max(math.log(step), 1), 4) - 2.5)
    return np.concatenate([np.log(energies + 1) / 2 - 1.2, [brightness, coarseness]])


def busyness_of(energies: Array) -> Array:
    """From the first plane's true energy in each group, which only the encoder knows."""
    return np.asarray(np.log(energies + 100) / 2 - 3.3)


def _network(name: str, inputs: Array, limits: tuple[float, float]) -> Array:
    """(3, groups, rows, columns), from two small layers."""
    table, flat = tables("eye-steps"), inputs.reshape(len(inputs), -1)
    hidden = table[f"{name}_in"] @ flat
    hidden += table[f"{name}_in_bias"]
    logs = table[f"{name}_out"] @ np.maximum(hidden, 0, out=hidden)
    logs += table[f"{name}_out_bias"]
    factors: Array = np.exp(logs.clip(*limits, out=logs), out=logs)
    return factors.reshape(3, len(GROUPS), *inputs.shape[1:])


@dataclass(frozen=True, eq=False)
class Adaptation:
    """For an area of fine patches."""

    features: Array
    gains: Array  # (3, groups, rows, columns), on each band's own step
    predicted: Array  # (C, PREDICTED_BANDS, rows, columns), in levels

    @classmethod
    def of(cls, means: Array, area: Tile, step: float) -> "Adaptation":
        around = surroundings(means, area)
        features, kernels = features_of(around, step), tables("eye-steps")["prediction"]
        windows = sliding_window_view(_inner(around, 2), features.shape[1:], (1, 2))
        predicted = kernels @ windows.reshape(len(around), kernels.shape[1], -1)
        gains = _network("gain", features, (-GAIN_LIMIT, GAIN_LIMIT))
        return cls(features, gains, predicted.reshape(len(around), -1, *features.shape[1:]))

    def prices(self, energies: Array) -> Array:
        """What a bit costs in each plane, group and patch, relative to the usual."""
        return _network(
            "price", np.concatenate([self.features, busyness_of(energies)]), PRICE_LIMITS
        )
