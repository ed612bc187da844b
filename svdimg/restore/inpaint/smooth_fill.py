"""Interpolates missing pixels smoothly, by a biharmonic spline in tension.

At the missing pixels, the result u solves (L^2 + tension L) u = 0, where L is minus the discrete
Laplacian. Conjugate gradients solve that roughly, which is enough for a first estimate.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.gaps import spread_known

_TENSION = 0.2  # it damps the overshoot of a pure biharmonic spline
_MAX_ITERATIONS = 60
_TOLERANCE = 1e-4


def _neighbours(indices: Array, shape: tuple[int, ...]) -> Array:
    """Return the four neighbours (4, N) of N flat `indices` into an image of `shape`.

    A neighbour that would lie beyond the edge is the pixel itself.
    """
    height, width = shape
    rows, columns = np.divmod(indices, width)
    above = indices - (rows > 0) * width
    below = indices + (rows < height - 1) * width
    left = indices - (columns > 0)
    right = indices + (columns < width - 1)
    return np.array([above, below, left, right])


def smooth_fill(planes: Array, missing: Array) -> Array:
    """Return a float32 copy of `planes` (C, H, W), interpolated at the mask `missing` (H, W).

    Only the known pixels are read. At the holes, the result u roughly solves
    (L^2 + tension L) u = 0, where L is minus the discrete Laplacian.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    filled = np.array([spread_known(plane, ~missing) for plane in planes], np.float32, order="C")
    holes = np.flatnonzero(missing)
    hole_neighbours = _neighbours(holes, missing.shape)
    # The Laplacian is needed only at the holes and their neighbours.
    is_near = missing.ravel().copy()
    is_near[hole_neighbours] = True
    near = np.flatnonzero(is_near)
    near_neighbours = _neighbours(near, missing.shape)
    # These two flat images are reused by every iteration.
    laplacian = np.zeros(missing.size, np.float32)
    correction = np.zeros(missing.size, np.float32)

    def residual(plane: Array) -> Array:
        """Return (L^2 + tension L) of the flat `plane`, at the holes."""
        laplacian[near] = 4 * plane[near] - plane.take(near_neighbours).sum(axis=0)
        around = laplacian.take(hole_neighbours).sum(axis=0)
        return np.asarray((4 + _TENSION) * laplacian[holes] - around)

    def residual_of_correction(values: Array) -> Array:
        """Return the residual of an image that has `values` at the holes, and 0 elsewhere."""
        correction[holes] = values
        return residual(correction)

    operator = LinearOperator((len(holes), len(holes)), residual_of_correction, dtype=np.float32)
    for plane in filled.reshape(len(filled), -1):
        plane[holes] -= cg(operator, residual(plane), rtol=_TOLERANCE, maxiter=_MAX_ITERATIONS)[0]
    return filled
