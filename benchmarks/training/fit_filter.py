"""Fits a style's post-filter: filter.npz or eye-filter.npz. It needs PyTorch.

The flat style's lowers the squared error. The perceptual style's lowers SSIMULACRA2's distortion as
well; it is smaller, and starts from the strongest responses of the flat one. Other weights make
another format: files written with the old ones would decode differently.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from corpus import STYLES, Sample, samples
from metric import distortion, mix_planes, to_srgb
from torch import Tensor, nn
from torch.nn import functional

from svdimg.codec.patch.analysis import CHROMA_STEP, coded_planes
from svdimg.codec.patch.decoder import dequantise_ac
from svdimg.codec.patch.payload import COLOUR_DIVISOR
from svdimg.codec.patch.post_filter import (
    BORDER,
    CELL_SIDE,
    CELL_VALUES,
    CHROMA_VALUES,
    LUMA_VALUES,
    step_feature,
)
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.style import FINE, FLAT, MAX_PLANES, PERCEPTUAL, Style
from svdimg.codec.patch.tiles import Tile
from svdimg.codec.patch.transform import PATCH_SIDE, LappedTransform

SAMPLE_COUNT = 700
CHECKPOINT_INTERVAL = 500  # in iterations
HIDDEN_UNITS = 32
WINDOW_CELLS = 4
WINDOW_VALUES = WINDOW_CELLS * CELL_VALUES
OUTPUT_SCALE = 0.25
SQUARED_ERROR_SHARE = 0.35  # of the perceptual loss
# What a squared level in each of the flat style's planes costs in pixels.
PLANE_WEIGHTS = torch.tensor([1, CHROMA_STEP**2, CHROMA_STEP**2])[:, None, None]
# These are added to a crop's errors, so that a nearly perfect crop does not rule the loss.
FLAT_ERROR_FLOOR = 0.003  # in squared levels
DISTORTION_FLOOR = 0.5
SRGB_ERROR_FLOOR = 4  # in squared pixel values


@dataclass(frozen=True)
class Schedule:
    """The size of one style's post-filter, and how it is trained."""

    response_count: int
    batch_size: int
    crop_side: int  # in pixels
    learning_rate: float


SCHEDULES = {
    FLAT: Schedule(response_count=96, batch_size=16, crop_side=88, learning_rate=0.004),
    PERCEPTUAL: Schedule(response_count=64, batch_size=6, crop_side=128, learning_rate=0.003),
}


def corners(grid: Tensor) -> list[Tensor]:
    """Return the four corners of each 2x2 in `grid` (N, rows, columns, values), row by row."""
    return [grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, :-1], grid[:, 1:, 1:]]


def to_cells(planes: Tensor) -> Tensor:
    """Return `planes` (N, 3, H, W) as the post-filter's cells (N, H / 4, W / 4, 24)."""
    luma = functional.pixel_unshuffle(planes[:, :1], CELL_SIDE)
    chroma = functional.pixel_unshuffle(functional.avg_pool2d(planes[:, 1:], 2) * 2, 2)
    return torch.cat([luma, chroma], 1).permute(0, 2, 3, 1)


def from_cells(cells: Tensor) -> Tensor:
    """Return `cells` (N, rows, columns, 24) as planes, with each chroma value on its 2x2 pixels."""
    values = cells.permute(0, 3, 1, 2)
    small_chroma = functional.pixel_shuffle(values[:, LUMA_VALUES:], 2)
    chroma = functional.interpolate(small_chroma, scale_factor=2)
    return torch.cat([functional.pixel_shuffle(values[:, :LUMA_VALUES], CELL_SIDE), chroma], 1)


