"""Names what a compressed file leaves out of its input, and the keywords that would keep it."""

from svdimg.image.picture import Picture
from svdimg.inputs import Input
from svdimg.io.metadata.extras import names_a_picture
from svdimg.io.metadata.personal import has_caption, has_location

_PERSONAL_METADATA = {"location": has_location, "caption": has_caption}


def find_losses(
    source: Input, stored_original: Picture | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return notices of what is lost of `source`, and the names for `Compressed.losses`.

    Where the input file's own data was stored, `stored_original` is what that data reads as. Its
    notices are of things that reading passes over, and that are thus still in the file.
    """
    picture = source.picture
    still_in_file = stored_original.notices if stored_original else ()
    notices = []
    for notice in picture.notices:
        if notice in still_in_file:
            continue
        if notice in picture.extras:
            notice += "; `lossless` `metadata=all` keeps the whole file"
        notices.append(notice)

    losses = []
    for name, is_present in _PERSONAL_METADATA.items():
        if is_present(source.as_read.metadata) and not is_present(picture.metadata):
            notices.append(f"its {name} is left out; `metadata=all` keeps it")
            losses.append(name)
    if any(names_a_picture(extra) and extra not in still_in_file for extra in picture.extras):
        losses.append("further picture")
    return tuple(notices), tuple(losses)
