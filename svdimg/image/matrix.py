"""Conversion between an image and the one matrix that its SVD works on.

The image's shorter side runs down the matrix, and a pixel's planes are adjacent columns.
So a 600x400 colour image and a 400x600 one are both 400 x 1800 matrices.
"""

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.image.dtypes import precision_for, store

_TRANSPOSE_BLOCK_ROWS = 256  # few enough to stay in the cache
_PRODUCT_BLOCK_VALUES = 2**21  # bounds each thread's float temporaries


def transposed(planes: Array) -> Array:
    """Return a contiguous copy of `planes` (H, W, C) as (W, H, C)."""
    height, width, count = planes.shape
    # Moving each pixel as one opaque item is several times faster than moving its values.
    pixel_dtype = f"V{count * planes.itemsize}"
    pixels = np.ascontiguousarray(planes).view(pixel_dtype)[..., 0]
    result = np.empty((width, height), pixel_dtype)
    for rows in spans(height, _TRANSPOSE_BLOCK_ROWS):
        result[:, rows] = pixels[rows].T
    return result.view(planes.dtype).reshape(width, height, count)


def image_matrix(planes: Array) -> Array:
    """Arrange `planes` (H, W, C) as a matrix of shape (shorter side, longer side * C)."""
    height, width = planes.shape[:2]
    if height > width:
        planes = transposed(planes)
    return planes.reshape(len(planes), -1)


def factors_to_planes(left: Array, right: Array, size: tuple[int, int], dtype: np.dtype) -> Array:
    """Multiply the factors `left @ right` of an image's matrix, and return planes (H, W, C).

    `size` is (H, W). The matrix is (shorter side, longer side x C), so it holds a tall image
    transposed. The values are rounded and clipped to `dtype`.
    """
    left = left.astype(precision_for(dtype), copy=False)
    right = right.astype(precision_for(dtype), copy=False)
    matrix = np.empty((len(left), right.shape[1]), dtype)

    def fill_columns(columns: slice) -> None:
        """Compute one block of columns of the product, and store it in `matrix`."""
        store(matrix[:, columns], left @ right[:, columns])

    blocks = spans(right.shape[1], _PRODUCT_BLOCK_VALUES // len(left))
    map_threads(fill_columns, blocks, "rebuilding")
    height, width = size
    planes = matrix.reshape(len(left), max(height, width), -1)
    return transposed(planes) if height > width else planes
