"""The lapped transform between planes and the coefficients of their 8x8 patches.

It is a time-domain lapped transform (Tran, Liang and Tu, 2003). The encoder runs an overlap filter
across every patch edge, and then a separable 8x8 block transform. The decoder inverts both, so
each basis function fades out into the neighbouring patches, and no block edges show.

The block transform is the DCT, rotated by a little towards the singular vectors of the picture's
own patches. The rotations are stored in the file, one for the basis down a patch and one for that
along it. Zero rotations give the plain DCT.

Planes are (C, H, W), with sides that are multiples of 8. Coefficients are (C, 64, H / 8, W / 8).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array

PATCH_SIDE = 8
BANDS = PATCH_SIDE**2
AC_BANDS = BANDS - 1
_HALF = PATCH_SIDE // 2

# What a DC coefficient of 1 adds to each pixel. More saves a few bits, but bands the sky.
DC_GAIN = 9 / 64

# Each band's place in the 8x8 of frequencies. Bands run along the diagonals, from low to high.
_FREQUENCY_DOWN, _FREQUENCY_ALONG = np.divmod(np.arange(BANDS), PATCH_SIDE)
BAND_ORDER = np.argsort(_FREQUENCY_DOWN + _FREQUENCY_ALONG, kind="stable")
# Entry n is the number of AC bands on the first n diagonals, and so where the next one starts.
DIAGONAL_BOUNDS = (0, 2, 5, 9, 14, 20, 27, 35, 42, 48, 53, 57, 60, 62, 63)

# Odd and even AC basis vectors are rotated among themselves only, which keeps them symmetric.
_PARITY_GROUPS = (np.arange(1, PATCH_SIDE, 2), np.arange(2, PATCH_SIDE, 2))
# A rotation is stored as the entries of those two blocks less the identity, in 1/ROTATION_DIVISOR.
ROTATION_ENTRIES = sum(len(group) ** 2 for group in _PARITY_GROUPS)
ROTATION_DIVISOR = 32
_DCT_PRIOR = 0.3  # how strongly a fitted basis is drawn to the DCT

# The overlap filter's free parameters: how much it amplifies each frequency across an edge.
_OVERLAP_SCALES = (1.34, 1.15, 1.1, 1.05)


def _dct_matrix(size: int, frequency_offset: float) -> Array:
    """Return the orthonormal DCT-II (offset 0) or DCT-IV (offset 0.5), one basis vector a row."""
    frequencies = np.arange(size) + frequency_offset
    matrix = np.cos(np.pi / size * np.outer(frequencies, np.arange(size) + 0.5))
    orthonormal: Array = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    return orthonormal


def _inverse_overlap_filter() -> Array:
    """Return the decoder's 8x8 filter for the four samples on either side of a patch edge.

    It changes only the differences between samples that mirror each other in the edge.
    """
    scaling = np.diag(1 / np.array(_OVERLAP_SCALES))
    on_differences = _dct_matrix(_HALF, 0.5) @ scaling @ _dct_matrix(_HALF, 0)
    to_differences = np.hstack([np.eye(_HALF), -np.eye(_HALF)[::-1]])
    # Each side gets half of the change, rounded to a binary fraction so that it is exact.
    change: Array = np.rint((on_differences - np.eye(_HALF)) * 64) / 128
    matrix: Array = np.eye(PATCH_SIDE) + to_differences.T @ change @ to_differences
    return matrix


_DCT = _dct_matrix(PATCH_SIDE, 0)
INVERSE_OVERLAP_FILTER = _inverse_overlap_filter()
OVERLAP_FILTER = np.linalg.inv(INVERSE_OVERLAP_FILTER)


def filter_edges(planes: Array, matrix: Array) -> None:
    """Apply an 8x8 `matrix` across every inner patch edge of `planes` (C, H, W), in place."""
    plane_count, height, width = planes.shape
    matrix = matrix.astype(planes.dtype)
    edge_count = height // PATCH_SIDE - 1
    down = planes[:, _HALF:-_HALF].reshape(plane_count, edge_count, PATCH_SIDE, width)
    down[:] = matrix @ down
    # As one long row this is a single product; the sides of the picture are then put back.
    left_side = planes[..., :_HALF].copy()
    right_side = planes[..., -_HALF:].copy()
    along = planes.reshape(-1)[_HALF:-_HALF].reshape(-1, PATCH_SIDE)
    along[:] = along @ matrix.T
    planes[..., :_HALF] = left_side
    planes[..., -_HALF:] = right_side


def pad_to_patches(planes: Array) -> Array:
    """Return `planes` (C, H, W) with the last row and column repeated to fill whole patches."""
    extra_rows = -planes.shape[1] % PATCH_SIDE
    extra_columns = -planes.shape[2] % PATCH_SIDE
    if not extra_rows and not extra_columns:
        return planes
    return np.pad(planes, [(0, 0), (0, extra_rows), (0, extra_columns)], mode="edge")


def _to_patches(planes: Array) -> Array:
    """Rearrange `planes` (C, H, W) into (C, patches, 64 pixels), with patches row by row."""
    plane_count, _, width = planes.shape
    # Each row of a patch moves as one item of raw bytes, which is faster than value by value.
    lines = planes.view(f"V{PATCH_SIDE * planes.itemsize}")
    lines = lines.reshape(plane_count, -1, PATCH_SIDE, width // PATCH_SIDE)
    return lines.swapaxes(2, 3).copy().view(planes.dtype).reshape(plane_count, -1, BANDS)


def from_patches(patches: Array, columns: int) -> Array:
    """Join square `patches` (C, patches, pixels), `columns` to a row, into planes (C, H, W)."""
    plane_count = len(patches)
    side = math.isqrt(patches.shape[2])
    # Each row of a patch moves as one item of raw bytes, which is faster than value by value.
    lines = patches.view(f"V{side * patches.itemsize}").reshape(plane_count, -1, columns, side)
    return lines.swapaxes(2, 3).copy().view(patches.dtype).reshape(plane_count, -1, columns * side)


def fit_rotation(lines: Array) -> Array:
    """Return the rotation from the DCT to the right singular vectors of `lines` (N, 8).

    It is `ROTATION_ENTRIES` integers, as the file stores them.
    """
    coefficients = lines.astype(np.float64) @ _DCT.T
    gram = coefficients.T @ coefficients
    # Where singular values tie, as in noise or a flat image, this settles on the DCT.
    gram += np.diag(_DCT_PRIOR * (gram.trace() + 1) / np.arange(1, PATCH_SIDE + 1) ** 2)
    entries = []
    for group in _PARITY_GROUPS:
        _, eigenvectors = np.linalg.eigh(gram[np.ix_(group, group)])
        vectors = eigenvectors.T[::-1]  # as rows, the strongest first
        # With these signs the rotation is near the identity, and so cheap to store.
        vectors = vectors * np.where(vectors.diagonal() < 0, -1, 1)[:, None]
        entries.append(np.rint((vectors - np.eye(len(group))) * ROTATION_DIVISOR).ravel())
    return np.concatenate(entries).astype(int)


def _rotated_basis(entries: Array) -> Array:
    """Return the DCT's 8 basis vectors as rows, rotated by the stored `entries`.

    Each is scaled to have length 1 after the inverse overlap filter.
    """
    rotation = np.eye(PATCH_SIDE)
    blocks = np.split(entries, [len(_PARITY_GROUPS[0]) ** 2])
    for group, block in zip(_PARITY_GROUPS, blocks, strict=True):
        rounded = np.eye(len(group)) + block.reshape(len(group), -1) / ROTATION_DIVISOR
        # Rounding left it not quite orthogonal; its polar factor is the nearest matrix that is.
        left, _, right = np.linalg.svd(rounded)
        rotation[np.ix_(group, group)] = left @ right
    basis = rotation @ _DCT
    across_first_edge = basis[:, :_HALF] @ INVERSE_OVERLAP_FILTER[:, _HALF:].T
    across_second_edge = basis[:, _HALF:] @ INVERSE_OVERLAP_FILTER[:, :_HALF].T
    lengths = np.linalg.norm(np.hstack([across_first_edge, across_second_edge]), axis=1)
    return np.asarray(basis / lengths[:, None])


def _synthesis_matrix(rotations: Array) -> Array:
    """Return the basis functions (64 bands, 64 pixels) for `rotations` (2, ROTATION_ENTRIES).

    They are scaled so that a unit of error in any band costs about the same squared error.
    """
    down, along = rotations
    functions: Array = np.kron(_rotated_basis(down), _rotated_basis(along))[BAND_ORDER]
    functions[0] = DC_GAIN
    return functions


def _filter_and_project(planes: Array, edge_filter: Array, basis: Array) -> Array:
    """Filter the patch edges of `planes` in place, and multiply each patch by `basis` (64, 64)."""
    filter_edges(planes, edge_filter)
    bands: Array = basis @ _to_patches(planes).swapaxes(1, 2)
    return bands.reshape(len(planes), BANDS, -1, planes.shape[2] // PATCH_SIDE)


@dataclass(frozen=True, eq=False)
class LappedTransform:
    """The lapped transform with one set of basis functions."""

    synthesis: Array  # (64 bands, 64 pixels); its dtype is the precision of the inverse

    @classmethod
    def from_rotations(cls, rotations: Array) -> "LappedTransform":
        """Return the float32 transform for a file's `rotations` (2, ROTATION_ENTRIES)."""
        return cls(_synthesis_matrix(rotations).astype(np.float32))

    @cached_property
    def _analysis(self) -> Array:
        """Return the matrix (64 bands, 64 pixels) that takes a patch to its coefficients."""
        return np.linalg.inv(self.synthesis).T.astype(np.float32)

    def forward(self, planes: Array) -> Array:
        """Return the coefficients (C, 64, H / 8, W / 8) of float32 `planes`, overwriting them."""
        return _filter_and_project(planes, OVERLAP_FILTER, self._analysis)

    def correlate(self, planes: Array) -> Array:
        """Return the inner products of `planes` with every basis function, overwriting them.

        This is the adjoint of `inverse`. It has the shapes of `forward`, and differs from it
        because the transform is not orthogonal.
        """
        return _filter_and_project(planes, INVERSE_OVERLAP_FILTER.T, self.synthesis)

    def inverse(self, dc: Array, ac: Sequence[Array]) -> Array:
        """Return the planes (C, H, W) that have the coefficients `dc` (C, rows, columns) and `ac`.

        `ac` holds each plane's leading AC bands (bands, rows, columns). The others are zero.
        """
        plane_count, rows, columns = dc.shape
        patches = np.empty((plane_count, rows * columns, BANDS), self.synthesis.dtype)
        for plane_patches, plane_dc, plane_ac in zip(patches, dc, ac, strict=True):
            bands = np.concatenate([plane_dc[None], plane_ac], dtype=patches.dtype)
            bands = bands.reshape(-1, rows * columns)
            np.matmul(bands.T, self.synthesis[: len(bands)], out=plane_patches)
        planes = from_patches(patches, columns)
        filter_edges(planes, INVERSE_OVERLAP_FILTER)
        return planes


