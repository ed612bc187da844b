"""The level of white noise in an image, from the spectrum of its patches."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter, minimum_filter1d

from svdimg._shared.arrays import Array

_SIDE = 7
_SHORTEST_LINE = 100
_MAX_PATCHES, _MIN_PATCHES = 60_000, 1000
# Texture passes for weak noise, so the estimate is repeated on patches about as quiet as the noise.
_ROUNDS, _QUIET = 6, 1.7
_RUN, _RUN_REACH = 9, 21
# An image with less than this share away from flat runs is a drawing or a page, and clean.
_MIN_USABLE = 0.05


def _variance(patches: Array) -> float:
    """Noise spreads eigenvalues evenly about their median; the picture's lie above them."""
    centred = patches - patches.mean(axis=0)
    values = np.linalg.eigvalsh(centred.T @ centred / max(len(patches) - 1, 1))
    count = len(values)
    while count > 1 and values[:count].mean() > (values[count // 2] + values[(count - 1) // 2]) / 2:
        count -= 1
    return max(float(values[:count].mean()), 0)


def near_flat(plane: Array) -> Array:
    """Marks what lies near a run of equal pixels, which noise would have broken."""
    same = np.pad(plane[:, 1:] == plane[:, :-1], ((0, 0), (1, 0)))
    return np.asarray(maximum_filter(minimum_filter1d(same, _RUN, mode="constant"), _RUN_REACH))


def is_drawing(flat: Array) -> bool:
    return bool(flat.mean() > 1 - _MIN_USABLE)


def estimate_noise(plane: Array, clipped: Array, flat: Array) -> float:
    """The standard deviation. It avoids `clipped` and `flat` pixels, which lack noise."""
    side = min(_SIDE, *plane.shape, max(math.isqrt(math.isqrt(plane.size // 8)), 1))
    shape = (side, side)
    if min(plane.shape) == 1 and plane.size >= _SHORTEST_LINE:  # a line, whose patches are lines
        shape = (min(len(plane), 2 * _SIDE), min(plane.shape[1], 2 * _SIDE))
    windows = sliding_window_view(plane, shape)
    count = windows.shape[0] * windows.shape[1]
    chosen = np.random.default_rng(0).choice(count, min(count, _MAX_PATCHES), replace=False)
    where = np.divmod(np.sort(chosen), windows.shape[1])
    patches = windows[where].reshape(len(chosen), -1).astype(np.float64)
    spreads = patches.var(axis=1)
    touched = sliding_window_view(clipped, shape)[where].mean(axis=(1, 2))
    usable = ~flat[shape[0] // 2 :, shape[1] // 2 :][where]
    usable &= touched <= max(np.quantile(touched, 0.3), 0.03)
    if usable.sum() < 4 * math.prod(shape):
        return 0.0
    order = np.flatnonzero(usable)[np.argsort(spreads[usable])]
    patches, spreads = patches[order], spreads[order]
    variance = _variance(patches)
    for _ in range(_ROUNDS):
        quiet = max(int(np.searchsorted(spreads, _QUIET * variance)), _MIN_PATCHES)
        variance = _variance(patches[:quiet])
    return math.sqrt(variance)


def unclipped(values: Array, noise: float, top: float) -> Array:
    """The values whose noisy versions, once clipped to 0..`top`, have the means `values`."""
    true = np.linspace(0, 4, 81)
    below = np.array([math.erfc(x / math.sqrt(2)) / 2 for x in true])
    lift = noise * (np.exp(-(true**2) / 2) / math.sqrt(2 * math.pi) - true * below)
    seen = noise * true + lift
    result: Array = values - np.interp(values, seen, lift) + np.interp(top - values, seen, lift)
    return result
