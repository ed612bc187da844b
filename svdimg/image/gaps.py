"""Fills the gaps in a plane with a smooth guess that is made of the known values alone."""

import numpy as np

from svdimg._shared.arrays import Array


def _summed_in_squares(plane: Array) -> Array:
    """The sum of each 2x2 square."""
    even = np.pad(plane, [(0, side % 2) for side in plane.shape])
    tall = even[::2] + even[1::2]
    return np.asarray(tall[:, ::2] + tall[:, 1::2])


def _with_rows_doubled(plane: Array) -> Array:
    """By linear interpolation."""
    around = np.pad(plane, ((1, 1), (0, 0)), "edge") / 4
    doubled = np.repeat(0.75 * plane, 2, axis=0)
    doubled[::2] += around[:-2]
    doubled[1::2] += around[2:]
    return doubled


def spread_known(plane: Array, known: Array) -> Array:
    """Fills float `plane` (H, W) from the means of ever larger squares, so any gap is reached."""
    if known.all():
        return plane
    if not known.any():
        return np.zeros_like(plane)
    counts = _summed_in_squares(known.view(np.uint8))
    means = _summed_in_squares(np.where(known, plane, 0)) / np.maximum(counts, 1)
    coarse = spread_known(means, counts > 0)
    guess = _with_rows_doubled(_with_rows_doubled(coarse.T).T)
    return np.where(known, plane, guess[: plane.shape[0], : plane.shape[1]])
