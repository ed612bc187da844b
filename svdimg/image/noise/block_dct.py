"""The 8x8 block DCT of a plane, and the power spectrum of each block.

Noise is measured on blocks because some of them hold little of the picture (as in Ponomarenko
et al., 2007). A block is a vector of 64 pixels, and its DCT has 64 bands, row by row. The spectrum
is averaged radially: ring k holds the bands whose distance from the DC band rounds to k, and
ring 8 also those beyond it. The DCT is orthonormal, so white noise has its variance in every band.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from svdimg._shared.arrays import Array, spans

BLOCK_SIDE = 8
_DCT_1D = dct(np.eye(BLOCK_SIDE), axis=0, norm="ortho")
DCT_BASIS = np.kron(_DCT_1D, _DCT_1D).astype(np.float32)  # (bands, pixels)

RING_COUNT = BLOCK_SIDE + 1
RING_FREQUENCIES = np.arange(RING_COUNT) / BLOCK_SIDE  # as shares of the Nyquist frequency
_BAND_INDICES = np.indices((BLOCK_SIDE, BLOCK_SIDE)).reshape(2, -1)  # vertical and horizontal
_RING_OF_BAND = np.minimum(np.rint(np.hypot(*_BAND_INDICES)).astype(int), BLOCK_SIDE)
RING_SIZES = np.bincount(_RING_OF_BAND)  # in bands
_RING_AVERAGING = (_RING_OF_BAND[:, None] == np.arange(RING_COUNT)) / RING_SIZES

# The corner is the 4x4 bands that are high along both axes, into which neither a slope nor an edge
# leaks. Its border is the bands that touch it.
_IS_CORNER = _BAND_INDICES.min(axis=0) > 3
_IS_BORDER = _BAND_INDICES.min(axis=0) == 3
CORNER_SIZE = int(_IS_CORNER.sum())
_CORNER_AVERAGING = np.transpose([_IS_BORDER / _IS_BORDER.sum(), _IS_CORNER / CORNER_SIZE])
# Each pixel's share in the corner's power.
_CORNER_PIXEL_WEIGHTS = (_CORNER_AVERAGING[:, 1] @ DCT_BASIS**2).astype(np.float32)

_GRID_OFFSET = 3  # pixels, from JPEG's grid
_BLOCK_ROWS_AT_ONCE = 16  # bounds the temporaries


def split_blocks(plane: Array) -> Array:
    """Cut `plane` (H, W) into blocks (rows, columns, 64), leaving out any partial ones."""
    rows = plane.shape[0] // BLOCK_SIDE
    columns = plane.shape[1] // BLOCK_SIDE
    cropped = plane[: rows * BLOCK_SIDE, : columns * BLOCK_SIDE]
    blocks = cropped.reshape(rows, BLOCK_SIDE, columns, BLOCK_SIDE).swapaxes(1, 2)
    return blocks.reshape(rows, columns, BLOCK_SIDE**2)


def split_blocks_off_grid(plane: Array) -> Array:
    """Cut `plane` (H, W) into 8x8 blocks (rows, columns, 64) that straddle those of JPEG.

    On JPEG's own grid, blocks would show what it set to zero, and not the edges that it made.
    """
    return split_blocks(plane[_GRID_OFFSET:, _GRID_OFFSET:])


@dataclass(frozen=True, eq=False)
class BlockSpectra:
    """The mean and the power spectrum of each block of a plane. Power is a band's mean square."""

    means: Array  # (rows, columns)
    ring_power: Array  # (rows, columns, 9)
    border_power: Array  # (rows, columns): in the bands that touch the high-frequency corner
    corner_power: Array  # (rows, columns): in that corner
    corner_means: Array  # (rows, columns): the mean, with pixels weighted as in `corner_power`

    def mean_power(self, rings: slice) -> Array:
        """Return each block's power (rows, columns), averaged over the bands of these `rings`.

        A band is one frequency of the block's DCT, and ring k holds those about k bands from zero.
        """
        return np.asarray(self.ring_power[..., rings] @ RING_SIZES[rings] / RING_SIZES[rings].sum())


def block_spectra(plane: Array) -> BlockSpectra:
    """Measure the power spectrum of each 8x8 block of `plane` (H, W), less the block's mean."""
    blocks = split_blocks_off_grid(plane)
    means = blocks.mean(axis=2)
    ring_power = np.empty((*means.shape, RING_COUNT))
    border_and_corner = np.empty((*means.shape, 2))
    for rows in spans(len(blocks), _BLOCK_ROWS_AT_ONCE):
        band_power = ((blocks[rows] - means[rows, :, None]) @ DCT_BASIS.T) ** 2
        ring_power[rows] = band_power @ _RING_AVERAGING
        border_and_corner[rows] = band_power @ _CORNER_AVERAGING
    return BlockSpectra(
        means=means,
        ring_power=ring_power,
        border_power=border_and_corner[..., 0],
        corner_power=border_and_corner[..., 1],
        corner_means=blocks @ _CORNER_PIXEL_WEIGHTS,
    )
