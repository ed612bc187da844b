"""A plain background, which is stored by itself so that it comes back exactly."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array

SIDE = 8
MAX_COLOURS = 3
MIN_SHARE = 0.02  # of the picture
_SAMPLED = 1024


@dataclass(frozen=True, eq=False)
class Backdrop:
    colours: Array  # (n, planes)
    owners: Array  # for each 8x8 square: 0, or the number of its colour from 1

    def paint(self, planes: Array) -> None:
        for row in np.flatnonzero(self.owners.any(axis=1)).tolist():
            owners = self.owners[row].repeat(SIDE)[: planes.shape[1]]
            columns = np.flatnonzero(owners)
            planes[SIDE * row : SIDE * (row + 1), columns] = self.colours[owners[columns] - 1]


def _common_colours(planes: Array) -> Array:
    places = np.random.default_rng(0).integers(planes.shape[:2], size=(_SAMPLED, 2))
    sample = np.ascontiguousarray(planes[places[:, 0], places[:, 1]])
    whole_pixels = sample.view(f"V{sample[0].nbytes}").ravel()
    _, first, counts = np.unique(whole_pixels, return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MAX_COLOURS]
    return np.asarray(sample[first[commonest[counts[commonest] >= MIN_SHARE * _SAMPLED]]])


def _squares_of(colour: Array, planes: Array) -> Array:
    """Those that are wholly of `colour`, and part of a 2x2 block of such."""
    height, width, count = planes.shape
    row = np.tile(colour, width)
    bands = [
        (planes[top : top + SIDE].reshape(-1, len(row)) == row).all(axis=0)
        for top in range(0, height, SIDE)
    ]
    plain = np.logical_and.reduceat(bands, np.arange(0, len(row), SIDE * count), axis=1)
    around = np.pad(plain, 1, constant_values=True)
    blocks = around[:-1, :-1] & around[:-1, 1:] & around[1:, :-1] & around[1:, 1:]
    return np.asarray(blocks[:-1, :-1] | blocks[:-1, 1:] | blocks[1:, :-1] | blocks[1:, 1:])


def find_backdrop(planes: Array) -> Backdrop | None:
    """Of `planes` (H, W, C)."""
    found = [(colour, _squares_of(colour, planes)) for colour in _common_colours(planes)]
    found = [(colour, squares) for colour, squares in found if squares.mean() >= MIN_SHARE]
    if not found:
        return None
    owners = np.zeros(found[0][1].shape, np.uint8)
    for number, (_, squares) in enumerate(found, 1):
        owners[squares] = number
    return Backdrop(np.array([colour for colour, _ in found]), owners)
