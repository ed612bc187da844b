"""Encodes a picture as the image file that an extension and a size limit ask for."""

from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.io.convert import convert_for_format
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.size_limit import encode_within
from svdimg.io.write import encode_image


def image_file(
    picture: Picture, extension: str | None, max_size: int | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Return the bytes of an image file of `picture`, and notices of what it could not hold.

    With no `extension` it is PNG, or TIFF for what PNG cannot hold. `max_size` limits the bytes
    of a JPEG, WebP or AVIF.
    """
    extension = extension or natural_extension(picture.dtype, picture.metadata)
    if extension not in IMAGE_FORMATS:
        raise SvdimgError(f"the extension must be one of {', '.join(IMAGE_FORMATS)}")
    # No format with a size limit holds a stack, and `encode_image` has the message that says so.
    if max_size is None or picture.axes:
        return encode_image(picture, extension)
    image_format = IMAGE_FORMATS[extension]
    converted = convert_for_format(picture, image_format)
    return encode_within(converted.picture, image_format, max_size), converted.notices
