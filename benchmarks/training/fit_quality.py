"""Fits svdimg/codec/patch/quality.npz: fit_quality.py OUTPUT.npz FOLDER... (needs PyTorch).

It predicts SSIMULACRA2's distortion from a sample of patches. Only the encoder uses it, so it may
be fitted again at any time, and should be whenever the eye's other tables are.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from corpus import samples
from metric import distortion, score_of
from torch import nn

from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.payload import Parameters
from svdimg.codec.patch.quality import USUAL_STEP, sampled_features
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.render import render
from svdimg.codec.patch.style import EYE
from svdimg.codec.patch.xyb import to_xyb

# `metric` has no dark border to blur with, so this is a score of 80 in the published metric.
SCORE = 78.8
HIDDEN, STEPS, BATCH, PATCHES = 12, 2500, 32, 1000


def as_planes(pixels: np.ndarray) -> torch.Tensor:
    colours = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    return torch.tensor(to_xyb(colours)).view(1, 3, *pixels.shape[:2])


def example(pixels: np.ndarray, analysis: Analysis, rng: np.random.Generator) -> tuple:
    height, width, planes = pixels.shape
    header = Header("patch", width, height, planes, planes, pixels.dtype, 0, 255)
    if rng.random() < 0.15:
        pixels = np.rint(pixels * rng.uniform(0.1, 0.7)).astype(np.uint8)
        analysis = analyse(pixels, header, EYE)
    parameters = Parameters(EYE, USUAL_STEP, analysis.axes, analysis.mixes)
    decoded = render(parameters, quantise(analysis, USUAL_STEP)[0], header)
    return sampled_features(analysis).T, distortion(as_planes(pixels), as_planes(decoded)).item()


def main(output: Path, folders: list[Path]) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    found = [example(pixels, analysis, rng) for pixels, analysis, _ in samples(folders, 600, EYE)]
    features, distortions = (
        torch.tensor(np.array(each)).float() for each in zip(*found, strict=True)
    )
    candidates = torch.linspace(0.5, 3, 2501)
    wanted = candidates[(score_of(candidates) - SCORE).abs().argmin()]
    network = nn.Sequential(
        nn.Linear(features.shape[2], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2), nn.Softplus()
    )
    optimiser = torch.optim.AdamW(network.parameters(), 0.02, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, STEPS)
    for _ in range(STEPS):
        batch, patches = (
            torch.randint(len(features), (BATCH, 1)),
            torch.randint(features.shape[1], (PATCHES,)),
        )
        spread, worst = network(features[batch, patches]).unbind(2)
        guess = spread.mean(1) + (worst**4).mean(1) ** 0.25
        loss = nn.functional.huber_loss(
            guess.log(), (distortions[batch[:, 0]] / wanted).log(), delta=0.15
        )
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    arrays = {}
    for name, layer in (("first", network[0]), ("second", network[2])):
        arrays |= {name: layer.weight, f"{name}_bias": layer.bias[:, None]}
    np.savez(output, **{name: values.detach().numpy() for name, values in arrays.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(Path, sys.argv[2:])])
