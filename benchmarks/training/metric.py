"""SSIMULACRA2 (Sneyers, 2023) with gradients, on the codec's own planes. Only its weighty terms."""

from functools import cache

import torch
from ssimulacra2.ssimulacra2 import weights
from torch.nn import functional

from svdimg.codec.patch import xyb

# By plane (X, Y, B), scale, norm (1, 4) and kind (structure, added edges, lost edges).
_WEIGHTS = torch.tensor(weights).float().reshape(3, 6, 2, 3)
_FIRST_SCALES = (1, 0, 3)  # at which X, Y and B count at all
_SCALES = 5
_TO_CONES, _TO_LIGHT = (torch.tensor(m) for m in (xyb.PLANES_TO_ROOTS, xyb.CONES_TO_LIGHT))


def _mixed(planes: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    return (matrix @ planes.flatten(2)).view_as(planes)


def cone_roots(planes: torch.Tensor) -> torch.Tensor:
    return _mixed(planes, _TO_CONES) + xyb.BIAS_ROOT


def srgb_of(planes: torch.Tensor) -> torch.Tensor:
    """From 0 to 255, and not clipped."""
    light = _mixed(cone_roots(planes) ** 3 - xyb.BIAS, _TO_LIGHT)
    curve = 1.055 * (light.clamp(min=0.0031308).log() / 2.4).exp() - 0.055
    return 255 * torch.where(light < 0.0031308, 12.92 * light, curve)


@cache
def _gaussian(length: int) -> torch.Tensor:
    distances = torch.arange(length)[:, None] - torch.arange(length)
    rows = torch.exp(-(distances**2) / 4.5) * (distances.abs() <= 5)
    return rows / rows.sum(1, keepdim=True)


def _blurred(planes: torch.Tensor) -> torch.Tensor:
    return _gaussian(planes.shape[-2]) @ planes @ _gaussian(planes.shape[-1]).T


def _opponents(roots: torch.Tensor, wanted: list[int]) -> torch.Tensor:
    matrix = torch.tensor([[7, -7, 0], [0.5, 0.5, 0], [-0.5, -0.5, 1]])[wanted]
    return (matrix @ roots.flatten(2)).unflatten(2, roots.shape[2:])


def distortion(original: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """For each of a batch of planes (N, 3, H, W). `score_of` turns it into the score."""
    pair, total = [cone_roots(original), cone_roots(other)], 0
    cones = [roots**3 for roots in pair]
    for scale in range(_SCALES):
        if scale:
            cones = [functional.avg_pool2d(each, 2) for each in cones]
            pair = [(each.clamp(min=1e-4).log() / 3).exp() for each in cones]
        wanted = [plane for plane, first in enumerate(_FIRST_SCALES) if scale >= first]
        a, b = (_opponents(roots, wanted) for roots in pair)
        mean_a, mean_b = _blurred(a), _blurred(b)
        shift = (mean_a - mean_b) ** 2
        spreads = _blurred(a * a + b * b) - mean_a**2 - mean_b**2 + 0.0009
        structure = 1 - (1 - shift) * (1 - (_blurred((a - b) ** 2) - shift) / spreads)
        edges = (1 + (b - mean_b).abs()) / (1 + (a - mean_a).abs()) - 1
        for kind, error in enumerate((structure.relu(), edges.relu(), (-edges).relu())):
            fourth = (error.square().square().mean((2, 3)) + 1e-24) ** 0.25
            for norm, value in enumerate((error.mean((2, 3)), fourth)):
                total = total + value @ _WEIGHTS[wanted, scale, norm, kind]
    return total


def score_of(total: torch.Tensor) -> torch.Tensor:
    x = 0.95624 * total
    return 100 - 10 * (2.32677 * x - 0.0208845 * x**2 + 6.2485e-5 * x**3) ** 0.627634
