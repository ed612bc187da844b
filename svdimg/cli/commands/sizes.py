"""Describes the size of an image or a stack, in the same way for every command."""

from typing import Any

from svdimg._shared.units import count_text
from svdimg.image.picture import Picture
from svdimg.image.stacks import frame_count


def size_fields(picture: Picture) -> dict[str, Any]:
    """Return the size and the type of `picture` for --json. A stack adds its frames and axes."""
    fields = {
        "width": picture.width,
        "height": picture.height,
        "channels": picture.channels,
        "type": picture.dtype.name,
    }
    if picture.axes:
        return {"frames": frame_count(picture), "axes": picture.axes, **fields}
    return fields


def size_text(picture: Picture) -> str:
    """Return the size of `picture` for a summary, as "600x400" or "50 frames of 600x400"."""
    size = f"{picture.width}x{picture.height}"
    if not picture.axes:
        return size
    size = f"{count_text(frame_count(picture), 'frame')} of {size}"
    if len(picture.axes) == 1:
        return size
    lengths = zip(picture.lengths, picture.axes, strict=True)
    return f"{size} ({' x '.join(f'{length} {axis}' for length, axis in lengths)})"
