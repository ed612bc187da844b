"""Push-pull interpolation, which fills the gaps in a plane smoothly from its known values."""

import numpy as np

from svdimg._shared.arrays import Array


def _sum_2x2_blocks(plane: Array) -> Array:
    """Return the sum of each 2x2 block of `plane`. An odd side is padded with zeros."""
    even = np.pad(plane, [(0, side % 2) for side in plane.shape])
    row_pairs = even[::2] + even[1::2]
    return np.asarray(row_pairs[:, ::2] + row_pairs[:, 1::2])


def _upsample_rows(plane: Array) -> Array:
    """Return `plane` with twice as many rows, by linear interpolation."""
    # A new row is 3/4 of the nearest old row and 1/4 of the next nearest.
    quarters = np.pad(plane, ((1, 1), (0, 0)), "edge") / 4
    upsampled = np.repeat(0.75 * plane, 2, axis=0)
    upsampled[::2] += quarters[:-2]
    upsampled[1::2] += quarters[2:]
    return upsampled


def spread_known(plane: Array, known: Array) -> Array:
    """Return the float `plane` (H, W), interpolated smoothly wherever the mask `known` is False.

    The known values are averaged into a plane of half the size, which is filled in the same way
    and then enlarged. So a gap of any size is reached. If nothing is known, the result is zero.
    """
    if known.all():
        return plane
    if not known.any():
        return np.zeros_like(plane)
    counts = _sum_2x2_blocks(known.view(np.uint8))
    means = _sum_2x2_blocks(np.where(known, plane, 0)) / np.maximum(counts, 1)
    coarse = spread_known(means, counts > 0)
    enlarged = _upsample_rows(_upsample_rows(coarse.T).T)
    height, width = plane.shape
    return np.where(known, plane, enlarged[:height, :width])
