"""Finds the part of a picture that is most worth magnifying."""

import numpy as np

from svdimg._shared.arrays import Array

_CROPS_ACROSS, _LARGEST = 5, 200


def busiest_crop(image: Array) -> tuple[slice, slice]:
    """The rows and columns of a small window, of the picture's own shape, with the most edges."""
    height, width = image.shape[:2]
    scale = min(1 / _CROPS_ACROSS, _LARGEST / max(height, width))
    rows, columns = max(round(height * scale), 1), max(round(width * scale), 1)
    windows = [
        (slice(top, top + rows), slice(left, left + columns))
        for top in np.linspace(0, height - rows, 9).astype(int).tolist()
        for left in np.linspace(0, width - columns, 9).astype(int).tolist()
    ]

    def edges(window: tuple[slice, slice]) -> float:
        part = image[window].astype(np.float32)
        return float(sum(np.abs(np.diff(part, axis=axis)).sum() for axis in (0, 1)))

    return max(windows, key=edges)
