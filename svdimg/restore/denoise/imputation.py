"""Imputes the values that only some frames of a series lack, as under clouds.

Interpolation within a frame misses the scene's texture, and that error would pass for noise. So
where the texture stays in place or drifts slowly, a gap is given what the nearby frames show there,
plus as much noise as the known values have. That is stochastic imputation.
"""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from svdimg._shared.arrays import Array
from svdimg.image.gaps import spread_known

_WINDOW = 9  # frames, of the running mean
_ROUNDS = 3  # of estimating the gaps from the running mean, and the running mean from those
_MAX_STILL_ROUGHNESS = 0.8  # the share of it that is left once the running mean is subtracted


def _roughness(frames: Array, missing: Array) -> float:
    """Return the level of white noise that would be as rough as a typical one of `frames`.

    Roughness is the RMS difference between neighbours in a row, of which neither is `missing`.
    """
    variances = []
    for frame, gaps in zip(frames, missing, strict=True):
        differences = np.diff(frame)[~(gaps[:, 1:] | gaps[:, :-1])]
        if len(differences):
            variances.append(np.mean(differences**2) / 2)
    return math.sqrt(np.median(variances)) if variances else 0


def _running_mean_of_known(frames: Array, missing: Array) -> Array:
    """Return the running mean of the values that are not `missing`, or `frames` where all are."""
    known_share = uniform_filter1d(~missing, _WINDOW, axis=0, output=np.float32)
    means = uniform_filter1d(np.where(missing, 0, frames), _WINDOW, axis=0)
    return np.asarray(
        np.divide(means, known_share, frames.copy(), where=known_share > 0.5 / _WINDOW)
    )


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

    means = _running_mean_of_known(frames, to_impute)
    # The mean holds a part of each frame's noise, which the difference therefore lacks.
    sigma = _roughness(frames - means, missing) / math.sqrt(1 - 1 / min(_WINDOW, len(frames)))
    if sigma >= _MAX_STILL_ROUGHNESS * _roughness(frames, missing):
        return  # the texture moves fast, or there is none

    for _ in range(_ROUNDS):
        for number in incomplete:
            # A frame's difference from the mean lacks the texture, so it can be interpolated.
            mean = means[number]
            estimate = mean + spread_known(frames[number] - mean, ~missing[number])
            np.copyto(frames[number], estimate, where=to_impute[number])
        uniform_filter1d(frames, _WINDOW, axis=0, output=means)
    rng = np.random.default_rng(0)
    for number in incomplete:
        gaps = to_impute[number]
        frames[number, gaps] += rng.normal(0, sigma, np.count_nonzero(gaps))
