"""Noise whose variance grows in step with the signal, as that of counted photons does."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from svdimg._shared.arrays import Array
from svdimg.restore.denoise.blocks import CORNER_BANDS, LOW, Blocks
from svdimg.restore.denoise.cosines import SIDE

_BINS, _MIN_IN_A_BIN = 12, 12
# The variance must grow by this factor over the picture, and keep within this factor of a line.
_MIN_GROWTH, _LOOSEST = 1.7, 1.3
_WIDE_GROWTH = 8
# Photon noise is white, so the bands beside the finest corner are about as strong as it.
# Texture adds to them in some bins.
_WHITE, _TEXTURED = (0.5, 1.4), 2.2
_RATES = np.concatenate([[0], np.geomspace(1e-3, 60, 120)])
_LOWEST_LEVEL = 0.7


def _moments() -> tuple[Array, Array]:
    """The mean and the variance of stabilised counts, at each of the rates."""
    drawn = np.arange(200)
    chances = np.exp(
        np.outer(np.log(_RATES + 1e-300), drawn) - _RATES[:, None] - gammaln(drawn + 1)
    )
    means = chances @ (2 * np.sqrt(drawn + 3 / 8))
    return means, np.abs(4 * (_RATES + 3 / 8) - means**2)


_MOMENTS = _moments()


@dataclass(frozen=True)
class Photons:
    """The variance is `gain` times a value's height above `dark`."""

    gain: float
    dark: float

    def counts(self, values: Array) -> Array:
        return np.asarray(np.maximum((values - self.dark) / self.gain, -3 / 8))

    def stabilised(self, values: Array) -> Array:
        """With noise of 1 everywhere (Anscombe, 1948)."""
        return np.asarray(2 * np.sqrt(self.counts(values) + 3 / 8))

    def levels(self, means: Array) -> Array:
        """The noise of stabilised values, which is below 1 where `means` are a few photons."""
        levels = np.interp(self.counts(means), _RATES, _MOMENTS[1] ** 0.5)
        return np.asarray(np.maximum(levels, _LOWEST_LEVEL), np.float32)

    def restored(self, stable: Array) -> Array:
        """The values whose stabilised samples have these means (Makitalo and Foi, 2011)."""
        shortfall = np.interp(stable, _MOMENTS[0], _MOMENTS[0] ** 2 / 4 - _RATES)
        return np.asarray(np.maximum(stable**2 / 4 - shortfall, 0) * self.gain + self.dark)


def _binned(means: Array, low: Array, beside: Array, finest: Array) -> Array:
    """(bins, 4): of each brightness's smoother blocks, the number, the mean and two variances."""
    order = np.argsort(means, kind="stable")
    edges = np.concatenate(
        [
            np.quantile(means, np.linspace(0, 1, _BINS // 2 + 1)),
            np.linspace(means.min(), means.max(), _BINS),
        ]
    )
    found, start = [], 0
    for end in [*np.unique(np.searchsorted(means[order], edges)).tolist(), len(order)]:
        if end - start >= _MIN_IN_A_BIN:  # otherwise it joins the next
            members, start = order[start:end], end
            # Noise's frequencies are independent, so this choice does not bias the high ones.
            smooth = members[np.argsort(low[members], kind="stable")[: len(members) // 2]]
            found.append([len(smooth), *(each[smooth].mean() for each in (means, beside, finest))])
    return np.array(found).reshape(-1, 4)


def _fitted(bins: Array, black: float) -> Photons | None:
    is_blank = bins[:, 3] <= 1e-9 * bins[:, 3].max(initial=0)
    counts, means, beside, high = bins[~is_blank].T
    is_usable = (beside > _WHITE[0] * high) & (beside < _TEXTURED * high)
    is_white = is_usable & (beside < _WHITE[1] * high)
    if is_white.sum() < 2 or is_usable.mean() < 0.5:
        return None
    counts, means, high = counts[is_usable], means[is_usable], high[is_usable]
    # The factor by which a bin's variance may be off: more, where it has few blocks.
    slack = np.maximum(_LOOSEST, 1 + 3.5 * np.sqrt(2 / (CORNER_BANDS * counts)))
    # Texture can raise a bin or two, so slight growth must show in two.
    growths = np.sort(high / slack) / high.min()
    grows = growths[-2] >= _MIN_GROWTH or growths[-1] >= 2 * _MIN_GROWTH
    # Spots on a background of no photons at all may fill only two bins.
    are_spots = is_blank.any() and np.ptp(means) > means.min() - black
    if not (grows or are_spots) or not np.ptp(means):
        return None
    weights = 1 / (high * np.log(slack))
    (gain, offset), *_ = np.linalg.lstsq(np.transpose([means * weights, weights]), high * weights)
    # Plain counts come first, since a few bright blocks say little about an offset.
    for dark in (black, float(-offset / gain)) if grows and gain > 0 else (black,):
        gains = high / np.maximum(means - dark, 1e-30)
        usual = float(np.quantile(gains, 0.4))  # texture can only add to a bin's variance
        # Few photons scatter more than Gaussian noise does.
        photons = counts * SIDE**2 * high / usual**2
        allowed = np.hypot(np.log(slack), np.minimum(3 / photons**0.5, 0.5))
        on_line = np.abs(np.log(gains / usual)) < allowed
        # Over a wide range, a line through white noise is no chance, even with a stray bin.
        is_wide = high[on_line].max(initial=0) > _WIDE_GROWTH * high.min()
        if on_line.mean() >= (0.7 if is_wide and is_white.mean() > 0.7 else 0.9):
            return Photons(usual, dark)
    return None


def find_photons(
    channels: list[Blocks], usable: Array, at_black: Array, black: float
) -> Photons | None:
    """The two masks are of blocks. Counts may well be black, while other noise is clipped there."""
    means = np.array([blocks.corner_means for blocks in channels])
    low = np.array([blocks.variance(LOW) for blocks in channels])
    corners = np.moveaxis(np.array([blocks.corners for blocks in channels]), -1, 0)

    def among(chosen: Array) -> Photons | None:
        if not chosen.any():
            return None
        return _fitted(
            _binned(*(each[:, chosen].ravel() for each in (means, low, *corners))), black
        )

    found = among(usable)
    if at_black.any() and not (found and found.dark == black):
        return among(usable & ~at_black)
    return found
