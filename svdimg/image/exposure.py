"""Meters a deep colour picture as a camera would, and tells HDR floats from other values."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg.image.picture import Picture

MIDDLE_GRAY = 0.18  # of diffuse white, in linear light

_BLOCK_SIDE = 4
_BLOCKS_PER_SIDE = 96
# The noise is that of this share of the blocks, the darkest. A block shows something if it is this
# many standard deviations of the noise above black.
_DARKEST_SHARE = 0.05
_MIN_SIGNAL_TO_NOISE = 2
# The key stays near the shadows, so that a bright sky cannot set it even if it fills most blocks.
_SHADOW_QUANTILE = 0.1
_MAX_KEY_OVER_SHADOWS = 8
_MAX_NEGATIVE_SHARE = 0.05  # of the blocks, in a picture of light
# Contrast is highlights over key. sRGB stays below the first of these, and light below the second.
_MAX_SDR_CONTRAST = 64
MAX_CONTRAST = 2**20
# Less contrast is HDR too, if the key is that of light whose white is 1 and highlights exceed it.
_MIN_HDR_CONTRAST = 4
_MAX_HDR_KEY = 2
_MAX_SDR_HIGHLIGHT = 1.1
_USUAL_KEYS = (0.04, 0.7)  # of linear light whose white is 1


@dataclass(frozen=True)
class Exposure:
    """The `key` of a picture, which is the middle level of what it shows, and its `highlights`."""

    key: float
    highlights: float

    @property
    def contrast(self) -> float:
        """Return how many times brighter the highlights are than the key."""
        return self.highlights / self.key

    @property
    def is_hdr(self) -> bool:
        """Return whether the levels can only be linear light with highlights above white."""
        exceeds_white = self.key < _MAX_HDR_KEY and self.highlights > _MAX_SDR_HIGHLIGHT
        return self.contrast > (_MIN_HDR_CONTRAST if exceeds_white else _MAX_SDR_CONTRAST)

    @property
    def diffuse_white(self) -> float:
        """Return the light of a white page: 1 if the key agrees, or else that of middle gray."""
        return 1 if _USUAL_KEYS[0] <= self.key <= _USUAL_KEYS[1] else self.key / MIDDLE_GRAY


def _block_lines(length: int) -> Array:
    """Return the indices (blocks, side) of evenly spread blocks along an axis of `length`."""
    side = min(_BLOCK_SIDE, length)
    starts = side * np.array(evenly(length // side, _BLOCKS_PER_SIDE))
    return np.asarray(starts[:, None] + np.arange(side))


def sample_blocks(picture: Picture) -> Array:
    """Return evenly spread blocks (N, pixels, C) of the colour of `picture`, with none masked."""
    colour = np.atleast_3d(picture.colour)
    rows = _block_lines(colour.shape[0])
    columns = _block_lines(colour.shape[1])
    index = (rows[:, None, :, None], columns[None, :, None, :])
    shape = (len(rows) * len(columns), -1, colour.shape[2])
    blocks = colour[index].reshape(shape)
    if picture.unseen is not None:
        is_masked = np.atleast_3d(picture.unseen)[index].reshape(shape).any(axis=(1, 2))
        blocks = blocks[~is_masked]
    return np.asarray(blocks, np.float64)


def meter(blocks: Array) -> Exposure | None:
    """Return the exposure of `blocks` (N, pixels, C), or None if they are flat or are not light.

    A background that is black, or only noise, does not count towards the key.
    """
    levels = blocks.mean(axis=2)
    means = levels.mean(axis=1)
    deviations = levels.std(axis=1)
    if not len(means) or np.mean(means < -deviations) > _MAX_NEGATIVE_SHARE:
        return None
    noise = np.median(deviations[means <= np.quantile(means, _DARKEST_SHARE)])
    shows_something = means - max(means.min(), 0) > _MIN_SIGNAL_TO_NOISE * noise
    if not shows_something.any():
        return None
    shadows, median = np.quantile(means[shows_something], [_SHADOW_QUANTILE, 0.5]).tolist()
    key = min(median, _MAX_KEY_OVER_SHADOWS * shadows)
    # Of the blocks' medians, so that a hot pixel does not count.
    highlights = max(float(np.median(levels, axis=1).max()), key)
    return Exposure(max(key, highlights / MAX_CONTRAST), highlights)


def hdr_exposure(picture: Picture) -> Exposure | None:
    """Return the exposure of `picture` if it is colour in floats of linear HDR light, or None."""
    if picture.dtype.kind != "f" or picture.channels < 3 or picture.metadata.signal:
        return None
    exposure = meter(sample_blocks(picture))
    return exposure if exposure and exposure.is_hdr else None
