"""An image as one matrix: its shorter side runs down, and a pixel's channels are adjacent."""

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.image.dtypes import precision_for, store


def transposed(planes: Array) -> Array:
    """(H, W, planes) to (W, H, planes), moving whole pixels, which is several times faster."""
    height, width, count = planes.shape
    pixels = np.ascontiguousarray(planes).view(f"V{count * planes.itemsize}")[..., 0]
    result = np.empty((width, height), pixels.dtype)
    for rows in spans(height, 256):
        result[:, rows] = pixels[rows].T
    return result.view(planes.dtype).reshape(width, height, count)


def image_matrix(planes: Array) -> Array:
    """From (H, W, planes) to (short, long x planes)."""
    if planes.shape[0] > planes.shape[1]:
        planes = transposed(planes)
    return planes.reshape(len(planes), -1)


def factors_to_planes(left: Array, right: Array, size: tuple[int, int], dtype: np.dtype) -> Array:
    """The product `left @ right`, an image matrix, as (H, W, planes) of `size` (H, W)."""
    left, right = (factor.astype(precision_for(dtype), copy=False) for factor in (left, right))
    matrix = np.empty((len(left), right.shape[1]), dtype)

    def fill(columns: slice) -> None:
        store(matrix[:, columns], left @ right[:, columns])

    map_threads(fill, spans(right.shape[1], 2**21 // len(left)), "rebuilding")
    planes = matrix.reshape(len(left), max(size), -1)
    return transposed(planes) if size[0] > size[1] else planes
