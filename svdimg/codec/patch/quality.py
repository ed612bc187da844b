"""The step that a quality asks for, so that one quality has about one look on every photo."""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.tables import tables
from svdimg.codec.patch.transform import MEAN_LEVEL, SIDE

# Between these the step is geometric. Flat: quality 75 has the mean SSIM of JPEG at 85 on photos.
FLAT_STEPS: dict[int, float] = {1: 200, 10: 95, 30: 50, 50: 36, 75: 19.5, 90: 8.5, 100: 1.5}
# For the eye: relative to the step that scores 80 in SSIMULACRA2. Quality 75 is JPEG at 85's mean.
EYE_STEPS = {1: 11, 10: 5.2, 30: 2.7, 50: 1.85, 75: 0.97, 90: 0.45, 100: 0.08}
USUAL_STEP, STEP_LIMITS = 15, (9, 26)
# The log of SSIMULACRA2's distortion rises by this much with that of the step.
DISTORTION_SLOPE = 0.95
# A picture whose brightest part is below this will be brightened one day, and its errors with it.
DARK, DARK_POWER = 110, 0.3
_SAMPLED_PATCHES = 2000


def sampled_features(analysis: Analysis) -> Array:
    """(13, patches): energies within some patches and around them, and their brightness."""
    count, _, height, width = analysis.fine.shape
    some = np.random.default_rng(0).integers(height * width, size=_SAMPLED_PATCHES)
    rows, columns = np.divmod(np.sort(some), width)
    energies, means = np.zeros((12, len(some)), np.float32), analysis.fine[0, 0]
    energies[:5] = analysis.energies[:, rows, columns]
    around = np.einsum("pbij,pbij->pij", analysis.coarse[:, 1:], analysis.coarse[:, 1:])
    energies[5 : 5 + count] = around[:, rows // SIDE, columns // SIDE] / 64
    energies[8 : 7 + count] = np.square(analysis.fine[1:, 1:6, rows, columns]).sum(axis=1)
    for energy, reach in zip(energies[10:], (1, 2), strict=True):
        for down, along in ((-reach, 0), (reach, 0), (0, -reach), (0, reach)):
            beside = means[(rows + down).clip(0, height - 1), (columns + along).clip(0, width - 1)]
            energy += (beside - means[rows, columns]) ** 2
    brightness = means[rows, columns] * (MEAN_LEVEL / 100) - 1.2
    return np.vstack([np.log(energies + 4) / 2 - 2.5, brightness])


def _relative_distortion(features: Array) -> float:
    """At the usual step, over that of a score of 80. Like the metric, it sums two norms."""
    table = tables("quality")
    hidden = np.maximum(table["first"] @ features + table["first_bias"], 0)
    spread, worst = np.logaddexp(table["second"] @ hidden + table["second_bias"], 0)
    return float(spread.mean() + np.mean(worst**4) ** 0.25) + 1e-6


def _interpolated(steps: dict[int, float], quality: float) -> float:
    return math.exp(np.interp(quality, [*steps], np.log([*steps.values()])))


def step_for(analysis: Analysis, quality: float, brightest: float) -> float:
    """On the scale where the range in use is 255, of which the picture reaches `brightest`."""
    if not analysis.style.is_for_eye:
        return _interpolated(FLAT_STEPS, quality)
    darkness = min(max(brightest, 16) / DARK, 1) ** DARK_POWER
    step = USUAL_STEP / _relative_distortion(sampled_features(analysis)) ** (1 / DISTORTION_SLOPE)
    return float(np.clip(step, *STEP_LIMITS) * darkness * _interpolated(EYE_STEPS, quality))
