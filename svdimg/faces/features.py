"""Descriptions of a face that change little with the lighting. Faces are stacks (N, H, W)."""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.filters import blurred, blurred_down, resized

# Identity needs no more detail than this, and every length below is in these pixels.
WORKING_PIXELS = 2600
_GAMMA = 0.3
_ORIENTATIONS = 8
_POOL_BLUR, _POOL_STRIDE = 3, 4
# The share of an image's mean contrast that is added to the local one, so flat areas stay quiet.
_CONTRAST_FLOOR = 0.2
_EDGE_WEIGHT = 1.3
_TINY = 1e-6


def working_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    aspect = min(max(shape[0] / shape[1], 1 / 8), 8)
    height = math.sqrt(WORKING_PIXELS * aspect)
    return round(height), round(height / aspect)


def to_working_size(faces: Array) -> Array:
    return resized(faces, working_shape(faces.shape[1:]))


def brighten_shadows(small: Array) -> Array:
    """Brightens shadows, and turns a change of exposure into a change of scale."""
    # Rounding must not look like structure in a flat image.
    varies = np.ptp(small, axis=(1, 2), keepdims=True) > 0.01
    values: Array = np.maximum(small, 0) ** np.float32(_GAMMA) * varies
    return values


def _relative(values: Array, local: Array) -> Array:
    floor = _CONTRAST_FLOOR * local.mean(axis=(1, 2), keepdims=True) + _TINY
    ratio: Array = values / (local + floor)
    return ratio


def _with_even_contrast(detail: Array, reach: float) -> Array:
    return _relative(detail, np.sqrt(blurred(detail * detail, reach)))


def _edges(faces: Array, reach: float) -> tuple[Array, Array, Array]:
    """The gradient down and along, and its size relative to the sizes within `reach`."""
    down, along = np.gradient(faces, axis=(1, 2))
    steepness = np.sqrt(down * down + along * along)
    return down, along, _relative(steepness, blurred(steepness, reach))


def dark_features(faces: Array) -> Array:
    """Brows, eyes and mouth: darker than what is above and below, and rich in edges.

    Light from the side changes neither much, whereas it moves any plain contrast sideways.
    """
    edges = _edges(faces, 4)[2]
    features: Array = _EDGE_WEIGHT * (edges - blurred(edges, 8)) - _with_even_contrast(
        faces - blurred_down(faces, 4), 4
    )
    return features


def unit_rows(values: Array) -> Array:
    """Each item flattened, centred and scaled to length 1."""
    rows = values.reshape(len(values), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    unit: Array = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + _TINY)
    return unit


def orientation_maps(faces: Array) -> Array:
    """How much edge there is in each of eight directions, on a coarse grid."""
    down, along, strength = _edges(faces, 3)
    turn = np.arctan2(down, along) * np.float32(_ORIENTATIONS / (2 * np.pi))
    maps = []
    for direction in range(-_ORIENTATIONS // 2, _ORIENTATIONS // 2):
        apart = np.abs(turn - direction)
        share = np.maximum(1 - np.minimum(apart, _ORIENTATIONS - apart), 0)
        maps.append(blurred(strength * share, _POOL_BLUR, _POOL_STRIDE))
    return unit_rows(np.sqrt(np.stack(maps, axis=1)))


def edge_maps(small: Array) -> Array:
    """The orientation maps of faces at the working size. Their mean tells a face from the rest."""
    return orientation_maps(brighten_shadows(small))


def contrast_pixels(faces: Array) -> Array:
    return unit_rows(_with_even_contrast(faces - blurred(faces, 1.5), 3))
