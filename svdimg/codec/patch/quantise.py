"""Quantises the coefficients with rate-distortion optimisation (RDO), and entropy codes them.

Each AC level is chosen to lower its squared error plus lambda times its bits. The context model
gives the level's class, and so its expected magnitude. Under a geometric distribution with that
mean, each step up in magnitude costs the same bits. That moves the boundaries between levels away
from zero by a bias: the dead zone is wide where a zero is likely, and narrow where it is not.

A level's class depends on the levels before it, so they are chosen during the context model's scan,
and their classes are kept for the entropy coder.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.entropy import CLASS_COUNT
from svdimg.codec.patch.adaptation import (
    BAND_GROUPS,
    PREDICTED_DIAGONALS,
    Adaptation,
)
from svdimg.codec.patch.analysis import GROUP_MEMBERSHIP, Analysis
from svdimg.codec.patch.levels import Levels
from svdimg.codec.patch.payload import write_tile
from svdimg.codec.patch.small_things import keep_height
from svdimg.codec.patch.style import COARSE, FINE, MAX_PLANES
from svdimg.codec.patch.tiles import CODED_TILE_SIDE, Tile, split_into_tiles
from svdimg.codec.patch.transform import DIAGONAL_BOUNDS, significant_diagonals

Result = TypeVar("Result")

# The Lagrange multiplier: the squared error, in levels, that one bit is worth.
RDO_LAMBDA = 0.13
# Outside the dead zone, a magnitude is rounded down by at most this much more than usual.
MAX_ROUNDING_BIAS = 0.17
# Trailing diagonals with no magnitude above this would be all but empty, and are not coded.
_SIGNIFICANT_LEVEL = 1.1
_SIGNIFICANT_PERCEPTUAL_LEVEL = 1.6  # at the fine scale, where that saves time and costs nothing

# In the flat style, lambda rises with a patch's energy to this power, as texture masks error.
_MASKING_POWER = 0.25
_MASKING_LIMITS = (0.5, 2)
_ENERGY_FLOOR = 3000  # patches with much less all count as smooth
# The perceptual lambdas were fitted to a metric that, unlike people, overlooks thin coloured lines.
_MAX_CHROMA_LAMBDA_SCALE = 1.5

# Two classes make an octave of the context model's weighted sum, from 2^-5. The model was fitted so
# that the mean magnitude is that sum to the power 1.5.
_MEAN_OF_CLASS = 2 ** (1.5 * ((np.arange(CLASS_COUNT) + 0.5) / 2 - 5))
# A step up costs log2(1 + 1 / mean) bits, which moves a boundary by half of lambda times that.
_BIAS_OF_CLASS = (RDO_LAMBDA / 2 * np.log2(1 + 1 / _MEAN_OF_CLASS)).astype(np.float32)
_GROUP_OF_BAND = GROUP_MEMBERSHIP.argmax(axis=0).tolist()


@dataclass(frozen=True, eq=False)
class _TileQuantiser:
    """Chooses the levels of one tile, and collects them in coding order for the entropy coder."""

    tile: Tile  # of coarse patches
    levels: Levels  # a view of that tile, which is filled in
    diagonal_counts: list[int] = field(default_factory=list)
    # These start with an empty array, so that they can be joined even if no diagonal is coded.
    coded_levels: list[Array] = field(default_factory=lambda: [np.zeros(0, np.int16)])
    coded_classes: list[Array] = field(default_factory=lambda: [np.zeros(0, np.uint8)])

    def quantise_ac(self, scale: int, unrounded: Sequence[Array], lambda_scales: Array) -> None:
        """Choose the AC levels at one `scale`.

        `unrounded` holds each plane's leading bands (bands, rows, columns), divided by their
        steps. `lambda_scales` (3 planes, groups, rows, columns) are factors on `RDO_LAMBDA`; a
        single one for each group holds for all patches.
        """
        diagonal_counts = [DIAGONAL_BOUNDS.index(len(plane)) for plane in unrounded]
        dtype = self.levels.ac[scale].dtype

        def choose(plane: int, bands: slice, patches: Array, classes: Array) -> Array:
            """Return the best levels (bands, patches) for one half of one diagonal.

            `patches` holds flat indices into (rows, columns). `classes` (bands, patches) stands for
            the magnitude expected of each level: the smaller, the more it is rounded towards 0.
            """
            values = unrounded[plane][bands].reshape(len(classes), -1).take(patches, axis=1)
            magnitudes = np.abs(values)
            bias = _BIAS_OF_CLASS.take(classes)
            bias *= lambda_scales[plane, _GROUP_OF_BAND[bands.start]].take(patches, mode="clip")
            is_outside_dead_zone = magnitudes - bias > 0.5
            magnitudes -= np.minimum(bias, MAX_ROUNDING_BIAS, out=bias)
            signed = np.copysign(magnitudes, values, out=magnitudes)
            chosen: Array = np.rint(signed, out=signed).astype(dtype)
            chosen *= is_outside_dead_zone  # far faster than assigning through a mask
            self.coded_levels.append(chosen.ravel())
            self.coded_classes.append(classes.ravel())
            return chosen

        self.levels.fill_ac(scale, diagonal_counts, choose)
        self.diagonal_counts.extend(diagonal_counts)

    def entropy_code(self) -> bytes:
        """Return the tile's bit stream, and free what was collected for it."""
        levels = np.concatenate(self.coded_levels)
        classes = np.concatenate(self.coded_classes)
        self.coded_levels.clear()
        self.coded_classes.clear()
        return write_tile(self.levels.coarse_dc, self.diagonal_counts, levels, classes)


