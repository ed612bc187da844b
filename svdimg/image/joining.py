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


def _in_common_channels(pictures: Sequence[Picture]) -> list[Picture]:
    """Return `pictures`, each with the fewest channels that would hold any of them."""
    is_colour = any(distinct_planes(picture.strip).shape[2] == 3 for picture in pictures)
    has_alpha = any(_has_transparency(picture) for picture in pictures)
    converted = []
    for picture in pictures:
        strip = _convert_channels(picture, is_colour, has_alpha)
        pixels = strip.reshape(*picture.lengths, picture.height, *strip.shape[1:])
        profile = fitting_profile(picture.metadata.profile, is_colour=is_colour)
        metadata = replace(picture.metadata, profile=profile)
        converted.append(replace(picture, pixels=pixels, metadata=metadata))
    return converted


def with_fewest_channels(picture: Picture) -> Picture:
    """Return `picture` in gray if its colours are equal, and without an alpha that is opaque."""
    return _in_common_channels([picture])[0]


def joined(frames: Sequence[Picture]) -> Picture:
    """Join `frames` of one size and dtype into a stack with the fewest channels that hold them all.

    Frames in different colour spaces are converted to sRGB. The metadata is the first frame's, and
    the notices are those of all. The stack has no `extras`, since no one file stands behind it.
    """
    colour_spaces = {(frame.metadata.profile, frame.metadata.signal) for frame in frames}
    if len(colour_spaces) > 1:
        frames = [in_srgb(frame) for frame in frames]
    frames = _in_common_channels(frames)
    pixels = np.stack([frame.pixels for frame in frames])
    distinct_notices = dict.fromkeys(notice for frame in frames for notice in frame.notices)
    return Picture(pixels, frames[0].metadata, "I", tuple(distinct_notices))
