"""Fits quality.npz, which predicts SSIMULACRA2's distortion from some patches. It needs PyTorch.

Only the encoder uses it, so it may be fitted again at any time, and should be whenever the
perceptual style's other tables are.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from corpus import Sample, samples
from metric import distortion, score
from torch import Tensor, nn
from torch.nn import functional

from svdimg.codec.patch.analysis import analyse
from svdimg.codec.patch.decoder import reconstruct
from svdimg.codec.patch.quality import REFERENCE_STEP, sampled_features
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.style import PERCEPTUAL
from svdimg.codec.patch.xyb import to_xyb

# `metric` has no dark border to blur with, so this is a score of 80 in the published metric.
REFERENCE_SCORE = 78.8
SAMPLE_COUNT = 600
DARKENED_SHARE = 0.15
DARKENING_FACTORS = (0.1, 0.7)
HIDDEN_UNITS = 12
ITERATIONS = 2500
BATCH_SIZE = 32
PATCHES_PER_PICTURE = 1000


def xyb_batch(pixels: np.ndarray) -> Tensor:
    """Return uint8 `pixels` (H, W, 1 or 3) as a batch of one picture in XYB, (1, 3, H, W)."""
    colours = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    return torch.tensor(to_xyb(colours)).view(1, 3, *pixels.shape[:2])


def make_example(sample: Sample, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Return a picture's features (patches, 13), and its true distortion at `REFERENCE_STEP`.

    Some pictures are darkened first.
    """
    pixels = sample.pixels
    analysis = sample.analysis
    if rng.random() < DARKENED_SHARE:
        pixels = np.rint(pixels * rng.uniform(*DARKENING_FACTORS)).astype(np.uint8)
        analysis = analyse(pixels, sample.header, PERCEPTUAL)
    levels, _ = quantise(analysis, REFERENCE_STEP)
    decoded = reconstruct(analysis.parameters(REFERENCE_STEP), levels, sample.header)
    return sampled_features(analysis).T, distortion(xyb_batch(pixels), xyb_batch(decoded)).item()


def reference_distortion() -> Tensor:
    """Return the distortion that scores `REFERENCE_SCORE`, to a thousandth."""
    candidates = torch.linspace(0.5, 3, 2501)
    return candidates[(score(candidates) - REFERENCE_SCORE).abs().argmin()]


def train(features: Tensor, distortions: Tensor) -> nn.Sequential:
    """Return a network that predicts `distortions` (N,) from `features` (N, patches, 13).

    It gives two errors for each patch. One is pooled by its mean and the other by its 4-norm.
    """
    picture_count, patch_count, feature_count = features.shape
    network = nn.Sequential(
        nn.Linear(feature_count, HIDDEN_UNITS), nn.ReLU(), nn.Linear(HIDDEN_UNITS, 2), nn.Softplus()
    )
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.02, weight_decay=0.02)
    decay = torch.optim.lr_scheduler.LinearLR(
        optimiser, start_factor=1, end_factor=0.01, total_iters=ITERATIONS
    )
    for _ in range(ITERATIONS):
        pictures = torch.randint(picture_count, (BATCH_SIZE,))
        patches = torch.randint(patch_count, (PATCHES_PER_PICTURE,))
        for_mean, for_norm = network(features[pictures[:, None], patches]).unbind(2)
        predicted = for_mean.mean(1) + (for_norm**4).mean(1) ** 0.25
        loss = functional.huber_loss(predicted.log(), distortions[pictures].log(), delta=0.15)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        decay.step()
    return network


def main(output: Path, folders: list[Path]) -> None:
    """Fit the network on the photos in `folders`, and save its table."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    examples = [make_example(sample, rng) for sample in samples(folders, SAMPLE_COUNT, PERCEPTUAL)]
    features, distortions = zip(*examples, strict=True)
    relative_distortions = torch.tensor(distortions) / reference_distortion()
    network = train(torch.tensor(np.array(features)).float(), relative_distortions)
    arrays = {}
    for key, layer in (("first", network[0]), ("second", network[2])):
        arrays[key] = layer.weight.detach().numpy()
        arrays[f"{key}_bias"] = layer.bias.detach().numpy()[:, None]
    np.savez(output, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument("folders", type=Path, nargs="+", help="of training photos")
    arguments = parser.parse_args()
    main(arguments.output, arguments.folders)
