"""Estimates for a large picture, made from evenly spread square blocks of it.

The blocks are joined into a small mosaic, which is treated as a picture. Patches near a block's
edge see a seam that the real picture lacks, so only the inner ones are counted.

`psnr_model_error` really encodes a mosaic, to correct the rate-distortion model before the first
trial. `sampled_bytes` only transforms one, and asks the model for the size of the whole.
"""

import math
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg.codec.container import container_for
from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.decoder import reconstruct
from svdimg.codec.patch.payload import MAX_STEP, MIN_STEP
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.rate_control import solve_for_step
from svdimg.codec.patch.rate_distortion import RateDistortionModel
from svdimg.codec.patch.style import FLAT
from svdimg.codec.patch.transform import PATCH_SIDE, coarse_coefficients
from svdimg.codec.targets import Psnr
from svdimg.image.metrics import decibels, errors_between
from svdimg.image.picture import Picture

# Below this, a second encoding of the whole costs little more than the mosaic for the PSNR would.
MIN_PIXELS = 2_500_000
# That mosaic's blocks, and their margins, are counted in fine patches.
_PSNR_BLOCKS_PER_SIDE = 5
_PSNR_BLOCK_SIDE = 16
_PSNR_MARGIN = 2
_MAX_MODEL_ERROR = 2  # in dB; more comes from a mosaic that is unlike the picture, as a blank one

# Those of the mosaic for the size are counted in coarse patches.
_SIZE_BLOCKS_PER_SIDE = 9
_SIZE_BLOCK_SIDE = 3
_SIZE_MARGIN = 1
_COARSE_PATCH_PIXELS = PATCH_SIDE * PATCH_SIDE  # along one side


def _block_centres(count: int, length: int) -> Array:
    """Return the centres of `count` equal parts of an axis of `length`, as floats."""
    return (np.arange(count) + 0.5) / count * length


def _runs(starts: Array, length: int) -> Array:
    """Return the `length` consecutive indices from each of `starts`, one run after another."""
    return np.ravel(starts[:, None] + np.arange(length))


def _finer_indices(patches: Array) -> Array:
    """Return the indices one scale down that `patches` cover along an axis, eight for each."""
    return _runs(patches * PATCH_SIDE, PATCH_SIDE)


def _inner_indices(length: int, block_side: int, margin: int) -> Array:
    """Return the indices along a mosaic's side of `length` that are not in a block's margin.

    The side is a row of blocks of `block_side`, each with a `margin` at both ends.
    """
    return _runs(np.arange(margin, length, block_side), block_side - 2 * margin)


def _patches_for_psnr(length: int) -> Array:
    """Return the fine patches of the PSNR's mosaic, along a picture's side of `length` pixels.

    The mosaic is a few evenly spread blocks of the picture, joined as a sample of it. The result is
    indices of 8x8 patches, in one run for each block.
    """
    whole_blocks = length // PATCH_SIDE // _PSNR_BLOCK_SIDE
    blocks = np.unique(_block_centres(_PSNR_BLOCKS_PER_SIDE, whole_blocks).astype(int))
    return _runs(blocks * _PSNR_BLOCK_SIDE, _PSNR_BLOCK_SIDE)


def psnr_model_error(
    pixels: Array, analysis: Analysis, header: Header, peak: float, step: float
) -> float:
    """Return the decibels to add to the rate-distortion model's PSNR near `step`.

    `analysis` is that of `pixels` (H, W, C). The result is 0 if the picture is too small for a
    sample to pay, or if the sample cannot be trusted.
    """
    is_narrow = min(header.size) < _PSNR_BLOCK_SIDE * PATCH_SIDE
    if header.width * header.height < MIN_PIXELS or is_narrow:
        return 0
    rows = _patches_for_psnr(header.height)
    columns = _patches_for_psnr(header.width)
    fine = np.ascontiguousarray(analysis.fine[..., rows[:, None], columns])
    energies = analysis.energies[:, rows[:, None], columns]
    mosaic = replace(analysis, fine=fine, coarse=coarse_coefficients(fine), energies=energies)
    header = replace(header, height=PATCH_SIDE * len(rows), width=PATCH_SIDE * len(columns))
    levels, _ = quantise(mosaic, step)
    decoded = reconstruct(mosaic.parameters(step), levels, header)

    inner_rows = _inner_indices(len(rows), _PSNR_BLOCK_SIDE, _PSNR_MARGIN)
    inner_columns = _inner_indices(len(columns), _PSNR_BLOCK_SIDE, _PSNR_MARGIN)
    in_picture = np.ix_(_finer_indices(rows[inner_rows]), _finer_indices(columns[inner_columns]))
    in_mosaic = np.ix_(_finer_indices(inner_rows), _finer_indices(inner_columns))
    measured_psnr = decibels(errors_between(pixels[in_picture], decoded[in_mosaic]).mse, peak)

    # The model gets the same fine patches, and as many coarse ones as would cover them.
    coarse = mosaic.coarse.reshape(*mosaic.coarse.shape[:2], 1, -1)
    kept = evenly(coarse.shape[-1], len(inner_rows) * len(inner_columns) // PATCH_SIDE**2)
    inner_fine = fine[:, :, inner_rows][..., inner_columns]
    inner = replace(mosaic, fine=inner_fine, coarse=coarse[..., kept])
    error = measured_psnr - RateDistortionModel(inner, header, peak).psnr(step)
    return error if abs(error) < _MAX_MODEL_ERROR else 0


def _lines_for_size(length: int) -> tuple[Array, Array, Array]:
    """Return what the size's mosaic takes along a picture's side of `length` pixels.

    That is the picture's pixels that make up the mosaic, and the mosaic's fine and coarse patches
    that are counted. A short side is taken whole.
    """
    block_pixels = _SIZE_BLOCK_SIDE * _COARSE_PATCH_PIXELS
    if length <= _SIZE_BLOCKS_PER_SIDE * block_pixels:
        fine = np.arange(math.ceil(length / PATCH_SIDE))
        coarse = np.arange(math.ceil(length / _COARSE_PATCH_PIXELS))
        return np.arange(length), fine, coarse
    starts = (_block_centres(_SIZE_BLOCKS_PER_SIDE, length) - block_pixels / 2).astype(int)
    mosaic_side = _SIZE_BLOCKS_PER_SIDE * _SIZE_BLOCK_SIDE
    inner = _inner_indices(mosaic_side, _SIZE_BLOCK_SIDE, _SIZE_MARGIN)
    return _runs(starts, block_pixels), _finer_indices(inner), inner


def sampled_bytes(picture: Picture, target: Psnr) -> float:
    """Estimate the bytes of the `.svd` file in which the patches of `picture` reach `target`."""
    container = container_for(picture, "patch")
    header = container.header
    rows, fine_rows, coarse_rows = _lines_for_size(picture.height)
    columns, fine_columns, coarse_columns = _lines_for_size(picture.width)
    mosaic = analyse(picture.planes.take(rows, axis=0).take(columns, axis=1), header, FLAT)
    inner = replace(
        mosaic,
        fine=mosaic.fine.take(fine_rows, axis=2).take(fine_columns, axis=3),
        coarse=mosaic.coarse.take(coarse_rows, axis=2).take(coarse_columns, axis=3),
    )
    model = RateDistortionModel(inner, header, picture.peak)
    step = solve_for_step(model.psnr, target.decibels, MIN_STEP, MAX_STEP)
    sampled_share = min(float(inner.fine.size / picture.planes.size), 1)
    return len(container.pack(b"")) + model.payload_bytes(step) / sampled_share
