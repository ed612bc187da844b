"""Chooses the colour axes of the perceptual style, so that gray stays gray.

XYB's planes already have perceptual weights, so they are not rotated. Chroma is only predicted from
luma, by one slope for the whole picture. Where that slope is wrong, whatever quantisation drops of
the residual turns luma's texture into streaks of colour. Those hide in a strong colour, and glare
in gray.
"""

import numpy as np

from svdimg._shared.arrays import Array

_MAX_SLOPE = 2
_RIDGE = 0.1  # on luma's energy, for a picture that has none
# A gray patch counts this many times in the fit. At this chroma, in XYB, it counts a quarter of it.
_GRAY_WEIGHT = 1000
_GRAY_CHROMA = 3

_MAX_PURE_GRAY_CHROMA = 0.5
# As pure gray's share of the picture's texture rises between these two, the slopes go to zero.
_PURE_GRAY_SHARES = (0.02, 0.3)
# The post-filter still tints gray texture, in proportion to chroma's step. So that step shrinks as
# the energy of such texture, per patch of the picture, rises between these two.
_PURE_GRAY_ENERGIES = (0.04, 0.12)
_MIN_CHROMA_STEP = 0.7


def _least_squares_slopes(products: Array) -> Array:
    """Return each chroma plane's slope, from the inner `products` (C,) of luma with every plane."""
    return np.asarray(products[1:] / (products[0] + _RIDGE)).clip(-_MAX_SLOPE, _MAX_SLOPE)


def perceptual_axes(patches: Array, means: Array) -> Array:
    """Return the colour axes (C, C) for XYB `patches` (C, N, 8, 8), which had the `means` (C, N).

    The patches are centred, and scaled so that the energy of each is below 1.

    Row i is the colour of one unit of plane i. So the first row holds the slopes of chroma on luma,
    and the length of each other row is that plane's quantisation step, relative to luma's.
    """
    products = np.sum(patches[0] * patches, axis=(2, 3))  # (C, N): of luma with each plane
    chroma = np.linalg.norm(means[1:], axis=0)
    weights = 1 + _GRAY_WEIGHT / (1 + (chroma / _GRAY_CHROMA) ** 2) ** 2
    overall_slopes = _least_squares_slopes(products.sum(axis=1))
    gray_slopes = _least_squares_slopes(products @ weights)
    # Gray may only draw a slope towards zero, or a few odd patches could set it for all the others.
    slopes = gray_slopes.clip(np.minimum(overall_slopes, 0), np.maximum(overall_slopes, 0))

    energies = products[0]
    pure_gray_energy = energies[chroma < _MAX_PURE_GRAY_CHROMA].sum()
    pure_gray_share = pure_gray_energy / (energies.sum() + _RIDGE)
    energy_per_patch = pure_gray_energy / len(energies)
    axes = np.eye(len(patches))
    axes[0, 1:] = slopes * np.interp(pure_gray_share, _PURE_GRAY_SHARES, (1, 0))
    axes[1:] *= np.interp(energy_per_patch, _PURE_GRAY_ENERGIES, (1, _MIN_CHROMA_STEP))
    return axes
