"""The optimal hard threshold for singular values (Gavish and Donoho, 2014)."""

import math

import numpy as np

from svdimg._shared.arrays import Array


def known_noise_factor(aspect: float) -> float:
    """The paper's lambda(beta), for `aspect` = shorter side / longer side."""
    root = math.sqrt(aspect**2 + 14 * aspect + 1)
    return math.sqrt(2 * (aspect + 1) + 8 * aspect / (aspect + 1 + root))


def marchenko_pastur_median(aspect: float) -> float:
    # With t = 1 + beta - 2 sqrt(beta) cos(angle) the density is smooth and proportional to
    # sin(angle)^2 / t, so a midpoint sum gives seven digits without importing SciPy.
    edges = np.linspace(0, np.pi, 8193)
    middles = (edges[1:] + edges[:-1]) / 2
    centre, radius = 1 + aspect, 2 * math.sqrt(aspect)
    mass = np.cumsum(np.sin(middles) ** 2 / (centre - radius * np.cos(middles)))
    return centre - radius * math.cos(np.interp(mass[-1] / 2, mass, edges[1:]))


def unknown_noise_factor(aspect: float) -> float:
    """The paper's omega(beta)."""
    return known_noise_factor(aspect) / math.sqrt(marchenko_pastur_median(aspect))


def hard_threshold(singular_values: Array, shape: tuple[int, int], noise: float | None) -> float:
    """The level below which singular values are noise of standard deviation `noise`."""
    aspect = min(shape) / max(shape)
    if noise is None:
        return unknown_noise_factor(aspect) * float(np.median(singular_values))
    return known_noise_factor(aspect) * math.sqrt(max(shape)) * noise