# The transform of the image of DC coefficients. Its output steers the entropy decoder, so its basis
# is made of binary fractions that float64 multiplies exactly.
COARSE_TRANSFORM = LappedTransform(
    np.rint(_synthesis_matrix(np.zeros((2, ROTATION_ENTRIES))) * 1024) / 1024
)


def coarse_coefficients(fine: Array) -> Array:
    """Return the coefficients of the image that the DC band of `fine` (C, 64, ...) forms."""
    return COARSE_TRANSFORM.forward(pad_to_patches(fine[:, 0].copy()))


def significant_diagonals(ac: Array, thresholds: Array | None = None) -> int:
    """Count the diagonals of `ac` (63, rows, columns) up to the last with a significant value.

    A value is significant if its magnitude is above its band's entry in `thresholds` (63, 1, 1),
    or without those if it is not zero.
    """
    for count in range(DIAGONAL_BOUNDS.index(len(ac)), 0, -1):
        diagonal = slice(DIAGONAL_BOUNDS[count - 1], DIAGONAL_BOUNDS[count])
        if thresholds is None:
            is_significant = ac[diagonal].any()
        else:
            peaks = np.maximum(ac[diagonal].max(axis=(1, 2)), -ac[diagonal].min(axis=(1, 2)))
            is_significant = (peaks > thresholds[diagonal].ravel()).any()
        if is_significant:
            return count
    return 0


def trim_zero_diagonals(ac: Array) -> Array:
    """Return a view of `ac` (63, rows, columns) without its trailing diagonals of zeros."""
    return ac[: DIAGONAL_BOUNDS[significant_diagonals(ac)]]
