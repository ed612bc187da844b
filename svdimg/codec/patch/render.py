"""From levels to pixels."""

import numpy as np

from svdimg.arrays import Array
from svdimg.codec.header import Header
from svdimg.codec.patch.payload import COLOUR_UNIT, FINE, Levels, Parameters
from svdimg.codec.patch.refine import BORDER, refine, strength
from svdimg.codec.patch.tiles import CACHED_TILE, Tile, tiles
from svdimg.codec.patch.transform import DIAGONALS, Transform, live_diagonals
from svdimg.parallel import map_threads

# The filter's border is a patch, and that patch overlaps the next.
_HALO = 2


def _with_border(planes: Array, inner: Tile) -> Array:
    """`inner` and `BORDER` pixels around it, mirrored where the picture ends."""
    wanted = inner.finer()
    cropped = planes[wanted.widened(BORDER)[0].index]
    sides = zip((wanted.rows, wanted.columns), planes.shape[1:], strict=True)
    missing = [(BORDER * (side.start == 0), BORDER * (side.stop == end)) for side, end in sides]
    return np.pad(cropped, [(0, 0), *missing], "symmetric") if np.any(missing) else cropped


def render(parameters: Parameters, levels: Levels, header: Header) -> Array:
    """The picture's planes (H, W, C)."""
    transform, step = Transform.from_mixes(parameters.mixes), parameters.step
    means, details = levels.means(FINE), levels.details[FINE]
    to_colours = (parameters.axes * (step / COLOUR_UNIT)).astype(np.float32)
    picture = np.empty((*header.size, header.planes), header.dtype)

    def render_tile(tile: Tile) -> None:
        outer, inner = tile.widened(_HALO)
        live = [bands[: DIAGONALS[live_diagonals(bands, 0)]] for bands in details[outer.index]]
        planes = transform.inverse(means[outer.index], live)
        if strength(step):
            planes = refine(_with_border(planes, inner), step)
        else:
            planes = planes[inner.finer().index]
        colours = planes.reshape(header.planes, -1).T @ to_colours
        target = picture[tile.finer().pixels]
        colours = colours.reshape(*planes.shape[1:], -1)[: target.shape[0], : target.shape[1]]
        header.store_units(target, colours)

    map_threads(render_tile, tiles(means.shape, CACHED_TILE), "rendering")
    return picture
