"""The optimal hard threshold for singular values (Gavish and Donoho, 2014).

Throughout, `aspect` is the paper's beta: the matrix's shorter side divided by its longer side.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array

_INTEGRATION_STEPS = 8192


def known_noise_factor(aspect: float) -> float:
    """Return the paper's lambda(beta): the threshold in units of `noise * sqrt(longer side)`."""
    root = math.sqrt(aspect**2 + 14 * aspect + 1)
    return math.sqrt(2 * (aspect + 1) + 8 * aspect / (aspect + 1 + root))


def marchenko_pastur_median(aspect: float) -> float:
    """Return the median of the Marchenko-Pastur distribution of unit variance and ratio `aspect`.

    That is the distribution of the squared singular values of white noise, over the longer side.
    """
    # With t = 1 + beta - 2 sqrt(beta) cos(angle) the density is smooth and proportional to
    # sin(angle)^2 / t, so a midpoint sum gives seven digits without importing SciPy.
    centre = 1 + aspect
    radius = 2 * math.sqrt(aspect)
    edges = np.linspace(0, np.pi, _INTEGRATION_STEPS + 1)
    angles = (edges[1:] + edges[:-1]) / 2
    cumulative = np.cumsum(np.sin(angles) ** 2 / (centre - radius * np.cos(angles)))
    median_angle = np.interp(cumulative[-1] / 2, cumulative, edges[1:])
    return centre - radius * math.cos(median_angle)


def unknown_noise_factor(aspect: float) -> float:
    """Return the paper's omega(beta): the threshold in units of the median singular value."""
    return known_noise_factor(aspect) / math.sqrt(marchenko_pastur_median(aspect))


def hard_threshold(singular_values: Array, shape: tuple[int, int], noise: float | None) -> float:
    """Return the level below which the singular values of a matrix of `shape` count as noise.

    `noise` is the standard deviation of white noise in the entries. If it is None, the level is
    estimated from the median of `singular_values`, which must then be all of them.
    """
    aspect = min(shape) / max(shape)
    if noise is None:
        return unknown_noise_factor(aspect) * float(np.median(singular_values))
    return known_noise_factor(aspect) * math.sqrt(max(shape)) * noise