def _divide_by_steps(
    ac: Array, steps: Array, significant: float = _SIGNIFICANT_LEVEL, min_diagonals: int = 0
) -> Array:
    """Return the leading bands of one plane's `ac` (63, rows, columns), divided by their `steps`.

    Trailing diagonals in which no result would be above `significant` are left off.
    """
    diagonal_count = max(significant_diagonals(ac, significant * steps), min_diagonals)
    band_count = DIAGONAL_BOUNDS[diagonal_count]
    return np.asarray(ac[:band_count] * (1 / steps[:band_count]))


def _quantise_coarse(analysis: Analysis, step: float, levels: Levels, tile: Tile) -> _TileQuantiser:
    """Fill in the coarse scale of the picture's `levels` in `tile`, and return its quantiser.

    That scale is the second transform, of the small image of the patches' DC coefficients. Levels
    are coefficients divided by their step and rounded.
    """
    style = analysis.style
    quantiser = _TileQuantiser(tile, levels.within(tile))
    coefficients = analysis.coarse[tile.index]
    steps = style.quantisation_matrix[COARSE, : len(coefficients)] * np.float32(step)
    quantiser.levels.coarse_dc[:] = np.rint(coefficients[:, 0] / steps[:, 0])

    lambda_scales = np.ones((MAX_PLANES, len(BAND_GROUPS), 1), np.float32)
    if style.is_perceptual:
        lambda_scales *= style.table("steps")["coarse_prices"][:, None, None]
    unrounded = []
    for ac, ac_steps in zip(coefficients[:, 1:], steps[:, 1:], strict=True):
        unrounded.append(_divide_by_steps(ac, ac_steps))
    quantiser.quantise_ac(COARSE, unrounded, lambda_scales)
    return quantiser


def _log_energy(energies: Array) -> Array:
    """Return the logarithm of each patch's AC energy, from `energies` (groups, rows, columns)."""
    return np.asarray(np.log(energies.sum(axis=0) + _ENERGY_FLOOR))


def _prepare_flat_ac(
    analysis: Analysis, step: float, area: Tile, mean_log_energy: float
) -> tuple[list[Array], Array]:
    """Return the flat style's unrounded fine levels in `area`, and their factors on lambda.

    The levels are an array (bands, rows, columns) for each plane, less the trailing bands that
    would round to zero. Lambda is the squared error that a bit is worth, and its factors are
    (3, groups of bands, rows, columns). In the first plane, it is higher where a patch's energy is
    above the picture's `mean_log_energy`.
    """
    log_energy = _log_energy(analysis.energies[area.index])
    lambda_scales = np.ones((MAX_PLANES, 1, *log_energy.shape), np.float32)
    if not analysis.style.is_for_modes:  # nobody looks at those, so no texture masks their error
        masking = np.exp(_MASKING_POWER * (log_energy - mean_log_energy))
        lambda_scales[0] = masking.clip(*_MASKING_LIMITS)
    steps = analysis.style.quantisation_matrix[FINE, :, 1:] * np.float32(step)
    unrounded = []
    for plane, ac in enumerate(analysis.fine[area.index][:, 1:]):
        unrounded.append(_divide_by_steps(ac, steps[plane]))
    shape = (MAX_PLANES, len(BAND_GROUPS), *log_energy.shape)
    return unrounded, np.broadcast_to(lambda_scales, shape)


