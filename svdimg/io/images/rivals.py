"""JPEG and WebP at a given number of bytes, to compare with."""

from bisect import bisect_left
from functools import cache

from svdimg.arrays import Array
from svdimg.io.images.writer import read_back, save_with_pillow

RIVALS = {"JPEG": {"optimize": True}, "WebP": {}}


def rival_at(image: Array, name: str, byte_count: int) -> tuple[int, Array]:
    """The size and pixels at the quality that comes nearest to `byte_count`."""

    @cache
    def encoded(quality: int) -> bytes:
        return save_with_pillow(image, name, {"quality": quality, **RIVALS[name]})

    above = bisect_left(range(100), byte_count, lo=1, key=lambda quality: len(encoded(quality)))
    data = min(encoded(above - 1), encoded(above), key=lambda each: abs(len(each) - byte_count))
    return len(data), read_back(data, is_colour=image.ndim == 3)
