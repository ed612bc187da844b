"""Fits svdimg/codec/patch/filter.npz: fit_filter.py FOLDER OUTPUT.npz STEPS (needs PyTorch).

Other weights make another format: files written with the old ones would decode differently.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from corpus import samples
from torch import nn
from torch.nn import functional

from svdimg.codec.patch.analysis import COLOUR_STEP, analyse
from svdimg.codec.patch.payload import AXIS_UNIT, FINE
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.refine import BORDER, step_clue
from svdimg.codec.patch.transform import Transform

RESPONSES, HIDDEN = 96, 32
BATCH, CROP = 16, 88
OUTPUT_SCALE = 0.25
PLANE_WEIGHTS = torch.tensor([1, COLOUR_STEP**2, COLOUR_STEP**2])[:, None, None]


def corners(cells: torch.Tensor) -> list[torch.Tensor]:
    return [cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]]


class Filter(nn.Module):
    """`svdimg.codec.patch.refine`, in a form that has gradients."""

    def __init__(self) -> None:
        super().__init__()
        self.measure = nn.Linear(96, RESPONSES, bias=False)
        self.look = nn.Linear(RESPONSES, HIDDEN, bias=False)
        self.place = nn.Parameter(torch.zeros(2, 2, HIDDEN))
        self.by_step = nn.Parameter(torch.zeros(HIDDEN))
        self.mix = nn.ModuleList(nn.Linear(4 * HIDDEN, HIDDEN) for _ in range(2))
        self.gain = nn.Linear(HIDDEN, RESPONSES)
        self.spread = nn.Linear(RESPONSES, 96, bias=False)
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
        with torch.autocast("cpu", torch.bfloat16):
            bias = place.bfloat16() + (self.by_step * clue[:, None, None, None]).bfloat16()
            responses = self.measure(windows).clamp(-1, 1)
            around = seen = (self.look(responses.abs()) + bias).relu()
            for mix in self.mix:
                around = mix(torch.cat(corners(around), 3)).relu()
            gains = self.gain(around + seen[:, 1:-1, 1:-1]).clamp(-1, 1)
            patterns = self.spread(gains * responses[:, 1:-1, 1:-1]).chunk(4, 3)
            change = sum(corners(pattern)[3 - index] for index, pattern in enumerate(patterns))
        cells = change.float().permute(0, 3, 1, 2) * OUTPUT_SCALE
        colour = functional.interpolate(functional.pixel_shuffle(cells[:, 16:], 2), scale_factor=2)
        return torch.cat([functional.pixel_shuffle(cells[:, :16], 4), colour], 1)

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


def example(pixels: np.ndarray, step: float) -> tuple[np.ndarray, float]:
    """Three decoded planes, and what each is missing, in levels."""
    pixels = pixels[: pixels.shape[0] // 8 * 8, : pixels.shape[1] // 8 * 8]
    analysis = analyse(pixels, 0, 255)
    levels = quantise(analysis, step)[0]
    transform = Transform.from_mixes(analysis.mixes)
    decoded = transform.inverse(levels.means(FINE), list(levels.details[FINE]))
    true = np.moveaxis(pixels @ np.linalg.inv(analysis.axes / AXIS_UNIT) / step, 2, 0)
    pair = np.zeros((2, 3, *pixels.shape[:2]), np.float16)
    pair[:, : len(true)] = decoded - decoded.mean((1, 2), keepdims=True), true - decoded
    return pair, step_clue(step)


def batch(examples: list, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    pairs, clues = [], []
    for index in rng.integers(len(examples), size=BATCH):
        pair, clue = examples[index]
        y, x = (8 * rng.integers((side - CROP) // 8 + 1) for side in pair.shape[2:])
        pairs.append(torch.from_numpy(pair[..., y : y + CROP, x : x + CROP]))
        clues.append(clue)
    # A singular vector's sign is arbitrary, and so is a plane's.
    signs = torch.randint(2, (BATCH, 1, 3, 1, 1)) * 2.0 - 1
    return torch.stack(pairs).float() * signs, torch.tensor(clues)


def main(folder: Path, output: Path, steps: int) -> None:
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), Filter()
    examples = [example(*sample) for sample in samples(folder, 700)]
    matrices = [p for p in network.parameters() if p.ndim == 2]
    others = [p for p in network.parameters() if p.ndim != 2]
    optimisers = [torch.optim.Muon(matrices, 0.004, 0.01), torch.optim.Adam(others, 0.002)]
    schedules = [torch.optim.lr_scheduler.LinearLR(o, 1, 0.002, steps) for o in optimisers]
    for step in range(steps):
        pairs, clues = batch(examples, rng)
        missing = pairs[:, 1, :, BORDER:-BORDER, BORDER:-BORDER]
        after = ((network(pairs[:, 0], clues) - missing) ** 2 * PLANE_WEIGHTS).mean((1, 2, 3))
        # Relative to the error before, so that smooth crops count, as they do for the eye.
        loss = (after / ((missing**2 * PLANE_WEIGHTS).mean((1, 2, 3)) + 0.003)).mean()
        loss.backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if (step + 1) % 2000 == 0:
            print(step + 1, loss.item(), flush=True)
            network.save(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
