"""Fits svdimg/codec/patch/eye-steps.npz: fit_steps.py OUTPUT.npz STEPS FOLDER... (needs PyTorch).

The codec is modelled with gradients: a level is kept with a probability, rounding is noise, and the
bits are those of the contexts. The loss is the log of the bits at equal distortion, which is mostly
SSIMULACRA2's. Some is the squared error, without which the metric would give up sharp colour.
"""

import math
import sys
from functools import cache
from pathlib import Path

import numpy as np
import torch
from context_model import ScaleModel, bits_of
from corpus import photos
from metric import distortion, srgb_of
from torch import nn
from torch.nn import functional

from svdimg.codec.patch import adaptation, contexts, quantise, transform
from svdimg.codec.patch.tables import tables
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.xyb import to_xyb

CROP, BATCH, HIDDEN = 256, 2, 16
SQUARED_ERROR_SHARE = 0.5
USUAL_DISTORTION = 1.9  # a score of 75
# A gain and its bands' steps could trade places without end, which the contexts would not follow.
DRIFT_PRICE = 0.3
STEP_UNIT = 64

_SYNTHESIS = torch.tensor(transform.Transform.from_mixes(np.zeros((2, 25))).synthesis)
_ANALYSIS = torch.linalg.inv(_SYNTHESIS).T
_GROUPS = torch.tensor(
    [[g.start <= band < g.stop for g in adaptation.GROUPS] for band in range(63)]
).float()
_GROUP_STARTS = [group.start for group in adaptation.GROUPS]
_DOWN, _ALONG = np.divmod(transform.BAND_ORDER, 8)
_FREQUENCY = np.hypot(_DOWN, _ALONG) / 7 - 0.4
_POWERS = torch.tensor(_FREQUENCY ** np.arange(4)[:, None]).float()
_MIRRORED = torch.tensor(np.maximum(_DOWN, _ALONG) * 8 + np.minimum(_DOWN, _ALONG))


@cache
def _edge_filters(length: int) -> tuple[torch.Tensor, torch.Tensor]:
    undo = torch.eye(length)
    for edge in range(8, length, 8):
        undo[edge - 4 : edge + 4, edge - 4 : edge + 4] = torch.tensor(transform.UNDO_OVERLAP)
    return torch.linalg.inv(undo), undo


def forward(planes: torch.Tensor) -> torch.Tensor:
    """Square `planes` (N, 3, H, H) to bands (N, 3, 64, H / 8, H / 8)."""
    overlap = _edge_filters(planes.shape[2])[0]
    patches = functional.pixel_unshuffle(overlap @ planes @ overlap.T, 8).unflatten(1, (3, 64))
    return (_ANALYSIS @ patches.flatten(3)).view_as(patches)


def inverse(bands: torch.Tensor) -> torch.Tensor:
    undo = _edge_filters(8 * bands.shape[3])[1]
    patches = (_SYNTHESIS.T @ bands.flatten(3)).view_as(bands).flatten(1, 2)
    return undo @ functional.pixel_shuffle(patches, 8) @ undo.T


def _kept(sizes: torch.Tensor, boundary: torch.Tensor | float) -> torch.Tensor:
    return torch.sigmoid(9 * ((sizes + 1e-4) / boundary).log())


def quantised(values, steps, model, means, prices) -> tuple[torch.Tensor, torch.Tensor]:
    """With the mean and the variance of real quantising; and each crop's bits."""
    sizes = (values / steps).abs()
    from_means = torch.tensor(np.array([contexts.mean_clues(m) for m in means.detach().numpy()]))
    log_means = model(from_means / 8, _kept(sizes, 0.66) * sizes.clamp(1, 255) ** 0.7)
    pull = quantise.BIT_PRICE / 2 * prices * functional.softplus(-log_means.detach()) / math.log(2)
    kept = _kept(sizes, 0.5 + pull)
    bits = (bits_of(kept * sizes.clamp(min=1), log_means) + kept).sum((1, 2, 3, 4))
    variance = kept * (1 - kept) * sizes**2 + kept * (
        0.085 + pull.clamp(max=quantise.MAX_PULL) ** 2
    )
    noise = (torch.rand_like(values) - 0.5) * (12 * variance + 1e-5).sqrt()
    return values * kept + steps * noise, bits


