"""Captions frames, and encodes them as a GIF or a WebP that plays in a loop."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.io.write import save_with_pillow

# A smaller picture is enlarged by a whole factor, and a narrower one gets margins for its caption.
_MIN_SIDE, _CAPTION_HEIGHT = 400, 62


def captioned(pixels: Array, heading: str, details: str) -> Array:
    """`pixels` are 8-bit, gray or RGB."""
    zoom = -(-_MIN_SIDE // max(pixels.shape[:2]))
    picture = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    size = max(picture.width, _MIN_SIDE), picture.height + _CAPTION_HEIGHT
    frame = Image.new(picture.mode, size, "white")
    frame.paste(picture, ((frame.width - picture.width) // 2, 0))
    pen, middle = ImageDraw.Draw(frame), frame.width / 2
    pen.text((middle, picture.height + 20), heading, "black", ImageFont.load_default(24), "mm")
    pen.text((middle, picture.height + 46), details, "#444", ImageFont.load_default(16), "mm")
    return np.asarray(frame)


def encode_animation(frames: Sequence[Array], milliseconds: Sequence[int], extension: str) -> bytes:
    """`frames` are 8-bit, gray or RGB, and of one size."""
    options = {"quality": 80, "method": 2} if extension == "webp" else {}
    images = [Image.fromarray(frame) for frame in frames]
    if extension == "gif" and frames[0].ndim == 3:  # choosing the colours is most of the work
        images = map_threads(Image.Image.quantize, images, "choosing colours")
    playing = {"append_images": images[1:], "duration": list(milliseconds), "loop": 0}
    return save_with_pillow(images[0], extension.upper(), options | playing | {"save_all": True})
