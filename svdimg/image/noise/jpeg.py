"""Estimates from a picture's pixels how coarsely JPEG quantised it.

On JPEG's own 8x8 grid, each DCT coefficient of a decoded picture lies near a multiple of its band's
quantisation step (Fan and de Queiroz, 2003). So the step is the period of the coefficients'
histogram. The file's tables are not read, since the picture may have been saved in another format.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.noise.block_dct import BLOCK_SIDE, DCT_BASIS, split_blocks

# The low frequencies, at which enough blocks are not quantised to zero.
_LOW_FREQUENCIES = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1))
_LOW_BANDS = [BLOCK_SIDE * vertical + horizontal for vertical, horizontal in _LOW_FREQUENCIES]
_CANDIDATE_STEPS = range(2, 61)
_MIN_BLOCKS = 30
_SAMPLED_BLOCKS = 3000
# Rounding to whole pixels scatters a coefficient about its multiple, by this standard deviation.
_ROUNDING_SIGMA = 0.45
# A step's score must reach this share of what that scatter allows, and this many times the score
# that chance would give.
_MIN_SHARE_OF_IDEAL = 0.7
_MIN_TIMES_CHANCE = 4
_NEAR_LARGEST_STEP = 0.75  # a share of it, above which no step is its divisor
# The grid is looked for in a corner of this many pixels a side. Capping the third differences there
# keeps the picture's own edges from outweighing those of the blocks.
_GRID_SEARCH_SIDE = 1024
_MAX_THIRD_DIFFERENCE = 8


def _step_of_band(coefficients: Array) -> float:
    """Return the largest step of which one band's `coefficients` are all near multiples, or 0.

    A band is one frequency of the 8x8 DCT, and `coefficients` has its value in each block.
    """
    scores = {}
    for step in _CANDIDATE_STEPS:
        # Zero is a multiple of every step, so values near it tell nothing.
        nonzero = coefficients[np.abs(coefficients) > step / 2 + 1]
        if len(nonzero) < _MIN_BLOCKS:
            continue
        # This is 1 for exact multiples, and near 0 for values that are unrelated to the step.
        score = float(np.cos(2 * np.pi * nonzero / step).mean())
        # This is what the true step would score, given the scatter from rounding the pixels.
        ideal = np.exp(-2 * (np.pi * _ROUNDING_SIGMA / step) ** 2)
        if score > max(_MIN_SHARE_OF_IDEAL * ideal, _MIN_TIMES_CHANCE / len(nonzero) ** 0.5):
            scores[step] = score
    if not scores:
        return 0
    # The true step's divisors pass too, and so may steps next to it. So of those that are near the
    # largest, take the one that scores best.
    largest_steps = [step for step in scores if step > _NEAR_LARGEST_STEP * max(scores)]
    return max(largest_steps, key=lambda step: scores[step])


def _first_block_row(luma: Array) -> int:
    """Return the row, from 0 to 7, at which JPEG's blocks start in a picture that was cropped.

    The third difference down the columns is largest across the edges between blocks.
    """
    corner = luma[:_GRID_SEARCH_SIDE, :_GRID_SEARCH_SIDE]
    differences = np.abs(np.diff(corner, 3, axis=0))
    by_row = np.minimum(differences, _MAX_THIRD_DIFFERENCE).mean(axis=1)
    whole_blocks = by_row[: len(by_row) // BLOCK_SIDE * BLOCK_SIDE]
    by_phase = whole_blocks.reshape(-1, BLOCK_SIDE).sum(axis=0)
    # The difference at index i is centred between rows i + 1 and i + 2.
    return (int(by_phase.argmax()) + 2) % BLOCK_SIDE


def _step_on_grid(luma: Array, clipped: Array) -> float:
    """Return the low bands' median step, on the grid that starts at the first pixel, or 0.

    The step is that of JPEG's quantisation, and a band is one frequency of the 8x8 DCT. Blocks of
    `luma` (H, W) that hold a pixel of the mask `clipped` are left out.
    """
    blocks = split_blocks(luma)[~split_blocks(clipped).any(axis=2)]
    if len(blocks) < _MIN_BLOCKS:
        return 0
    stride = (len(blocks) // _SAMPLED_BLOCKS) | 1  # odd, to vary the columns sampled
    coefficients = blocks[::stride] @ DCT_BASIS[_LOW_BANDS].T
    return float(np.median([_step_of_band(band) for band in coefficients.T]))


def estimate_jpeg_step(luma: Array, clipped: Array) -> float:
    """Return JPEG's typical quantisation step at low frequencies, or 0 if no 8x8 grid shows one.

    `luma` (H, W) is on the 0-255 scale. Blocks that hold a pixel of the mask `clipped` are left
    out, since clipping moves their coefficients.
    """
    step = _step_on_grid(luma, clipped)
    if step:
        return step
    # The picture may have been cropped since it was a JPEG, which moves the grid.
    top = _first_block_row(luma)
    left = _first_block_row(luma.T)
    return _step_on_grid(luma[top:, left:], clipped[top:, left:])
