"""The eigenface grid."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from svdimg.faces.model import FaceSpace
from svdimg.figures.grid import Panel, draw_grid
from svdimg.lowrank.rules import VARIANCE
from svdimg.units import share_text

MOST_SHOWN = 24


def draw_eigenfaces(model: FaceSpace, means: Sequence[Panel], title: str) -> Figure:
    panels, shares = list(means), np.diff(model.spectrum.shares(VARIANCE), prepend=0)
    for index, eigenface in enumerate(model.eigenfaces[: MOST_SHOWN - len(means)]):
        # Zero is mid-gray in every panel, and a few extreme pixels do not dull the rest.
        reach = np.quantile(np.abs(eigenface), 0.998) or np.abs(eigenface).max()
        pixels = (127.5 + 127.5 * eigenface / reach).clip(0, 255)
        panels.append(Panel(pixels, f"{index + 1}: {share_text(shares[index])}"))
    return draw_grid(panels, title)
