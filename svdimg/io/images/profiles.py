"""Colour profiles and PNG gamma, for where they cannot simply be carried along."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from svdimg.pixels.colour import join_alpha, split_alpha
from svdimg.pixels.picture import Picture

_SRGB_GAMMA = 45455


def fitting_profile(profile: bytes, *, is_colour: bool) -> bytes:
    """`profile`, or nothing if its header says that it is for another kind of picture."""
    return profile if profile[16:20] == (b"RGB " if is_colour else b"GRAY") else b""


def through_profile(image: Image.Image, profile: bytes) -> Image.Image:
    """`image` in sRGB. A broken profile is ignored, as viewers ignore it."""
    from PIL import ImageCms

    try:
        target = ImageCms.createProfile("sRGB")
        result = ImageCms.profileToProfile(image, io.BytesIO(profile), target, outputMode="RGB")
    except ImageCms.PyCMSError:
        result = None
    return result or image.convert("RGB")


def without_profile(picture: Picture) -> Picture:
    """The same look, as plain sRGB."""
    metadata = picture.metadata
    colour, alpha = split_alpha(picture.pixels)
    if metadata.profile and colour.dtype == np.uint8:
        converted = np.asarray(through_profile(Image.fromarray(colour), metadata.profile))
        colour = converted if colour.ndim == 3 else converted[..., 1]
    elif (gamma := int.from_bytes(metadata.gamma)) and abs(gamma - _SRGB_GAMMA) > 100:
        top = np.iinfo(colour.dtype).max
        curve = np.linspace(0, 1, top + 1) ** (_SRGB_GAMMA / gamma)
        colour = np.rint(curve * top).astype(colour.dtype).take(colour)
    plain = replace(metadata, profile=b"", gamma=b"", primaries=b"")
    return replace(picture, pixels=join_alpha(colour, alpha), metadata=plain)
