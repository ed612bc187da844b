"""From levels to pixels."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.header import Header
from svdimg.codec.patch.adaptation import GROUPS, PREDICTED_BANDS, Adaptation
from svdimg.codec.patch.payload import COLOUR_UNIT, Levels, Parameters
from svdimg.codec.patch.refine import BORDER, refine, strength
from svdimg.codec.patch.style import FINE
from svdimg.codec.patch.tiles import CACHED_TILE, Tile, tiles
from svdimg.codec.patch.transform import DIAGONALS, Transform, live_diagonals

# The filter's border is a patch, and that patch overlaps the next.
_HALO = 2


def fine_details(levels: Levels, means: Array, area: Tile, step: float) -> list[Array]:
    """Each plane's live bands in `area`, in units of the file's step."""
    planes = levels.details[FINE][area.index]
    live = [bands[: DIAGONALS[live_diagonals(bands)]] for bands in planes]
    if not levels.style.is_for_eye:
        return live
    adapted, details = Adaptation.of(means, area, step), []
    for plane, count in enumerate(max(len(bands), PREDICTED_BANDS) for bands in live):
        values = planes[plane, :count] * levels.style.band_steps[FINE, plane, 1 : 1 + count]
        for group, gain in zip(GROUPS, adapted.gains[plane], strict=True):
            values[group] *= gain
        values[:PREDICTED_BANDS] += adapted.predicted[plane]
        details.append(values.astype(np.float32, copy=False))
    return details


def _with_border(planes: Array, inner: Tile) -> Array:
    """`inner` and `BORDER` pixels around it, mirrored where the picture ends."""
    wanted = inner.finer()
    cropped = planes[wanted.widened(BORDER)[0].index]
    sides = zip((wanted.rows, wanted.columns), planes.shape[1:], strict=True)
    missing = [(BORDER * (side.start == 0), BORDER * (side.stop == end)) for side, end in sides]
    return np.pad(cropped, [(0, 0), *missing], "symmetric") if np.any(missing) else cropped


def render(parameters: Parameters, levels: Levels, header: Header) -> Array:
    """The picture's planes (H, W, C)."""
    transform, step, style = Transform.from_mixes(parameters.mixes), parameters.step, levels.style
    means, axes = levels.means(FINE), (parameters.axes * (step / COLOUR_UNIT)).astype(np.float32)
    picture = np.empty((*header.size, header.planes), header.dtype)

    def render_tile(tile: Tile) -> None:
        outer, inner = tile.widened(_HALO)
        planes = transform.inverse(means[outer.index], fine_details(levels, means, outer, step))
        if strength(step):
            planes = refine(_with_border(planes, inner), step, style.table("filter"))
        else:
            planes = planes[inner.finer().index]
        pixels = style.pixels_of(planes.reshape(header.planes, -1), axes, header)
        target = picture[tile.finer().pixels]
        target[:] = pixels.reshape(*planes.shape[1:], -1)[: target.shape[0], : target.shape[1]]

    map_threads(render_tile, tiles(means.shape, CACHED_TILE), "rendering")
    return picture
