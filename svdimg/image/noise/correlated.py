"""Estimates the power spectrum of spatially correlated noise, such as a camera's.

Demosaicing, smoothing and JPEG spread a sensor's noise over neighbouring pixels, so its strength
depends on frequency, and also on brightness. As in the Noise Clinic (Lebrun, Colom and Morel,
2015), both are read from the quietest 8x8 blocks, which hold little but noise. Fine texture can
pass for such noise, so the estimate is scaled down where those blocks are unlike each other.

A spectrum here is (planes, 9): a standard deviation for each opponent plane, and for each of the
frequency rings that `block_dct` describes. The constants are empirical.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array
from svdimg.image.noise.block_dct import RING_COUNT, RING_SIZES, BlockSpectra

_TINY = 1e-9  # keeps logarithms and ratios finite
_MIN_BLOCKS = 36
# The quiet blocks are this share of all: those whose neighbours have least power in these rings.
_QUIET_SHARE = 0.25
_ACTIVITY_RINGS = slice(2, 6)
_NEIGHBOURHOOD = 5  # blocks a side

# At the highest frequencies a picture has little. There, noise is white if it falls by no more than
# this factor from ring 6 to ring 8, or if its chrominance has this share of its luminance's level.
_MAX_WHITE_FALL = 1.25
_MIN_WHITE_CHROMA = 0.6

# The variation with brightness is measured in bins of blocks.
_MAX_BINS = 8
_MIN_BIN_SIZE = 100
# A bin that holds only texture would take the level beyond these factors.
_BRIGHTNESS_FACTOR_RANGE = (0.8, 1.2)

# Noise makes the quiet blocks alike, from region to region and from one to the next, and texture
# does not. Over these ranges of spread in log power, the verdict goes from noise to texture.
_REGIONAL_SPREAD_RANGE = (0.6, 0.95)
_LOCAL_SPREAD_RANGE = (0.42, 0.56)
_QUIETEST_SHARE = 0.03  # the regional spread runs from this quantile to the last quiet block
# The RMS change that denoising may make at either verdict, on the 0-255 scale.
_MAX_CHANGE_IF_NOISE = 16
_MAX_CHANGE_IF_TEXTURE = 1.5
# The estimate is lowered in steps until it keeps to that, as judged on a sample of blocks.
_ATTENUATION_STEP = 0.95
_MAX_ATTENUATION_STEPS = 60
_SAMPLED_BLOCKS = 4000
# Texture has little colour, so the noise in chrominance is trusted. Ring 2 of luminance is kept
# between these multiples of ring 1 of chrominance.
_MIN_LUMA_TO_CHROMA = 0.75
_MAX_LUMA_TO_CHROMA = 2

# JPEG's quantisation error is nothing in quiet blocks. Elsewhere it is best removed as noise of
# this many times the root of the quantisation step, and in chrominance by these further factors.
_JPEG_NOISE_FACTOR = 2.9
_JPEG_CHROMA_BY_RING = (1.7, 1.7, 1, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8)
_JPEG_OVERSTATEMENT = 3  # the true error is about a third of that


@dataclass(frozen=True)
class _SpectrumCorrection:
    """How one plane's measured spectrum is corrected. Limits are multiples of its ring 2."""

    max_ring_1: float  # which is mostly picture
    min_other_rings: float  # which JPEG empties
    # The quietest blocks understate the noise, and coarse noise passes for picture more easily
    # than fine noise does.
    boost: float


_LUMA_CORRECTION = _SpectrumCorrection(max_ring_1=1.2, min_other_rings=0.6, boost=1.15)
_CHROMA_CORRECTION = _SpectrumCorrection(max_ring_1=2.0, min_other_rings=0.4, boost=1.5)
_MIN_CHROMA_REFERENCE = 0.1  # ring 2 of chrominance counts as at least this share of luminance's


