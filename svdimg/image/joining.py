"""Joins frames into one stack, even if they differ in their channels or their colour space."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.colour import distinct_planes, join_alpha
from svdimg.image.dtypes import full_value
from svdimg.image.picture import Picture
from svdimg.image.profiles import fitting_profile, in_srgb


def _has_transparency(picture: Picture) -> bool:
    """Return whether any pixel of `picture` is less than opaque."""
    return picture.alpha is not None and bool((picture.alpha != full_value(picture.dtype)).any())


def _convert_channels(picture: Picture, is_colour: bool, has_alpha: bool) -> Array:
    """Return the pixels of `picture` as RGB or gray, and with or without alpha.

    Gray is taken from the first channel, so ask for it only if the channels are equal.
    """
    colour = picture.colour
    if is_colour and colour.ndim == 2:
        colour = np.dstack([colour] * 3)
    elif not is_colour and colour.ndim == 3:
        colour = colour[..., 0]
    if not has_alpha:
        return colour
    alpha = picture.alpha
    if alpha is None:
        alpha = np.full(colour.shape[:2], full_value(picture.dtype), picture.dtype)
    return join_alpha(colour, alpha)


def joined(frames: Sequence[Picture]) -> Picture:
    """Join `frames` of one size and dtype into a stack with the fewest channels that hold them all.

    Frames in different colour spaces are converted to sRGB. The metadata is the first frame's.
    A single picture that is a stack already keeps its axes.
    """
    colour_spaces = {(frame.metadata.profile, frame.metadata.signal) for frame in frames}
    if len(colour_spaces) > 1:
        frames = [in_srgb(frame) for frame in frames]
    is_colour = any(distinct_planes(frame.strip).shape[2] == 3 for frame in frames)
    has_alpha = any(_has_transparency(frame) for frame in frames)
    strips = [_convert_channels(frame, is_colour, has_alpha) for frame in frames]
    strip = strips[0] if len(frames) == 1 else np.concatenate(strips)

    first = frames[0]
    stack_shape = first.lengths or (len(frames),)
    pixels = strip.reshape(*stack_shape, first.height, *strip.shape[1:])
    profile = fitting_profile(first.metadata.profile, is_colour=is_colour)
    metadata = replace(first.metadata, profile=profile)
    distinct_notices = dict.fromkeys(notice for frame in frames for notice in frame.notices)
    return Picture(pixels, metadata, first.axes or "I", tuple(distinct_notices))
