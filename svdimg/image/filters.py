"""Blurs and resampling of stacks of small images, as matrix products over the last two axes."""

from functools import cache

import numpy as np

from svdimg._shared.arrays import Array


def _normalised(weights: Array) -> Array:
    rows: Array = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return rows


@cache
def _gaussian(length: int, sigma: float, stride: int) -> Array:
    count = -(-length // stride)
    centres = (length - 1) / 2 + stride * (np.arange(count) - (count - 1) / 2)
    distances = (centres[:, None] - np.arange(length)) / sigma
    # Cut off, because the far tail would be subnormal numbers, which are very slow.
    return _normalised(np.exp(-(distances**2) / 2) * (np.abs(distances) < 4))


@cache
def _tent(length: int, count: int) -> Array:
    scale = length / count
    distances = (np.arange(count)[:, None] + 0.5) * scale - 0.5 - np.arange(length)
    return _normalised(np.maximum(1 - np.abs(distances) / max(scale, 1), 0))


def _apply(images: Array, down: Array, along: Array) -> Array:
    lines = images.reshape(-1, images.shape[-1]).astype(np.float32, copy=False) @ along.T
    result: Array = down @ lines.reshape(*images.shape[:-1], -1)
    return result


def blurred(images: Array, sigma: float, stride: int = 1) -> Array:
    """A Gaussian blur, sampled every `stride` pixels symmetrically about the centre."""
    return _apply(images, *(_gaussian(length, sigma, stride) for length in images.shape[-2:]))


def blurred_down(images: Array, sigma: float) -> Array:
    result: Array = _gaussian(images.shape[-2], sigma, 1) @ images
    return result


def resized(images: Array, shape: tuple[int, ...]) -> Array:
    return _apply(images, *map(_tent, images.shape[-2:], shape))


def sampled(images: Array, rows: Array, columns: Array) -> Array:
    """Each of `images` (N, H, W) at its own points (N, ...), bilinear, with edges repeated."""
    count, height, width = images.shape
    flat = np.pad(images.astype(np.float32, copy=False), ((0, 0), (0, 1), (0, 1))).ravel()
    down, along = rows.clip(0, height - 1), columns.clip(0, width - 1)
    top, left = np.floor(down), np.floor(along)
    down -= top
    along -= left
    at = top.astype(np.intp) * (width + 1) + left.astype(np.intp)
    at += np.arange(count).reshape(-1, *[1] * (at.ndim - 1)) * (height + 1) * (width + 1)
    upper, lower = flat.take(at), flat[width + 1 :].take(at)
    upper += along * (flat[1:].take(at) - upper)
    lower += along * (flat[width + 2 :].take(at) - lower)
    result: Array = upper + down * (lower - upper)
    return result
