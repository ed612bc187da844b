"""A plain background, which is stored beside the lossy payload so that it comes back exactly.

The picture is cut into squares of 8x8 pixels. The commonest colours are found in a random sample
of pixels, and each square that is wholly of one of them is labelled with it. The decoder paints
those squares over the decoded picture.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array

SQUARE_SIDE = 8
MAX_COLOURS = 3
MIN_SHARE = 0.02  # of the picture, that a colour must cover
_SAMPLED_PIXELS = 1024


@dataclass(frozen=True, eq=False)
class Background:
    """A palette of plain colours, and the squares of the picture that have them."""

    colours: Array  # (colours, C)
    labels: Array  # (rows, columns) of squares: 0, or the number of its colour from 1

    def paint(self, planes: Array) -> None:
        """Paint the labelled squares onto `planes` (H, W, C), in place."""
        width = planes.shape[1]
        for row in np.flatnonzero(self.labels.any(axis=1)).tolist():
            labels = self.labels[row].repeat(SQUARE_SIDE)[:width]
            columns = np.flatnonzero(labels)
            top = SQUARE_SIDE * row
            planes[top : top + SQUARE_SIDE, columns] = self.colours[labels[columns] - 1]


def _common_colours(planes: Array) -> Array:
    """Return the colours (colours, C) that are common in a sample of pixels, commonest first."""
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(planes.shape[:2], size=(_SAMPLED_PIXELS, 2)).T
    sample = np.ascontiguousarray(planes[rows, columns])
    # As raw bytes, a pixel's channels compare as one value.
    pixel_bytes = sample.view(f"V{sample[0].nbytes}").ravel()
    _, first_index, counts = np.unique(pixel_bytes, return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MAX_COLOURS]
    is_common = counts[commonest] >= MIN_SHARE * _SAMPLED_PIXELS
    return np.asarray(sample[first_index[commonest[is_common]]])


def _plain_squares(planes: Array, colour: Array) -> Array:
    """Return a mask (rows, columns) of the squares that are wholly of `colour`.

    A square counts only as part of a 2x2 block of such squares, which is a morphological opening.
    """
    height, width, plane_count = planes.shape
    plain_row = np.tile(colour, width)
    plain_columns = []
    for top in range(0, height, SQUARE_SIDE):
        strip = planes[top : top + SQUARE_SIDE].reshape(-1, len(plain_row))
        plain_columns.append((strip == plain_row).all(axis=0))
    square_starts = np.arange(0, len(plain_row), SQUARE_SIDE * plane_count)
    is_plain = np.logical_and.reduceat(plain_columns, square_starts, axis=1)

    padded = np.pad(is_plain, 1, constant_values=True)
    eroded = padded[:-1, :-1] & padded[:-1, 1:] & padded[1:, :-1] & padded[1:, 1:]
    return np.asarray(eroded[:-1, :-1] | eroded[:-1, 1:] | eroded[1:, :-1] | eroded[1:, 1:])


def find_background(planes: Array) -> Background | None:
    """Return the plain background of `planes` (H, W, C), or None if they have none."""
    colours = []
    masks = []
    for colour in _common_colours(planes):
        mask = _plain_squares(planes, colour)
        if mask.mean() >= MIN_SHARE:
            colours.append(colour)
            masks.append(mask)
    if not colours:
        return None
    labels = np.zeros(masks[0].shape, np.uint8)
    for label, mask in enumerate(masks, start=1):
        labels[mask] = label
    return Background(np.array(colours), labels)
