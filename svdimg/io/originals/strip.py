"""Strips an image file of any format, and tells whether it holds more than a picture and tags."""

import numpy as np
from PIL.ExifTags import Base as Tag

from svdimg._shared.choices import MetadataPolicy
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io import file_types
from svdimg.io.file_types import image_type_of
from svdimg.io.formats import netpbm
from svdimg.io.metadata.exif import ADOBE_RGB_FLAG, flags_adobe_rgb
from svdimg.io.metadata.ifd import (
    EXIF,
    INTEROPERABILITY,
    SHORT,
    Directory,
    Field,
    exif_block,
    read_directory,
    subdirectory,
)
from svdimg.io.metadata.orientation import UPRIGHT
from svdimg.io.metadata.policy import under_policy
from svdimg.io.originals import gif, heif, jpeg, jpeg2000, png, webp

_RESOLUTION_TAGS = (Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit)
_BMP_FILE_LENGTH = slice(2, 6)
_BMP_HEADER_LENGTH = slice(14, 18)
_MAX_PLAIN_BMP_HEADER = 108  # a longer one may bring a profile, which Pillow does not read


def _scalar_tags(directory: Directory, tags: tuple[int, ...]) -> Directory:
    """Return those of `tags` that hold one number or one fraction, and so can hold no text."""
    scalars: Directory = {}
    for tag in tags:
        field = directory.get(tag)
        if isinstance(field, Field) and len(field.numbers) <= 2:
            scalars[tag] = field
    return scalars


def _new_tags(original: Metadata, policy: MetadataPolicy, orientation: int) -> Metadata:
    """Return the `original` tags that `policy` allows, and those that say how to show the pixels.

    The latter are the resolution, the colour space and the EXIF `orientation`.
    """
    old = read_directory(original.exif)
    # A PNG's rights stay in its text, and would make the file grow if EXIF repeated them.
    new = read_directory(under_policy(original.without("text"), policy).exif)
    new |= _scalar_tags(old, _RESOLUTION_TAGS)
    if orientation != UPRIGHT:
        new[Tag.Orientation] = Field(SHORT, np.array([orientation], np.uint16))
    photo = subdirectory(new, EXIF) | _scalar_tags(subdirectory(old, EXIF), (Tag.ColorSpace,))
    if flags_adobe_rgb(original.exif):
        photo[INTEROPERABILITY] = ADOBE_RGB_FLAG
    new[EXIF] = photo
    allowed = under_policy(original, policy)
    return Metadata(original.profile, exif=exif_block(new), xmp=allowed.xmp, text=allowed.text)


def _strip_to_picture(data: bytes) -> bytes | None:
    """Return the file `data` with its picture and no tags, or None if they cannot be cut out."""
    match image_type_of(data):
        case file_types.GIF:
            return gif.strip_to_picture(data)
        case file_types.WEBP:
            return webp.strip_to_picture(data)
        case file_types.AVIF | file_types.HEIC:
            return heif.strip_to_picture(data)
        case file_types.JPEG_2000:
            return jpeg2000.strip_to_picture(data)
        case file_types.TIFF:
            from svdimg.io.originals import tiff

            return tiff.strip_to_picture(data)
    return None


def strip(data: bytes, picture: Picture, policy: MetadataPolicy, orientation: int) -> bytes | None:
    """Return the file `data` with only its picture and the tags that `policy` allows, or None.

    `picture` is what the file reads as, with all its metadata. Only in JPEG and PNG files are
    the tags written anew, with that EXIF `orientation`.
    """
    file_type = image_type_of(data)
    if file_type is file_types.JPEG:
        if policy == "all":
            return jpeg.with_own_tags(data)
        return jpeg.with_new_tags(data, _new_tags(picture.metadata, policy, orientation))
    if file_type is file_types.PNG:
        if policy == "all":
            return png.with_own_tags(data, is_animation=bool(picture.axes))
        tags = _new_tags(picture.metadata, policy, orientation)
        return png.with_new_tags(data, tags, is_animation=bool(picture.axes))
    if policy == "all" and file_type and not picture.extras:
        return data
    return _strip_to_picture(data)


def has_hidden_bytes(data: bytes) -> bool:
    """Return whether the stripped file `data` has stray bytes that take a decoding to find."""
    return image_type_of(data) is file_types.PNG and png.has_bytes_after_pixels(data)


def may_hold_more(data: bytes, picture: Picture) -> bool:
    """Return whether the file `data` may hold anything but `picture` and its metadata.

    A format that is compressed already is not looked into, since little could be gained.
    """
    if picture.extras:
        return True
    match image_type_of(data):
        case file_types.PNG:
            return png.holds_more_than_tags(data)
        case file_types.TIFF:
            from svdimg.io.originals import tiff

            return tiff.holds_more_than_tags(data)
        case file_types.PNM:
            return not netpbm.holds_only_pixels(data)
        case file_types.BMP:
            file_length = int.from_bytes(data[_BMP_FILE_LENGTH], "little")
            header_length = int.from_bytes(data[_BMP_HEADER_LENGTH], "little")
            return file_length != len(data) or header_length > _MAX_PLAIN_BMP_HEADER
        case file_types.NPY:
            end_of_header = data.index(b"\n", data.index(b"{")) + 1
            return len(data) != end_of_header + picture.pixels.nbytes
    return True
