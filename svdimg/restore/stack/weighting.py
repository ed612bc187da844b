"""Weights the frames of a stack so that its noise is as the optimal threshold assumes.

That is noise of one strength, which is new in every frame. A bad band's noise, or the noise that
two copies of a frame share, would stand above the threshold as if it were signal.
"""

from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import precision_for
from svdimg.image.noise.across_frames import distinct_frames, noise_across_frames
from svdimg.linalg.pca import Subspace, principal_components
from svdimg.linalg.rules import Threshold
from svdimg.linalg.svd import decompose

_SAMPLED_PIXELS = 2**14
_MIN_SAMPLED_ROWS = 8
_MIN_FRAMES = 8  # fewer cannot show their noise, and as repeats they are a clean animation
# The threshold lies at least 1.15 times as high as the noise's singular values, and mostly 1.4.
_MAX_EVEN_RATIO = 1.25  # of the highest level of noise to the median one
_MIN_RELATIVE_LEVEL = 0.01  # of the median one. A frame with less is blank, and has a weight of 1.


def _frame_weights(samples: Array, distinct: Array) -> Array:
    """Return the inverse noise of the `distinct` frames, or ones if it is about even.

    `samples` is (N, ..., H, W, C). The median frame has a weight of 1.
    """
    planes = samples.reshape(len(samples), -1, *samples.shape[-2:])
    _, height, width, _ = planes.shape
    band_height = max(_SAMPLED_PIXELS // width, _MIN_SAMPLED_ROWS)
    top = max((height - band_height) // 2, 0)
    levels, _ = noise_across_frames(planes[distinct, top : top + band_height].mean(axis=3))
    usual = np.median(levels)
    if usual == 0 or levels.max() <= _MAX_EVEN_RATIO * usual:
        return np.ones(len(distinct))
    return np.asarray(usual / np.where(levels < _MIN_RELATIVE_LEVEL * usual, usual, levels))


def components_above_noise(samples: Array, rule: Threshold) -> Subspace:
    """Return the mean of `samples` (N, ..., H, W, C), and the components above their noise.

    If frames repeat or differ in noise, the modes and the spectrum are those of the distinct
    frames, each divided by its relative noise. The scores are still of all frames, in their units.
    """
    matrix = samples.reshape(len(samples), -1)
    distinct, originals = distinct_frames(matrix)
    if len(distinct) < _MIN_FRAMES:
        return principal_components(matrix, rule)
    weights = np.ones(len(distinct))
    if rule.noise is None:
        weights = _frame_weights(samples, distinct)
    if len(distinct) == len(matrix) and (weights == 1).all():
        return principal_components(matrix, rule)

    # In a plain mean, a bad band's noise would reach all the others.
    shares = weights**2 / np.sum(weights**2)
    first = matrix[0].astype(np.float64)  # differences from it keep a constant pixel exact
    pairs = zip(distinct, shares, strict=True)
    mean = first + sum(share * (matrix[number] - first) for number, share in pairs)
    weighted = np.empty((len(distinct), len(mean)), precision_for(matrix.dtype))
    for row, number, weight in zip(weighted, distinct, weights, strict=True):
        row[:] = (matrix[number] - mean) * weight
    factors = decompose(weighted, rule)
    left = (factors.left / weights[:, None])[np.searchsorted(distinct, originals)]
    # As in plain PCA, the scores are to have a mean of 0.
    offsets = left.mean(axis=0)
    mean += offsets * factors.singular_values @ factors.right
    return Subspace(mean, replace(factors, left=left - offsets))
