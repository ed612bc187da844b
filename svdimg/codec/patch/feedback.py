"""High effort: moves the coefficients so as to offset the error that is left after decoding.

Overlapping patches are not orthogonal and the filter is not linear, so rounding each coefficient
on its own is not the best choice. The value that would be best, with all other levels fixed, is
its level plus the error's product with its pattern.
"""

from collections.abc import Callable

import numpy as np

from svdimg.arrays import Array
from svdimg.codec.patch.analysis import Analysis, colours_to_planes
from svdimg.codec.patch.payload import FINE, Levels
from svdimg.codec.patch.tiles import CACHED_TILE, Tile, tiles
from svdimg.codec.patch.transform import Transform
from svdimg.parallel import map_threads

# All coefficients move at once, so a full move would overshoot.
DAMPING = 0.6


def feed_back(
    analysis: Analysis, error_in: Callable[[Tile], Array], levels: Levels, step: float
) -> None:
    """Changes `analysis` in place. `error_in` gives an area's true colours less the decoded."""
    transform = Transform.from_mixes(analysis.mixes)

    def move(tile: Tile) -> None:
        outer, inner = tile.widened(1)
        error = colours_to_planes(error_in(outer.finer()), analysis.to_planes)
        best = transform.correlate(error)[inner.index][:, 1:]
        best += levels.details[FINE][tile.index] * np.float32(step)
        details = analysis.fine[tile.index][:, 1:]
        details += DAMPING * (best - details)

    map_threads(move, tiles(analysis.fine.shape, CACHED_TILE), "refining")
