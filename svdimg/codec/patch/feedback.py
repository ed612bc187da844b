"""Error feedback, which high effort uses to offset the error that is left after decoding.

The lapped transform is not orthogonal and the post-filter is not linear, so rounding each
coefficient on its own is not the best choice. With all other levels fixed, the best value for a
coefficient is its decoded value plus the inner product of the error with its basis function. Each
round moves the unquantised AC coefficients towards those values, and they are then quantised anew.
"""

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis, coded_planes
from svdimg.codec.patch.decoder import dequantise_ac
from svdimg.codec.patch.levels import Levels
from svdimg.codec.patch.style import FINE
from svdimg.codec.patch.tiles import WORKING_TILE_SIDE, Tile, split_into_tiles
from svdimg.codec.patch.transform import LappedTransform

# All coefficients move at once, so a full move would overshoot.
DAMPING = 0.6


def feed_back_error(
    analysis: Analysis, header: Header, original: Array, decoded: Array, levels: Levels, step: float
) -> None:
    """Run one round of error feedback on the fine AC coefficients of `analysis`, in place.

    `levels` are those coefficients quantised by `step`. They gave the pixels `decoded` (H, W, C),
    which should have been `original`.
    """
    transform = LappedTransform.from_rotations(analysis.rotations)
    dc = levels.dc(FINE)

    def update_tile(tile: Tile) -> None:
        """Move the coefficients of one tile of fine patches."""
        outer, inner = tile.with_halo(1)  # as a patch overlaps its neighbours
        area = outer.finer().image_index
        error = coded_planes(original[area], header, analysis.style, analysis.axes)
        error = error - coded_planes(decoded[area], header, analysis.style, analysis.axes)
        best_ac = transform.correlate(error)[inner.index][:, 1:]
        for plane, decoded_ac in zip(best_ac, dequantise_ac(levels, dc, tile, step), strict=True):
            plane[: len(decoded_ac)] += decoded_ac.astype(plane.dtype) * step
        ac = analysis.fine[tile.index][:, 1:]
        ac += DAMPING * (best_ac - ac)

    map_threads(update_tile, split_into_tiles(analysis.fine.shape, WORKING_TILE_SIDE), "refining")
