"""Turns a quality from 1 to 100 into a quantisation step, without a trial encoding.

In the flat style that is a fixed curve. In the perceptual style, one quality should have about one
look on every photo. A small fitted network predicts SSIMULACRA2's distortion at a reference step,
from a sample of patches. That gives the step at which the photo would score 80, and the quality
scales that step.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.patch.adaptation import BAND_GROUPS
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.style import MAX_PLANES
from svdimg.codec.patch.tables import load_table
from svdimg.codec.patch.transform import BANDS, DC_GAIN, DIAGONAL_BOUNDS, PATCH_SIDE

# Steps by quality. At 75 the flat style has the mean SSIM of JPEG at 85 on photos.
_FLAT_STEPS: dict[int, float] = {1: 200, 10: 95, 30: 50, 50: 36, 75: 19.5, 90: 8.5, 100: 1.5}
# These are relative to the step that scores 80. Quality 75 has the mean score of JPEG at 85.
_PERCEPTUAL_STEPS = {1: 11, 10: 5.2, 30: 2.7, 50: 1.85, 75: 0.97, 90: 0.45, 100: 0.08}
REFERENCE_STEP = 15  # at which the network predicts the distortion
_STEP_LIMITS = (9, 26)  # on the step that is predicted to score 80
# The log of SSIMULACRA2's distortion rises by this much with that of the step.
_DISTORTION_SLOPE = 0.95
# A picture whose brightest part is below this will be brightened one day, and its errors with it.
# So its step shrinks with its brightness to this power, down to a limit.
_DARK_BRIGHTNESS = 110
_DARK_POWER = 0.3
_MIN_BRIGHTNESS = 16
_WHITE = 255
_SAMPLED_PATCHES = 2000
# The score hardly sees faint small things. As their share of the patches rises between these two,
# the step that scores 80 gives way to one that can draw them: a share of it, within limits.
_SMALL_THING_SHARES = (0.007, 0.025)
_SMALL_THING_STEP_SHARE = 0.72
_SMALL_THING_STEP_LIMITS = (8.3, 11)


def _dc_contrast(dc: Array, rows: Array, columns: Array, distance: int) -> Array:
    """Return how much the DC image `dc` differs around each of the patches `(rows, columns)`.

    That is the sum of the squared differences from the four patches `distance` away.
    """
    height, width = dc.shape
    contrast = np.zeros(len(rows), np.float32)
    for down, along in ((-distance, 0), (distance, 0), (0, -distance), (0, distance)):
        neighbours = dc[(rows + down).clip(0, height - 1), (columns + along).clip(0, width - 1)]
        contrast += (neighbours - dc[rows, columns]) ** 2
    return contrast


def sampled_features(analysis: Analysis) -> Array:
    """Return the network's inputs (13, patches) for a random sample of fine patches.

    Twelve are the logarithms of energies within a patch and around it, and the last is its
    brightness. The constants centre them near zero.
    """
    plane_count, _, height, width = analysis.fine.shape
    sample = np.random.default_rng(0).integers(height * width, size=_SAMPLED_PATCHES)
    rows, columns = np.divmod(np.sort(sample), width)
    luma_dc = analysis.fine[0, 0]

    # For gray, the rows of the chroma planes stay zero.
    energies = np.zeros((12, _SAMPLED_PATCHES), np.float32)
    luma, coarse, chroma, contrast = np.split(
        energies, np.cumsum([len(BAND_GROUPS), MAX_PLANES, MAX_PLANES - 1])
    )
    luma[:] = analysis.energies[:, rows, columns]
    coarse_ac = analysis.coarse[:, 1:]
    coarse_energies = np.einsum("pbij,pbij->pij", coarse_ac, coarse_ac)
    coarse[:plane_count] = coarse_energies[:, rows // PATCH_SIDE, columns // PATCH_SIDE] / BANDS
    low_chroma_ac = analysis.fine[1:, 1 : 1 + DIAGONAL_BOUNDS[2], rows, columns]
    chroma[: plane_count - 1] = np.square(low_chroma_ac).sum(axis=1)
    contrast[0] = _dc_contrast(luma_dc, rows, columns, distance=1)
    contrast[1] = _dc_contrast(luma_dc, rows, columns, distance=2)

    # HDR highlights count as white, which is as bright as the network has seen.
    brightness = np.minimum(luma_dc[rows, columns] * DC_GAIN, _WHITE) / 100 - 1.2
    return np.vstack([np.log(energies + 4) / 2 - 2.5, brightness])


def _relative_distortion(features: Array) -> float:
    """Predict the distortion at `REFERENCE_STEP`, divided by that of a score of 80.

    The network gives two errors for each patch in `features` (13, patches). As in the metric, one
    is pooled by its mean and the other by its 4-norm.
    """
    table = load_table("quality")
    hidden = np.maximum(table["first"] @ features + table["first_bias"], 0)
    softplus = np.logaddexp(table["second"] @ hidden + table["second_bias"], 0)
    for_mean, for_norm = softplus
    return float(for_mean.mean() + np.mean(for_norm**4) ** 0.25) + 1e-6  # never zero


def _interpolate_step(steps: dict[int, float], quality: float) -> float:
    """Interpolate geometrically in a table of `steps` by quality."""
    return math.exp(np.interp(quality, list(steps), np.log(list(steps.values()))))


def _step_for_small_things(step: float, faint_share: float) -> float:
    """Return `step`, which scores 80, or a finer one for a `faint_share` of small things."""
    finest = min(np.clip(_SMALL_THING_STEP_SHARE * step, *_SMALL_THING_STEP_LIMITS), step)
    return float(np.interp(faint_share, _SMALL_THING_SHARES, (step, finest)))


def step_for_quality(analysis: Analysis, quality: float) -> float:
    """Return the quantisation step for `quality`, on a scale where the picture's peak is 255."""
    if not analysis.style.is_perceptual:
        return _interpolate_step(_FLAT_STEPS, quality)
    assert analysis.small_things is not None
    # Of the patch means, so that a hot pixel does not count.
    brightest = float(analysis.fine[0, 0].max()) * DC_GAIN
    dark_factor = min(max(brightest, _MIN_BRIGHTNESS) / _DARK_BRIGHTNESS, 1) ** _DARK_POWER
    distortion = _relative_distortion(sampled_features(analysis))
    step_for_80 = np.clip(REFERENCE_STEP / distortion ** (1 / _DISTORTION_SLOPE), *_STEP_LIMITS)
    step = _step_for_small_things(step_for_80 * dark_factor, analysis.small_things.faint_share)
    return step * _interpolate_step(_PERCEPTUAL_STEPS, quality)
