"""Fits a style's filter: fit_filter.py flat|eye OUTPUT.npz STEPS FOLDER... (needs PyTorch).

The flat one lowers the squared error. The eye's lowers SSIMULACRA2's distortion as well; it is
smaller, and starts from the strongest responses of the flat one.
Other weights make another format: files written with the old ones would decode differently.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from corpus import samples
from metric import distortion, srgb_of
from torch import nn
from torch.nn import functional

from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import COLOUR_STEP, Analysis, planes_of
from svdimg.codec.patch.payload import COLOUR_UNIT
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.refine import BORDER, step_clue
from svdimg.codec.patch.render import fine_details
from svdimg.codec.patch.style import EYE, FINE, FLAT, Style
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.transform import Transform

HIDDEN = 32
# For each style: the responses, the crops in a batch, their side, and the rate of learning.
PLANS = {FLAT: (96, 16, 88, 0.004), EYE: (64, 6, 128, 0.003)}
SQUARED_ERROR_SHARE = 0.35
OUTPUT_SCALE = 0.25
PLANE_WEIGHTS = torch.tensor([1, COLOUR_STEP**2, COLOUR_STEP**2])[:, None, None]


def corners(cells: torch.Tensor) -> list[torch.Tensor]:
    return [cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]]


class Filter(nn.Module):
    """`svdimg.codec.patch.refine`, in a form that has gradients."""

    def __init__(self, responses: int) -> None:
        super().__init__()
        self.measure = nn.Linear(96, responses, bias=False)
        self.look = nn.Linear(responses, HIDDEN, bias=False)
        self.place = nn.Parameter(torch.zeros(2, 2, HIDDEN))
        self.by_step = nn.Parameter(torch.zeros(HIDDEN))
        self.mix = nn.ModuleList(nn.Linear(4 * HIDDEN, HIDDEN) for _ in range(2))
        self.gain = nn.Linear(HIDDEN, responses)
        self.spread = nn.Linear(responses, 96, bias=False)
        for layer, scale in ((self.measure, 2), (self.look, 2), (self.spread, 0.1)):
            layer.weight.data *= scale
        # Subtracts each plane's mean over the window, so that brightness changes nothing.
        plane = torch.tensor(([0] * 16 + [1] * 4 + [2] * 4) * 4)
        same = (plane[:, None] == plane).float()
        self.centre = torch.eye(96) - same / same.sum(0)

    def forward(self, planes: torch.Tensor, clue: torch.Tensor) -> torch.Tensor:
        halved = functional.avg_pool2d(planes[:, 1:], 2) * 2
        parts = functional.pixel_unshuffle(planes[:, :1], 4), functional.pixel_unshuffle(halved, 2)
        windows = torch.cat(corners(torch.cat(parts, 1).permute(0, 2, 3, 1)), 3) @ self.centre
        rows, columns = windows.shape[1:3]
        place = self.place.repeat(rows // 2 + 1, columns // 2 + 1, 1)[:rows, :columns]
        bias = place + self.by_step * clue[:, None, None, None]
        responses = self.measure(windows).clamp(-1, 1)
        around = seen = (self.look(responses.abs()) + bias).relu()
        for mix in self.mix:
            around = mix(torch.cat(corners(around), 3)).relu()
        gains = self.gain(around + seen[:, 1:-1, 1:-1]).clamp(-1, 1)
        patterns = self.spread(gains * responses[:, 1:-1, 1:-1]).chunk(4, 3)
        change = sum(corners(pattern)[3 - index] for index, pattern in enumerate(patterns))
        cells = change.permute(0, 3, 1, 2) * OUTPUT_SCALE
        colour = functional.interpolate(functional.pixel_shuffle(cells[:, 16:], 2), scale_factor=2)
        return torch.cat([functional.pixel_shuffle(cells[:, :16], 4), colour], 1)

    def start_from(self, table: dict[str, np.ndarray]) -> None:
        given = {name: torch.tensor(values) for name, values in table.items()}
        strengths = given["measure"].norm(dim=1) * given["spread"].norm(dim=0)
        kept = strengths.argsort(descending=True)[: self.measure.out_features]
        self.measure.weight.data = given["measure"][kept]
        self.look.weight.data = given["look"][:, kept] * len(strengths) / len(kept)
        self.place.data = given["place"].permute(1, 2, 0).contiguous()
        self.by_step.data = given["by_step"].flatten()
        for mix, weight, bias in zip(self.mix, given["mix"], given["mix_bias"], strict=True):
            mix.weight.data, mix.bias.data = weight, bias.flatten()
        self.gain.weight.data = given["gain"][kept]
        self.gain.bias.data = given["gain_bias"][kept].flatten()
        self.spread.weight.data = given["spread"][:, kept] / OUTPUT_SCALE

    def save(self, path: Path) -> None:
        arrays = {
            "measure": self.measure.weight @ self.centre,
            "look": self.look.weight,
            "place": self.place.permute(2, 0, 1),
            "by_step": self.by_step[:, None, None],
            "mix": torch.stack([mix.weight for mix in self.mix]),
            "mix_bias": torch.stack([mix.bias[:, None] for mix in self.mix]),
            "gain": self.gain.weight,
            "gain_bias": self.gain.bias[:, None],
            "spread": self.spread.weight * OUTPUT_SCALE,
        }
        np.savez(path, **{name: a.detach().contiguous().numpy() for name, a in arrays.items()})


def example(pixels: np.ndarray, analysis: Analysis, step: float) -> tuple:
    """Three decoded planes and what each is missing, in levels; their means; and their colours."""
    levels, (height, width, count) = quantise(analysis, step)[0], pixels.shape
    means, header = (
        levels.means(FINE),
        Header("patch", width, height, count, count, pixels.dtype, 0, 255),
    )
    details = fine_details(levels, means, Tile(slice(0, height), slice(0, width)), step)
    decoded = Transform.from_mixes(analysis.mixes).inverse(means, details)
    true = planes_of(pixels, header, analysis.style, analysis.axes) / step
    pair, centres, axes = (
        np.zeros((2, 3, height, width), "f2"),
        np.zeros((3, 1, 1), "f4"),
        np.zeros((3, 3), "f4"),
    )
    centres[:count] = decoded.mean((1, 2), keepdims=True)
    pair[:, :count] = decoded - centres[:count], true - decoded
    axes[:count, :count] = analysis.axes * step / COLOUR_UNIT
    return pair, centres, axes, np.float32(step_clue(step))


def batch(examples: list, count: int, side: int, rng: np.random.Generator) -> list[torch.Tensor]:
    crops = []
    for pair, *rest in (examples[index] for index in rng.integers(len(examples), size=count)):
        y, x = (8 * rng.integers((length - side) // 8 + 1) for length in pair.shape[2:])
        crops.append((pair[..., y : y + side, x : x + side], *rest))
    return [torch.tensor(np.array(each)).float() for each in zip(*crops, strict=True)]


def flat_loss(network: Filter, pairs: torch.Tensor, clues: torch.Tensor) -> torch.Tensor:
    # A singular vector's sign is arbitrary, and so is a plane's.
    pairs = pairs * (torch.randint(2, (len(pairs), 1, 3, 1, 1)) * 2.0 - 1)
    missing = pairs[:, 1, :, BORDER:-BORDER, BORDER:-BORDER]
    after = ((network(pairs[:, 0], clues) - missing) ** 2 * PLANE_WEIGHTS).mean((1, 2, 3))
    # Relative to the error before, so that smooth crops count, as they do for the eye.
    return (after / ((missing**2 * PLANE_WEIGHTS).mean((1, 2, 3)) + 0.003)).mean()


def eye_loss(network: Filter, pairs, centres, axes, clues) -> torch.Tensor:
    decoded, missing = pairs[..., BORDER:-BORDER, BORDER:-BORDER].unbind(1)
    true, filtered = (
        (axes.mT @ (decoded + centres + change).flatten(2)).view_as(decoded)
        for change in (missing, network(pairs[:, 0], clues))
    )
    squares = (srgb_of(filtered) - srgb_of(true)).square().mean((1, 2, 3))
    logs = (distortion(true, filtered) + 0.5).log(), (squares + 4).log()
    return torch.lerp(*logs, SQUARED_ERROR_SHARE).mean()


def main(style: Style, output: Path, steps: int, folders: list[Path]) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    responses, count, side, rate = PLANS[style]
    rng, network = np.random.default_rng(0), Filter(responses)
    if style.is_for_eye:
        network.start_from(FLAT.table("filter"))
    examples = [example(*sample) for sample in samples(folders, 700, style)]
    examples = [each for each in examples if min(each[0].shape[2:]) >= side]
    matrices = [p for p in network.parameters() if p.ndim == 2]
    others = [p for p in network.parameters() if p.ndim != 2]
    optimisers = [torch.optim.Muon(matrices, rate, 0.01), torch.optim.Adam(others, rate / 2)]
    schedules = [torch.optim.lr_scheduler.LinearLR(o, 1, 0.002, steps) for o in optimisers]
    for step in range(steps):
        pairs, centres, axes, clues = batch(examples, count, side, rng)
        if style.is_for_eye:
            eye_loss(network, pairs, centres, axes, clues).backward()
        else:
            flat_loss(network, pairs, clues).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if (step + 1) % 500 == 0:
            print(step + 1, flush=True)
            network.save(output)


if __name__ == "__main__":
    chosen = EYE if sys.argv[1] == "eye" else FLAT
    main(chosen, Path(sys.argv[2]), int(sys.argv[3]), [*map(Path, sys.argv[4:])])
