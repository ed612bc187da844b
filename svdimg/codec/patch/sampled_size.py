"""Estimates the size of a picture in the patch layout, by encoding a sample of it."""

from dataclasses import replace

import numpy as np

from svdimg.arrays import Array
from svdimg.codec.container import shell_of
from svdimg.codec.patch.analysis import analyse
from svdimg.codec.patch.estimates import Estimates
from svdimg.codec.patch.payload import COARSEST_STEP, FINEST_STEP
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.search import Search
from svdimg.codec.patch.style import FLAT
from svdimg.codec.targets import Psnr
from svdimg.pixels.picture import Picture

_BLOCK_SIDE = 128  # two coarse patches
_BLOCKS_A_SIDE = 5


def _sampled_lines(length: int) -> Array:
    """Return the rows or columns of evenly spread blocks, or all of them along a short side."""
    if length <= _BLOCKS_A_SIDE * _BLOCK_SIDE:
        return np.arange(length)
    middles = (np.arange(_BLOCKS_A_SIDE) + 0.5) / _BLOCKS_A_SIDE * length
    starts = (middles - _BLOCK_SIDE / 2).astype(int)
    return np.ravel(starts[:, None] + np.arange(_BLOCK_SIDE))


def sampled_bytes(picture: Picture, target: Psnr) -> float:
    """Estimate the bytes of the `.svd` file whose patches reach `target`."""
    shell = shell_of(picture, "patch")
    sample = picture.planes[np.ix_(_sampled_lines(picture.height), _sampled_lines(picture.width))]
    header = replace(shell.header, height=sample.shape[0], width=sample.shape[1])
    analysis = analyse(sample, header, FLAT)
    model = Estimates(analysis, header, picture.peak).psnr
    step = Search(model, model, FINEST_STEP, COARSEST_STEP).modelled_step(target.decibels)
    _, packed_tiles = quantise(analysis, step)
    sample_bytes = sum(map(len, packed_tiles))
    return len(shell.seal(b"")) + sample_bytes * float(picture.planes.size / sample.size)
