"""The eigenface grid, and a face rebuilt at rising ranks."""

from collections.abc import Sequence

import numpy as np

from svdimg.arrays import Array
from svdimg.faces.model import FaceModel, Reconstruction
from svdimg.figures.grid import Panel, draw_grid
from svdimg.units import psnr_text, share_text

MOST_SHOWN = 24


def draw_eigenfaces(model: FaceModel, title: str, unaligned_mean: Array | None) -> bytes:
    panels = [Panel(model.mean, "Mean")]
    if unaligned_mean is not None:
        panels = [Panel(unaligned_mean, "Mean before"), Panel(model.mean, "Mean aligned")]
    shares = np.diff(model.spectrum.shares(2), prepend=0)
    for index, eigenface in enumerate(model.eigenfaces[: MOST_SHOWN - len(panels)]):
        # Zero is mid-gray in every panel, and a few extreme pixels do not dull the rest.
        reach = np.quantile(np.abs(eigenface), 0.998) or np.abs(eigenface).max()
        pixels = (127.5 + 127.5 * eigenface / reach).clip(0, 255)
        panels.append(Panel(pixels, f"{index + 1}: {share_text(shares[index])}"))
    return draw_grid(panels, title, "png")


def draw_reconstruction(
    label: str, steps: Sequence[Reconstruction], title: str, extension: str
) -> bytes:
    panels = [Panel(step.pixels, f"Rank {step.rank}", [psnr_text(step.psnr)]) for step in steps]
    return draw_grid([Panel(steps[0].face, "Original", [label]), *panels], title, extension)
