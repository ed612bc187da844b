"""Joins frames that differ in their channels or their colour tags into one stack."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.colour import distinct_planes, join_alpha
from svdimg.image.dtypes import full_value
from svdimg.image.picture import Picture
from svdimg.image.profiles import fitting_profile, in_srgb


def _with_channels(picture: Picture, is_colour: bool, has_alpha: bool) -> Array:
    """Return the pixels as gray or colour, and with or without alpha."""
    colour, alpha = picture.colour, picture.alpha
    if is_colour and colour.ndim == 2:
        colour = np.dstack([colour] * 3)
    elif not is_colour and colour.ndim == 3:
        colour = colour[..., 0]
    if has_alpha and alpha is None:
        alpha = np.full(colour.shape[:2], full_value(picture.dtype), picture.dtype)
    return join_alpha(colour, alpha if has_alpha else None)


def joined(frames: Sequence[Picture]) -> Picture:
    """Frames of one size and type as a stack, with the fewest channels that hold them all."""
    if len({(each.metadata.profile, each.metadata.signal) for each in frames}) > 1:
        frames = [in_srgb(frame) for frame in frames]
    is_colour = any(distinct_planes(frame.strip).shape[2] == 3 for frame in frames)
    has_alpha = any(f.alpha is not None and (f.alpha != full_value(f.dtype)).any() for f in frames)
    first, notices = frames[0], dict.fromkeys(n for frame in frames for n in frame.notices)
    strips = [_with_channels(frame, is_colour, has_alpha) for frame in frames]
    strip = strips[0] if len(frames) == 1 else np.concatenate(strips)
    lengths = first.pixels.shape[: len(first.axes)] or (len(frames),)
    profile = fitting_profile(first.metadata.profile, is_colour=is_colour)
    pixels = strip.reshape(*lengths, first.height, *strip.shape[1:])
    metadata = replace(first.metadata, profile=profile)
    return Picture(pixels, metadata, first.axes or "I", tuple(notices))
