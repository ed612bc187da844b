"""Converts HDR and wide colour, as ITU-T H.273 numbers them, to sRGB."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.colour import from_srgb

_D65 = (0.3127, 0.3290)
# White, red, green and blue, each as x and y.
SRGB_PRIMARIES = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_PRIMARIES = {
    1: SRGB_PRIMARIES,
    2: SRGB_PRIMARIES,  # unspecified
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    7: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
# Viewers show the curves of standard video, and an unspecified one, as sRGB.
_LIKE_SRGB = (1, 2, 6, 13, 14, 15)
_POWERS = {4: 2.2, 5: 2.8, 8: 1.0}
_PQ, _HLG = 16, 18
# ITU-R BT.2408: the light of a white page in HDR, and of HLG's nominal peak, in cd/m2.
_PAPER_WHITE, _HLG_PEAK = 203, 1000
# Where highlights are brighter than white, what lies above this is squeezed to make room.
_KNEE = 0.75


def signal_tag(primaries: int, transfer: int) -> bytes:
    """The body of a cICP chunk; nothing for sRGB."""
    if (primaries in (0, 1, 2) and transfer in (0, *_LIKE_SRGB)) or max(primaries, transfer) > 255:
        return b""
    return bytes([primaries, transfer, 0, 1])


def _from_pq(values: Array) -> Array:
    root = values ** (32 / 2523)
    light = (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    return np.asarray(light * (10_000 / _PAPER_WHITE))


def _from_hlg(values: Array) -> Array:
    bright = (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(values <= 0.5, values**2 / 3, bright)
    weights = [0.2627, 0.6780, 0.0593] if values.shape[-1] == 3 else [1]
    return np.asarray(scene * (scene @ weights)[..., None] ** 0.2 * (_HLG_PEAK / _PAPER_WHITE))


def light_of(values: Array, signal: bytes) -> Array:
    """From `values` (..., 1 or 3), 0 to 1, to linear sRGB in which a white page is 1."""
    primaries, transfer, _, is_full_range = signal.ljust(4, b"\1")[:4]
    if primaries not in _PRIMARIES or transfer not in (*_LIKE_SRGB, *_POWERS, _PQ, _HLG):
        raise SvdimgError(
            f"its colour tag, {primaries}/{transfer}, cannot be applied; PNG holds it"
        )
    if not is_full_range:
        values = ((values * 255 - 16) / 219).clip(0, 1)
    if transfer in _POWERS:
        light = values ** _POWERS[transfer]
    else:
        light = {_PQ: _from_pq, _HLG: _from_hlg}.get(transfer, from_srgb)(values)
    return in_srgb_primaries(light, _PRIMARIES[primaries])


def _to_xyz(primaries: tuple[float, ...]) -> Array:
    x, y = np.reshape(primaries, (4, 2)).T
    white, *colours = np.transpose([x, y, 1 - x - y])
    scales = np.linalg.lstsq(np.transpose(colours), white / max(white[1], 1e-3))[0]
    return np.asarray(np.transpose(colours) * scales)


def in_srgb_primaries(light: Array, primaries: tuple[float, ...]) -> Array:
    if light.shape[-1] == 1:
        return light
    matrix = np.linalg.solve(_to_xyz(SRGB_PRIMARIES), _to_xyz(primaries))
    matrix /= np.maximum(matrix.sum(axis=1, keepdims=True), 1e-3)  # so that white stays white
    return np.asarray(light @ matrix.T)


def with_highlights_squeezed(light: Array, brightest: float) -> Array:
    """Reinhard's curve above the knee, which takes `brightest` to white and keeps each hue."""
    if brightest <= 1.1:
        return light
    level = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    above, most = (level - _KNEE) / (1 - _KNEE), (brightest - _KNEE) / (1 - _KNEE)
    squeezed = _KNEE + (1 - _KNEE) * above * (1 + above / most**2) / (1 + above)
    return np.asarray(light * squeezed / level)
