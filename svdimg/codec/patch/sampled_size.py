"""Estimates the size of a picture in the patch layout, from a sample of it."""

import math
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.container import container_for
from svdimg.codec.patch.analysis import analyse
from svdimg.codec.patch.estimates import Estimates
from svdimg.codec.patch.payload import COARSEST_STEP, FINEST_STEP
from svdimg.codec.patch.search import Search
from svdimg.codec.patch.style import FLAT
from svdimg.codec.patch.transform import SIDE
from svdimg.codec.targets import Psnr
from svdimg.image.picture import Picture

_COARSE_SIDE = SIDE * SIDE  # the pixels along a patch of means
# In coarse patches. Those at a block's edge see a seam that the picture lacks, and are not counted.
_BLOCK_SIDE = 3
_BLOCKS_A_SIDE = 9


def _sampled_lines(length: int) -> tuple[Array, Array]:
    """Return the rows or columns of evenly spread blocks, and the coarse patches that count."""
    block_pixels = _BLOCK_SIDE * _COARSE_SIDE
    if length <= _BLOCKS_A_SIDE * block_pixels:
        return np.arange(length), np.arange(math.ceil(length / _COARSE_SIDE))
    middles = (np.arange(_BLOCKS_A_SIDE) + 0.5) / _BLOCKS_A_SIDE * length
    starts = (middles - block_pixels / 2).astype(int)
    patches = np.arange(_BLOCKS_A_SIDE * _BLOCK_SIDE).reshape(-1, _BLOCK_SIDE)
    return np.ravel(starts[:, None] + np.arange(block_pixels)), patches[:, 1:-1].ravel()


def _fine_patches(coarse: Array, count: int) -> Array:
    """Return the fine patches, of `count` along that side, that the `coarse` ones cover."""
    fine = np.ravel(coarse[:, None] * SIDE + np.arange(SIDE))
    return np.asarray(fine[fine < count])


def sampled_bytes(picture: Picture, target: Psnr) -> float:
    """Estimate the bytes of the `.svd` file whose patches reach `target`."""
    shell = container_for(picture, "patch")
    rows, coarse_rows = _sampled_lines(picture.height)
    columns, coarse_columns = _sampled_lines(picture.width)
    blocks = analyse(picture.planes.take(rows, axis=0).take(columns, axis=1), shell.header, FLAT)
    fine_rows = _fine_patches(coarse_rows, blocks.fine.shape[2])
    fine_columns = _fine_patches(coarse_columns, blocks.fine.shape[3])
    sample = replace(
        blocks,
        fine=blocks.fine.take(fine_rows, axis=2).take(fine_columns, axis=3),
        coarse=blocks.coarse.take(coarse_rows, axis=2).take(coarse_columns, axis=3),
    )
    estimates = Estimates(sample, shell.header, picture.peak)
    search = Search(estimates.psnr, estimates.psnr, FINEST_STEP, COARSEST_STEP)
    sample_bytes = estimates.payload_bytes(search.modelled_step(target.decibels))
    share = sample.fine.size / picture.planes.size
    return len(shell.pack(b"")) + sample_bytes / min(float(share), 1)
