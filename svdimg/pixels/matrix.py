"""An image as one matrix: its shorter side runs down, and its channels lie side by side."""

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.pixels.colour import distinct_planes
from svdimg.pixels.picture import round_into


def _turned(planes: Array) -> Array:
    """(H, W, planes) to (W, H, planes), moving whole pixels, which is several times faster."""
    height, width, count = planes.shape
    pixels = np.ascontiguousarray(planes).view(f"V{count * planes.itemsize}")[..., 0]
    turned = np.empty((width, height), pixels.dtype)
    for rows in spans(height, 256):
        turned[:, rows] = pixels[rows].T
    return turned.view(planes.dtype).reshape(width, height, count)


def image_matrix(image: Array) -> Array:
    """Shape (short, long x planes), with a pixel's planes in adjacent columns."""
    planes = distinct_planes(image)
    if planes.shape[0] > planes.shape[1]:
        planes = _turned(planes)
    return planes.reshape(len(planes), -1)


def factors_to_planes(left: Array, right: Array, size: tuple[int, int], dtype: np.dtype) -> Array:
    """The rounded product `left @ right`, an image matrix, as (H, W, planes) of `size` (H, W)."""
    left, right = left.astype(np.float32, copy=False), right.astype(np.float32, copy=False)
    matrix = np.empty((len(left), right.shape[1]), dtype)
    for columns in spans(right.shape[1], 2**21 // len(left)):
        round_into(matrix[:, columns], left @ right[:, columns])
    planes = matrix.reshape(len(left), max(size), -1)
    return _turned(planes) if size[0] > size[1] else planes
