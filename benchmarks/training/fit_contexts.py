"""Fits a style's contexts: fit_contexts.py flat|eye OUTPUT.npz FOLDER... (needs PyTorch).

The weights minimise the code length of the sizes under a geometric distribution. The sizes come
from plain rounding: fitting to the encoder's own choices gives slightly larger files.
Other weights make another format: files written with the old ones would not open.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from context_model import ScaleModel, bits_of
from corpus import samples

from svdimg.codec.patch import contexts
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.quantise import adapted_details, quantise
from svdimg.codec.patch.style import COARSE, FINE, Style
from svdimg.codec.patch.tiles import Tile

ROUNDING = 0.33
# For each scale: the side of a crop in patches, the crops in a batch, and the steps.
PLANS = {FINE: (24, 4, 2000), COARSE: (5, 48, 1000)}


def examples(analysis: Analysis, step: float) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each scale: the clues from the means, and the sizes."""
    levels, count = quantise(analysis, step)[0], len(analysis.fine)
    steps = analysis.style.band_steps[:, :count, 1:] * step
    exact = {
        FINE: analysis.fine[:, 1:] / steps[FINE],
        COARSE: analysis.coarse[:, 1:] / steps[COARSE],
    }
    if analysis.style.is_for_eye:
        everything = Tile(*map(slice, (0, 0), analysis.fine.shape[2:]))
        live = adapted_details(analysis, step, everything, levels.means(FINE))[0]
        for plane, bands in zip(exact[FINE], live, strict=True):
            plane[: len(bands)] = bands
    return {
        scale: (contexts.mean_clues(levels.means(scale)), (np.abs(values) + ROUNDING).astype("i2"))
        for scale, values in exact.items()
    }


def batch(found: list, side: int, count: int, rng: np.random.Generator) -> list[torch.Tensor]:
    """The clues from the means, the sizes, and which planes there are."""
    from_means, sizes = (
        np.zeros((count, 3, 5, side, side), "f4"),
        np.zeros((count, 3, 63, side, side), "i2"),
    )
    present = np.zeros((count, 3), "f4")
    for index, (clues, levels) in enumerate(found[i] for i in rng.integers(len(found), size=count)):
        top, left = (rng.integers(length - side + 1) for length in levels.shape[2:])
        crop, planes = np.s_[..., top : top + side, left : left + side], len(levels)
        from_means[index, :planes], sizes[index, :planes] = clues[crop], levels[crop]
        present[index, :planes] = 1
    return [*map(torch.tensor, (from_means / 8, contexts.size_clues(sizes) / 8, sizes, present))]


def fit(model: ScaleModel, found: list, side: int, count: int, steps: int) -> None:
    rng, found = np.random.default_rng(0), [f for f in found if min(f[1].shape[2:]) >= side]
    optimiser = torch.optim.Adam(model.parameters(), 0.05, eps=1e-5)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for _ in range(steps):
        from_means, clues, sizes, present = batch(found, side, count, rng)
        bits = bits_of(sizes, model(from_means, clues)).sum(2).mean((2, 3)) * present
        # Relative to each crop's own bits, since a ratio of sizes is what counts.
        (bits.sum(1) / (bits.detach().sum(1) + 30)).mean().mul(50).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


def main(style: Style, output: Path, folders: list[Path]) -> None:
    torch.set_flush_denormal(True)
    found = [examples(analysis, step) for _, analysis, step in samples(folders, 400, style)]
    models = [ScaleModel(style.table("contexts"), scale) for scale in (FINE, COARSE)]
    for scale, model in enumerate(models):
        fit(model, [each[scale] for each in found], *PLANS[scale])
    fitted = [[plane.table() for plane in model] for model in models]
    arrays = {name: [[plane[name] for plane in scale] for scale in fitted] for name in fitted[0][0]}
    np.savez_compressed(output, **arrays)


if __name__ == "__main__":
    main(Style(is_for_eye=sys.argv[1] == "eye"), Path(sys.argv[2]), [*map(Path, sys.argv[3:])])
