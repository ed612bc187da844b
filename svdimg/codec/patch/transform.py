"""From planes to the coefficients of their overlapped 8x8 patches, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array

SIDE = 8
HALF = SIDE // 2
MIX_UNIT = 32
# One level of a patch's mean, in each of its pixels. Coarser saves a little, but bands the sky.
MEAN_LEVEL = 9 / 64
_COSINE_PRIOR = 0.3

# Band 0 is the patch's mean. The rest run along anti-diagonals, from low to high frequency.
_ROWS, _COLUMNS = np.divmod(np.arange(SIDE * SIDE), SIDE)
BAND_ORDER = np.argsort(_ROWS + _COLUMNS, kind="stable")
# Diagonal d is the slice DIAGONALS[d]:DIAGONALS[d + 1] of the 63 bands that follow the mean.
DIAGONALS = (0, 2, 5, 9, 14, 20, 27, 35, 42, 48, 53, 57, 60, 62, 63)
DETAIL_BANDS = DIAGONALS[-1]

# Odd and even basis vectors are mixed among themselves only, which keeps them symmetric.
_FAMILIES = (np.arange(1, SIDE, 2), np.arange(2, SIDE, 2))
MIX_COUNT = sum(len(family) ** 2 for family in _FAMILIES)


def _cosines(size: int, offset: float) -> Array:
    """The orthonormal DCT-II (`offset` 0) or DCT-IV (0.5), with basis vectors as rows."""
    matrix = np.cos(np.pi / size * np.outer(np.arange(size) + offset, np.arange(size) + 0.5))
    unit: Array = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    return unit


def _undo_overlap() -> Array:
    """The post-filter of a time-domain lapped transform (Tran, Liang and Tu, 2003).

    It acts on the four samples either side of an edge, and only on their mirrored differences.
    """
    twist = _cosines(HALF, 0.5) @ np.diag(1 / np.array([1.34, 1.15, 1.1, 1.05])) @ _cosines(HALF, 0)
    differences = np.hstack([np.eye(HALF), -np.eye(HALF)[::-1]])
    change: Array = np.rint((twist - np.eye(HALF)) * 64) / 128
    matrix: Array = np.eye(SIDE) + differences.T @ change @ differences
    return matrix


COSINES = _cosines(SIDE, 0)
UNDO_OVERLAP = _undo_overlap()
OVERLAP = np.linalg.inv(UNDO_OVERLAP)


def across_edges(planes: Array, matrix: Array) -> None:
    """Apply `matrix` across every inner patch edge of `planes` (C, H, W), in place."""
    count, height, width = planes.shape
    matrix = matrix.astype(planes.dtype)
    down = planes[:, HALF:-HALF].reshape(count, height // SIDE - 1, SIDE, width)
    down[:] = matrix @ down
    # As one long row this is a single product; the sides of the picture are then put back.
    sides = planes[..., :HALF].copy(), planes[..., -HALF:].copy()
    along = planes.reshape(-1)[HALF:-HALF].reshape(-1, SIDE)
    along[:] = along @ matrix.T
    planes[..., :HALF], planes[..., -HALF:] = sides


def to_patches(planes: Array) -> Array:
    """(C, H, W) to (C, patches, 64)."""
    count, _, width = planes.shape
    lines = planes.view(f"V{SIDE * planes.itemsize}").reshape(count, -1, SIDE, width // SIDE)
    return lines.swapaxes(2, 3).copy().view(planes.dtype).reshape(count, -1, SIDE * SIDE)


def from_patches(patches: Array, columns: int) -> Array:
    """(C, patches, side x side) to (C, H, W)."""
    count, side = len(patches), math.isqrt(patches.shape[2])
    lines = patches.view(f"V{side * patches.itemsize}").reshape(count, -1, columns, side)
    return lines.swapaxes(2, 3).copy().view(patches.dtype).reshape(count, -1, columns * side)


def singular_mix(lines: Array) -> Array:
    """The right singular vectors of `lines` (N, 8), as integer changes to the cosines."""
    spectra = lines.astype(np.float64) @ COSINES.T
    gram = spectra.T @ spectra
    # Where singular values tie, as in noise or a flat image, this settles on the cosines.
    gram += np.diag(_COSINE_PRIOR * (gram.trace() + 1) / np.arange(1, SIDE + 1) ** 2)
    changes = []
    for family in _FAMILIES:
        vectors = np.linalg.eigh(gram[np.ix_(family, family)])[1].T[::-1]
        vectors = vectors * np.where(vectors.diagonal() < 0, -1, 1)[:, None]
        changes.append(np.rint((vectors - np.eye(len(family))) * MIX_UNIT).ravel())
    return np.concatenate(changes).astype(int)


def _basis(mix: Array) -> tuple[Array, Array]:
    """Orthonormal rows, and the length that each has once the overlap is undone."""
    rotation = np.eye(SIDE)
    for family, changes in zip(_FAMILIES, np.split(mix, [len(_FAMILIES[0]) ** 2]), strict=True):
        rounded = np.eye(len(family)) + changes.reshape(len(family), -1) / MIX_UNIT
        left, _, right = np.linalg.svd(rounded)
        rotation[np.ix_(family, family)] = left @ right
    basis = rotation @ COSINES
    spread = [
        basis[:, :HALF] @ UNDO_OVERLAP[:, HALF:].T,
        basis[:, HALF:] @ UNDO_OVERLAP[:, :HALF].T,
    ]
    return basis, np.linalg.norm(np.hstack(spread), axis=1)


def _synthesis(mixes: Array) -> Array:
    """Rows are bands, scaled so that a unit of error in any of them costs the same."""
    (down, down_lengths), (along, along_lengths) = map(_basis, mixes)
    rows: Array = np.kron(down / down_lengths[:, None], along / along_lengths[:, None])[BAND_ORDER]
    rows[0] = MEAN_LEVEL
    return rows


@dataclass(frozen=True, eq=False)
class Transform:
    synthesis: Array  # (64 bands, 64 pixels); its dtype is the precision of the inverse

    @classmethod
    def from_mixes(cls, mixes: Array) -> "Transform":
        """`mixes` (2, MIX_COUNT) gives the basis down a patch, then the one along it."""
        return cls(_synthesis(mixes).astype(np.float32))

    @cached_property
    def _analysis(self) -> Array:
        return np.linalg.inv(self.synthesis).T.astype(np.float32)

    @staticmethod
    def _bands(planes: Array, edge_filter: Array, basis: Array) -> Array:
        across_edges(planes, edge_filter)
        bands: Array = basis @ to_patches(planes).swapaxes(1, 2)
        return bands.reshape(len(planes), SIDE * SIDE, -1, planes.shape[2] // SIDE)

    def forward(self, planes: Array) -> Array:
        """Float32 `planes` (C, 8 rows, 8 columns), overwritten, to (C, 64, rows, columns)."""
        return self._bands(planes, OVERLAP, self._analysis)

    def correlate(self, planes: Array) -> Array:
        """Like `forward`, but gives the products with the bands' own patterns."""
        return self._bands(planes, UNDO_OVERLAP.T, self.synthesis)

    def inverse(self, means: Array, details: Sequence[Array]) -> Array:
        """Planes from `means` (C, rows, columns) and each plane's leading bands of detail."""
        count, rows, columns = means.shape
        patches = np.empty((count, rows * columns, SIDE * SIDE), self.synthesis.dtype)
        for plane, mean, detail in zip(patches, means, details, strict=True):
            bands = np.concatenate([mean[None], detail], dtype=patches.dtype).reshape(
                -1, len(plane)
            )
            np.matmul(bands.T, self.synthesis[: len(bands)], out=plane)
        planes = from_patches(patches, columns)
        across_edges(planes, UNDO_OVERLAP)
        return planes


# The patch means form a small image that is coded the same way. Its decoded values steer the
# entropy decoder, so its basis is made of binary fractions that float64 multiplies exactly.
MEANS = Transform(np.rint(_synthesis(np.zeros((2, MIX_COUNT))) * 1024) / 1024)


def pad_to_patches(planes: Array) -> Array:
    """`planes` (C, H, W), with the last row and column repeated to fill the patches."""
    extra = [(0, 0), *((0, -length % SIDE) for length in planes.shape[1:])]
    return np.pad(planes, extra, mode="edge") if np.any(extra) else planes


def live_diagonals(bands: Array, above: Array | None = None) -> int:
    """How many diagonals of `bands` it takes to hold every size above its band's limit, or 0."""
    for count in range(DIAGONALS.index(len(bands)), 0, -1):
        diagonal = slice(DIAGONALS[count - 1], DIAGONALS[count])
        if above is None:
            is_live = bands[diagonal].any()
        else:
            sizes = np.maximum(bands[diagonal].max(axis=(1, 2)), -bands[diagonal].min(axis=(1, 2)))
            is_live = (sizes > above[diagonal].ravel()).any()
        if is_live:
            return count
    return 0