@dataclass(frozen=True, eq=False)
class CorrelatedNoise:
    """Noise whose strength depends on spatial frequency and on brightness."""

    spectrum: Array  # (planes, 9): the standard deviation in each ring
    bin_brightnesses: list[float]  # rising values of luminance
    bin_factors: Array  # by which the noise is multiplied at each of those
    jpeg_sigma: float = 0  # the standard deviation at which JPEG's quantisation error is removed

    @property
    def sigma(self) -> float:
        """Return the standard deviation in one pixel, over all planes, with JPEG's error."""
        # A pixel's variance is the mean over all 64 DCT frequencies, so a ring counts by its size.
        variance = np.mean(self.spectrum**2 @ RING_SIZES) / RING_SIZES.sum()
        return float(np.sqrt(variance + (self.jpeg_sigma / _JPEG_OVERSTATEMENT) ** 2))

    def relative_sigma(self, luminance: Array) -> Array:
        """Return the factor, near 1, by which the noise is multiplied at each `luminance`."""
        return np.asarray(np.interp(luminance, self.bin_brightnesses, self.bin_factors))

    def spectrum_to_remove(self) -> Array:
        """Return the spectrum (planes, 9) that a denoiser should assume.

        It is the measured one, corrected for the biases of measuring, plus JPEG's error.
        """
        corrected = np.empty_like(self.spectrum)
        for plane, measured in enumerate(self.spectrum):
            correction = _LUMA_CORRECTION if plane == 0 else _CHROMA_CORRECTION
            # Rings run from low frequencies to high. Ring 2 is trusted: those below it are mostly
            # picture, and JPEG empties those above. So it sets the limits of the others.
            reference = max(measured[2], _MIN_CHROMA_REFERENCE * self.spectrum[0, 2], _TINY)
            rings = np.maximum(measured, correction.min_other_rings * reference)
            rings[:2] = np.clip(measured[1], reference, correction.max_ring_1 * reference)
            corrected[plane] = rings * correction.boost
        jpeg_spectrum = np.full_like(corrected, self.jpeg_sigma)
        jpeg_spectrum[1:] *= _JPEG_CHROMA_BY_RING
        return np.asarray(np.hypot(corrected, jpeg_spectrum))


def _mean_of_neighbours(values: Array, usable: Array) -> Array:
    """Return the mean of `values` (rows, columns) over the `usable` blocks around each block.

    A block's own value is left out, so choosing blocks by this mean does not bias their values.
    """
    area = _NEIGHBOURHOOD**2
    values = values * usable
    totals = area * uniform_filter(values, _NEIGHBOURHOOD) - values
    counts = area * uniform_filter(usable.astype(np.float64), _NEIGHBOURHOOD) - 1
    return np.asarray(totals / np.maximum(counts, 0.5))  # a block may have no usable neighbour


def _is_white(spectrum: Array) -> bool:
    """Return whether the highest rings of `spectrum` (planes, 9) look like white noise.

    It has the noise's standard deviation from the lowest frequency to the highest, for luminance
    and then any chrominance. White noise hardly falls towards the highest, or is about as strong
    there in chrominance as in luminance. A camera's processing weakens both.
    """
    luma = spectrum[0]
    if luma[6] <= _MAX_WHITE_FALL * luma[8]:
        return True
    chroma = spectrum[1:]
    return len(chroma) > 0 and bool(chroma[:, 8].min() >= _MIN_WHITE_CHROMA * luma[8])


