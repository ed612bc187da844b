"""Colour management: conversion to sRGB, for where a profile or colour tag cannot be kept."""

import struct
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.image import hdr
from svdimg.image.colour import from_srgb, to_srgb
from svdimg.image.dtypes import full_value, is_display_type, store, stored_as
from svdimg.image.metadata import COLOUR_FIELDS, Metadata
from svdimg.image.picture import Picture

# Fields of an ICC profile's header.
_ICC_COLOUR_SPACE = slice(16, 20)
_ICC_DATE = slice(24, 36)
_COLOUR_SPACE_BY_CHANNELS = {1: "gray", 3: "rgb", 4: "cmyk"}
_TEST_LEVELS = range(0, 256, 51)  # of each channel, in the colours that a profile is tried on

# PNG's gAMA and cHRM chunks hold their numbers times 100,000.
_PNG_SCALE = 1e5
_SRGB_GAMMA = 45455  # 1 / 2.2
_GAMMA_TOLERANCE = 100
_CHRM_CHUNK = struct.Struct(">8I")
_CHROMATICITY_TOLERANCE = 0.002

# The brightest highlight of an HDR picture is this quantile of a sample of about this side.
_PEAK_QUANTILE = 0.999
_PEAK_SAMPLE_SIDE = 500
_BLOCK_PIXELS = 2**16  # bounds the size of the float64 temporaries


def fitting_profile(profile: bytes, *, is_colour: bool) -> bytes:
    """Return the ICC `profile` if it is for RGB, or for gray if not `is_colour`; otherwise b""."""
    expected = b"RGB " if is_colour else b"GRAY"
    return profile if profile[_ICC_COLOUR_SPACE] == expected else b""


def adobe_rgb_profile() -> bytes:
    """Return an ICC profile of Adobe RGB (1998), with a fixed date so that outputs repeat."""
    import imagecodecs

    profile = bytearray(imagecodecs.cms_profile("adobergb"))
    profile[_ICC_DATE] = struct.pack(">6H", 1998, 1, 1, 0, 0, 0)
    return bytes(profile)


def _icc_transform(colours: Array, profile: bytes) -> Array | None:
    """Convert gray, RGB or CMYK `colours` (H, W, 1, 3 or 4) from `profile` to sRGB (H, W, 3).

    Return None if the profile is broken. Viewers ignore such a profile too.
    """
    import imagecodecs

    space = _COLOUR_SPACE_BY_CHANNELS[colours.shape[2]]
    srgb = imagecodecs.cms_profile("srgb")
    values = np.ascontiguousarray(colours[..., 0] if space == "gray" else colours)
    # Little CMS optimises with a coarse table, which is visibly wrong in the shadows of a linear
    # profile.
    must_be_exact = space == "gray" or colours.dtype != np.uint8
    flags = imagecodecs.CMS.FLAGS.NOOPTIMIZE if must_be_exact else None
    try:
        converted = imagecodecs.cms_transform(
            values, profile, srgb, colorspace=space, outcolorspace="rgb", planar=False, flags=flags
        )
    except imagecodecs.CmsError:
        return None
    return converted.reshape(*colours.shape[:2], 3)


def from_cmyk(inks: Array, profile: bytes) -> Array:
    """Convert 8- or 16-bit CMYK `inks` (H, W, 4) to sRGB (H, W, 3) of the same dtype.

    Without a usable ICC `profile`, each ink simply absorbs its share of the light.
    """
    converted = _icc_transform(inks, profile) if profile else None
    if converted is not None:
        return converted
    full_scale = full_value(inks.dtype)
    reflectance = 1 - inks.astype(np.float32) / full_scale
    return stored_as(inks.dtype, reflectance[..., :3] * reflectance[..., 3:] * full_scale)


def _icc_to_srgb(colours: Array, profile: bytes) -> Array:
    """Convert `colours` (H, W, 1 or 3) to sRGB, unless their ICC `profile` is sRGB or broken."""
    channels = colours.shape[2]
    # Most profiles are sRGB's own, and a few test colours show that quickly.
    test_colours = np.array([list(product(_TEST_LEVELS, repeat=channels))], np.uint8)
    test_result = _icc_transform(test_colours, profile)
    if test_result is None or np.abs(test_result.astype(int) - test_colours).max() <= 1:
        return colours
    converted = _icc_transform(colours, profile)
    return colours if converted is None else converted[..., :channels]


