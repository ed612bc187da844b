"""Fits a style's context model: contexts.npz or eye-contexts.npz. It needs PyTorch.

The weights minimise the code length of the levels' magnitudes under a geometric distribution. The
magnitudes come from plain rounding: fitting to the encoder's own choices gives slightly larger
files. Other weights make another format: files written with the old ones would not open.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from context_model import ContextModel, code_lengths
from corpus import STYLES, Sample, samples
from torch import Tensor

from svdimg.codec.patch.contexts import CONTEXT_SCALE, DC_CONTEXTS, dc_contexts, level_contexts
from svdimg.codec.patch.quantise import prepare_perceptual_ac, quantise
from svdimg.codec.patch.style import COARSE, FINE, MAX_PLANES, Style
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.transform import AC_BANDS

SAMPLE_COUNT = 400
ROUNDING_OFFSET = 0.33  # is added to a magnitude, which is then rounded down
LEARNING_RATE = 0.05
RATE_FLOOR = 30  # in bits a patch: keeps nearly empty crops from ruling the loss
LOSS_SCALE = 50


@dataclass(frozen=True)
class Schedule:
    """How the model of one scale is trained."""

    crop_side: int  # in patches
    batch_size: int
    iterations: int


SCHEDULES = {
    FINE: Schedule(crop_side=24, batch_size=4, iterations=2000),
    COARSE: Schedule(crop_side=5, batch_size=48, iterations=1000),
}


@dataclass(frozen=True, eq=False)
class Example:
    """One picture at one scale."""

    from_dc: np.ndarray  # (C, 5, rows, columns): the context values from the DC image
    magnitudes: np.ndarray  # (C, 63, rows, columns): of the AC levels


def make_examples(sample: Sample) -> dict[int, Example]:
    """Round the coefficients of `sample` to levels, and return an example for each scale."""
    analysis = sample.analysis
    levels, _ = quantise(analysis, sample.step)
    steps = analysis.style.quantisation_matrix[:, : len(analysis.fine), 1:] * sample.step
    unrounded = {
        FINE: analysis.fine[:, 1:] / steps[FINE],
        COARSE: analysis.coarse[:, 1:] / steps[COARSE],
    }
    if analysis.style.is_perceptual:
        rows, columns = analysis.fine.shape[2:]
        whole = Tile(slice(0, rows), slice(0, columns))
        adapted, _ = prepare_perceptual_ac(analysis, sample.step, whole, levels.dc(FINE))
        for plane, bands in zip(unrounded[FINE], adapted, strict=True):
            plane[: len(bands)] = bands
    examples = {}
    for scale, values in unrounded.items():
        magnitudes = (np.abs(values) + ROUNDING_OFFSET).astype(np.int16)
        examples[scale] = Example(dc_contexts(levels.dc(scale)), magnitudes)
    return examples


def random_batch(
    examples: list[Example], schedule: Schedule, rng: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return a batch of random crops, in which gray ones are filled up to three planes.

    It is the model's two inputs, the magnitudes, and a mask (N, 3) of the planes that are real.
    """
    count = schedule.batch_size
    side = schedule.crop_side
    from_dc = np.zeros((count, MAX_PLANES, DC_CONTEXTS, side, side), np.float32)
    magnitudes = np.zeros((count, MAX_PLANES, AC_BANDS, side, side), np.int16)
    has_plane = np.zeros((count, MAX_PLANES), np.float32)
    for index, chosen in enumerate(rng.integers(len(examples), size=count)):
        example = examples[chosen]
        plane_count, _, rows, columns = example.magnitudes.shape
        top = rng.integers(rows - side + 1)
        left = rng.integers(columns - side + 1)
        crop = np.s_[..., top : top + side, left : left + side]
        from_dc[index, :plane_count] = example.from_dc[crop]
        magnitudes[index, :plane_count] = example.magnitudes[crop]
        has_plane[index, :plane_count] = 1
    return (
        torch.tensor(from_dc / CONTEXT_SCALE),
        torch.tensor(level_contexts(magnitudes) / CONTEXT_SCALE),
        torch.tensor(magnitudes),
        torch.tensor(has_plane),
    )


def train(model: ContextModel, examples: list[Example], schedule: Schedule) -> None:
    """Fit `model`, in place, to the `examples` of its scale that are large enough for a crop."""
    rng = np.random.default_rng(0)
    examples = [each for each in examples if min(each.magnitudes.shape[2:]) >= schedule.crop_side]
    optimiser = torch.optim.Adam(model.parameters(), LEARNING_RATE, eps=1e-5)
    decay = torch.optim.lr_scheduler.LinearLR(
        optimiser, start_factor=1, end_factor=0.01, total_iters=schedule.iterations
    )
    for _ in range(schedule.iterations):
        from_dc, from_levels, magnitudes, has_plane = random_batch(examples, schedule, rng)
        bits = code_lengths(magnitudes, model(from_dc, from_levels))
        rates = (bits.sum(2).mean((2, 3)) * has_plane).sum(1)  # each crop's bits a patch
        # Relative to each crop's own rate, since a ratio of file sizes is what counts.
        loss = (rates / (rates.detach() + RATE_FLOOR)).mean() * LOSS_SCALE
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        decay.step()


def main(style: Style, output: Path, folders: list[Path]) -> None:
    """Fit both scales on the photos in `folders`, starting from today's table, and save them."""
    torch.set_flush_denormal(True)
    examples = [make_examples(sample) for sample in samples(folders, SAMPLE_COUNT, style)]
    tables = []  # by scale, then plane
    for scale in (FINE, COARSE):
        model = ContextModel(style.table("contexts"), scale)
        train(model, [by_scale[scale] for by_scale in examples], SCHEDULES[scale])
        tables.append([plane.to_table() for plane in model])
    arrays = {}
    for key in tables[0][0]:
        arrays[key] = [[table[key] for table in by_plane] for by_plane in tables]
    np.savez_compressed(output, **arrays)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=STYLES)
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument("folders", type=Path, nargs="+", help="of training photos")
    arguments = parser.parse_args()
    main(STYLES[arguments.style], arguments.output, arguments.folders)
