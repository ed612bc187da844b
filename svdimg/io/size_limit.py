"""Encodes a picture as JPEG, WebP or AVIF at the best quality that fits a number of bytes."""

from bisect import bisect_right
from dataclasses import replace
from functools import cache

from svdimg._shared.progress import report
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.io.formats.capabilities import IMAGE_FORMATS, ImageFormat
from svdimg.io.write import encode_held

# For each format, Pillow's options from the smallest file upwards. They halve the colour's
# resolution, as the format's usual options do not.
_LADDERS = {
    "JPEG": [{"quality": quality, "optimize": True} for quality in range(1, 96)],
    "WEBP": [{"quality": quality} for quality in range(101)],
    "AVIF": [{"quality": quality} for quality in range(91)],
}
SIZED_EXTENSIONS = tuple(name for name, form in IMAGE_FORMATS.items() if form.name in _LADDERS)


def check_sized(extension: str) -> None:
    """Refuse a type of file that cannot be written to a size."""
    if extension not in SIZED_EXTENSIONS:
        raise SvdimgError(f"`max_size` works for .jpg, .webp and .avif, not for .{extension}")


def encode_within(picture: Picture, form: ImageFormat, max_size: int) -> bytes:
    """Return the best file of at most `max_size` bytes. The format must hold `picture`."""
    ladder = [*_LADDERS[form.name], form.options]

    @cache
    def encoded(rung: int) -> bytes:
        """Return the file that the options at `rung` give."""
        report("encoding")
        return encode_held(picture, replace(form, options=ladder[rung]))

    fitting = bisect_right(range(len(ladder)), max_size, key=lambda rung: len(encoded(rung)))
    if fitting == 0:
        raise SvdimgError(
            f"as {form.name} it does not fit in {max_size} bytes; "
            f"the least is `max_size={len(encoded(0))}`"
        )
    return encoded(fitting - 1)
