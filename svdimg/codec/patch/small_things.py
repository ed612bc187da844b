"""Keeps small things that stand alone, such as stars, wires and the thin lines of a map.

Such a thing spreads its energy over many bands, each of which is too weak to survive quantisation,
and no texture around it hides the loss. The encoder finds the patches that hold one, and rounds
their levels up until the thing has its height again. `quality` also gives a picture with many of
them a finer step.

A thing's *height* is its peak amplitude: how far its most extreme pixel lies from the patch's
median. Its *peakedness* is that height over the patch's median absolute deviation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.patch.tiles import Tile, split_into_tiles
from svdimg.codec.patch.transform import DC_GAIN, DIAGONAL_BOUNDS

_SEARCHED_TILE_SIDE = 128  # in fine patches
# A patch's detail is what it has beyond its mean and its two slopes.
_DETAIL_BANDS = slice(1 + DIAGONAL_BOUNDS[1], None)
# The energy of the background is that of the tenth quietest of the 5x5 patches around.
_BACKGROUND_RADIUS = 2
_BACKGROUND_PATCHES = (2 * _BACKGROUND_RADIUS + 1) ** 2
_BACKGROUND_RANK = 9
_MIN_ENERGY_SHARE = 0.5  # of a patch's detail, that is more than its background's
# A thing's height, in XYB, is at least this, and this many standard deviations of its background.
_MIN_HEIGHT = 3
_MIN_DEVIATIONS = 5
# It is also this many times the median deviation in its own patch, which a patch of grain is not.
_MIN_PEAKEDNESS = 6
# All but one of the adjacent patches have the same mean, within this share of the height. An edge
# has as much detail as a line, but fails this.
_MAX_UNEVENNESS = 0.3
# A faint thing has this much energy: JPEG at 85 keeps it, and a photo's usual step cannot draw it.
_FAINT_ENERGIES = (10**2, 30**2)
# A finer step is dear, so only a thing with this share or this peakedness counts as a faint one.
_CLEAR_ENERGY_SHARE = 0.75
_CLEAR_PEAKEDNESS = 10

# The length of a thing's levels, as a vector. Below, rounding up would draw a pattern that is not
# the thing, and above, plain quantisation keeps it.
_LENGTH_LIMITS = (0.4, 5)
_BOOSTS = np.geomspace(0.8, 2.5, 12, dtype=np.float32)  # the factors that are tried before rounding
_FILTER_LOSS = 0.5  # in levels: about what the post-filter takes off that length


@dataclass(frozen=True, eq=False)
class SmallThings:
    """The patches of a picture that hold a small thing."""

    shares: Array  # (C, rows, columns): how much of a patch's energy is the thing's, or 0
    faint_share: float  # the number of faint things over that of the patches


def _windows(planes: Array, radius: int) -> Array:
    """Return a view (C, rows, columns, side, side) of the square around each entry of `planes`."""
    padded = np.pad(planes, [(0, 0), (radius, radius), (radius, radius)], "reflect")
    side = 2 * radius + 1
    return np.asarray(sliding_window_view(padded, (side, side), axis=(1, 2)))


def _unevenness(means: Array) -> Array:
    """Return the second largest difference of each patch's `means` from an adjacent patch's."""
    largest = np.zeros(means.shape[1:], np.float32)
    second_largest = largest.copy()
    windows = _windows(means, radius=1)
    for down, along in np.ndindex(windows.shape[3:]):
        difference = np.abs(windows[..., down, along] - means).max(axis=0)
        second_largest = np.maximum(second_largest, np.minimum(largest, difference))
        largest = np.maximum(largest, difference)
    return second_largest


def _heights_and_spreads(patches: Array) -> tuple[Array, Array]:
    """Return the largest and the median deviation from its median, of each of `patches` (N, 64)."""
    middle = patches.shape[1] // 2
    deviations = np.sort(np.abs(patches - np.sort(patches)[:, middle, None]))
    return deviations[:, -1], deviations[:, middle]


def find_small_things(fine: Array, basis: Array) -> SmallThings:
    """Find the small things among the coefficients `fine` (C, 64, rows, columns) of XYB planes.

    `basis` (64 bands, 64 pixels) holds the functions that they are the coefficients of.
    """
    detail = fine[:, _DETAIL_BANDS]
    energies = np.einsum("pbij,pbij->pij", detail, detail)
    min_heights = np.maximum(_unevenness(fine[:, 0] * DC_GAIN) / _MAX_UNEVENNESS, _MIN_HEIGHT)
    surroundings = _windows(energies, _BACKGROUND_RADIUS)
    shares = np.zeros_like(energies)

    def search_tile(tile: Tile) -> int:
        """Fill in the shares of one tile of fine patches, and count its faint things."""
        # No pixel is higher than the root of its patch's energy, which rules out most patches.
        planes, rows, columns = np.nonzero(energies[tile.index] > min_heights[tile.index] ** 2)
        rows += tile.rows.start
        columns += tile.columns.start
        around = surroundings[:, rows, columns].reshape(len(fine), -1, _BACKGROUND_PATCHES)
        backgrounds = np.sort(around)[..., _BACKGROUND_RANK]  # (C, candidates)
        own_energies = energies[planes, rows, columns] - backgrounds[planes, np.arange(len(planes))]
        own_shares = own_energies / energies[planes, rows, columns]
        noise = np.sqrt(backgrounds.max(axis=0) / detail.shape[1])
        heights, spreads = _heights_and_spreads(fine[planes, 1:, rows, columns] @ basis[1:])
        is_thing = (
            (own_shares > _MIN_ENERGY_SHARE)
            & (heights > min_heights[rows, columns])
            & (heights > _MIN_DEVIATIONS * noise)
            & (heights > _MIN_PEAKEDNESS * spreads)
        )
        shares[planes, rows, columns] = own_shares * is_thing
        is_faint = (own_energies > _FAINT_ENERGIES[0]) & (own_energies < _FAINT_ENERGIES[1])
        is_clear = (own_shares > _CLEAR_ENERGY_SHARE) | (heights > _CLEAR_PEAKEDNESS * spreads)
        return int(np.count_nonzero(is_thing & is_faint & is_clear))

    faint_counts = map_threads(search_tile, split_into_tiles(energies.shape, _SEARCHED_TILE_SIDE))
    return SmallThings(shares, sum(faint_counts) / min_heights.size)


def keep_height(unrounded: Array, shares: Array) -> tuple[Array, Array]:
    """Return which small things plain quantisation would dim, and whole levels that keep those.

    `unrounded` (63, things) holds their patches' levels, of whose energy they have the `shares`.
    The levels that are returned, (63, dimmed things), project onto each thing at its full length.
    """
    lengths = np.sqrt(np.sum(unrounded**2, axis=0) * shares)
    is_dimmed = (lengths > _LENGTH_LIMITS[0]) & (lengths < _LENGTH_LIMITS[1])
    unrounded = unrounded[:, is_dimmed]
    lengths = lengths[is_dimmed]
    misses = []
    for boost in _BOOSTS:
        projections = np.sum(np.rint(boost * unrounded) * unrounded, axis=0) / lengths
        misses.append(np.abs(projections - lengths - _FILTER_LOSS))
    return is_dimmed, np.rint(_BOOSTS[np.argmin(misses, axis=0)] * unrounded)
