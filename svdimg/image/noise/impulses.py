"""Finds impulses: hot and dead pixels, and salt and pepper.

An impulse is a value that has nothing to do with its neighbours. Stars and beads are no impulses,
since a lens spreads their light into a halo. Nor are the dots of fine print, which stand in rows
and near other ink. Each channel is searched by itself, as a `plane` (H, W). Only bright impulses
are looked for, since the dark ones are those of the negative.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import label, maximum_filter, uniform_filter

from svdimg._shared.arrays import Array, evenly, spans
from svdimg.image.float_planes import ValueScale
from svdimg.image.noise.estimate import NoiseModel
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.image.noise.white import MAD_TO_SIGMA, WhiteNoise
from svdimg.image.picture import Picture

_SIDE = 7  # of a pixel's surroundings
_CENTRE = _SIDE**2 // 2
_NEIGHBOURS = [_CENTRE - _SIDE, _CENTRE - 1, _CENTRE + 1, _CENTRE + _SIDE]
_ROWS_AT_ONCE = 64  # bounds the temporaries
_SAMPLED_ROWS = 256
_MIN_LEVELS = 9  # a channel with fewer values is a bitmap or a dither, which is made of dots

# A peak is above its four neighbours by this many levels of 255, and by this many steps between the
# values that occur. It is above its surroundings by this many of their standard deviations.
_MIN_GRAY_LEVELS = 20
_MIN_STEPS = 5
_MIN_SIGMAS = 7
_MAX_NEIGHBOUR_RANGE = 0.4  # among those four, as a share of its height
# These are shares of its height too: the mean of those four, and all but one of its surroundings.
_MAX_HALO = 0.08
_MAX_SHARP_HALO = 0.25  # a star or a glint in a picture that was scaled down has this little
_MAX_RUNNER_UP = 0.3
_MIN_HOT_SHARE = 0.25  # of the peaks that have no halo

# Print has more pairs of dots in one row than in two rows this far apart, by this factor and beyond
# this many.
_NEARBY_ROWS = (2, 3, 4)
_MAX_PAIR_RATIO = 2
_PAIRS_BY_CHANCE = 3
_MIN_PAPER_SHARE = 0.6
_MIN_INK_SHARE = 0.005

# A picture has salt if this many peaks have its highest value and lie clear of highlights, and if
# the grains are at least this share as dense there as they are overall.
_MIN_GRAINS = 6
_MIN_RELATIVE_DENSITY = 0.1
# Grains form clusters by chance: of up to this size, plus this much times the square of the share
# of pixels that are single grains. That allows 6 at a density of 2.5%, and about 40 at 20%.
_MAX_SPARSE_CLUSTER = 3
_CLUSTER_GROWTH = 6000
# Where salt is sparser than this, a grain must stand out from its neighbours by so many of their
# standard deviations for each factor of ten.
_DENSE_SALT = 0.01
_SIGMAS_FOR_EACH_DECADE = 1.8


@dataclass(frozen=True, eq=False)
class _Peaks:
    """Pixels that stand far above their surroundings. Each array has an entry for each."""

    rows: Array
    columns: Array
    values: Array
    backgrounds: Array  # the median of the surroundings
    halos: Array  # the mean height of the four neighbours, as a share of the peak's
    runners_up: (
        Array  # the same for the second highest pixel around, since one may be an impulse too
    )


def _above_neighbours(plane: Array, min_height: float) -> Array:
    """Return a mask of the pixels that stand far above four neighbours that agree."""
    padded = np.pad(plane, 1, "reflect")
    mask = np.empty(plane.shape, bool)
    for rows in spans(len(plane), _ROWS_AT_ONCE):
        band = padded[rows.start : rows.stop + 2]
        neighbours = np.array([band[:-2, 1:-1], band[2:, 1:-1], band[1:-1, :-2], band[1:-1, 2:]])
        highest = neighbours.max(axis=0)
        heights = plane[rows] - highest
        do_agree = highest - neighbours.min(axis=0) < _MAX_NEIGHBOUR_RANGE * heights
        mask[rows] = (heights > min_height) & do_agree
    return mask


def _find_peaks(plane: Array, min_height: float) -> _Peaks:
    """Return the pixels of `plane` that stand out from the noise and the texture around them."""
    rows, columns = np.nonzero(_above_neighbours(plane, min_height))
    padded = np.pad(plane, _SIDE // 2, "reflect")
    squares = np.lib.stride_tricks.sliding_window_view(padded, (_SIDE, _SIDE))[rows, columns]
    squares = squares.reshape(len(rows), _SIDE**2)
    backgrounds = np.median(squares, axis=1)
    heights = squares - backgrounds[:, None]
    sigmas = MAD_TO_SIGMA * np.median(np.abs(heights), axis=1)
    is_peak = heights[:, _CENTRE] > _MIN_SIGMAS * sigmas
    shares = heights[is_peak] / heights[is_peak, _CENTRE, None]
    return _Peaks(
        rows[is_peak],
        columns[is_peak],
        values=squares[is_peak, _CENTRE],
        backgrounds=backgrounds[is_peak],
        halos=shares[:, _NEIGHBOURS].mean(axis=1),
        runners_up=np.sort(shares, axis=1)[:, -3],
    )


def _are_scattered(peaks: _Peaks, selected: Array) -> bool:
    """Return whether the `selected` peaks lie as random ones would, and not in rows or columns."""
    for indices in (peaks.rows, peaks.columns):
        counts = np.bincount(indices[selected])
        in_one_line = counts @ (counts - 1) / 2
        in_two_lines = np.mean([counts[gap:] @ counts[:-gap] / 2 for gap in _NEARBY_ROWS])
        if in_one_line > _MAX_PAIR_RATIO * in_two_lines + _PAIRS_BY_CHANCE:
            return False
    return True


def _are_hot(peaks: _Peaks) -> Array:
    """Return which of `peaks` have no halo, and nothing like them nearby."""
    is_sharp = (peaks.runners_up < _MAX_RUNNER_UP) & (peaks.halos < _MAX_SHARP_HALO)
    is_bare = peaks.halos < _MAX_HALO
    is_hot = is_sharp & is_bare
    # Among many sharp stars a few lack a halo by chance, as a few dots of print stand alone.
    are_typical = is_hot.sum() > max(is_sharp.sum() / 2, _MIN_HOT_SHARE * is_bare.sum())
    return np.asarray(is_hot & are_typical & _are_scattered(peaks, is_hot))


def _are_ink(sample: Array, peaks: _Peaks, min_height: float) -> Array:
    """Return which `peaks` of a negative are like the print around, if its `sample` is a page's."""
    is_paper = np.abs(sample - np.median(sample)) < min_height
    ink = np.quantile(sample, 1 - _MIN_INK_SHARE)
    is_page = is_paper.mean() > _MIN_PAPER_SHARE and ink - np.median(sample) > min_height
    # The darkest dot may be darker than most ink, which is smoothed at its edges.
    return np.asarray(is_page & (peaks.values - ink < ink - peaks.backgrounds))