class Network(nn.Sequential):
    def __init__(self, inputs: int, start: float) -> None:
        super().__init__(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 15))
        self[2].weight.data *= 0.1
        self[2].bias.data[:] = start

    def by_band(self, inputs: torch.Tensor, limits: tuple[float, float]) -> torch.Tensor:
        logs = self(inputs.flatten(2).mT).mT.clamp(*limits).unflatten(1, (3, -1))
        return (_GROUPS @ logs.exp()).unflatten(3, inputs.shape[2:])

    def arrays(self, name: str) -> dict[str, torch.Tensor]:
        layers = {f"{name}_in": self[0], f"{name}_out": self[2]}
        biases = {f"{key}_bias": layer.bias[:, None] for key, layer in layers.items()}
        return {key: layer.weight for key, layer in layers.items()} | biases


class Codec(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine = [[0.3, 1.2, -1.0, 0], [0.5, 0.6, -0.3, 0], [0.4, 0, 0, 0]]
        coarse = [[-1.0, 0.3, 0, 0], [0, 0, 0, 0], [-0.8, 0.7, 0, 0]]
        self.curves = nn.Parameter(torch.tensor([fine, coarse]))
        self.bumps = nn.Parameter(torch.zeros(2, 3, 64))
        self.contexts = nn.ModuleList(ScaleModel(tables("contexts"), scale) for scale in (0, 1))
        self.gain, self.price = Network(9, 0), Network(14, -0.7)
        self.coarse_prices = nn.Parameter(torch.full((3, 1, 1, 1), -0.7))
        self.kernels = nn.Parameter(torch.zeros(adaptation.PREDICTED_BANDS, 1, 5, 5))

    def band_steps(self) -> torch.Tensor:
        logs = self.curves @ _POWERS + 0.3 * self.bumps[..., _MIRRORED]
        return (logs - logs[0, 0, 1:10].mean()).exp()  # the step is that of the low bands

    def prediction(self) -> torch.Tensor:
        return 0.1 * (self.kernels - self.kernels.mean((2, 3), keepdim=True))

    def _means(self, means: torch.Tensor, steps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        top, details = forward(means).split([1, 63], 2)
        top_bits = (1 + (top / steps[:, :, :1]).diff(dim=4).abs()).log2().sum((1, 2, 3, 4))
        top = top / steps[:, :, :1] + torch.rand_like(top) - 0.5
        prices = self.coarse_prices.exp()
        details, bits = quantised(details, steps[:, :, 1:], self.contexts[1], top[:, :, 0], prices)
        return inverse(torch.cat([top * steps[:, :, :1], details], 2)), bits + top_bits

    def forward(self, planes: torch.Tensor, step: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The decoded planes, their bits, and the mean log gain of each band."""
        bands = forward(planes)
        low = bands[:, :, 1 : 1 + adaptation.PREDICTED_BANDS]
        products = (low * low[:, :1]).sum((2, 3, 4), keepdim=True)
        slopes = functional.pad(products[:, 1:] / (products[:, :1] + 1e3), (0, 0, 0, 0, 0, 0, 1, 0))
        bands = bands - slopes * bands[:, :1]
        fine_steps, coarse_steps = self.band_steps()[:, None, :, :, None, None] * step.view(
            -1, 1, 1, 1, 1
        )
        means, coarse_bits = self._means(bands[:, :, 0], coarse_steps)

        in_levels, everything = (
            means.detach() / step.detach().view(-1, 1, 1, 1),
            Tile(slice(0, CROP), slice(0, CROP)),
        )
        around = [adaptation.surroundings(each.numpy(), everything) for each in in_levels]
        features = torch.tensor(np.array([*map(adaptation.features_of, around, step.tolist())]))
        energies = (_GROUPS.T @ bands[:, 0, 1:].square().flatten(2)).unflatten(2, means.shape[2:])
        busyness = torch.tensor(adaptation.busyness_of(energies.numpy()))
        gains = self.gain.by_band(features, (-adaptation.GAIN_LIMIT, adaptation.GAIN_LIMIT))
        prices = self.price.by_band(torch.cat([features, busyness], 1), adaptation.PRICE_LIMITS)
        padded = functional.pad(means.flatten(0, 1)[:, None], (2,) * 4, "replicate")
        predicted = functional.conv2d(padded, self.prediction()).unflatten(0, (-1, 3))
        predicted = functional.pad(predicted, (0, 0, 0, 0, 0, 63 - adaptation.PREDICTED_BANDS))
        steps, rest = fine_steps[:, :, 1:] * gains, bands[:, :, 1:] - predicted
        details, bits = quantised(rest, steps, self.contexts[0], in_levels, prices)
        drift = gains.log().mean((0, 3, 4))
        decoded = torch.cat([means[:, :, None], details + predicted], 2)
        return inverse(decoded + slopes * decoded[:, :1]), bits + coarse_bits, drift

    def save(self, path: Path) -> None:
        arrays = self.gain.arrays("gain") | self.price.arrays("price")
        arrays["steps"] = (self.band_steps() * STEP_UNIT).round() / STEP_UNIT
        arrays["prediction"] = self.prediction().flatten(1)
        arrays["coarse_prices"] = self.coarse_prices.exp().flatten()
        np.savez(path, **{name: a.detach().contiguous().numpy() for name, a in arrays.items()})


def random_crop(planes: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    top, left = (rng.integers(side - CROP + 1) for side in planes.shape[1:])
    crop = planes[:, top : top + CROP, left : left + CROP]
    return (crop.mT if rng.random() < 0.5 else crop).flip([a for a in (1, 2) if rng.random() < 0.5])


def main(output: Path, count: int, folders: list[Path]) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    images = [np.asarray(photo) for photo in photos(folders)]
    images = [torch.tensor(to_xyb(image)).view(3, *image.shape[:2]) for image in images]
    rng, codec, log_steps = np.random.default_rng(0), Codec(), np.full(len(images), math.log(14))
    optimiser = torch.optim.Adam(codec.parameters(), 0.01, betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, count)
    # How the logs of the bits, the metric and the squared error move with that of the step.
    slopes, usual_drift = np.array([-0.63, 0.9, 0.85]), torch.zeros(3, 63)
    for turn in range(count):
        chosen, jitter = rng.integers(len(images), size=BATCH), rng.uniform(-0.6, 0.6, BATCH)
        planes = torch.stack([random_crop(images[index], rng) for index in chosen])
        step = torch.tensor(np.exp(log_steps[chosen] + jitter)).float().requires_grad_()
        decoded, bits, drift = codec(planes, step)
        seen, squares = distortion(planes, decoded), (srgb_of(decoded) - srgb_of(planes)).square()
        logs = [(bits + 3000).log(), (seen + 0.15).log(), (squares.mean((1, 2, 3)) + 1).log()]
        if turn % 20 == 0:
            found = [torch.autograd.grad(log.sum(), step, retain_graph=True)[0] for log in logs]
            slopes += 0.08 * (np.array([(each * step).mean().item() for each in found]) - slopes)
        worse = torch.lerp(logs[1] / slopes[1], logs[2] / slopes[2], SQUARED_ERROR_SHARE)
        usual_drift += 0.1 * (drift.detach() - usual_drift)
        pull_back = DRIFT_PRICE * (usual_drift * drift)[:, _GROUP_STARTS].mean(1).sum()
        optimiser.zero_grad()
        ((logs[0] - slopes[0] * worse).mean() + pull_back).backward()
        nn.utils.clip_grad_norm_(codec.parameters(), 2)
        optimiser.step()
        schedule.step()
        # Each image's step is steered towards the usual score.
        miss = math.log(USUAL_DISTORTION) + jitter * slopes[1] - seen.detach().log().numpy()
        log_steps[chosen] += 0.15 * miss.clip(-1, 1)
        if (turn + 1) % 250 == 0:
            print(turn + 1, slopes, math.exp(log_steps.mean()), flush=True)
            codec.save(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), [*map(Path, sys.argv[3:])])
