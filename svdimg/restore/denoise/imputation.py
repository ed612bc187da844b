"""Imputes the values that only some frames of a series lack, as under clouds.

Interpolation within a frame misses the scene's texture, and that error would pass for noise. So
where the texture stays in place, a gap is given what the other frames show there, plus as much
noise as the known values have. That is stochastic imputation.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.gaps import spread_known

_ROUNDS = 3  # of estimating the gaps from the mean frame, and the mean frame from those
_MAX_STILL_ROUGHNESS = 0.8  # the share of it that is left once the mean frame is subtracted


def _roughness(frames: Array, missing: Array, subtracted: Array | float = 0) -> float:
    """Return the level of white noise that would be as rough as a typical frame less `subtracted`.

    Roughness is the RMS difference between neighbours in a row, of which neither is `missing`.
    """
    variances = []
    for frame, gaps in zip(frames, missing, strict=True):
        differences = np.diff(frame - subtracted)[~(gaps[:, 1:] | gaps[:, :-1])]
        if len(differences):
            variances.append(np.mean(differences**2) / 2)
    return math.sqrt(np.median(variances)) if variances else 0


def impute_in_place(frames: Array, missing: Array) -> None:
    """Improve the interpolated values of `frames` (T, H, W) that the mask `missing` marks.

    A pixel that all frames lack is held constant, so that it counts as masked.
    """
    is_never_seen = missing.all(axis=0)
    frames[:, is_never_seen] = frames[0, is_never_seen]
    to_impute = missing & ~is_never_seen
    incomplete = np.flatnonzero(to_impute.any(axis=(1, 2)))
    if len(incomplete) == 0:
        return

    mean = frames.mean(axis=0, where=~to_impute)
    # The mean holds a part of each frame's noise, which the difference therefore lacks.
    sigma = _roughness(frames, missing, mean) / math.sqrt(1 - 1 / len(frames))
    if sigma >= _MAX_STILL_ROUGHNESS * _roughness(frames, missing):
        return  # the texture moves, or there is none

    for _ in range(_ROUNDS):
        for number in incomplete:
            # A frame's difference from the mean lacks the texture, so it can be interpolated.
            estimate = mean + spread_known(frames[number] - mean, ~missing[number])
            np.copyto(frames[number], estimate, where=to_impute[number])
        mean = frames.mean(axis=0)
    rng = np.random.default_rng(0)
    for number in incomplete:
        gaps = to_impute[number]
        frames[number, gaps] += rng.normal(0, sigma, np.count_nonzero(gaps))
