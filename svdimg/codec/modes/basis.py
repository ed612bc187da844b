"""Stores an orthonormal basis as quantised Householder reflections.

Reflection k turns axis k onto column k of the basis. That column is orthogonal to those before it,
so it has k fewer free entries, and only those are stored. However coarsely they are quantised, the
product of reflections is exactly orthonormal. Columns after the last reflection cost nothing.

The axes are cosines along time where that is cheaper, as it is for smooth time courses.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.cosine import dct, inverse_dct

_DEAD_ZONE = 0.6  # a smaller magnitude becomes 0, which is cheaper than 1


@dataclass(frozen=True, eq=False)
class Reflections:
    """A basis of `levels.shape[1]` dimensions."""

    levels: Array  # integers (count, dimensions): row k is a direction, and is 0 before entry k
    uses_cosines: bool  # whether the axes are cosines along time, or else the frames themselves

    def basis(self, count: int) -> Array:
        """Return the first `count` columns of the basis, as float64."""
        normals = np.array([_normal(row, k) for k, row in enumerate(self.levels)])
        columns = np.eye(self.levels.shape[1], count)
        if len(normals):
            # The product of the reflections is I - N.T @ inv(triangle) @ N (Puglisi, 1992).
            triangle = np.triu(normals @ normals.T, 1) + np.eye(len(normals)) / 2
            columns -= normals.T @ np.linalg.solve(triangle, normals[:, :count])
        return inverse_dct(columns.T).T if self.uses_cosines else columns


def _normal(direction: Array, axis: int) -> Array:
    """Return the unit normal of the mirror that exchanges `axis` with `direction`, up to sign."""
    normal = direction.astype(np.float64)
    length = max(float(np.sqrt(normal @ normal)), 1)
    # Adding with the entry's own sign avoids cancellation. A direction of zeros flips the axis.
    normal[axis] += length if normal[axis] >= 0 else -length
    return np.asarray(normal / np.sqrt(normal @ normal))


def _estimate_bits(vectors: Array, lengths: Array) -> float:
    """Estimate the bits of the unit rows of `vectors`, once scaled to `lengths` and rounded."""
    return float(np.log2(1 + np.abs(vectors) * lengths[:, None]).sum())


def fit_reflections(vectors: Array, lengths: Array) -> Reflections:
    """Return the reflections whose basis starts with about the orthonormal columns of `vectors`.

    Column k is scaled to `lengths[k]` before it is rounded, so a longer one is stored more finely.
    """
    plain = vectors.T.copy()
    cosines = dct(plain)
    uses_cosines = _estimate_bits(cosines, lengths) <= _estimate_bits(plain, lengths)
    remaining = cosines if uses_cosines else plain
    levels = np.zeros(remaining.shape, np.int32)
    for k, length in enumerate(lengths):
        scaled = remaining[k, k:] * length
        levels[k, k:] = np.rint(scaled) * (np.abs(scaled) > _DEAD_ZONE)
        normal = _normal(levels[k], k)
        later = remaining[k + 1 :]
        later -= np.outer(later @ (2 * normal), normal)
    # Trailing rows of zeros would only flip signs, so they are not stored.
    used = np.flatnonzero(levels.any(axis=1))
    return Reflections(levels[: used.max(initial=-1) + 1], uses_cosines)
