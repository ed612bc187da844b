"""A differentiable SSIMULACRA2 (Sneyers, 2023), with only the terms that have much weight.

It works on batches (N, 3, H, W) of the codec's XYB planes, as `svdimg.codec.patch.xyb` makes them.
"""

from functools import cache

import torch
from ssimulacra2.ssimulacra2 import weights
from torch import Tensor
from torch.nn import functional

from svdimg.codec.patch import xyb

# By plane (X, Y, B), scale, norm (1, 4) and kind of error (structure, added edges, lost edges).
_WEIGHTS = torch.tensor(weights).float().reshape(3, 6, 2, 3)
_FIRST_SCALES = (1, 0, 3)  # at which X, Y and B count at all
_SCALE_COUNT = 5
_BLUR_SIGMA = 1.5
_BLUR_RADIUS = 5
_SSIM_C2 = 0.0009
# The metric has an XYB of its own, with other gains and in the order X, Y, B.
_ROOTS_TO_METRIC_XYB = torch.tensor([[7, -7, 0], [0.5, 0.5, 0], [-0.5, -0.5, 1]])
_XYB_TO_ROOTS = torch.tensor(xyb.XYB_TO_ROOTS)
_CONES_TO_LIGHT = torch.tensor(xyb.CONES_TO_LIGHT)
_SRGB_KNEE = 0.0031308  # the light below which sRGB's curve is a straight line


def mix_planes(matrix: Tensor, planes: Tensor) -> Tensor:
    """Multiply each pixel of `planes` (N, 3, H, W) by `matrix`, which is (K, 3) or (N, K, 3)."""
    return (matrix @ planes.flatten(2)).unflatten(2, planes.shape[2:])


def _cone_roots(planes: Tensor) -> Tensor:
    """Return the cube roots of the biased cone responses, from XYB `planes`."""
    return mix_planes(_XYB_TO_ROOTS, planes) + xyb.BIAS_ROOT


def to_srgb(planes: Tensor) -> Tensor:
    """Convert XYB `planes` to sRGB values from 0 to 255, without clipping them."""
    light = mix_planes(_CONES_TO_LIGHT, _cone_roots(planes) ** 3 - xyb.BIAS)
    curve = 1.055 * (light.clamp(min=_SRGB_KNEE).log() / 2.4).exp() - 0.055
    return 255 * torch.where(light < _SRGB_KNEE, 12.92 * light, curve)


@cache
def _blur_matrix(length: int) -> Tensor:
    """Return the Gaussian blur along an axis of `length`, renormalised at the ends."""
    distances = torch.arange(length)[:, None] - torch.arange(length)
    rows = torch.exp(-(distances**2) / (2 * _BLUR_SIGMA**2)) * (distances.abs() <= _BLUR_RADIUS)
    return rows / rows.sum(1, keepdim=True)


def _blur(planes: Tensor) -> Tensor:
    """Return the Gaussian blur of `planes` over their last two axes."""
    return _blur_matrix(planes.shape[-2]) @ planes @ _blur_matrix(planes.shape[-1]).T


def _error_maps(original: Tensor, decoded: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return each pixel's three kinds of error: 1 less the SSIM, added edges, and lost edges."""
    original_mean = _blur(original)
    decoded_mean = _blur(decoded)
    squared_shift = (original_mean - decoded_mean) ** 2
    mean_squares = _blur(original * original + decoded * decoded)
    variances = mean_squares - original_mean**2 - decoded_mean**2 + _SSIM_C2
    error_variance = _blur((original - decoded) ** 2) - squared_shift
    dissimilarity = 1 - (1 - squared_shift) * (1 - error_variance / variances)
    edge_gain = (1 + (decoded - decoded_mean).abs()) / (1 + (original - original_mean).abs()) - 1
    return dissimilarity.relu(), edge_gain.relu(), (-edge_gain).relu()


def distortion(original: Tensor, decoded: Tensor) -> Tensor:
    """Return the metric's weighted sum of errors (N,), which `score` turns into its score."""
    roots = [_cone_roots(original), _cone_roots(decoded)]
    cones = [each**3 for each in roots]
    total = 0
    for scale in range(_SCALE_COUNT):
        if scale:  # the metric downsamples linear light
            cones = [functional.avg_pool2d(each, 2) for each in cones]
            roots = [(each.clamp(min=1e-4).log() / 3).exp() for each in cones]
        planes = [plane for plane, first in enumerate(_FIRST_SCALES) if scale >= first]
        pair = [mix_planes(_ROOTS_TO_METRIC_XYB[planes], each) for each in roots]
        for kind, errors in enumerate(_error_maps(*pair)):
            # The tiny term keeps the root's gradient finite.
            four_norm = (errors.square().square().mean((2, 3)) + 1e-24) ** 0.25
            for norm, pooled in enumerate((errors.mean((2, 3)), four_norm)):
                total = total + pooled @ _WEIGHTS[planes, scale, norm, kind]
    return total


def score(total: Tensor) -> Tensor:
    """Map a `total` distortion to a score, of which 100 is perfect, by the metric's own curve."""
    x = 0.95624 * total
    return 100 - 10 * (2.32677 * x - 0.0208845 * x**2 + 6.2485e-5 * x**3) ** 0.627634
