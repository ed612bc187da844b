"""How coarsely a picture was rounded by JPEG, read from its pixels."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.restore.denoise.cosines import BASIS, SIDE, blocks_of

# The bands in which enough blocks are not zero, as (down, along).
_BANDS = [
    SIDE * down + along for down, along in ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1))
]
_STEPS = np.arange(2, 61)
_MAX_BLOCKS, _MIN_BLOCKS = 3000, 30


def _step_of(values: Array) -> float:
    """The largest step of which `values` are all multiples, or 0."""
    fits = {}
    for step in _STEPS.tolist():
        large = values[np.abs(values) > step / 2 + 1]
        if len(large) >= _MIN_BLOCKS:
            fit = float(np.cos(2 * np.pi * large / step).mean())
            # Rounding to whole pixels blurs each multiple, which the finest steps show the most.
            if fit > max(0.7 * np.exp(-2 * (np.pi * 0.45 / step) ** 2), 4 / len(large) ** 0.5):
                fits[step] = fit
    nearly_largest = [step for step in fits if step > 0.75 * max(fits)]
    return max(nearly_largest, key=fits.__getitem__, default=0)


def _grid_start(luma: Array) -> int:
    """The first row of a block, which a crop moves: where the picture bends the most."""
    bends = np.minimum(np.abs(np.diff(luma[:1024, :1024], 3, axis=0)), 8).mean(axis=1)
    whole = len(bends) // SIDE * SIDE
    return (int(bends[:whole].reshape(-1, SIDE).sum(axis=0).argmax()) + 2) % SIDE


def _step_at(luma: Array, is_clipped: Array) -> float:
    blocks = blocks_of(luma)[~blocks_of(is_clipped).any(axis=2)]
    if len(blocks) < _MIN_BLOCKS:
        return 0
    bands = blocks[:: len(blocks) // _MAX_BLOCKS | 1] @ BASIS[_BANDS].T
    return float(np.median([_step_of(band) for band in bands.T]))


def jpeg_step(luma: Array, is_clipped: Array) -> float:
    """The usual step of the low bands, on the 0-255 scale; 0 if no 8x8 grid shows one."""
    if step := _step_at(luma, is_clipped):
        return step
    cropped = np.s_[_grid_start(luma) :, _grid_start(luma.T) :]
    return _step_at(luma[cropped], is_clipped[cropped])
