"""Removes white noise at full, half and quarter size, and merges the results.

A patch cannot see noise that is coarser than itself. So the low frequencies are taken from the
same denoiser at half the size, in a DCT pyramid (Facciolo, Pierazzo and Morel, 2017). At each
scale, DCT thresholding gives a pilot estimate, and patch groups refine it.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg.restore.block_matching import MIN_SIDE
from svdimg.restore.denoise.dct_threshold import threshold_dct
from svdimg.restore.denoise.frequency import halve, replace_low_frequencies
from svdimg.restore.denoise.iteration import (
    COARSE,
    FULL,
    LIGHT,
    QUICK,
    THOROUGH,
    Schedule,
    refine_in_place,
)

# A larger picture has less detail in each pixel, so further iterations gain little for their time.
MAX_PIXELS_FOR_FULL = 1_500_000
# The frequencies over which the result at half the size fades out. More of it goes into the pilot
# than into the refined estimate, which is the better one.
_PILOT_FADE = (0.5, 1.0)
_REFINED_FADE = (0.0, 0.3)


def choose_schedules(
    shape: tuple[int, ...], effort: Effort, is_correlated: bool
) -> tuple[Schedule, ...]:
    """Return the schedules for full, half and quarter size, for planes of `shape` (C, H, W).

    Noise that `is_correlated` is weak at the finest scale, and needs less work there.
    """
    channels, height, width = shape
    if effort == "high":
        return THOROUGH, FULL, QUICK
    if not is_correlated and height * width <= MAX_PIXELS_FOR_FULL:
        return FULL, QUICK, QUICK
    # `LIGHT` leaves chrominance to the half size, which then needs more work.
    return LIGHT, (QUICK if channels == 1 else COARSE), QUICK


def denoise_multiscale(
    noisy: Array, sigma: Array, schedules: tuple[Schedule, ...], scale: int = 0
) -> Array:
    """Remove white noise of standard deviation `sigma` (H, W) from opponent planes (C, H, W).

    `schedules` has an entry for each scale, finest first, and `noisy` is at index `scale`. Scales
    that would be too small for block matching are left out. Opponent planes are luminance and then
    any chrominance.
    """
    schedule = schedules[scale]
    estimate = np.array([threshold_dct(plane, schedule.dct_threshold * sigma) for plane in noisy])
    if scale == len(schedules) - 1 or min(noisy.shape[1:]) < 2 * MIN_SIDE:
        refine_in_place(estimate, noisy, sigma, schedule)
        return estimate

    half = halve(noisy)
    # This way of halving leaves white noise as strong as it was, so `sigma` is only subsampled.
    half_sigma = sigma[: 2 * half.shape[1] : 2, : 2 * half.shape[2] : 2]
    coarse = denoise_multiscale(half, half_sigma, schedules, scale + 1)
    for plane, coarse_plane in zip(estimate, coarse, strict=True):
        replace_low_frequencies(plane, coarse_plane, _PILOT_FADE)
    # At full size, a cheap schedule refines only the luminance.
    refined = slice(None) if scale > 0 or schedule.filters_chroma else slice(1)
    refine_in_place(estimate[refined], noisy[refined], sigma, schedule)
    for plane, coarse_plane in zip(estimate[refined], coarse[refined], strict=True):
        replace_low_frequencies(plane, coarse_plane, _REFINED_FADE)
    return estimate