class PostFilter(nn.Module):
    """A differentiable copy of `svdimg.codec.patch.post_filter`."""

    def __init__(self, response_count: int) -> None:
        """Start from random weights, with a bank of `response_count` filters."""
        super().__init__()
        self.filter_bank = nn.Linear(WINDOW_VALUES, response_count, bias=False)
        self.first_layer = nn.Linear(response_count, HIDDEN_UNITS, bias=False)
        self.bias_by_phase = nn.Parameter(torch.zeros(2, 2, HIDDEN_UNITS))
        self.bias_by_step = nn.Parameter(torch.zeros(HIDDEN_UNITS))
        self.hidden_layers = nn.ModuleList(
            nn.Linear(4 * HIDDEN_UNITS, HIDDEN_UNITS) for _ in range(2)
        )
        self.gain_layer = nn.Linear(HIDDEN_UNITS, response_count)
        self.synthesis = nn.Linear(response_count, WINDOW_VALUES, bias=False)
        self.filter_bank.weight.data *= 2
        self.first_layer.weight.data *= 2
        self.synthesis.weight.data *= 0.1
        # This subtracts each plane's mean over the window, so that brightness changes nothing.
        planes_in_cell = [0] * LUMA_VALUES + [1] * CHROMA_VALUES + [2] * CHROMA_VALUES
        plane = torch.tensor(planes_in_cell * WINDOW_CELLS)
        is_same_plane = (plane[:, None] == plane).float()
        self.centring = torch.eye(WINDOW_VALUES) - is_same_plane / is_same_plane.sum(0)

    def forward(self, planes: Tensor, step_features: Tensor) -> Tensor:
        """Return the correction to `planes` (N, 3, H, W), less `BORDER` pixels on each side.

        Both are in units of the quantisation step, and `step_features` (N,) describe that step.
        """
        windows = torch.cat(corners(to_cells(planes)), 3) @ self.centring
        rows, columns = windows.shape[1:3]
        by_phase = self.bias_by_phase.repeat(rows // 2 + 1, columns // 2 + 1, 1)[:rows, :columns]
        bias = by_phase + self.bias_by_step * step_features[:, None, None, None]
        responses = self.filter_bank(windows).clamp(-1, 1)
        features = (self.first_layer(responses.abs()) + bias).relu()
        hidden = features
        for layer in self.hidden_layers:
            hidden = layer(torch.cat(corners(hidden), 3)).relu()
        gains = self.gain_layer(hidden + features[:, 1:-1, 1:-1]).clamp(-1, 1)
        by_window = self.synthesis(gains * responses[:, 1:-1, 1:-1])
        # A cell is the first corner of the last of the four windows that cover it, and so on.
        by_cell = 0
        for corner, corrections in enumerate(by_window.chunk(WINDOW_CELLS, 3)):
            by_cell = by_cell + corners(corrections)[-1 - corner]
        return from_cells(by_cell * OUTPUT_SCALE)

    def load_table(self, arrays: dict[str, np.ndarray]) -> None:
        """Set the weights from a fitted table, keeping as many of its strongest filters as fit."""
        table = {key: torch.tensor(values) for key, values in arrays.items()}
        strengths = table["measure"].norm(dim=1) * table["spread"].norm(dim=0)
        kept = strengths.argsort(descending=True)[: self.filter_bank.out_features]
        self.filter_bank.weight.data = table["measure"][kept]
        self.first_layer.weight.data = table["look"][:, kept] * len(strengths) / len(kept)
        self.bias_by_phase.data = table["place"].permute(1, 2, 0).contiguous()
        self.bias_by_step.data = table["by_step"].flatten()
        for index, layer in enumerate(self.hidden_layers):
            layer.weight.data = table["mix"][index]
            layer.bias.data = table["mix_bias"][index].flatten()
        self.gain_layer.weight.data = table["gain"][kept]
        self.gain_layer.bias.data = table["gain_bias"][kept].flatten()
        self.synthesis.weight.data = table["spread"][:, kept] / OUTPUT_SCALE

    def to_table(self) -> dict[str, np.ndarray]:
        """Return the weights under the keys, and in the shapes, that the decoder takes."""
        table = {
            "measure": self.filter_bank.weight @ self.centring,
            "look": self.first_layer.weight,
            "place": self.bias_by_phase.permute(2, 0, 1),
            "by_step": self.bias_by_step[:, None, None],
            "mix": torch.stack([layer.weight for layer in self.hidden_layers]),
            "mix_bias": torch.stack([layer.bias[:, None] for layer in self.hidden_layers]),
            "gain": self.gain_layer.weight,
            "gain_bias": self.gain_layer.bias[:, None],
            "spread": self.synthesis.weight * OUTPUT_SCALE,
        }
        return {key: values.detach().contiguous().numpy() for key, values in table.items()}


@dataclass(frozen=True, eq=False)
class Example:
    """A picture as it reaches the post-filter, in units of the step. Gray has zeros for chroma."""

    centred: np.ndarray  # (3, H, W): the decoded planes less their means, so that float16 will do
    residual: np.ndarray  # (3, H, W): the true planes less the decoded ones
    means: np.ndarray  # (3, 1, 1)
    axes: np.ndarray  # (3, 3): row i is the colour of one step in plane i
    step_feature: float


@dataclass(frozen=True, eq=False)
class Batch:
    """Crops of some examples: the fields of `Example`, each stacked along a new first axis."""

    centred: Tensor
    residual: Tensor
    means: Tensor
    axes: Tensor
    step_features: Tensor


def make_example(sample: Sample) -> Example:
    """Encode `sample`, and decode it up to the post-filter."""
    analysis = sample.analysis
    step = sample.step
    levels, _ = quantise(analysis, step)
    dc = levels.dc(FINE)
    plane_count, rows, columns = dc.shape
    ac = dequantise_ac(levels, dc, Tile(slice(0, rows), slice(0, columns)), step)
    decoded = LappedTransform.from_rotations(analysis.rotations).inverse(dc, ac)
    original = coded_planes(sample.pixels, sample.header, analysis.style, analysis.axes) / step

    means = decoded.mean((1, 2), keepdims=True)
    missing_planes = (0, MAX_PLANES - plane_count)
    padding = [missing_planes, (0, 0), (0, 0)]
    return Example(
        centred=np.pad(decoded - means, padding).astype(np.float16),
        residual=np.pad(original - decoded, padding).astype(np.float16),
        means=np.pad(means, padding),
        axes=np.pad(analysis.axes * step / COLOUR_DIVISOR, missing_planes),
        step_feature=step_feature(step),
    )


def random_batch(examples: list[Example], schedule: Schedule, rng: np.random.Generator) -> Batch:
    """Return random square crops of `examples`, each made of whole patches."""
    side = schedule.crop_side
    crops = []
    for chosen in rng.integers(len(examples), size=schedule.batch_size):
        example = examples[chosen]
        _, height, width = example.centred.shape
        top = PATCH_SIDE * rng.integers((height - side) // PATCH_SIDE + 1)
        left = PATCH_SIDE * rng.integers((width - side) // PATCH_SIDE + 1)
        area = np.s_[:, top : top + side, left : left + side]
        planes = example.centred[area], example.residual[area]
        crops.append((*planes, example.means, example.axes, example.step_feature))
    return Batch(*(torch.tensor(np.array(field)).float() for field in zip(*crops, strict=True)))


def without_border(planes: Tensor) -> Tensor:
    """Return the part of `planes` (N, 3, H, W) that the post-filter corrects."""
    return planes[..., BORDER:-BORDER, BORDER:-BORDER]


def flat_loss(network: PostFilter, batch: Batch) -> Tensor:
    """Return the squared error after filtering, as a share of that before, averaged over crops."""
    # A singular vector's sign is arbitrary, and so is a plane's.
    signs = torch.randint(2, (len(batch.centred), MAX_PLANES, 1, 1)) * 2.0 - 1
    residual = without_border(batch.residual * signs)
    correction = network(batch.centred * signs, batch.step_features)
    error_after = ((correction - residual) ** 2 * PLANE_WEIGHTS).mean((1, 2, 3))
    error_before = (residual**2 * PLANE_WEIGHTS).mean((1, 2, 3))
    # As a share, so that smooth crops count, as they do for a viewer.
    return (error_after / (error_before + FLAT_ERROR_FLOOR)).mean()


def perceptual_loss(network: PostFilter, batch: Batch) -> Tensor:
    """Return a blend of the logs of SSIMULACRA2's distortion and of the squared error in sRGB."""
    decoded = without_border(batch.centred) + batch.means
    original = mix_planes(batch.axes.mT, decoded + without_border(batch.residual))
    filtered = mix_planes(batch.axes.mT, decoded + network(batch.centred, batch.step_features))
    squared_error = (to_srgb(filtered) - to_srgb(original)).square().mean((1, 2, 3))
    log_distortion = (distortion(original, filtered) + DISTORTION_FLOOR).log()
    log_squared_error = (squared_error + SRGB_ERROR_FLOOR).log()
    return torch.lerp(log_distortion, log_squared_error, SQUARED_ERROR_SHARE).mean()


def main(style: Style, output: Path, iterations: int, folders: list[Path]) -> None:
    """Fit the post-filter on the photos in `folders`, and save it on the way and at the end."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    schedule = SCHEDULES[style]
    network = PostFilter(schedule.response_count)
    if style.is_perceptual:
        network.load_table(FLAT.table("filter"))
    loss = perceptual_loss if style.is_perceptual else flat_loss
    examples = [make_example(sample) for sample in samples(folders, SAMPLE_COUNT, style)]
    examples = [each for each in examples if min(each.centred.shape[1:]) >= schedule.crop_side]

    # Muon takes only matrices.
    matrices = [parameter for parameter in network.parameters() if parameter.ndim == 2]
    biases = [parameter for parameter in network.parameters() if parameter.ndim != 2]
    optimisers = [
        torch.optim.Muon(matrices, schedule.learning_rate, weight_decay=0.01),
        torch.optim.Adam(biases, schedule.learning_rate / 2),
    ]
    decays = [
        torch.optim.lr_scheduler.LinearLR(
            optimiser, start_factor=1, end_factor=0.002, total_iters=iterations
        )
        for optimiser in optimisers
    ]
    for iteration in range(1, iterations + 1):
        loss(network, random_batch(examples, schedule, rng)).backward()
        for optimiser, decay in zip(optimisers, decays, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            decay.step()
        if iteration % CHECKPOINT_INTERVAL == 0 or iteration == iterations:
            print(iteration, flush=True)
            np.savez(output, **network.to_table())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=STYLES)
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument("iterations", type=int)
    parser.add_argument("folders", type=Path, nargs="+", help="of training photos")
    arguments = parser.parse_args()
    main(STYLES[arguments.style], arguments.output, arguments.iterations, arguments.folders)
