"""Captions frames, and encodes them as a GIF or a WebP that plays in a loop."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.io.formats.pillow import save_with_pillow

# A smaller picture is enlarged by a whole factor, and a narrower one gets margins for its caption.
_MIN_SIDE = 400
# In pixels: the caption's height, and each line's font size and distance below the picture.
_CAPTION_HEIGHT = 62
_HEADING_SIZE = 24
_HEADING_OFFSET = 20
_DETAILS_SIZE = 16
_DETAILS_OFFSET = 46
_WEBP_OPTIONS = {"quality": 80, "method": 2}
_LOOP_FOR_EVER = 0


def captioned(pixels: Array, heading: str, details: str) -> Array:
    """Return 8-bit gray or RGB `pixels` with two centred lines of text below them."""
    zoom = math.ceil(_MIN_SIDE / max(pixels.shape[:2]))
    picture = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    size = (max(picture.width, _MIN_SIDE), picture.height + _CAPTION_HEIGHT)
    frame = Image.new(picture.mode, size, "white")
    frame.paste(picture, ((frame.width - picture.width) // 2, 0))
    draw = ImageDraw.Draw(frame)
    lines = [
        (heading, _HEADING_OFFSET, _HEADING_SIZE, "black"),
        (details, _DETAILS_OFFSET, _DETAILS_SIZE, "#444"),
    ]
    for text, offset, font_size, colour in lines:
        centre = (frame.width / 2, picture.height + offset)
        draw.text(centre, text, colour, ImageFont.load_default(font_size), anchor="mm")
    return np.asarray(frame)


def encode_animation(frames: Sequence[Array], milliseconds: Sequence[int], extension: str) -> bytes:
    """Return a "gif" or "webp" file that shows each frame for its number of `milliseconds`.

    The `frames` are 8-bit gray or RGB, and of one size.
    """
    images = [Image.fromarray(frame) for frame in frames]
    if extension == "gif" and frames[0].ndim == 3:  # choosing the colours is most of the work
        images = map_threads(Image.Image.quantize, images, "choosing colours")
    options: dict[str, Any] = {
        "save_all": True,
        "append_images": images[1:],
        "duration": list(milliseconds),
        "loop": _LOOP_FOR_EVER,
    }
    if extension == "webp":
        options |= _WEBP_OPTIONS
    return save_with_pillow(images[0], extension.upper(), options)
