"""Between 8-bit sRGB and planes in which equal errors are about equally visible.

They are those of JPEG XL's XYB space: the cube roots of the three cones' responses, as brightness,
red against green, and blue against yellow.
"""

from functools import cache

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.colour import from_srgb, to_srgb

BIAS = 0.0037930733
BIAS_ROOT = BIAS ** (1 / 3)
_SCALE = 300  # at which white is about 255
LIGHT_TO_CONES = np.array(
    [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]], np.float32
)
ROOTS_TO_PLANES = _SCALE * np.array([[0.5, 0.5, 0], [5, -5, 0], [-0.5, -0.5, 1]], np.float32)
CONES_TO_LIGHT, PLANES_TO_ROOTS = np.linalg.inv([LIGHT_TO_CONES, ROOTS_TO_PLANES])
# Light is looked up in this many steps, which near black are a twentieth of a level each.
_LIGHT_STEPS = 2**16 - 1
_DROPPED_BITS = 11
_FIRST_PLACE, _LAST_PLACE = np.array([0.0037, 1.01], np.float32).view(np.int32) >> _DROPPED_BITS


@cache
def _biased_light() -> Array:
    return np.asarray(from_srgb(np.arange(256) / 255) + BIAS, np.float32)


@cache
def _roots() -> Array:
    """By the leading bits of a float32, which is several times faster than computing them."""
    places = np.arange(_FIRST_PLACE, _LAST_PLACE, dtype=np.int32)
    cones = (places << _DROPPED_BITS | 1 << _DROPPED_BITS - 1).view(np.float32)
    return np.asarray(np.cbrt(cones) - np.float32(BIAS_ROOT))


@cache
def _levels() -> Array:
    middles = (np.arange(_LIGHT_STEPS + 1) + 0.5) / _LIGHT_STEPS
    return np.asarray(np.rint(255 * to_srgb(middles)), np.uint8)


def to_xyb(colours: Array, mix: Array | None = None) -> Array:
    """From uint8 (H, W, C) to float32 (C, H x W), for C of 1 or 3, and then times `mix`."""
    count = colours.shape[2]
    cones = _biased_light().take(colours, mode="wrap").reshape(-1, count).T
    places = (LIGHT_TO_CONES @ cones if count == 3 else cones).view(np.int32)
    places >>= _DROPPED_BITS
    places -= _FIRST_PLACE
    roots = _roots().take(places, mode="wrap")
    to_planes = ROOTS_TO_PLANES if count == 3 else np.full((1, 1), _SCALE, np.float32)
    return np.asarray((to_planes if mix is None else mix @ to_planes) @ roots)


def from_xyb(planes: Array, to_xyb_planes: Array) -> Array:
    """From `planes` (C, N), which `to_xyb_planes` (C, C) mixes into XYB, to uint8 (N, C)."""
    is_colour = len(planes) == 3
    roots = (PLANES_TO_ROOTS @ to_xyb_planes if is_colour else to_xyb_planes / _SCALE) @ planes
    roots += np.float32(BIAS_ROOT)
    roots *= np.square(roots)
    roots -= np.float32(BIAS)
    light = roots.T @ (CONES_TO_LIGHT.T * _LIGHT_STEPS) if is_colour else roots.T * _LIGHT_STEPS
    return np.asarray(_levels().take(light.astype(np.int32), mode="clip"))
