"""Chooses an error that is safe for measurements: half of their noise.

Errors of that size add a quarter to the noise's variance, so what can be measured stays measurable.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.threads import map_threads
from svdimg.image.dtypes import type_range
from svdimg.image.metrics import squared_error_at
from svdimg.image.noise.white import estimate_white_noise, near_flat_runs
from svdimg.image.picture import Picture
from svdimg.linalg.threshold import marchenko_pastur_median

NOISE_SHARE = 0.5
NOISELESS_PSNR = 60
# In whole numbers, less noise than this is only their rounding.
_MIN_INTEGER_NOISE = 0.35
# Floats have no noise if the estimate is below this share of their range, and below this share of
# the usual step from one pixel to the next. The range alone may be set by something far away.
_MIN_SHARE_OF_RANGE = 1e-5
_MIN_SHARE_OF_STEP = 0.01
_MAX_SAMPLED_ROWS = 512

# Nearer to 0, errors would be clipped on one side, and so add light.
_MIN_MEAN_OVER_NOISE = 2

_SAMPLED_IMAGES = 3
_SAMPLED_FRAMES = 64
_SAMPLED_PIXELS = 4096
_MIN_FRAMES = 8  # for the singular values to show the noise
# Singular values below this share of the largest are zeros that were rounded.
_ROUNDING_SHARE = 1e-6
# Noise gives a stack full rank, or half of that if every frame comes twice.
_MIN_NOISY_RANK_SHARE = 0.25


def _noise_within_images(strip: Picture, image_count: int) -> float:
    """Return the median white noise of a few of the images of `strip`, or 0 if they show none.

    `strip` has `image_count` images one below another. The noise is a standard deviation, in the
    units of its values.
    """
    height = strip.height // image_count
    planes = strip.planes

    def noise_of(number: int) -> float:
        """Return the noise in the first plane of one image."""
        rows = slice(number * height, (number + 1) * height)
        plane = planes[rows, :, 0]
        lacks_noise = np.isin(plane, (0, type_range(plane.dtype)[1]))  # as it was clipped
        if strip.unseen is not None:
            lacks_noise |= np.atleast_3d(strip.unseen)[rows, :, 0]
        return estimate_white_noise(plane, lacks_noise, near_flat_runs(plane)).sigma

    return float(np.median(map_threads(noise_of, evenly(image_count, _SAMPLED_IMAGES))))


def _noise_across_frames(frames: Array) -> float | None:
    """Return the noise in the rows of `frames`, from their median singular value.

    It is 0 if their rank is too low for them to have any, and None if they are too few to tell.

    `frames` is (frames, pixels), and the noise is a standard deviation in its units.
    """
    columns = np.random.default_rng(0).integers(frames.shape[1], size=_SAMPLED_PIXELS)
    sample = frames[:, np.unique(columns)][evenly(len(frames), _SAMPLED_FRAMES)]
    if min(sample.shape) < _MIN_FRAMES:
        return None
    sample = sample[:, (sample != sample[0]).any(axis=0)].astype(np.float64)  # masks never change
    if not sample.size:
        return 0
    values = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False)
    nonzero = values[values > _ROUNDING_SHARE * values[0]]
    if len(nonzero) < _MIN_NOISY_RANK_SHARE * len(values):
        return 0
    # Noise of deviation 1 has this median singular value, by the Marchenko-Pastur law.
    short, long = sorted(sample.shape)
    return float(np.median(nonzero)) / math.sqrt(long * marchenko_pastur_median(short / long))


def _is_only_rounding(noise: float, rows: Array, peak: float) -> bool:
    """Return whether an estimate of `noise` is too small to be real, in a picture with `rows`.

    `rows` (rows, W) is a sample of one plane, and `peak` the width of the picture's range.
    """
    if rows.dtype.kind != "f":
        return noise < _MIN_INTEGER_NOISE
    steps = np.abs(np.diff(rows.astype(np.float64)))
    usual_step = float(np.median(steps[steps > 0])) if steps.any() else math.inf
    return noise < min(_MIN_SHARE_OF_RANGE * peak, _MIN_SHARE_OF_STEP * usual_step)


def _peak_without_fill(rows: Array, peak: float) -> float:
    """Return `peak`, or the range of `rows` between their extremes if that is under half of it.

    Such an extreme is a fill value that was not declared, as -9999 often is.
    """
    between = rows[(rows > rows.min()) & (rows < rows.max())].astype(np.float64)
    span = float(np.ptp(between)) if between.size else 0
    return span if 0 < span < peak / 2 else peak


def safe_rmse(strip: Picture, frames: int, depth: int, peak: float) -> float:
    """Return half the noise of `strip`, or where it has none the error of `NOISELESS_PSNR`.

    It holds `frames` of `depth` images each, one below another. `peak` is that of the PSNR.
    Counts of a few photons get an error of 0.
    """
    across = _noise_across_frames(strip.planes[..., 0].reshape(frames, -1))
    noise = 0.0
    if across != 0:  # 0 proves that there is no noise, while None leaves it open
        # Texture passes for noise within an image, and movement across frames. The lower is right.
        estimates = (across, _noise_within_images(strip, frames * depth))
        noise = min(filter(None, estimates), default=0)
    rows = strip.planes[evenly(strip.height, _MAX_SAMPLED_ROWS), :, 0]
    if _is_only_rounding(noise, rows, peak):
        return math.sqrt(squared_error_at(NOISELESS_PSNR, _peak_without_fill(rows, peak)))
    is_few_counts = strip.dtype.kind == "u" and strip.planes.mean() < _MIN_MEAN_OVER_NOISE * noise
    return 0 if is_few_counts else NOISE_SHARE * noise
