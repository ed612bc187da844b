"""Chooses each level, weighing the error that it leaves against the bits that it costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.entropy import CLASS_COUNT
from svdimg.codec.patch.adaptation import GROUPS, PREDICTED_BANDS, Adaptation
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.payload import TILE_SIDE, Levels, fill_scale, write_tile
from svdimg.codec.patch.style import COARSE, FINE
from svdimg.codec.patch.tiles import Tile, tiles
from svdimg.codec.patch.transform import DIAGONALS, SIDE, live_diagonals

# The squared error, in levels, that one bit is worth.
BIT_PRICE = 0.13
# A level that is kept is rounded down by at most this much more than usual.
MAX_PULL = 0.17
# Trailing diagonals with nothing above this would be all but empty, and are not coded.
ALIVE = 1.1
ALIVE_FOR_EYE = 1.6  # in its fine bands, where that saves time and costs nothing
# In the flat style a bit is dearer in a busy patch, whose texture hides error: by its energy to
# this power.
MASKING = 0.25
_QUIET_PATCH = 3000
# The eye's prices were fitted to a metric that hardly sees thin coloured lines, but people do.
DEAREST_COLOUR = 1.5

# Two classes make an octave of the weighted sum, and the mean size is that to the power 1.5.
_MEAN_SIZES = 2 ** (1.5 * ((np.arange(CLASS_COUNT) + 0.5) / 2 - 5))
# Under a geometric law each step up costs the same bits; this is how far they move a boundary.
_PULLS = (BIT_PRICE / 2 * np.log2(1 + 1 / _MEAN_SIZES)).astype(np.float32)
_GROUP_OF_BAND = {band: n for n, group in enumerate(GROUPS) for band in range(63)[group]}


@dataclass(frozen=True, eq=False)
class _Choices:
    """Those of one tile, in coding order."""

    diagonals: list[int] = field(default_factory=list)
    levels: list[Array] = field(default_factory=lambda: [np.zeros(0, np.int16)])
    classes: list[Array] = field(default_factory=lambda: [np.zeros(0, np.uint8)])


def _choose(
    exact: Sequence[Array], prices: Array, levels: Levels, scale: int, choices: _Choices
) -> None:
    """`exact` is each plane's live bands, in levels. `prices` is (planes, groups, patches)."""
    counts = [DIAGONALS.index(len(plane)) for plane in exact]
    dtype = levels.details[scale].dtype

    def visit(plane: int, bands: slice, patches: Array, classes: Array) -> Array:
        values = exact[plane][bands].reshape(len(classes), -1).take(patches, axis=1)
        sizes, pull = np.abs(values), _PULLS.take(classes)
        pull *= prices[plane, _GROUP_OF_BAND[bands.start]].take(patches, mode="clip")
        kept = sizes - pull > 0.5
        sizes -= np.minimum(pull, MAX_PULL, out=pull)
        chosen: Array = np.rint(np.copysign(sizes, values, out=sizes), out=sizes).astype(dtype)
        chosen *= kept
        choices.levels.append(chosen.ravel())
        choices.classes.append(classes.ravel())
        return chosen

    fill_scale(levels, scale, counts, visit)
    choices.diagonals.extend(counts)


def _in_levels(details: Array, steps: Array, alive: float = ALIVE, fewest: int = 0) -> Array:
    """The live bands of one plane's `details` (63, rows, columns), over their `steps`."""
    count = DIAGONALS[max(live_diagonals(details, alive * steps), fewest)]
    return np.asarray(details[:count] * (1 / steps[:count]))


def _quantise_coarse(analysis: Analysis, step: float, tile: Tile, levels: Levels) -> _Choices:
    style, coarse, choices = analysis.style, analysis.coarse[tile.index], _Choices()
    steps = style.band_steps[COARSE, : len(coarse)] * np.float32(step)
    levels.top[:] = np.rint(coarse[:, 0] / steps[:, 0])
    prices = np.ones((3, len(GROUPS), 1), np.float32)
    if style.is_for_eye:
        prices *= style.table("steps")["coarse_prices"][:, None, None]
    exact = [*map(_in_levels, coarse[:, 1:], steps[:, 1:])]
    _choose(exact, prices, levels, COARSE, choices)
    return choices


def _flat_details(
    analysis: Analysis, step: float, area: Tile, usual: float
) -> tuple[list[Array], Array]:
    busyness = np.log(analysis.energies[area.index].sum(axis=0) + _QUIET_PATCH)
    prices = np.ones((3, 1, *busyness.shape), np.float32)
    prices[0] = np.exp(MASKING * (busyness - usual)).clip(0.5, 2)
    steps = analysis.style.band_steps[FINE, :, 1:] * np.float32(step)
    exact = [*map(_in_levels, analysis.fine[area.index][:, 1:], steps)]
    return exact, np.broadcast_to(prices, (3, len(GROUPS), *busyness.shape))


def adapted_details(
    analysis: Analysis, step: float, area: Tile, means: Array
) -> tuple[list[Array], Array]:
    adapted, exact = Adaptation.of(means, area, step), []
    for plane, details in enumerate(analysis.fine[area.index][:, 1:]):
        steps = analysis.style.band_steps[FINE, plane, 1:]
        predicted = DIAGONALS.index(PREDICTED_BANDS)
        levels = _in_levels(details, steps * np.float32(step), ALIVE_FOR_EYE, predicted)
        levels[:PREDICTED_BANDS] -= adapted.predicted[plane] / steps[:PREDICTED_BANDS]
        for group, gain in zip(GROUPS, adapted.gains[plane], strict=True):
            levels[group] *= 1 / gain
        exact.append(levels)
    prices = adapted.prices(analysis.energies[area.index])
    np.minimum(prices[1:], DEAREST_COLOUR, out=prices[1:])
    return exact, prices


def quantise(analysis: Analysis, step: float) -> tuple[Levels, list[bytes]]:
    """The levels, and each tile's bytes."""
    planes, _, rows, columns = analysis.fine.shape
    levels = Levels.zeros(analysis.style, planes, (SIDE * rows, SIDE * columns), step)
    grid = tiles(levels.top.shape, TILE_SIDE)
    # The eye's fine steps follow the decoded means, also those of the next tile.
    started = map_threads(
        lambda tile: (tile, _quantise_coarse(analysis, step, tile, levels.within(tile))),
        grid,
        "quantising",
    )
    if analysis.style.is_for_eye:
        details_in = partial(adapted_details, means=levels.means(FINE))
    else:
        usual = float(np.log(analysis.energies.sum(axis=0) + _QUIET_PATCH).mean())
        details_in = partial(_flat_details, usual=usual)

    def finish(job: tuple[Tile, _Choices]) -> bytes:
        tile, choices = job
        (exact, prices), own = details_in(analysis, step, tile.finer()), levels.within(tile)
        _choose(exact, prices, own, FINE, choices)
        chosen, classes = np.concatenate(choices.levels), np.concatenate(choices.classes)
        choices.levels.clear()
        choices.classes.clear()
        return write_tile(own.top, choices.diagonals, chosen, classes)

    return levels, map_threads(finish, started, "quantising")