def _convert_in_blocks(colours: Array, convert: Callable[[Array], Array]) -> Array:
    """Apply `convert`, which maps floats from 0 to 1, to the integers `colours` (H, W, C)."""
    full_scale = full_value(colours.dtype)
    result = np.empty_like(colours)
    for rows in spans(len(colours), _BLOCK_PIXELS // colours.shape[1]):
        store(result[rows], convert(colours[rows] / full_scale) * full_scale)
    return result


def _cicp_to_srgb(colours: Array, cicp: bytes) -> Array:
    """Convert and tone-map `colours` (H, W, 1 or 3) to sRGB, given the body of a cICP chunk."""
    stride = max(colours.shape[:2]) // _PEAK_SAMPLE_SIDE + 1
    sample = hdr.cicp_to_linear(colours[::stride, ::stride] / full_value(colours.dtype), cicp)
    peak = float(np.quantile(sample.max(axis=2), _PEAK_QUANTILE))
    return _convert_in_blocks(
        colours, lambda encoded: to_srgb(hdr.tone_map(hdr.cicp_to_linear(encoded, cicp), peak))
    )


def _gamma_to_srgb(colours: Array, gama_chunk: bytes) -> Array:
    """Re-encode `colours` (H, W, C) with sRGB's gamma, if a PNG gAMA chunk states another."""
    gamma = int.from_bytes(gama_chunk[:4])
    if not gamma or abs(gamma - _SRGB_GAMMA) <= _GAMMA_TOLERANCE:
        return colours
    return _convert_in_blocks(colours, lambda encoded: encoded ** (_SRGB_GAMMA / gamma))


def _primaries_to_srgb(colours: Array, chrm_chunk: bytes) -> Array:
    """Convert `colours` (H, W, C) to sRGB's primaries, if a PNG cHRM chunk states others."""
    if len(chrm_chunk) != _CHRM_CHUNK.size:
        return colours
    primaries = tuple(number / _PNG_SCALE for number in _CHRM_CHUNK.unpack(chrm_chunk))
    if np.allclose(primaries, hdr.SRGB_PRIMARIES, atol=_CHROMATICITY_TOLERANCE):
        return colours
    return _convert_in_blocks(
        colours, lambda encoded: to_srgb(hdr.to_srgb_primaries(from_srgb(encoded), primaries))
    )


def in_srgb(picture: Picture) -> Picture:
    """Convert `picture` to sRGB, and drop its profile and colour tags.

    Only uint8 and uint16 pictures are converted. Other dtypes hold measurements, not colours.
    """
    metadata = picture.metadata
    has_colour_tags = any(name in COLOUR_FIELDS for name in metadata.names)
    if not is_display_type(picture.dtype) or not has_colour_tags:
        return picture
    colours = np.atleast_3d(picture.colour)
    if metadata.signal:
        colours = _cicp_to_srgb(colours, metadata.signal)
    elif metadata.profile:
        colours = _icc_to_srgb(colours, metadata.profile)
    else:
        colours = _gamma_to_srgb(colours, metadata.gamma)
        colours = _primaries_to_srgb(colours, metadata.primaries)
    return replace(picture.with_planes(colours), metadata=metadata.without(*COLOUR_FIELDS))


def grays_in_srgb(grays: Array, metadata: Metadata) -> Array:
    """Return `grays` (N,), which the tags in `metadata` describe, as sRGB. Both run from 0 to 1.

    Under a tag that cannot be applied they stay as they are.
    """
    dtype = np.dtype(np.uint16)
    ramp = stored_as(dtype, grays[None] * full_value(dtype))
    if fitting_profile(metadata.profile, is_colour=True):
        ramp = np.dstack([ramp] * 3)
    try:
        converted = in_srgb(Picture(ramp, metadata.without("no_data")))
    except SvdimgError:
        return grays
    return np.asarray(np.atleast_3d(converted.pixels)[0].mean(axis=1) / full_value(dtype))