def _fit_brightness_curve(means: Array, activity: Array) -> tuple[list[float], Array]:
    """Bin blocks by their `means`, and return each bin's brightness and its relative noise level.

    `activity` is the log power around each block. A bin's level is that of its quiet blocks.
    """
    bin_count = np.clip(len(means) // _MIN_BIN_SIZE, 1, _MAX_BINS)
    bins = np.array_split(np.argsort(means, kind="stable"), bin_count)
    median_of_quiet = _QUIET_SHARE / 2
    log_powers = np.array([np.quantile(activity[members], median_of_quiet) for members in bins])
    # Halving the logarithm turns a ratio of powers into one of standard deviations.
    factors = np.exp((log_powers - np.quantile(activity, median_of_quiet)) / 2)
    brightnesses = [float(np.median(means[members])) for members in bins]
    return brightnesses, factors.clip(*_BRIGHTNESS_FACTOR_RANGE)


def _texture_score(log_power: Array, activity: Array, quiet: Array) -> float:
    """Return 0 if the `quiet` blocks are as alike as noise makes them, and up to 1 for texture.

    Each array has an entry for each block: its own log power, its neighbours' mean, and a mask.
    """
    regional_spread = np.ptp(np.quantile(activity, [_QUIETEST_SHARE, _QUIET_SHARE]))
    # Half the distance between these quantiles is a robust standard deviation.
    local_spread = np.ptp(np.quantile((log_power - activity)[quiet], [0.16, 0.84])) / 2
    regional_score: float = np.interp(regional_spread, _REGIONAL_SPREAD_RANGE, (0, 1))
    local_score: float = np.interp(local_spread, _LOCAL_SPREAD_RANGE, (0, 1))
    return max(regional_score, local_score)


def _attenuation(noise: CorrelatedNoise, planes: list[BlockSpectra], max_change: float) -> Array:
    """Return the factors (planes, 1), up to 1, that scale `noise` down until removing it is safe.

    It is safe when a Wiener filter for it would change each plane by an RMS of `max_change` or
    less.
    """
    stride = (planes[0].means.size // _SAMPLED_BLOCKS) | 1  # odd, to vary the columns sampled
    # `power` and `noise_power` are (planes, sampled blocks, rings of frequency).
    power = np.array([plane.ring_power.reshape(-1, RING_COUNT)[::stride] for plane in planes])
    relative_sigma = noise.relative_sigma(planes[0].means.ravel()[::stride])
    noise_power = (noise.spectrum_to_remove()[:, None] * relative_sigma[:, None]) ** 2
    factors = np.ones((len(planes), 1))
    for _ in range(_MAX_ATTENUATION_STEPS):
        share_removed = np.minimum(factors[..., None] ** 2 * noise_power / (power + _TINY), 1)
        power_removed = power * share_removed**2
        changes = np.sqrt(np.mean(power_removed @ RING_SIZES, axis=1) / RING_SIZES.sum())
        factors[changes > max_change] *= _ATTENUATION_STEP
    return factors


def estimate_correlated_noise(
    planes: list[BlockSpectra], usable: Array, jpeg_step: float, gray_level: float
) -> CorrelatedNoise | None:
    """Estimate correlated noise, or return None if the noise is white or the blocks are too few.

    `planes` are the spectra of the 8x8 blocks of luminance and any chrominance, and `usable`
    (rows, columns) marks the blocks that can show noise. `jpeg_step` is the quantisation step, or
    0. `gray_level` is one 255th of the picture's range, in the planes' units.
    """
    if usable.sum() < _MIN_BLOCKS:
        return None
    luma = planes[0]
    log_power = np.log(luma.mean_power(_ACTIVITY_RINGS) + _TINY)
    # The blocks in the calmest surroundings hold little but noise, so they give its spectrum.
    activity = _mean_of_neighbours(log_power, usable)[usable]
    quiet = activity <= np.quantile(activity, _QUIET_SHARE)
    spectrum = np.sqrt([np.median(plane.ring_power[usable][quiet], axis=0) for plane in planes])
    # The factor is for the luminance plane of RGB, which is root 3 times as large as gray.
    jpeg_sigma = _JPEG_NOISE_FACTOR * (jpeg_step * len(planes) / 3) ** 0.5
    # White noise is left to another estimator, unless JPEG's error is the stronger.
    if _is_white(spectrum) and spectrum[0, -1] >= jpeg_sigma:
        return None

    noise = CorrelatedNoise(spectrum, *_fit_brightness_curve(luma.means[usable], activity))
    # The more the quiet blocks look like texture, the less denoising may change the picture.
    texture = _texture_score(log_power[usable], activity, quiet)
    max_change = (
        gray_level * _MAX_CHANGE_IF_NOISE ** (1 - texture) * _MAX_CHANGE_IF_TEXTURE**texture
    )
    factors = _attenuation(noise, planes, max_change)
    if len(planes) > 1:  # chrominance is trusted, and limits how far luminance is attenuated
        chroma_to_luma = spectrum[1:, 1].min() / (spectrum[0, 2] + _TINY)
        lowest = min(_MIN_LUMA_TO_CHROMA * chroma_to_luma, 1)
        factors[0] = np.clip(factors[0], lowest, _MAX_LUMA_TO_CHROMA * chroma_to_luma)
        factors[1:] = 1
    return replace(noise, spectrum=factors * spectrum, jpeg_sigma=jpeg_sigma)
