"""Converts between sRGB and XYB, in which equal errors are about equally visible.

XYB is JPEG XL's colour space. Linear light is mixed into the responses of the three kinds of cone.
Their cube roots, taken after adding a small bias, are mixed into brightness (Y), red against green
(X), and blue against yellow (B). The planes here are in the order Y, X, B, and gray has only Y.

For 8 bits the curves are looked up in tables, which is several times faster than computing them.
Deep colour needs their full precision, and HDR goes past their ends.
"""

import math
from functools import cache

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.colour import from_srgb, to_srgb

BIAS = 0.0037930733
BIAS_ROOT = BIAS ** (1 / 3)
_SCALE = 300  # at which white is about 255
_LIGHT_TO_CONES = np.array(
    [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]], np.float32
)
_ROOTS_TO_XYB = _SCALE * np.array([[0.5, 0.5, 0], [5, -5, 0], [-0.5, -0.5, 1]], np.float32)
CONES_TO_LIGHT = np.linalg.inv(_LIGHT_TO_CONES)
XYB_TO_ROOTS = np.linalg.inv(_ROOTS_TO_XYB)

# Light is looked up in this many steps, which near black are a twentieth of a pixel value each.
_LIGHT_STEPS = 2**16 - 1
# A cube root is looked up by a key, which is a float32's bit pattern without its low bits. The keys
# run from just below the response to black to just above that to white.
_DROPPED_BITS = 11
_FIRST_KEY, _LAST_KEY = np.array([0.0037, 1.01], np.float32).view(np.int32) >> _DROPPED_BITS


@cache
def _light_table() -> Array:
    """Return the linear light of each 8-bit sRGB value, plus the bias."""
    return np.asarray(from_srgb(np.arange(256) / 255) + BIAS, np.float32)


@cache
def _cube_root_table() -> Array:
    """Return the cube root of the cone response for each key, less the root of the bias."""
    keys = np.arange(_FIRST_KEY, _LAST_KEY, dtype=np.int32)
    half_a_key = 1 << (_DROPPED_BITS - 1)
    cones = ((keys << _DROPPED_BITS) | half_a_key).view(np.float32)
    return np.asarray(np.cbrt(cones) - np.float32(BIAS_ROOT))


@cache
def _srgb_table() -> Array:
    """Return the 8-bit sRGB value at the middle of each step of linear light."""
    middles = (np.arange(_LIGHT_STEPS + 1) + 0.5) / _LIGHT_STEPS
    return np.asarray(np.rint(255 * to_srgb(middles)), np.uint8)


def _tabled_roots(cones: Array) -> Array:
    """Look up the cube roots of the float32 `cones`, less that of the bias. It overwrites them."""
    keys = cones.view(np.int32)
    keys >>= _DROPPED_BITS
    keys -= _FIRST_KEY
    return np.asarray(_cube_root_table().take(keys, mode="wrap"))


def to_xyb(pixels: Array, xyb_to_planes: Array | None = None) -> Array:
    """Convert sRGB `pixels` (H, W, C) to float32 XYB (C, H x W), for C of 1 or 3.

    They are uint8, or float32 in which white is 1. If the matrix `xyb_to_planes` (C, C) is given,
    the result is multiplied by it, at no extra cost.
    """
    plane_count = pixels.shape[2]
    is_colour = plane_count == 3
    is_8_bit = pixels.dtype == np.uint8
    # No index is out of range; "wrap" is just the fastest mode.
    light = _light_table().take(pixels, mode="wrap") if is_8_bit else from_srgb(pixels) + BIAS
    light = light.reshape(-1, plane_count).T
    cones = _LIGHT_TO_CONES @ light if is_colour else light
    # numpy's logarithm and exponential are together four times as fast as its cube root.
    roots = _tabled_roots(cones) if is_8_bit else np.exp(np.log(cones) / 3) - BIAS_ROOT
    matrix = _ROOTS_TO_XYB if is_colour else np.full((1, 1), _SCALE, np.float32)
    if xyb_to_planes is not None:
        matrix = xyb_to_planes @ matrix
    return np.asarray(matrix @ roots)


def _to_light(planes: Array, planes_to_xyb: Array, white: int) -> Array:
    """Convert `planes` (C, N), which `planes_to_xyb` takes to XYB, to light (N, C) of `white`."""
    is_colour = len(planes) == 3
    to_roots = XYB_TO_ROOTS @ planes_to_xyb if is_colour else planes_to_xyb / _SCALE
    # These start as the cube roots, and are cubed in place.
    cones = to_roots @ planes
    cones += np.float32(BIAS_ROOT)
    cones *= np.square(cones)
    cones -= np.float32(BIAS)
    return np.asarray(cones.T @ (CONES_TO_LIGHT.T * white) if is_colour else cones.T * white)


def from_xyb(planes: Array, planes_to_xyb: Array) -> Array:
    """Convert `planes` (C, N), which `planes_to_xyb` (C, C) takes to XYB, to uint8 sRGB (N, C)."""
    light = _to_light(planes, planes_to_xyb, white=_LIGHT_STEPS)
    return np.asarray(_srgb_table().take(light.astype(np.int32), mode="clip"))


def deep_from_xyb(planes: Array, planes_to_xyb: Array) -> Array:
    """Convert as `from_xyb` does, but to floats in which white is 1, and which may exceed it."""
    return to_srgb(_to_light(planes, planes_to_xyb, white=1), ceiling=math.inf)
