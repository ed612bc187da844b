"""Encodes a sample of a large picture, to learn how far the estimate of its PSNR is off."""

from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis
from svdimg.codec.patch.estimates import Estimates
from svdimg.codec.patch.payload import Parameters
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.render import render
from svdimg.codec.patch.transform import MEANS, SIDE, pad_to_patches
from svdimg.image.metrics import decibels, mean_squared_error

# Below this, a second encoding of the whole costs little more than the sample would.
MIN_PIXELS = 2_500_000
# In patches. Those near a block's edge have the wrong neighbours, and are not measured.
_BLOCK, _MARGIN = 16, 2
_BLOCKS_A_SIDE = 5


def _chosen(length: int) -> Array:
    """The patches (blocks, _BLOCK) of evenly spread blocks, along a side of `length` pixels."""
    middles = (np.arange(_BLOCKS_A_SIDE) + 0.5) / _BLOCKS_A_SIDE
    blocks = np.unique((middles * (length // SIDE // _BLOCK)).astype(int))
    return np.asarray(blocks[:, None] * _BLOCK + np.arange(_BLOCK))


def _inner(blocks: Array) -> Array:
    return blocks[:, _MARGIN:-_MARGIN].ravel()


def _pixels(patches: Array) -> Array:
    return np.ravel(patches[:, None] * SIDE + np.arange(SIDE))


def psnr_offset(
    planes: Array, analysis: Analysis, header: Header, peak: float, step: float
) -> float:
    """What to add to `Estimates.psnr` near `step`."""
    if header.width * header.height < MIN_PIXELS or min(header.size) < _BLOCK * SIDE:
        return 0
    sides = [*map(_chosen, header.size)]
    rows, columns = np.ix_(*(side.ravel() for side in sides))
    fine = np.ascontiguousarray(analysis.fine[..., rows, columns])
    coarse = MEANS.forward(pad_to_patches(fine[:, 0].copy()))
    sample = replace(
        analysis, fine=fine, coarse=coarse, energies=analysis.energies[:, rows, columns]
    )
    header = replace(header, height=SIDE * rows.size, width=SIDE * columns.size)
    parameters = Parameters(sample.style, step, sample.axes, sample.mixes)
    decoded = render(parameters, quantise(sample, step)[0], header)

    down, along = (_inner(np.arange(side.size).reshape(side.shape)) for side in sides)
    true = planes[np.ix_(*(_pixels(_inner(side)) for side in sides))]
    error = mean_squared_error(true, decoded[np.ix_(_pixels(down), _pixels(along))])
    coarse = coarse.reshape(*coarse.shape[:2], 1, -1)
    share = evenly(coarse.shape[-1], down.size * along.size // SIDE**2)
    measured = replace(sample, fine=fine[:, :, down][..., along], coarse=coarse[..., share])
    offset = decibels(error, peak) - Estimates(measured, header, peak).psnr(step)
    return offset if abs(offset) < 2 else 0  # as for a sample that is blank