def _small_thing_levels(
    ac: Array, steps: Array, shares: Array, adaptation: Adaptation, plane: int
) -> tuple[Array, Array, Array]:
    """Return the rows and columns of the small things that need help, and their whole levels.

    `ac` (63, rows, columns) is one `plane` of an area, and `shares` marks the things in it. The
    levels are (63, things).
    """
    rows, columns = np.nonzero(shares)
    unrounded = ac[:, rows[None], columns[None]] / steps
    adaptation.at(rows, columns).adapt(plane, unrounded)
    is_dimmed, levels = keep_height(unrounded[:, 0], shares[rows, columns])
    return rows[is_dimmed], columns[is_dimmed], levels


def prepare_perceptual_ac(
    analysis: Analysis, step: float, area: Tile, dc: Array
) -> tuple[list[Array], Array]:
    """Return the perceptual style's unrounded fine levels in `area`, and their factors on lambda.

    The levels are the residuals of AC prediction, divided by the adaptive steps. Both follow `dc`,
    the whole picture's decoded DC image. There is an array (bands, rows, columns) for each plane,
    less the trailing diagonals that would round to zero and that prediction does not need. Lambda
    is the squared error that a bit is worth, and its factors are (3, groups, rows, columns).
    """
    assert analysis.small_things is not None
    adaptation = Adaptation.from_dc(dc, area, step)
    lambda_scales = adaptation.lambda_scales(analysis.energies[area.index])
    np.minimum(lambda_scales[1:], _MAX_CHROMA_LAMBDA_SCALE, out=lambda_scales[1:])
    unrounded = []
    for plane, ac in enumerate(analysis.fine[area.index][:, 1:]):
        steps = analysis.style.quantisation_matrix[FINE, plane, 1:] * np.float32(step)
        shares = analysis.small_things.shares[plane][area.index]
        rows, columns, thing_levels = _small_thing_levels(ac, steps, shares, adaptation, plane)
        min_diagonals = max(significant_diagonals(thing_levels[:, None]), PREDICTED_DIAGONALS)
        values = _divide_by_steps(ac, steps, _SIGNIFICANT_PERCEPTUAL_LEVEL, min_diagonals)
        adaptation.adapt(plane, values)
        values[:, rows, columns] = thing_levels[: len(values)]
        lambda_scales[plane][:, rows, columns] = 0  # so that those levels are stored as they are
        unrounded.append(values)
    return unrounded, lambda_scales


def _quantise_tiles(
    analysis: Analysis, step: float, finish: Callable[[_TileQuantiser], Result]
) -> tuple[Levels, list[Result]]:
    """Quantise by `step`, and return the levels, and what `finish` makes of each tile."""
    levels = Levels.zeros(analysis.style, len(analysis.fine), analysis.fine.shape[2:], step)
    tiles = split_into_tiles(levels.coarse_dc.shape, CODED_TILE_SIDE)
    # Adaptive quantisation looks at the DC image of the next tile too, so all of that comes first.
    quantisers = map_threads(partial(_quantise_coarse, analysis, step, levels), tiles, "quantising")
    if analysis.style.is_perceptual:
        prepare_ac = partial(prepare_perceptual_ac, dc=levels.dc(FINE))
    else:
        mean_log_energy = float(_log_energy(analysis.energies).mean())
        prepare_ac = partial(_prepare_flat_ac, mean_log_energy=mean_log_energy)

    def finish_tile(quantiser: _TileQuantiser) -> Result:
        """Quantise the fine scale of one tile, and finish it."""
        unrounded, lambda_scales = prepare_ac(analysis, step, quantiser.tile.finer())
        quantiser.quantise_ac(FINE, unrounded, lambda_scales)
        return finish(quantiser)

    return levels, map_threads(finish_tile, quantisers, "quantising")


def quantise(analysis: Analysis, step: float) -> tuple[Levels, list[bytes]]:
    """Quantise a picture's coefficients by `step`, and return the levels and each tile's stream."""
    return _quantise_tiles(analysis, step, _TileQuantiser.entropy_code)


def quantise_on_trial(analysis: Analysis, step: float) -> tuple[Levels, Callable[[], list[bytes]]]:
    """Quantise as `quantise` does, but return a function for the streams, which may be called once.

    A trial that is not kept is then never entropy coded, at the price of some memory meanwhile.
    """
    levels, quantisers = _quantise_tiles(analysis, step, lambda quantiser: quantiser)
    return levels, lambda: map_threads(_TileQuantiser.entropy_code, quantisers, "coding")
