"""High effort: moves the coefficients so as to offset the error that is left after decoding.

Overlapping patches are not orthogonal and the filter is not linear, so rounding each coefficient
on its own is not the best choice. The value that would be best, with all other levels fixed, is
its level plus the error's product with its pattern.
"""

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis, planes_of
from svdimg.codec.patch.payload import Levels
from svdimg.codec.patch.render import fine_details
from svdimg.codec.patch.style import FINE
from svdimg.codec.patch.tiles import CACHED_TILE, Tile, tiles
from svdimg.codec.patch.transform import Transform

# All coefficients move at once, so a full move would overshoot.
DAMPING = 0.6


def feed_back(
    analysis: Analysis, header: Header, true: Array, decoded: Array, levels: Levels, step: float
) -> None:
    """Changes `analysis` in place."""
    transform, means = Transform.from_mixes(analysis.mixes), levels.means(FINE)

    def move(tile: Tile) -> None:
        outer, inner = tile.widened(1)
        wanted, found = (
            planes_of(pixels[outer.finer().pixels], header, analysis.style, analysis.axes)
            for pixels in (true, decoded)
        )
        best = transform.correlate(wanted - found)[inner.index][:, 1:]
        for plane, live in zip(best, fine_details(levels, means, tile, step), strict=True):
            plane[: len(live)] += live.astype(plane.dtype) * step
        details = analysis.fine[tile.index][:, 1:]
        details += DAMPING * (best - details)

    map_threads(move, tiles(analysis.fine.shape, CACHED_TILE), "refining")
