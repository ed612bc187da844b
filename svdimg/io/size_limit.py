"""Finds the best quality at which a JPEG, WebP or AVIF file fits a number of bytes."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from svdimg._shared.progress import report
from svdimg.errors import SvdimgError
from svdimg.io.formats.capabilities import IMAGE_FORMATS, ImageFormat

# For each format, Pillow's options from the smallest file upwards. They subsample the chroma, as
# the format's usual options do not.
_QUALITY_STEPS = {
    "JPEG": [{"quality": quality, "optimize": True} for quality in range(1, 96)],
    "WEBP": [{"quality": quality} for quality in range(101)],
    "AVIF": [{"quality": quality} for quality in range(91)],
}


def check_sized(extension: str) -> None:
    """Refuse a type of file that cannot be written to a size."""
    if extension not in IMAGE_FORMATS or IMAGE_FORMATS[extension].name not in _QUALITY_STEPS:
        raise SvdimgError(f"`max_size` works for .jpg, .webp and .avif, not for .{extension}")


def best_file_within(
    encode: Callable[[ImageFormat], bytes], image_format: ImageFormat, max_size: int
) -> bytes:
    """Bisect the quality of `image_format`, and return the best file of at most `max_size` bytes.

    `encode` makes the file, from a copy of the format that has the options to try.
    """
    steps = [*_QUALITY_STEPS[image_format.name], image_format.options]

    @cache
    def file_at(step: int) -> bytes:
        """Return the file that the options at `step` give."""
        report("encoding")
        return encode(replace(image_format, options=steps[step]))

    fitting_count = bisect_right(range(len(steps)), max_size, key=lambda step: len(file_at(step)))
    if fitting_count == 0:
        raise SvdimgError(
            f"as {image_format.name} it does not fit in {max_size} bytes; "
            f"the least is `max_size={len(file_at(0))}`"
        )
    return file_at(fitting_count - 1)
