"""Models the noise of `frames` (T, H, W), which differs by frame, by pixel and with the light."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy.ndimage import binary_opening, gaussian_filter

from svdimg._shared.arrays import Array, evenly
from svdimg.image.noise.block_dct import block_spectra, split_blocks_off_grid
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise, estimate_poisson_gaussian
from svdimg.image.noise.white import estimate_white_noise

Box: TypeAlias = tuple[slice, slice]  # some rows and columns of a frame

_TINY = 1e-300
_FRAMES_FOR_UNBLURRED_FACTORS = 60  # with fewer, a pixel's factor needs its neighbours' help
_BLUR_AT_ONE_FRAME = 3.2  # pixels
_MIN_PIXEL_FACTOR = 0.01
_MIN_RELATIVE_LIGHT = 0.5
_MIN_COUNT = 1e-6

_PIXELS_FOR_PHOTONS = 2**19
_FRAMES_FOR_TEXTURE = 3
# Frames that vary less than this, in variances of their noise, have no texture that moves.
_MAX_STILL_VARIANCE = 2
# If single frames show less than this share of the noise, the rest was texture.
_MIN_SHARE_IN_SINGLE_FRAMES = 0.75


def _mean_counts(frames: Array, photons: PoissonGaussianNoise) -> Array:
    """Return the mean number of `photons` (T) in a pixel of each of `frames`. It is never 0."""
    counts = np.maximum(photons.to_counts(frames), 0)
    return np.asarray(counts.mean(axis=(1, 2), dtype=np.float64) + _MIN_COUNT)


@dataclass(frozen=True, eq=False)
class StackNoise:
    """White noise whose standard deviation is a frame's level times a pixel's factor.

    Photon noise also rises wherever the light does, for as long as it does.
    """

    frame_sigmas: Array  # (T)
    pixel_factors: Array  # (H, W), with a mean square of 1
    masked: Array  # (H, W): the pixels that have no noise at all
    photons: PoissonGaussianNoise | None = None
    frame_counts: Array | None = None  # (T): each frame's mean count, given with `photons`

    @property
    def sigma(self) -> float:
        """Return the standard deviation over all values that are not masked."""
        variance = np.mean(self.frame_sigmas**2)
        if self.masked.any():
            variance *= np.mean(self.pixel_factors[~self.masked] ** 2)
        return float(np.sqrt(variance))

    @property
    def frame_weights(self) -> Array:
        """Return the weights (T), which sum to 1, of the least noisy mean of the frames."""
        precisions = (self.frame_sigmas.min() / self.frame_sigmas) ** 2
        return np.asarray(precisions / precisions.sum(), np.float32)

    def sigma_in_box(self, frames: Array, box: Box) -> Array:
        """Return the standard deviation (T, h, w) of each value in one `box` of `frames`."""
        levels = self.frame_sigmas
        if self.photons is not None and self.frame_counts is not None:
            # The levels follow the whole frame's light already, so only the box's share counts.
            shares = _mean_counts(frames[:, *box], self.photons) / self.frame_counts
            levels = levels * np.sqrt(np.maximum(shares / shares.mean(), _MIN_RELATIVE_LIGHT))
        return np.asarray(levels[:, None, None] * self.pixel_factors[box])


def masked_pixels(frames: Array) -> Array:
    """Return the pixels (H, W) that are the same in all `frames`, being masked or saturated."""
    is_constant = np.ptp(frames, axis=0) == 0
    # A pixel or two may be constant by chance, but not a whole square of them.
    is_constant &= binary_opening(is_constant, np.ones((3, 3), bool), border_value=1)
    # Noise makes most other pixels differ between any two frames. If it does not, the counts are
    # sparse, and a constant pixel is only one that caught no photon.
    changed_count = np.count_nonzero(frames[0] != frames[-1])
    return np.asarray(is_constant & (changed_count > np.count_nonzero(~is_constant) / 2))


def _factors_from_variances(variances: Array, frame_count: int) -> Array:
    """Return the factors (H, W) for the pixels' relative `variances`, from so many frames."""
    if frame_count < _FRAMES_FOR_UNBLURRED_FACTORS:
        variances = gaussian_filter(variances, _BLUR_AT_ONE_FRAME / math.sqrt(frame_count))
    factors = np.sqrt(variances / (variances.mean() + _TINY))
    return np.asarray(np.maximum(factors, _MIN_PIXEL_FACTOR))


def _photon_model(frames: Array, masked: Array, black: float) -> PoissonGaussianNoise | None:
    """Return the line that the noise's variance follows with the light, or None if there is none.

    It is fitted as for one image, but on the differences of successive frames, which lack the
    scene's texture. The `masked` pixels are left out. `black` is the value of a pixel of zero.
    """
    pair_count = max(_PIXELS_FOR_PHOTONS // frames[0].size, 1)
    firsts = np.array(evenly(len(frames) - 1, pair_count))
    earlier = frames[firsts].reshape(-1, frames.shape[2])
    later = frames[firsts + 1].reshape(-1, frames.shape[2])
    brightness = block_spectra((earlier + later) / 2).corner_means
    spectra = replace(block_spectra((earlier - later) / math.sqrt(2)), corner_means=brightness)
    has_black = np.asarray(split_blocks_off_grid(earlier == black).any(axis=2))
    is_masked = split_blocks_off_grid(np.tile(masked, (len(firsts), 1))).any(axis=2)
    return estimate_poisson_gaussian([spectra], np.asarray(~is_masked), has_black, black)


def _share_in_single_frames(frames: Array, noise: StackNoise) -> float:
    """Return the share of `noise` that is real, as far as a few of the `frames` can tell.

    Texture that moves cannot be predicted from the other frames, and passes for noise. Within one
    frame it shows as texture, since it leaves some patches quiet.
    """
    weights = noise.frame_weights
    mean = np.tensordot(weights, frames, 1)
    shares = []
    for number in evenly(len(frames), _FRAMES_FOR_TEXTURE):
        # The mean holds a part of this frame's noise, which the difference therefore lacks.
        level = noise.frame_sigmas[number] * math.sqrt(max(1 - weights[number], _TINY))
        whitened = (frames[number] - mean) / (level * noise.pixel_factors)
        whitened[noise.masked] = 0
        if whitened.var() < _MAX_STILL_VARIANCE:
            shares.append(1.0)
        else:
            shares.append(estimate_white_noise(whitened, noise.masked, noise.masked).sigma)
    share = float(np.median(shares))
    return share if share < _MIN_SHARE_IN_SINGLE_FRAMES else 1


def estimate_stack_noise(
    frames: Array, levels: Array, pixel_variances: Array, black: float
) -> StackNoise:
    """Return the noise of two or more `frames`, given what `noise_across_frames` measured.

    Their `levels` must be positive. `black` is the value of a pixel of zero.
    """
    noise = StackNoise(
        levels, _factors_from_variances(pixel_variances, len(frames)), masked_pixels(frames)
    )
    photons = _photon_model(frames, noise.masked, black)
    if photons is not None:
        light = np.concatenate([_mean_counts(frame[None], photons) for frame in frames])
        return replace(noise, photons=photons, frame_counts=light)
    return replace(noise, frame_sigmas=levels * _share_in_single_frames(frames, noise))
