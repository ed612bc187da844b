"""Names what a compressed file leaves out of its input, and the keywords that would keep it."""

from svdimg.image.picture import Picture
from svdimg.inputs import Input
from svdimg.io.metadata.extras import names_a_picture
from svdimg.io.metadata.personal import has_caption, has_location

_PERSONAL = {"location": has_location, "caption": has_caption}


def left_out(source: Input, stored: Picture | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the notices, and which of "location", "caption" and "further picture" are lost.

    `stored` is what the input's own data reads as, where that was stored. Whatever reading it
    passes over is still in the file.
    """
    picture = source.picture
    still_there = stored.notices if stored else ()
    notices = [
        f"{notice}; `lossless` `metadata=all` keeps the whole file"
        if notice in picture.extras
        else notice
        for notice in picture.notices
        if notice not in still_there
    ]
    losses = []
    for name, is_in in _PERSONAL.items():
        if is_in(source.as_read.metadata) and not is_in(picture.metadata):
            notices.append(f"its {name} is left out; `metadata=all` keeps it")
            losses.append(name)
    if any(names_a_picture(extra) and extra not in still_there for extra in picture.extras):
        losses.append("further picture")
    return tuple(notices), tuple(losses)
