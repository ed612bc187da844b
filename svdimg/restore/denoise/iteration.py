"""Removes white noise at one scale, by iterating block matching and singular value shrinkage.

Each iteration filters a partly denoised image, with the best estimate so far as its pilot, and then
adds back a falling share of what it removed. The noise that is left is estimated anew each time.
This is the iterative regularisation of WNNM (Gu et al., 2014).

Planes (C, H, W) are luminance and then chrominance. `sigma` (H, W) is the noise's standard
deviation at each pixel, which is near 1.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array
from svdimg.restore.block_matching import Matching, PatchGroups, filter_groups
from svdimg.restore.shrinkage import shrink_singular_values

# Matching picks patches whose noise agrees in luminance, and so hides some of that noise.
# Chrominance plays no part in it, and has this many times as much.
_CHROMA_SIGMA_FACTOR = 1.18
# The share of the noise that is put back after an iteration falls evenly from this to 0.
_INITIAL_NOISE_SHARE = 0.7
_MIN_SHARE_REMOVED = 0.01  # by one iteration
_RESIDUAL_WINDOW = 15  # pixels a side, over which the noise that was removed is measured
# Detail is what a box blur of this side removes. Its power is averaged over a window, which is
# shifted so as to centre on the patch that starts at a pixel.
_DETAIL_BLUR = 5
_DETAIL_WINDOW = 11
_DETAIL_WINDOW_ORIGIN = -3


@dataclass(frozen=True)
class Schedule:
    """How much work is spent on one scale."""

    iterations: tuple[Matching, ...]
    dct_threshold: float = 3.2  # for the pilot estimate, in standard deviations
    # Where the pilot's fine detail has less than this share of the noise's variance, it stands.
    min_detail: float = 0.01
    filters_chroma: bool = False  # whether groups refine chrominance at full size too


def _iterations(*settings: tuple[int, int, int], search_radius: int) -> tuple[Matching, ...]:
    """Return a `Matching` for each (patch side, group size, stride) in `settings`."""
    return tuple(Matching(*setting, search_radius=search_radius) for setting in settings)


# From the cheapest to the best. The settings are empirical.
QUICK = Schedule(_iterations((6, 32, 5), search_radius=12), dct_threshold=2.8)
COARSE = Schedule(_iterations((7, 32, 6), (5, 40, 5), search_radius=14))
LIGHT = Schedule(_iterations((8, 32, 7), (7, 32, 6), (5, 40, 5), search_radius=14))
FULL = Schedule(
    _iterations((7, 24, 7), (8, 40, 7), (6, 60, 6), (7, 32, 6), (4, 40, 4), search_radius=17),
    dct_threshold=2.7,
    min_detail=0.004,
    filters_chroma=True,
)
THOROUGH = Schedule(
    _iterations(
        (7, 24, 4),
        (9, 60, 4),
        (8, 40, 3),
        (6, 60, 3),
        (7, 32, 3),
        (5, 40, 2),
        (4, 40, 2),
        search_radius=24,
    ),
    dct_threshold=2.7,
    min_detail=0.001,
    filters_chroma=True,
)


def _shrink_groups(noisy: Array, pilot: Array, sigma: Array, groups: PatchGroups) -> Array:
    """Gather the `groups` of `noisy`, and denoise their luminance and their chrominance apart.

    `noisy` and `pilot`, a cleaner estimate of it, are (C, H, W) with luminance first. `sigma`
    (H, W) is the noise's standard deviation. The result is (groups, patches, C, pixels).
    """
    patches = groups.gather(noisy)
    pilots = groups.gather(pilot)
    group_sigma = groups.sample(sigma).mean(axis=1)
    luma = np.s_[:, :, :1]
    patches[luma] = shrink_singular_values(patches[luma], group_sigma, pilots[luma])
    if len(noisy) > 1:
        chroma = np.s_[:, :, 1:]
        # Patches were matched on luminance, which hides some of its noise, but none of this.
        chroma_sigma = _CHROMA_SIGMA_FACTOR * group_sigma
        patches[chroma] = shrink_singular_values(patches[chroma], chroma_sigma, pilots[chroma])
    return patches


def _local_rms_difference(first: Array, second: Array) -> Array:
    """Return the RMS difference (H, W) of two images (C, H, W), in a window about each pixel."""
    squares = sum((one - other) ** 2 for one, other in zip(first, second, strict=True)) / len(first)
    # The filter's running sums may round to just below zero.
    return np.asarray(np.sqrt(np.abs(uniform_filter(squares, _RESIDUAL_WINDOW))))


def _has_detail(pilot: Array, sigma: Array, min_detail: float) -> Array:
    """Return a mask (H, W) of the patch positions at which `pilot` has detail worth a group.

    `pilot` (C, H, W) is an estimate of the clean image. Its local high-pass power must reach the
    share `min_detail` of the variance of the noise, whose standard deviation is `sigma` (H, W).
    """
    detail = sum((plane - uniform_filter(plane, _DETAIL_BLUR)) ** 2 for plane in pilot)
    detail = uniform_filter(detail, _DETAIL_WINDOW, origin=_DETAIL_WINDOW_ORIGIN)
    return np.asarray(detail >= min_detail * sigma**2)


def refine_in_place(estimate: Array, noisy: Array, sigma: Array, schedule: Schedule) -> None:
    """Improve an `estimate` of the clean `noisy` (C, H, W) in place, wherever it has detail.

    `sigma` (H, W) is the noise's standard deviation. Each pass denoises groups of similar patches,
    and then puts back a falling share of the noise for the next pass to work on.
    """
    partly_denoised = noisy.copy()
    noise_share = np.ones_like(sigma)  # of `sigma`, that is still in `partly_denoised`
    has_detail = _has_detail(estimate, sigma, schedule.min_detail)
    guide = estimate[0]  # the luminance on which patches are matched
    for number, matching in enumerate(schedule.iterations, 1):
        next_share = _INITIAL_NOISE_SHARE * (1 - number / len(schedule.iterations))
        if number > 1:
            guide = partly_denoised[0]
            noise_share = 1 - _local_rms_difference(noisy, partly_denoised) / sigma
            # Every pass must remove something, so more noise is assumed than it is to leave.
            np.maximum(noise_share, next_share + _MIN_SHARE_REMOVED, out=noise_share)
        totals, weights = filter_groups(
            partial(_shrink_groups, partly_denoised, estimate, noise_share * sigma),
            guide,
            matching,
            channels=len(noisy),
            grid_shift=number,
            reference_mask=has_detail,
            stage=f"pass {number}",
        )
        np.divide(totals, weights, out=estimate, where=weights > 0)
        # Scale the residual about the new estimate, so that `next_share` of the noise is left.
        partly_denoised -= estimate
        partly_denoised *= next_share / noise_share
        partly_denoised += estimate
