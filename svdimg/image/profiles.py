"""Colour profiles and tags, for where they cannot simply be carried along."""

import struct
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.image import hdr as signals
from svdimg.image.colour import from_srgb, join_alpha, to_srgb
from svdimg.image.dtypes import full_value, is_display_type, store, stored_as
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture, avoiding

_SRGB_GAMMA = 45455
_SPACES = {1: "gray", 3: "rgb", 4: "cmyk"}
_DATE = slice(24, 36)


def fitting_profile(profile: bytes, *, is_colour: bool) -> bytes:
    """`profile`, or nothing if its header says that it is for another kind of picture."""
    return profile if profile[16:20] == (b"RGB " if is_colour else b"GRAY") else b""


def adobe_rgb_profile() -> bytes:
    import imagecodecs

    profile = bytearray(imagecodecs.cms_profile("adobergb"))
    profile[_DATE] = struct.pack(">6H", 1998, 1, 1, 0, 0, 0)  # so that every run gives the same
    return bytes(profile)


def _through_profile(colours: Array, profile: bytes) -> Array | None:
    """(H, W, 1, 3 or 4) in sRGB. None for a broken profile, which viewers ignore too."""
    import imagecodecs

    space, srgb = _SPACES[colours.shape[2]], imagecodecs.cms_profile("srgb")
    values = np.ascontiguousarray(colours[..., 0] if space == "gray" else colours)
    # The shortcut is a coarse table, which is visibly wrong in the shadows of a linear profile.
    is_exact = space == "gray" or colours.dtype != np.uint8
    flags = imagecodecs.CMS.FLAGS.NOOPTIMIZE if is_exact else None
    try:
        return imagecodecs.cms_transform(
            values, profile, srgb, colorspace=space, outcolorspace="rgb", planar=False, flags=flags
        ).reshape(*colours.shape[:2], 3)
    except imagecodecs.CmsError:
        return None


def from_cmyk(inks: Array, profile: bytes) -> Array:
    """8- or 16-bit `inks` (H, W, 4) as sRGB."""
    if profile and (converted := _through_profile(inks, profile)) is not None:
        return converted
    paper = 1 - inks.astype(np.float32) / full_value(inks.dtype)
    return stored_as(inks.dtype, paper[..., :3] * paper[..., 3:] * full_value(inks.dtype))


def _by_profile(colours: Array, profile: bytes) -> Array:
    count = colours.shape[2]
    # Most profiles are sRGB's own, and a few colours show that quickly.
    probe = np.array([[*product(range(0, 256, 51), repeat=count)]], np.uint8)
    probed = _through_profile(probe, profile)
    if probed is None or np.abs(probed.astype(int) - probe).max() <= 1:
        return colours
    converted = _through_profile(colours, profile)
    return colours if converted is None else converted[..., :count]


def _in_blocks(colours: Array, convert: Callable[[Array], Array]) -> Array:
    """`convert` takes and gives values from 0 to 1."""
    result, full = np.empty_like(colours), full_value(colours.dtype)
    for rows in spans(len(colours), 2**16 // colours.shape[1]):
        store(result[rows], convert(colours[rows] / full) * full)
    return result


def _by_signal(colours: Array, signal: bytes) -> Array:
    stride = max(colours.shape[:2]) // 500 + 1
    sample = signals.light_of(colours[::stride, ::stride] / full_value(colours.dtype), signal)
    brightest = float(np.quantile(sample.max(axis=2), 0.999))

    def convert(values: Array) -> Array:
        light = signals.light_of(values, signal)
        return to_srgb(signals.with_highlights_squeezed(light, brightest))

    return _in_blocks(colours, convert)


def _by_gamma(colours: Array, gamma: bytes, primaries: bytes) -> Array:
    if (stated := int.from_bytes(gamma[:4])) and abs(stated - _SRGB_GAMMA) > 100:
        colours = _in_blocks(colours, lambda values: values ** (_SRGB_GAMMA / stated))
    if len(primaries) != 32:
        return colours
    points = tuple(number / 1e5 for number in struct.unpack(">8I", primaries))
    if np.allclose(points, signals.SRGB_PRIMARIES, atol=0.002):
        return colours

    def convert(values: Array) -> Array:
        return to_srgb(signals.in_srgb_primaries(from_srgb(values), points))

    return _in_blocks(colours, convert)


def in_srgb(picture: Picture) -> Picture:
    """The same look, with no profile or tag. Only 8 and 16 bits have a look; the rest are data."""
    metadata = picture.metadata
    if not is_display_type(picture.dtype) or not set(metadata.names) & set(COLOUR_FIELDS):
        return picture
    colours = np.atleast_3d(picture.colour)
    if metadata.signal:
        colours = _by_signal(colours, metadata.signal)
    elif metadata.profile:
        colours = _by_profile(colours, metadata.profile)
    else:
        colours = _by_gamma(colours, metadata.gamma, metadata.primaries)
    colour = avoiding(picture.no_data, colours.reshape(picture.colour.shape))
    if picture.missing is not None:
        colour = np.where(picture.missing, picture.colour, colour)
    pixels = join_alpha(colour, picture.alpha).reshape(picture.pixels.shape)
    return replace(picture, pixels=pixels, metadata=metadata.without(*COLOUR_FIELDS))
