"""Measures each frame's noise in a series, as what is both too fine and too new to be signal.

The finest detail of a frame holds little but noise and texture. Regression on the other frames
takes out the texture, as in HySime (Bioucas-Dias and Nascimento, 2008), and leaves the noise.
`frames` is (T, H, W). None may be a repeat, whose noise the regression would explain.
"""

import hashlib
import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array, spans

_MIN_REGRESSED_FRAMES = 3
_MAX_REGRESSED_FRAMES = 128
_MIN_PIXELS_FOR_EACH_FRAME = 16  # of the regression, which would otherwise fit the noise
# Neighbouring values of the detail share pixels, so it takes this many to count as one sample.
_PIXELS_FOR_ONE_SAMPLE = 3.8
_MAX_FITTED_SHARE = 0.5  # of the noise, that the regression is taken to have explained
_MIN_EVENT_RATIO = 3
_EVENT_ROUNDS = 4
_MIN_SHARE_WITHOUT_EVENTS = 0.5
_RELATIVE_RIDGE = 1e-13
_TINY = 1e-300
_VALUES_AT_ONCE = 2**20  # bounds the temporaries
_MIN_ROWS_AT_ONCE = 8

# A frame has the median level of those around it, unless its own is further off than chance.
_NEARBY_FRAMES = 15
_STANDARD_ERRORS = 3


def distinct_frames(frames: Array) -> tuple[Array, Array]:
    """Return the numbers of the `frames` that repeat no earlier one, and each frame's original."""
    first_with_digest: dict[bytes, int] = {}
    originals = np.empty(len(frames), int)
    for number, frame in enumerate(frames):
        digest = hashlib.sha1(np.ascontiguousarray(frame).data, usedforsecurity=False).digest()
        originals[number] = first_with_digest.setdefault(digest, number)
    return np.unique(originals), originals


def _margins(frames: Array) -> tuple[int, int]:
    """Return 1 for the rows and the columns if they are enough for a second difference, else 0."""
    return int(frames.shape[1] > 2), int(frames.shape[2] > 2)


def _detail_in_bands(frames: Array) -> Iterator[Array]:
    """Yield the finest detail of `frames`, as (T, pixels), a few rows at a time.

    That is the second difference along both axes, scaled so that white noise keeps its variance.
    """
    row_margin, column_margin = _margins(frames)
    rows_at_once = _VALUES_AT_ONCE // (len(frames) * frames.shape[2])
    for rows in spans(_detail_shape(frames)[0], max(rows_at_once, _MIN_ROWS_AT_ONCE)):
        band = frames[:, rows.start : rows.stop + 2 * row_margin].astype(np.float64)
        detail = np.diff(np.diff(band, 2 * row_margin, axis=1), 2 * column_margin, axis=2)
        yield detail.reshape(len(frames), -1) / math.sqrt(6) ** (row_margin + column_margin)


def _detail_shape(frames: Array) -> tuple[int, int]:
    """Return the height and the width of a frame's detail, which lacks the frame's rim."""
    row_margin, column_margin = _margins(frames)
    return frames.shape[1] - 2 * row_margin, frames.shape[2] - 2 * column_margin


def _regression_spans(frames: Array) -> list[slice]:
    """Cut `frames` into the runs within which each is regressed on the others."""
    affordable = math.prod(_detail_shape(frames)) // _MIN_PIXELS_FOR_EACH_FRAME
    return spans(
        len(frames), int(np.clip(affordable, _MIN_REGRESSED_FRAMES, _MAX_REGRESSED_FRAMES))
    )


def _effective_samples(squares: Array, frame_count: int) -> float:
    """Return how many independent values of one variance are as good as a frame's detail.

    `squares` has each pixel's sum over the frames. Where a few pixels hold most, that is few.
    """
    scatter = 1 + 2 / frame_count  # which sums of so many squares have by chance
    pixel_count = scatter * squares.sum() ** 2 / (squares @ squares + _TINY)
    return float(np.clip(pixel_count, 1, len(squares))) / _PIXELS_FOR_ONE_SAMPLE


