"""Chooses the curve for a picture in deep colour, so that equal errors in its codes look alike.

A transfer function takes a picture's values to codes, which are sRGB with white at 1. HDR has
several, for its exposures. So have untagged values, as nothing tells linear light from sRGB. The
curve has the steepest of their slopes everywhere, and so is fine enough for any of them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.header import Header
from svdimg.codec.patch.curve import MAX_CODE, Curve
from svdimg.image import hdr
from svdimg.image.colour import to_srgb
from svdimg.image.display import Window
from svdimg.image.dtypes import is_display_type, span_of
from svdimg.image.exposure import (
    MAX_CONTRAST,
    MIDDLE_GRAY,
    Exposure,
    hdr_exposure,
    meter,
    sample_blocks,
)
from svdimg.image.picture import Picture
from svdimg.image.profiles import grays_in_srgb

TransferFunction: TypeAlias = Callable[[Array], Array]

# The darkest values of a picture of light lie between these shares of its brightest.
_MIN_BLACK_SHARE = -0.1
_MAX_BLACK_SHARE = 0.75

# HDR light is coded by its logarithm, so that no exposure is favoured. It gains this many codes for
# each factor of e, down to a toe at this share of the key. That holds three stops of brightening.
_HDR_SLOPE = 0.36
_HDR_TOE = 0.06
# The logarithm alone is too coarse near diffuse white, so the sRGB curve counts too, by this much.
_DIFFUSE_WEIGHT = 1.4
_MAX_NEGATIVE_LIGHT = 64  # times the key
_MIN_POSSIBLE_HDR_CONTRAST = 12  # from which untagged values are also read as HDR
_LINEAR_WEIGHT = 0.85  # since taking them for sRGB already makes linear highlights finer
_MIN_TAGGED_CODES = 0.25  # the codes that a tagged picture's values span, whatever the tag says
_BYTE_TOLERANCE = 0.01  # of an 8-bit level

_KNOTS_PER_CODE = 32
# Transfer functions are evaluated at these shares of the range, and at the small ones above zero.
_EVEN_SHARES = np.linspace(0, 1, 1025)
_SMALL_SHARES = np.geomspace(2.0**-32, 1, 1025)
_STRAIGHT_TOLERANCE = 0.01  # in codes


@dataclass(frozen=True)
class DeepColour:
    """A picture's possible transfer `functions`, and the `value_range` of its curve."""

    functions: list[TransferFunction]
    value_range: tuple[float, float]

    def curve(self, header: Header) -> Curve:
        """Return the curve for a file that has this `header`."""
        span = 255 * header.unit
        # The small shares are measured from the value 0, which need not be the header's black.
        shares = np.union1d(_EVEN_SHARES, np.clip(_SMALL_SHARES - header.black / span, 0, 1))
        values = header.black + span * shares
        rises = np.max([np.diff(function(values)) for function in self.functions], axis=0)
        codes = np.concatenate([[0], np.cumsum(rises)])
        top_code = float(np.float32(min(codes[-1], MAX_CODE)))
        is_straight = np.allclose(codes, codes[-1] * shares, atol=_STRAIGHT_TOLERANCE)
        knot_count = 2 if is_straight else 1 + math.ceil(_KNOTS_PER_CODE * top_code)
        knots = np.interp(np.linspace(0, codes[-1], knot_count), codes, 255 * shares)
        return Curve(knots.astype(np.float32), top_code)


def _hdr_codes(light: Array, key: float) -> Array:
    """Return the codes of linear `light`, which may be negative, in a picture of that `key`."""
    return np.asarray(_HDR_SLOPE * np.sign(light) * np.log1p(np.abs(light) / (_HDR_TOE * key)))


def _hdr_functions(exposure: Exposure) -> list[TransferFunction]:
    """Return the transfer functions of linear HDR light that has this `exposure`."""
    return [
        partial(_hdr_codes, key=exposure.key),
        lambda light: _DIFFUSE_WEIGHT * to_srgb(light / exposure.diffuse_white),
    ]


