"""Noise whose variance grows in step with the signal, as that of counted photons does."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from svdimg.arrays import Array
from svdimg.restore.blocks import HIGH, LOW, MIDDLE, Blocks

_BINS, _FEWEST_IN_A_BIN = 12, 12
# The variance must grow by this factor over the picture, and keep within this factor of a line.
_LEAST_GROWTH, _LOOSEST = 1.8, 1.3
# Photon noise is white, so a bin's low frequencies are about as strong as its high ones.
_WHITE = (0.4, 1.15)
_NEAR_BLACK = 0.2  # photons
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


def _binned(means: Array, low: Array, high: Array) -> Array:
    """(bins, 3): the mean, and the low and high variance, of each brightness's smoother blocks."""
    order = np.argsort(means, kind="stable")
    edges = np.concatenate(
        [
            np.quantile(means, np.linspace(0, 1, _BINS // 2 + 1)),
            np.linspace(means.min(), means.max(), _BINS),
        ]
    )
    found = []
    for members in np.split(order, np.unique(np.searchsorted(means[order], edges))):
        if len(members) >= _FEWEST_IN_A_BIN:
            # Noise's frequencies are independent, so this choice does not bias the high ones.
            smooth = members[np.argsort(low[members], kind="stable")[: len(members) // 2]]
            found.append([each[smooth].mean() for each in (means, low, high)])
    return np.array(found).reshape(-1, 3)


def _fitted(bins: Array, black: float) -> Photons | None:
    means, low, high = bins[bins[:, 2] > 0].T
    is_white = (low > _WHITE[0] * high) & (low < _WHITE[1] * high)
    if is_white.sum() < max(2, len(means) / 3):
        return None
    means, high = means[is_white], high[is_white]
    if high.max() < _LEAST_GROWTH * high.min() or not np.ptp(means):
        return None
    (gain, offset), *_ = np.linalg.lstsq(np.transpose([means / high, 1 / high]), high / high)
    ratios = (gain * means + offset) / high
    is_straight = np.mean((ratios < _LOOSEST) & (ratios > 1 / _LOOSEST)) >= 0.9
    if gain <= 0 or not is_straight:
        return None
    dark = float(-offset / gain)
    if abs(dark - black) < _NEAR_BLACK * min(gain, means.max() - black):
        dark = black
    # Texture can only add to a bin's variance.
    above = means > dark
    return Photons(float(np.quantile(high[above] / (means[above] - dark), 0.3)), dark)


def find_photons(
    channels: list[Blocks], usable: Array, at_black: Array, black: float
) -> Photons | None:
    """The two masks are of blocks. Counts may well be black, while other noise is clipped there."""
    means = np.array([blocks.means for blocks in channels])
    low = np.array([blocks.variance(LOW) for blocks in channels])
    high = np.array([blocks.variance(slice(MIDDLE.stop - 1, HIGH.stop)) for blocks in channels])

    def among(chosen: Array) -> Photons | None:
        if not chosen.any():
            return None
        return _fitted(_binned(*(each[:, chosen].ravel() for each in (means, low, high))), black)

    found = among(usable)
    if found and at_black.any() and found.dark != black:
        return among(usable & ~at_black)
    return found