def _zero_events(squares: Array) -> Array:
    """Zero in place the rare, bright events among squared residuals (T, pixels), which are signal.

    They are far above the usual frame's highest value. A photon is not, if most frames have one.
    """
    levels = squares.mean(axis=1, keepdims=True) + _TINY
    highest = squares.max(axis=1, keepdims=True) / levels
    limit = _MIN_EVENT_RATIO * np.median(highest)
    eventful = np.flatnonzero(highest > limit)
    for _ in range(_EVENT_ROUNDS):  # since an event also raises its frame's level
        squares[eventful] *= squares[eventful] <= limit * levels[eventful]
        levels[eventful] = squares[eventful].mean(axis=1, keepdims=True)
    return squares


def _noise_in_residuals(correlations: Array, unexplained: Array, samples: float) -> Array:
    """Return the share (T) of each frame's detail that is noise, from the share that is residual.

    A residual lacks the noise that was fitted by chance, which depends on the number of `samples`.
    And it holds some of the other frames' noise, the more so the higher its frame's leverage.
    """
    count = len(correlations)
    shares = unexplained / (1 - min((count - 1) / samples, _MAX_FITTED_SHARE))
    # Divided by their noise, the frames' signal is the eigenvectors above the noise's edge.
    eigenvalues, vectors = np.linalg.eigh(correlations / np.sqrt(np.outer(shares, shares)))
    is_signal = eigenvalues > (1 + math.sqrt(count / samples)) ** 2
    leverages = vectors[:, is_signal] ** 2 @ (1 - 1 / eigenvalues[is_signal])
    return np.asarray(shares * np.maximum(1 - leverages, 0))


def _regress(frames: Array) -> tuple[Array, Array]:
    """Regress each frame's detail on the others', and return what the residuals say of the noise.

    That is each frame's variance (T), and each pixel's sum of squares (pixels), in which all frames
    count alike.
    """
    count = len(frames)
    pixel_count = math.prod(_detail_shape(frames))
    gram = sum(detail @ detail.T for detail in _detail_in_bands(frames)) / pixel_count
    # As correlations, bright and faint frames are inverted with the same precision.
    scales = np.sqrt(np.diagonal(gram) + _TINY)
    correlations = gram / scales / scales[:, None]
    np.fill_diagonal(correlations, 1 + count * _RELATIVE_RIDGE)
    inverse = np.linalg.inv(correlations)
    unexplained = 1 / np.abs(inverse.diagonal())
    to_residuals = inverse * np.sqrt(unexplained)[:, None] / scales  # each of mean square 1

    by_pixel = []
    share_without_events = np.zeros(count)
    for detail in _detail_in_bands(frames):
        squares = _zero_events((to_residuals @ detail) ** 2)
        by_pixel.append(squares.sum(axis=0))
        share_without_events += squares.sum(axis=1) / pixel_count
    pixel_sums = np.concatenate(by_pixel)
    shares = _noise_in_residuals(correlations, unexplained, _effective_samples(pixel_sums, count))
    variances = np.diagonal(gram) * shares * share_without_events
    # An event that outweighs all of its frame's noise spoils that frame's regression.
    is_spoilt = share_without_events < _MIN_SHARE_WITHOUT_EVENTS
    variances[is_spoilt] = np.minimum(variances[is_spoilt], np.median(variances))
    return variances, pixel_sums


def _smooth_in_time(variances: Array, samples: float) -> Array:
    """Replace each frame's variance (T) by a running median, unless it differs significantly.

    Each of the `variances` was estimated from that many independent `samples`.
    """
    padded = np.pad(variances, _NEARBY_FRAMES // 2, "symmetric")
    usual = np.median(sliding_window_view(padded, _NEARBY_FRAMES), axis=1)
    deviations = np.abs(np.log(variances + _TINY) - np.log(usual + _TINY))
    is_chance = deviations < _STANDARD_ERRORS * math.sqrt(2 / samples)
    return np.where(is_chance, usual, variances)


def noise_across_frames(frames: Array) -> tuple[Array, Array]:
    """Return the standard deviation of each frame's noise (T), and each pixel's relative variance.

    The first is about 0 for a frame that is blank, or that was computed from the others. The second
    is (H, W), on no particular scale.
    """
    variances = np.empty(len(frames))
    squares = np.zeros(math.prod(_detail_shape(frames)))
    for run in _regression_spans(frames):
        variances[run], run_squares = _regress(frames[run])
        squares += run_squares
    levels = np.sqrt(_smooth_in_time(variances, _effective_samples(squares, len(frames))))
    margins = [(margin, margin) for margin in _margins(frames)]
    return levels, np.pad(squares.reshape(_detail_shape(frames)), margins, "edge")
