"""A first, smooth guess at missing pixels: a membrane under a little tension."""

import numpy as np

from svdimg.arrays import Array

TENSION = 0.2
STEPS = 60


def _spread(planes: Array, known: Array) -> Array:
    """Fills every pixel from the means of ever larger squares, so a hole of any size is reached."""
    if known.all():
        return planes
    height, width = known.shape
    extra = ((0, height % 2), (0, width % 2))

    def halved(values: Array) -> Array:
        even = np.pad(values, ((0, 0), *extra))
        tall = even[:, ::2] + even[:, 1::2]
        return np.asarray(tall[..., ::2] + tall[..., 1::2])

    counts = halved(known[None].astype(np.float32))
    coarse = _spread(halved(planes * known) / np.maximum(counts, 1), counts[0] > 0)
    for axis in (1, 2):  # doubles each side, with linear interpolation
        twice = np.pad(coarse, [(0, 0), *((axis == a,) * 2 for a in (1, 2))], "edge").repeat(
            2, axis
        )
        twice = twice.swapaxes(0, axis)
        coarse = ((twice[1:-3] + 2 * twice[2:-2] + twice[3:-1]) / 4).swapaxes(0, axis)
    return np.where(known, planes, coarse[:, :height, :width])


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

    filled = np.ascontiguousarray(_spread(planes, ~missing), np.float32)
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