def _in_small_clusters(mask: Array) -> Array:
    """Return the pixels of `mask` whose clusters are no larger than chance makes them."""
    clusters = label(mask)[0]
    sizes = np.bincount(clusters.ravel())
    single_share = np.count_nonzero(sizes == 1) / mask.size
    is_small = sizes <= _MAX_SPARSE_CLUSTER + _CLUSTER_GROWTH * single_share**2
    return np.asarray(mask & is_small[clusters])


def _touch_by_chance(mask: Array) -> bool:
    """Return whether half as many pixels of `mask` stand alone as would at random, or more."""
    window_sums = np.rint(9 * uniform_filter(mask.astype(np.float32), 3))
    expected = mask.sum() * (1 - mask.mean()) ** 8
    return bool(np.count_nonzero(mask & (window_sums == 1)) >= expected / 2)


def _heights_above_others(plane: Array, excluded: Array) -> tuple[Array, Array]:
    """Return each pixel's height above the neighbours that are not `excluded`, and their spread."""
    others = (~excluded).astype(np.float32)
    shares = uniform_filter(others, 3)
    has_others = shares > 1e-3
    shares[~has_others] = 1
    means = uniform_filter(plane * others, 3) / shares
    variances = uniform_filter(plane**2 * others, 3) / shares - means**2
    return (plane - means) * has_others, np.sqrt(np.abs(variances))