def _interpret_hdr_floats(picture: Picture, exposure: Exposure) -> DeepColour:
    """Return the transfer functions and the range of a `picture` of linear light at `exposure`."""
    lowest, highest = picture.full_range
    # Colours outside the gamut are a little negative. What is far below is stored exactly.
    black = max(lowest, 2 * min(picture.range_in_use[0], 0), -_MAX_NEGATIVE_LIGHT * exposure.key)
    white = min(highest, MAX_CONTRAST * exposure.key)
    return DeepColour(_hdr_functions(exposure), (black, white))


def _tagged_functions(picture: Picture, white: float) -> list[TransferFunction]:
    """Return the transfer functions that the tags of `picture` name, for values up to `white`."""
    signal = picture.metadata.signal
    if not hdr.is_hdr_signal(signal):
        return [lambda values: grays_in_srgb((values / white).clip(0, 1), picture.metadata)]

    def light_of(values: Array) -> Array:
        """Return the linear light of each of `values`, as if it were a gray pixel."""
        return hdr.cicp_to_linear((values / white).clip(0, 1)[..., None], signal)[..., 0]

    def of_values(of_light: TransferFunction) -> TransferFunction:
        """Turn a function of light into one of the picture's values."""
        return lambda values: of_light(light_of(values))

    exposure = meter(light_of(sample_blocks(picture))) or Exposure(MIDDLE_GRAY, highlights=1)
    return [of_values(function) for function in _hdr_functions(exposure)]


def _has_8_bit_levels(blocks: Array, white: float) -> bool:
    """Return whether sampled `blocks` are only whole 255ths of `white`, as if once in 8 bits."""
    levels = blocks * (255 / white)
    is_whole = np.allclose(levels, np.rint(levels), atol=_BYTE_TOLERANCE)
    return bool(is_whole and 1 <= levels.max(initial=0) < 256)


def _untagged_functions(picture: Picture, white: float) -> list[TransferFunction]:
    """Return the transfer functions that untagged values may have, if shown up to `white`."""
    blocks = sample_blocks(picture)
    for scale in (picture.white, 255):
        if white <= scale and _has_8_bit_levels(blocks, scale):
            return [partial(np.multiply, 1 / scale)]
    functions: list[TransferFunction] = [
        lambda values: values / white,
        lambda light: _LINEAR_WEIGHT * to_srgb(light / white),
    ]
    exposure = meter(blocks)
    if exposure and exposure.contrast > _MIN_POSSIBLE_HDR_CONTRAST:
        functions.append(partial(_hdr_codes, key=exposure.key))
    return functions


def interpret_deep_colour(picture: Picture) -> DeepColour | None:
    """Return what the values of `picture` may mean to the eye, or None if they are measurements.

    Measurements are untagged gray, values that are signed or lie on an offset, and integers of a
    type that image files do not use for photos.
    """
    is_tagged = picture.metadata.describes_colour
    is_photo_type = is_display_type(picture.dtype) or picture.dtype.kind == "f"
    if not is_photo_type or (picture.channels < 3 and not is_tagged):
        return None
    exposure = hdr_exposure(picture)
    if exposure:
        return _interpret_hdr_floats(picture, exposure)
    window = Window.linear(picture, picture.range_in_use)
    white = window.white
    if not _MIN_BLACK_SHARE * white < window.black < _MAX_BLACK_SHARE * white:
        return None
    # The curve starts at black, and reaches a dark photo's few bright values too.
    lowest, highest = picture.range_less_outliers
    value_range = (min(lowest, 0), max(highest, min(picture.full_range[1], white)))
    if not is_tagged:
        return DeepColour(_untagged_functions(picture, white), value_range)
    functions = _tagged_functions(picture, white)
    # A tag may show values alike, or all as black, that its user will yet stretch apart.
    in_use = span_of(0, max(map(abs, picture.range_in_use)), picture.dtype)
    functions.append(lambda values: _MIN_TAGGED_CODES * (values / in_use).clip(-1, 1))
    return DeepColour(functions, value_range)
