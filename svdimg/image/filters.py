"""Blurring and resampling for batches of small images, such as faces.

The image axes are the last two. A separable filter is one matrix product along each of them,
which for small images is faster than a convolution.
"""

import math
from functools import cache

import numpy as np

from svdimg._shared.arrays import Array

# In standard deviations. The far tail would be subnormal numbers, which are very slow.
_GAUSSIAN_RADIUS = 4


def _normalise_rows(weights: Array) -> Array:
    """Return the matrix `weights` as float32, with each row scaled to sum to 1."""
    normalised: Array = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return normalised


@cache
def _gaussian_matrix(length: int, sigma: float, stride: int) -> Array:
    """Return the matrix that blurs a signal of `length` samples and keeps one in every `stride`.

    Each row is a Gaussian. The rows' centres lie symmetrically about the middle of the signal.
    """
    count = math.ceil(length / stride)
    centres = (length - 1) / 2 + stride * (np.arange(count) - (count - 1) / 2)
    distances = (centres[:, None] - np.arange(length)) / sigma
    weights = np.exp(-(distances**2) / 2) * (np.abs(distances) < _GAUSSIAN_RADIUS)
    return _normalise_rows(weights)


@cache
def _resize_matrix(length: int, new_length: int) -> Array:
    """Return the (new_length, length) matrix that resamples a signal with a triangle filter."""
    scale = length / new_length
    centres = (np.arange(new_length)[:, None] + 0.5) * scale - 0.5
    radius = max(scale, 1)  # wider when shrinking, against aliasing
    weights = np.maximum(1 - np.abs(centres - np.arange(length)) / radius, 0)
    return _normalise_rows(weights)


def _apply_separable(images: Array, vertical: Array, horizontal: Array) -> Array:
    """Return `vertical @ image @ horizontal.T` for each of `images` (..., H, W), as float32."""
    # The rows of all the images go through one large product, in place of many small ones.
    rows = images.reshape(-1, images.shape[-1]).astype(np.float32, copy=False) @ horizontal.T
    result: Array = vertical @ rows.reshape(*images.shape[:-1], -1)
    return result


def blurred(images: Array, sigma: float, stride: int = 1) -> Array:
    """Blur `images` (..., H, W) with a Gaussian of `sigma` pixels, and return them as float32.

    A `stride` above 1 also subsamples both axes, symmetrically about the centre.
    """
    height, width = images.shape[-2:]
    vertical = _gaussian_matrix(height, sigma, stride)
    horizontal = _gaussian_matrix(width, sigma, stride)
    return _apply_separable(images, vertical, horizontal)


def blurred_down(images: Array, sigma: float) -> Array:
    """Blur `images` (..., H, W) along the vertical axis only, with a Gaussian of `sigma` pixels."""
    result: Array = _gaussian_matrix(images.shape[-2], sigma, 1) @ images
    return result


def resized(images: Array, shape: tuple[int, ...]) -> Array:
    """Resize `images` (..., H, W) bilinearly to `shape`, (height, width), as float32."""
    vertical = _resize_matrix(images.shape[-2], shape[0])
    horizontal = _resize_matrix(images.shape[-1], shape[1])
    return _apply_separable(images, vertical, horizontal)


def sampled(images: Array, rows: Array, columns: Array) -> Array:
    """Interpolate each of `images` (N, H, W) bilinearly at its own points.

    `rows` and `columns` are (N, ...) fractional pixel coordinates, and the result has their shape.
    A point outside the image takes the value at the nearest edge.
    """
    count, height, width = images.shape
    # An extra row and column give the last pixels neighbours, whose weight is zero.
    flat = np.pad(images.astype(np.float32, copy=False), ((0, 0), (0, 1), (0, 1))).ravel()
    row_stride = width + 1
    image_stride = (height + 1) * row_stride

    row_fraction = rows.clip(0, height - 1)
    top = np.floor(row_fraction)
    row_fraction -= top
    column_fraction = columns.clip(0, width - 1)
    left = np.floor(column_fraction)
    column_fraction -= left

    top_left = top.astype(np.intp) * row_stride + left.astype(np.intp)
    image_starts = np.arange(count) * image_stride
    top_left += np.expand_dims(image_starts, tuple(range(1, top_left.ndim)))

    # Shifted views of `flat` let one array of indices fetch all four neighbours.
    upper = flat.take(top_left)
    upper += column_fraction * (flat[1:].take(top_left) - upper)
    lower = flat[row_stride:].take(top_left)
    lower += column_fraction * (flat[row_stride + 1 :].take(top_left) - lower)
    result: Array = upper + row_fraction * (lower - upper)
    return result
