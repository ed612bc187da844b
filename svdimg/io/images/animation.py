"""Encodes frames as a GIF or a WebP that plays in a loop."""

from collections.abc import Sequence

from PIL import Image

from svdimg.arrays import Array
from svdimg.io.images.writer import save_with_pillow

ANIMATION_FORMATS = ("gif", "webp")


def encode_animation(frames: Sequence[Array], milliseconds: Sequence[int], extension: str) -> bytes:
    """`frames` are 8-bit, gray or RGB, and of one size."""
    options = {"quality": 80, "method": 2} if extension == "webp" else {}
    later = [Image.fromarray(frame) for frame in frames[1:]]
    playing = {"save_all": True, "append_images": later, "duration": list(milliseconds), "loop": 0}
    return save_with_pillow(frames[0], extension.upper(), options | playing)
