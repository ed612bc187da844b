"""Conversion of HDR and wide-gamut colour to linear sRGB.

Files describe such colour with coding-independent code points (CICP, ITU-T H.273): one number
for the colour primaries, and one for the transfer function.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.colour import from_srgb

# Primaries are eight numbers: the chromaticities x and y of white, red, green and blue.
_D65 = (0.3127, 0.3290)
SRGB_PRIMARIES = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_PRIMARIES_BY_CODE = {
    1: SRGB_PRIMARIES,  # BT.709
    2: SRGB_PRIMARIES,  # unspecified
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),  # BT.601, 625 lines
    6: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # BT.601, 525 lines
    7: (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # SMPTE 240M
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
_UNSET = 0  # a reserved code, for primaries and transfer functions alike
_SRGB_PRIMARIES_CODES = (_UNSET, 1, 2)
_MAX_CODE = 255

# Viewers show the transfer functions of standard video, and an unspecified one, as sRGB.
_SRGB_LIKE_TRANSFERS = (1, 2, 6, 13, 14, 15)
_GAMMA_BY_TRANSFER = {4: 2.2, 5: 2.8, 8: 1.0}
_PQ_TRANSFER = 16
_HLG_TRANSFER = 18
_KNOWN_TRANSFERS = (*_SRGB_LIKE_TRANSFERS, *_GAMMA_BY_TRANSFER, _PQ_TRANSFER, _HLG_TRANSFER)

# The last two bytes of a cICP chunk.
_RGB_MATRIX = 0
_FULL_RANGE = 1
# Video that is not full range has black at 16 and white 219 levels above it, out of 255.
_VIDEO_BLACK = 16
_VIDEO_LEVELS = 219

# Luminances in cd/m2. Reference white is that of a white page in HDR (ITU-R BT.2408).
_REFERENCE_WHITE = 203
_PQ_PEAK = 10_000
_HLG_PEAK = 1000

# The perceptual quantiser (PQ) and hybrid log-gamma (HLG), with the symbols of ITU-R BT.2100.
_PQ_INVERSE_M1 = 8192 / 1305
_PQ_INVERSE_M2 = 32 / 2523
_PQ_C1 = 107 / 128
_PQ_C2 = 2413 / 128
_PQ_C3 = 2392 / 128
_HLG_A = 0.17883277
_HLG_B = 0.28466892
_HLG_C = 0.55991073
_HLG_GAMMA_MINUS_1 = 0.2
_BT2020_LUMINANCE_WEIGHTS = [0.2627, 0.6780, 0.0593]

# Tone mapping compresses the light above the knee, if the highlights are clearly above white.
_KNEE = 0.75
_MAX_UNMAPPED_PEAK = 1.1
_MIN_DIVISOR = 1e-3  # keeps the arithmetic finite when a file states absurd primaries


def signal_tag(primaries: int, transfer: int) -> bytes:
    """Return the body of a PNG cICP chunk for two H.273 codes; empty if they mean sRGB."""
    is_srgb = primaries in _SRGB_PRIMARIES_CODES and transfer in (_UNSET, *_SRGB_LIKE_TRANSFERS)
    if is_srgb or max(primaries, transfer) > _MAX_CODE:
        return b""
    return bytes([primaries, transfer, _RGB_MATRIX, _FULL_RANGE])


def is_hdr_signal(cicp: bytes) -> bool:
    """Return whether the body of a cICP chunk says PQ or HLG, with primaries that are known."""
    primaries, transfer = cicp.ljust(2, b"\0")[:2]
    return primaries in _PRIMARIES_BY_CODE and transfer in (_PQ_TRANSFER, _HLG_TRANSFER)


def _pq_to_linear(encoded: Array) -> Array:
    """Convert PQ-encoded values from 0 to 1 to linear light in which reference white is 1."""
    root = encoded**_PQ_INVERSE_M2
    linear = (np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root)) ** _PQ_INVERSE_M1
    return np.asarray(linear * (_PQ_PEAK / _REFERENCE_WHITE))


def _hlg_to_linear(encoded: Array) -> Array:
    """Convert HLG-encoded values (..., 1 or 3) to linear light in which reference white is 1."""
    highlights = (np.exp((encoded - _HLG_C) / _HLG_A) + _HLG_B) / 12
    scene_light = np.where(encoded <= 0.5, encoded**2 / 3, highlights)
    weights = _BT2020_LUMINANCE_WEIGHTS if encoded.shape[-1] == 3 else [1]
    luminance = (scene_light @ weights)[..., None]
    return np.asarray(scene_light * luminance**_HLG_GAMMA_MINUS_1 * (_HLG_PEAK / _REFERENCE_WHITE))


def cicp_to_linear(encoded: Array, cicp: bytes) -> Array:
    """Convert values (..., 1 or 3) from 0 to 1 to linear sRGB in which reference white is 1.

    `cicp` is the body of the PNG cICP chunk that describes them. Highlights may exceed 1.
    """
    primaries, transfer, _matrix, is_full_range = cicp.ljust(4, b"\1")[:4]
    if primaries not in _PRIMARIES_BY_CODE or transfer not in _KNOWN_TRANSFERS:
        raise SvdimgError(
            f"its colour tag, {primaries}/{transfer}, cannot be applied; PNG holds it"
        )
    if not is_full_range:
        encoded = ((encoded * 255 - _VIDEO_BLACK) / _VIDEO_LEVELS).clip(0, 1)
    if transfer in _GAMMA_BY_TRANSFER:
        linear = encoded ** _GAMMA_BY_TRANSFER[transfer]
    elif transfer == _PQ_TRANSFER:
        linear = _pq_to_linear(encoded)
    elif transfer == _HLG_TRANSFER:
        linear = _hlg_to_linear(encoded)
    else:
        linear = from_srgb(encoded)
    return to_srgb_primaries(linear, _PRIMARIES_BY_CODE[primaries])


def _rgb_to_xyz_matrix(primaries: tuple[float, ...]) -> Array:
    """Return the 3x3 matrix from linear RGB to CIE XYZ, given x and y of white, R, G and B."""
    x, y = np.reshape(primaries, (4, 2)).T
    xyz = np.array([x, y, 1 - x - y])
    white = xyz[:, 0] / max(y[0], _MIN_DIVISOR)  # scaled to a luminance of 1
    red_green_blue = xyz[:, 1:]
    amounts_in_white = np.linalg.lstsq(red_green_blue, white)[0]
    return np.asarray(red_green_blue * amounts_in_white)


def to_srgb_primaries(linear: Array, primaries: tuple[float, ...]) -> Array:
    """Convert linear light (..., 1 or 3) from `primaries` to those of sRGB. Gray is unchanged."""
    if linear.shape[-1] == 1:
        return linear
    matrix = np.linalg.solve(_rgb_to_xyz_matrix(SRGB_PRIMARIES), _rgb_to_xyz_matrix(primaries))
    matrix /= np.maximum(matrix.sum(axis=1, keepdims=True), _MIN_DIVISOR)  # white stays white
    return np.asarray(linear @ matrix.T)


def tone_map(linear: Array, peak: float) -> Array:
    """Compress the highlights of linear light (..., 1 or 3) so that `peak` becomes 1, or white.

    It applies the extended Reinhard curve above a knee. A pixel's channels are all scaled by the
    same factor, which keeps its hue.
    """
    if peak <= _MAX_UNMAPPED_PEAK:
        return linear
    level = np.maximum(linear.max(axis=-1, keepdims=True), _KNEE)
    excess = (level - _KNEE) / (1 - _KNEE)
    peak_excess = (peak - _KNEE) / (1 - _KNEE)
    mapped_level = _KNEE + (1 - _KNEE) * excess * (1 + excess / peak_excess**2) / (1 + excess)
    return np.asarray(linear * mapped_level / level)


def undo_tone_map(mapped: Array, peak: float) -> Array:
    """Return the linear light (..., 1 or 3) that `tone_map` takes to `mapped`, at that `peak`."""
    if peak <= _MAX_UNMAPPED_PEAK:
        return mapped
    mapped_level = np.maximum(mapped.max(axis=-1, keepdims=True), _KNEE)
    share = (mapped_level - _KNEE) / (1 - _KNEE)
    peak_excess = (peak - _KNEE) / (1 - _KNEE)
    # The positive root of the quadratic that Reinhard's curve makes of the excess.
    excess = 2 * share / (1 - share + np.hypot(1 - share, 2 * np.sqrt(share) / peak_excess))
    return np.asarray(mapped * (_KNEE + (1 - _KNEE) * excess) / mapped_level)
