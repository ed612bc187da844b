"""Poisson-Gaussian noise: its estimation, and the transform that stabilises its variance.

A detector that counts photons has white noise whose variance rises linearly with the signal (Foi
et al., 2008). To find that line, 8x8 blocks are binned by brightness, and the variance in each bin
is read from the highest frequencies of its smoother blocks. The model is accepted only if nearly
all bins lie on the line.

The Anscombe transform (1948) makes the variance 1 at every brightness, so that a denoiser for white
noise applies. Its exact unbiased inverse (Makitalo and Foi, 2011) keeps the total light.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from svdimg._shared.arrays import Array
from svdimg.image.noise.block_dct import BLOCK_SIDE, CORNER_SIZE, BlockSpectra

_ANSCOMBE_SHIFT = 3 / 8
# The transform's moments are tabulated at these mean counts, above which they no longer change.
_RATES = np.concatenate([[0], np.geomspace(1e-3, 60, 120)])
_MAX_COUNT = 200  # far in the tail of the highest of those rates
_MIN_STABILISED_SIGMA = 0.7

_BIN_COUNT = 12
_MIN_BIN_SIZE = 12  # blocks
_BLANK_VARIANCE = 1e-9  # a bin with this share of the highest variance has no noise at all
_SMOOTHNESS_RINGS = slice(2, 4)  # a smooth block has little power in these
# The noise is white, so the bands that border the high-frequency corner are about as strong as the
# corner. These are limits on their ratio. Texture raises it in some bins.
_MIN_BORDER_RATIO = 0.5
_MAX_WHITE_BORDER_RATIO = 1.4
_MAX_TEXTURED_BORDER_RATIO = 2.2
_MIN_SHARE_USABLE = 0.5  # of the bins, that must keep within those limits
# The variance must grow by this factor over the picture's range of brightness.
_MIN_GROWTH = 1.7
# A bin's variance may be off the line by this factor, or by this many standard errors.
_MIN_TOLERANCE = 1.3
_STANDARD_ERRORS = 3.5
# The variance of a few photons scatters more than that of Gaussian noise does. That widens the
# tolerance of its logarithm by this many standard errors, up to this limit.
_COUNTING_STANDARD_ERRORS = 3
_MAX_COUNTING_TOLERANCE = 0.5
_GAIN_QUANTILE = 0.4  # below the median, since texture can only add to a bin's variance
_MIN_SHARE_ON_LINE = 0.9
# Over this much growth, a line through white noise is no chance, and a lower share is enough.
_WIDE_GROWTH = 8
_MIN_SHARE_IF_WIDE = 0.7


def _anscombe_moments() -> tuple[Array, Array]:
    """Return the mean and the variance of transformed Poisson counts, at each of `_RATES`."""
    counts = np.arange(_MAX_COUNT)
    log_rates = np.log(_RATES + 1e-300)
    probabilities = np.exp(np.outer(log_rates, counts) - _RATES[:, None] - gammaln(counts + 1))
    means = probabilities @ (2 * np.sqrt(counts + _ANSCOMBE_SHIFT))
    mean_squares = 4 * (_RATES + _ANSCOMBE_SHIFT)
    return means, np.abs(mean_squares - means**2)


_ANSCOMBE_MEANS, _ANSCOMBE_VARIANCES = _anscombe_moments()


@dataclass(frozen=True)
class PoissonGaussianNoise:
    """White noise of variance ``gain * (value - dark)``. Gaussian read noise lowers `dark`."""

    gain: float
    dark: float

    def rescaled(self, unit: float, offset: float) -> "PoissonGaussianNoise":
        """Return the same noise for the values ``value * unit + offset``."""
        return PoissonGaussianNoise(self.gain * unit, self.dark * unit + offset)

    def to_counts(self, values: Array) -> Array:
        """Convert `values` to numbers of photons, no lower than the Anscombe transform allows."""
        return np.asarray(np.maximum((values - self.dark) / self.gain, -_ANSCOMBE_SHIFT))

    def stabilise(self, values: Array) -> Array:
        """Apply the Anscombe transform, after which the noise's variance is about 1 everywhere."""
        return np.asarray(2 * np.sqrt(self.to_counts(values) + _ANSCOMBE_SHIFT))

    def stabilised_sigma(self, means: Array) -> Array:
        """Return the noise's standard deviation after `stabilise`, given the values' local `means`.

        It is 1, except that it is lower where the mean is only a few photons.
        """
        sigma = np.interp(self.to_counts(means), _RATES, _ANSCOMBE_VARIANCES**0.5)
        return np.asarray(np.maximum(sigma, _MIN_STABILISED_SIGMA), np.float32)

    def unbiased_inverse(self, stabilised: Array) -> Array:
        """Return the true values whose noisy samples, after `stabilise`, have these means."""
        # The table has how far (mean / 2)^2 lies above the true count, for each transformed mean.
        bias = np.interp(stabilised, _ANSCOMBE_MEANS, _ANSCOMBE_MEANS**2 / 4 - _RATES)
        return np.asarray(np.maximum(stabilised**2 / 4 - bias, 0) * self.gain + self.dark)