def _salt(colours: Array, channel: int, peaks: _Peaks, min_height: float) -> Array | None:
    """Return a mask of the salt in one `channel` of `colours` (C, H, W), or None if it has none.

    Salt has the highest value, and must show among the channel's `peaks`. Once it is known to be
    there, a pixel of that value is likely to be salt even in texture, unless it is part of a
    highlight or is clipped noise.
    """
    plane = colours[channel]
    highest = plane.max()
    is_grain = (peaks.values == highest) & (peaks.halos < _MAX_HALO)
    if is_grain.sum() < _MIN_GRAINS:
        return None
    depths = highest - plane
    candidates = _in_small_clusters(depths == 0)
    is_clear = ~maximum_filter((depths < min_height) & ~candidates, _SIDE)
    is_grain &= is_clear[peaks.rows, peaks.columns]
    if is_grain.sum() < _MIN_GRAINS or not _are_scattered(peaks, is_grain):
        return None

    heights, sigmas = _heights_above_others(plane, excluded=depths == 0)
    candidates &= heights > min_height
    density = max(candidates[is_clear].mean(), 1 / plane.size)
    min_sigmas = _SIGMAS_FOR_EACH_DECADE * math.log10(_DENSE_SALT / density)
    salt = candidates & (heights > min_sigmas * sigmas)
    if len(colours) > 1:  # the channels share their texture, so their difference lacks it
        others = np.delete(colours, channel, axis=0).mean(axis=0)
        heights, sigmas = _heights_above_others(plane - others, excluded=depths == 0)
        salt |= candidates & (heights > np.maximum(_MIN_SIGMAS * sigmas, min_height))
    # Salt falls everywhere alike, while specks of ink lie only in the print, and side by side.
    is_everywhere = density >= _MIN_RELATIVE_DENSITY * salt.mean()
    return salt if is_everywhere and _touch_by_chance(salt) else None


def find_impulses(picture: Picture, scale: ValueScale, model: NoiseModel) -> Array:
    """Return a mask (H, W, C) of the impulses in the planes of `picture`.

    `model` is that of its other noise, in the scaled units of `scale`.
    """
    impulses = np.zeros(picture.planes.shape, bool)
    if min(picture.height, picture.width) < _SIDE:
        return impulses
    photons = model if isinstance(model, PoissonGaussianNoise) else None
    is_drawing = isinstance(model, WhiteNoise) and model.sigma == 0  # and so of no sensor
    colours = np.array([scale.apply(channel) for channel in np.moveaxis(picture.planes, 2, 0)])
    for sign in (1, -1):
        for channel, plane in enumerate(colours):
            sample = plane[evenly(len(plane), _SAMPLED_ROWS)]
            levels = np.unique(sample)
            if len(levels) < _MIN_LEVELS:
                continue
            step = np.diff(levels).min()
            min_height = max(_MIN_GRAY_LEVELS * scale.gray_level, _MIN_STEPS * step)
            peaks = _find_peaks(plane, min_height)
            is_hot = _are_hot(peaks) & (not is_drawing)
            if sign < 0:
                is_hot &= ~_are_ink(sample, peaks, min_height)
            if photons is not None:  # a lone photon is a peak too
                rises = photons.stabilise(sign * peaks.values)
                rises -= photons.stabilise(sign * peaks.backgrounds)
                is_hot &= np.abs(rises) > _MIN_SIGMAS
            impulses[peaks.rows[is_hot], peaks.columns[is_hot], channel] = True
            salt = _salt(colours, channel, peaks, min_height)
            if salt is not None:
                impulses[..., channel] |= salt
        colours *= -1
    return impulses
