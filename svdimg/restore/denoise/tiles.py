"""Finds the noise in a series of frames, by the low rank of its overlapping tiles.

A tile is a square of pixels in all the frames, taken as a matrix with a row for each frame. One SVD
of the whole frames would lose what is small and faint, while a tile holds only a few things that
change. Small tiles suit cells or particles, and large ones a cube whose few spectra occur all over.
So each region of the frame gets the size that promises it the least error.

A *box* is the rows and the columns of one tile.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from svdimg._shared.arrays import Array, evenly, spans
from svdimg._shared.choices import Effort
from svdimg._shared.threads import imap_threads, map_threads
from svdimg.image.noise.stack_noise import Box, StackNoise
from svdimg.linalg.spikes import find_spikes, squared_singular_values
from svdimg.restore.denoise.smoothing import smooth_modes, smooth_time_courses

TILE_SIDES = (8, 16, 32, 64)  # each divides the last, which is the side of a region
_OVERLAPS = {"normal": 2, "high": 4}  # how many tiles cover a pixel, along each axis
_FRAMES_TO_CHOOSE_BY = 200
_PENALTY_PER_PARAMETER = 2  # in a term's two vectors, by Mallows's Cp, in variances of the noise
_VALUES_AT_ONCE = 2**18  # in one thread's batch of tiles


@dataclass(frozen=True, eq=False)
class Series:
    """Frames (T, H, W) and their noise. Each is the `scene` (H, W) times its gain, plus changes."""

    frames: Array
    noise: StackNoise
    scene: Array
    gains: Array  # (T, 1, 1)

    def whitened(self, boxes: list[Box]) -> tuple[Array, Array]:
        """Return tiles (N, T, h, w) less the scene and over their noise, and that noise."""
        sigma = np.array([self.noise.sigma_in_box(self.frames, box) for box in boxes])
        tiles = np.array([self.frames[:, *box] for box in boxes], np.float64)
        tiles -= self.gains * np.array([self.scene[box] for box in boxes])[:, None]
        tiles /= sigma
        return tiles, sigma


def _overlapping_spans(length: int, side: int, overlap: int) -> list[slice]:
    """Return spans of `side` that cover `range(length)` about `overlap` times, to its very ends."""
    side = min(side, length)
    starts = {*range(0, length - side, max(side // overlap, 1)), length - side}
    return [slice(start, start + side) for start in sorted(starts)]


def _boxes(shape: tuple[int, ...], side: int, overlap: int) -> list[Box]:
    """Return tiles of `side` that cover a frame of `shape`, `overlap` times along each axis."""
    return list(
        product(
            _overlapping_spans(shape[0], side, overlap), _overlapping_spans(shape[1], side, overlap)
        )
    )


def _error_reduction(values: Array, side: int) -> float:
    """Return by how much tiles of `side` would lower the squared error of whitened `values`.

    They are (T, h, w). By Mallows's Cp, a term lowers it by its squared singular value, less a
    penalty for each number in its vectors. The result is per pixel, as tiles overlap at the edges.
    """
    boxes = _boxes(values.shape[1:], side, overlap=1)
    matrices = np.array([values[:, *box].reshape(len(values), -1) for box in boxes])
    tile_count, frame_count, pixel_count = matrices.shape
    reduction = squared_singular_values(matrices) - _PENALTY_PER_PARAMETER * (
        frame_count + pixel_count
    )
    return float(np.maximum(reduction, 0).sum() / (tile_count * pixel_count))


def _best_side(series: Series, region: Box) -> int:
    """Return the side of the tiles that promise one `region` the least error."""
    whitened, _ = series.whitened([region])
    values = whitened[0, evenly(len(series.frames), _FRAMES_TO_CHOOSE_BY)]
    return max(TILE_SIDES, key=partial(_error_reduction, values))


def _plan_batches(series: Series, overlap: int) -> list[list[Box]]:
    """Return the tiles to decompose, in batches of one size. Together they cover the frame."""
    shape = series.scene.shape
    regions = _boxes(shape, TILE_SIDES[-1], overlap=1)
    best_sides = map_threads(partial(_best_side, series), regions, "choosing tiles")
    sides = np.empty(shape, int)
    for region, side in zip(regions, best_sides, strict=True):
        sides[region] = side
    batches = []
    for side in TILE_SIDES:
        boxes = [box for box in _boxes(shape, side, overlap) if (sides[box] == side).any()]
        batch_size = _VALUES_AT_ONCE // (len(series.frames) * side**2)
        batches += [boxes[batch] for batch in spans(len(boxes), batch_size)]
    return batches


def _weighted_noise(series: Series, boxes: list[Box]) -> tuple[Array, Array]:
    """Return the noise (N, T, h, w) in some tiles times their weights, and those (N, h, w)."""
    tiles, sigma = series.whitened(boxes)
    shape = tiles.shape[2:]
    spikes = find_spikes(tiles.reshape(*tiles.shape[:2], -1))
    signal = spikes.matrices(smooth_time_courses(spikes.left), smooth_modes(spikes.right, shape))
    tiles -= signal.reshape(tiles.shape)
    # A window hides the tiles' edges. A tile of few terms keeps little noise, and counts for more.
    window = np.outer(*(np.hanning(length + 2)[1:-1] for length in shape))
    weights = window / (1 + spikes.is_signal.sum(axis=1))[:, None, None]
    tiles *= sigma
    tiles *= weights[:, None]
    return tiles.astype(np.float32), weights


def extract_tile_noise(series: Series, effort: Effort) -> Array:
    """Estimate the noise (T, H, W) in each value of the frames of `series` less its scene."""
    batches = _plan_batches(series, _OVERLAPS[effort])
    total = np.zeros_like(series.frames)
    total_weight = np.zeros_like(series.scene)
    results = imap_threads(partial(_weighted_noise, series), batches, "shrinking tiles")
    for boxes, (tiles, weights) in zip(batches, results, strict=True):
        for box, tile, weight in zip(boxes, tiles, weights, strict=True):
            total[:, *box] += tile
            total_weight[box] += weight
    total /= total_weight
    return total
