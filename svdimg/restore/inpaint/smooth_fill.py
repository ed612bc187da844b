"""A first, smooth guess at missing pixels: a membrane under a little tension."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.gaps import spread_known

TENSION = 0.2
STEPS = 60


def _neighbours(places: Array, shape: tuple[int, ...]) -> Array:
    """The four neighbours (4, N) of flat `places`; beyond the edge, the place itself."""
    (height, width), (rows, columns) = shape, np.divmod(places, shape[1])
    down, along = (rows < height - 1) * width, columns < width - 1
    return np.array(
        [places - (rows > 0) * width, places + down, places - (columns > 0), places + along]
    )


def smooth_fill(planes: Array, missing: Array) -> Array:
    """`planes` (C, H, W) with the `missing` (H, W) pixels filled. Known pixels alone are read."""
    from scipy.sparse.linalg import LinearOperator, cg

    filled = np.array([spread_known(plane, ~missing) for plane in planes], np.float32, order="C")
    holes = np.flatnonzero(missing)
    around_holes = _neighbours(holes, missing.shape)
    is_near = missing.ravel().copy()
    is_near[around_holes] = True
    near = np.flatnonzero(is_near)
    around_near = _neighbours(near, missing.shape)
    change, bends = np.zeros((2, missing.size), np.float32)

    def force(plane: Array) -> Array:
        """(L^2 + TENSION L) of `plane` at the holes, where L is minus the Laplacian."""
        bends[near] = 4 * plane[near] - plane.take(around_near).sum(axis=0)
        return np.asarray((4 + TENSION) * bends[holes] - bends.take(around_holes).sum(axis=0))

    def force_of_change(values: Array) -> Array:
        change[holes] = values
        return force(change)

    operator = LinearOperator((len(holes),) * 2, force_of_change, dtype=np.float32)
    for plane in filled.reshape(len(filled), -1):
        plane[holes] -= cg(operator, force(plane), rtol=1e-4, maxiter=STEPS)[0]
    return filled