def _bin_by_brightness(channels: list[BlockSpectra], selected: Array) -> Array:
    """Bin the `selected` blocks of all channels by brightness, and summarise each bin in a row.

    The four columns describe the smoother half of a bin's blocks: their number, their mean value,
    their border power and their corner power, which estimates the noise's variance. The corner is
    the highest 4x4 frequencies of a block's DCT, and the border is the frequencies next to it.
    """
    means = np.concatenate([channel.corner_means[selected] for channel in channels])
    border = np.concatenate([channel.border_power[selected] for channel in channels])
    corner = np.concatenate([channel.corner_power[selected] for channel in channels])
    roughness = np.concatenate(
        [channel.mean_power(_SMOOTHNESS_RINGS)[selected] for channel in channels]
    )
    order = np.argsort(means, kind="stable")
    # Quantiles resolve the common brightnesses, and even steps the rare ones.
    quantiles = np.quantile(means, np.linspace(0, 1, _BIN_COUNT // 2 + 1))
    even_steps = np.linspace(means.min(), means.max(), _BIN_COUNT)
    ends = np.unique(np.searchsorted(means[order], np.concatenate([quantiles, even_steps])))
    rows = []
    start = 0
    for end in [*ends.tolist(), len(order)]:
        if end - start < _MIN_BIN_SIZE:  # it joins the next bin
            continue
        members = order[start:end]
        start = end
        # White noise's frequencies are independent, so this choice does not bias the high ones.
        smooth = members[np.argsort(roughness[members], kind="stable")[: len(members) // 2]]
        rows.append(
            [len(smooth), means[smooth].mean(), border[smooth].mean(), corner[smooth].mean()]
        )
    return np.array(rows).reshape(-1, 4)


def _variance_grows(variances: Array, tolerances: Array) -> bool:
    """Return whether the bins' `variances` differ by more than their `tolerances` explain.

    Each tolerance is the factor, above 1, by which that bin of brightness may be off by chance.
    """
    growths = np.sort(variances / tolerances) / variances.min()
    # Texture can raise a bin or two, so slight growth must show in two.
    return bool(growths[-2] >= _MIN_GROWTH or growths[-1] >= 2 * _MIN_GROWTH)


def _fit_line(means: Array, variances: Array, tolerances: Array) -> tuple[float, float]:
    """Return the slope and intercept of `variances` against `means`, by weighted least squares.

    Each variance may be off by its factor in `tolerances`, so it is relative errors that count.
    """
    weights = 1 / (variances * np.log(tolerances))
    design = np.transpose([means * weights, weights])
    slope, intercept = np.linalg.lstsq(design, variances * weights)[0]
    return slope, intercept


def _fit_model(bins: Array, black: float) -> PoissonGaussianNoise | None:
    """Fit the model to the rows of `_bin_by_brightness`, or return None if they do not follow it.

    A row is one bin of brightness: its number of blocks, their mean, and their power at high
    frequencies (the border) and at the highest (the corner), which is the noise's variance. `black`
    is the value of a pixel of zero, which is the first guess at the dark level.
    """
    all_variances = bins[:, -1]
    is_blank = all_variances <= _BLANK_VARIANCE * all_variances.max(initial=0)
    bins = bins[~is_blank]
    _, _, border, corner = bins.T
    # White noise is as strong in the border as in the corner. Texture raises the border.
    is_usable = border > _MIN_BORDER_RATIO * corner
    is_usable &= border < _MAX_TEXTURED_BORDER_RATIO * corner
    is_white = is_usable & (border < _MAX_WHITE_BORDER_RATIO * corner)
    if is_white.sum() < 2 or is_usable.mean() < _MIN_SHARE_USABLE:
        return None
    block_counts, means, _, variances = bins[is_usable].T
    standard_errors = np.sqrt(2 / (CORNER_SIZE * block_counts))
    tolerances = np.maximum(_MIN_TOLERANCE, 1 + _STANDARD_ERRORS * standard_errors)
    grows = _variance_grows(variances, tolerances)
    # Spots on a background of no photons at all may fill only two bins.
    are_spots = is_blank.any() and np.ptp(means) > means.min() - black
    if not (grows or are_spots) or np.ptp(means) == 0:
        return None

    # Plain counts come first, since a few bright blocks say little about an offset.
    dark_levels = [black]
    slope, intercept = _fit_line(means, variances, tolerances)
    if grows and slope > 0:
        dark_levels.append(float(-intercept / slope))
    for dark in dark_levels:
        bin_gains = variances / np.maximum(means - dark, 1e-30)
        gain = float(np.quantile(bin_gains, _GAIN_QUANTILE))
        # The variance of a bin with few photons in all scatters more, so it gets more tolerance.
        photons = block_counts * BLOCK_SIDE**2 * variances / gain**2
        counting = np.minimum(_COUNTING_STANDARD_ERRORS / photons**0.5, _MAX_COUNTING_TOLERANCE)
        log_tolerances = np.hypot(np.log(tolerances), counting)
        on_line = np.abs(np.log(bin_gains / gain)) < log_tolerances
        # A line that holds over a wide range of variances is no chance, so fewer bins need be on
        # it.
        is_wide = variances[on_line].max(initial=0) > _WIDE_GROWTH * variances.min()
        is_convincing = is_wide and is_white.mean() > _MIN_SHARE_IF_WIDE
        if on_line.mean() >= (_MIN_SHARE_IF_WIDE if is_convincing else _MIN_SHARE_ON_LINE):
            return PoissonGaussianNoise(gain, dark)
    return None


def estimate_poisson_gaussian(
    channels: list[BlockSpectra], usable: Array, has_black: Array, black: float
) -> PoissonGaussianNoise | None:
    """Estimate Poisson-Gaussian noise, or return None if the variance does not follow the signal.

    `channels` are the spectra of gray, or of red, green and blue. The masks (rows, columns) mark
    the blocks that can show noise, and those with a pixel of zero, whose scaled value is `black`.
    """
    if not usable.any():
        return None
    noise = _fit_model(_bin_by_brightness(channels, usable), black)
    are_plain_counts = noise is not None and noise.dark == black
    if are_plain_counts or not has_black.any():
        return noise
    # Plain counts may well be zero, but any other noise is clipped there.
    unclipped = usable & ~has_black
    if not unclipped.any():
        return None
    return _fit_model(_bin_by_brightness(channels, unclipped), black)
