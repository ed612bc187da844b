"""Strips an image file of any format, and says whether it holds more than a picture and tags."""

import re

import numpy as np
from PIL.ExifTags import Base as Tag

from svdimg._shared.choices import MetadataPolicy
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.metadata.exif import ADOBE_RGB_FLAG, says_adobe_rgb, subdirectory
from svdimg.io.metadata.ifd import (
    EXIF,
    INTEROPERABILITY,
    Directory,
    Field,
    exif_block,
    read_directory,
)
from svdimg.io.metadata.policy import under_policy
from svdimg.io.originals import heif, jpeg, jpeg2000, kinds, png, webp
from svdimg.io.originals.kinds import kind_of

_RESOLUTION_TAGS = (Tag.XResolution, Tag.YResolution, Tag.ResolutionUnit)
_SHORT = 3  # TIFF's type for 16-bit numbers
_PLAIN_PNM_HEADER = re.compile(rb"P([56])\s+(\d+)\s+(\d+)\s+(\d+)\s")
_LONGEST_PLAIN_BMP_HEADER = 108  # a longer one may bring a profile, which Pillow does not read


def _single_numbers(directory: Directory, tags: tuple[int, ...]) -> Directory:
    """Return those of `tags` that hold one number or one fraction, and so can hold no text."""
    fields = {tag: directory.get(tag) for tag in tags}
    return {tag: f for tag, f in fields.items() if isinstance(f, Field) and len(f.numbers) <= 2}


def _new_tags(own: Metadata, policy: MetadataPolicy, orientation: int) -> Metadata:
    """Return the tags that `policy` allows, with those that say how to show the stored pixels."""
    old = read_directory(own.exif)
    # A PNG's rights stay in its text, and would make the file grow if EXIF repeated them.
    new = read_directory(under_policy(own.without("text"), policy).exif)
    new |= _single_numbers(old, _RESOLUTION_TAGS)
    if orientation != 1:
        new[Tag.Orientation] = Field(_SHORT, np.array([orientation], np.uint16))
    photo = subdirectory(new, EXIF) | _single_numbers(subdirectory(old, EXIF), (Tag.ColorSpace,))
    if says_adobe_rgb(own.exif):
        photo[INTEROPERABILITY] = ADOBE_RGB_FLAG
    allowed = under_policy(own, policy)
    exif = exif_block(new | {EXIF: photo})
    return Metadata(profile=own.profile, exif=exif, xmp=allowed.xmp, text=allowed.text)


def _picture_alone(data: bytes) -> bytes | None:
    """Return a file whose tags svdimg does not rewrite, if its picture can be had without them."""
    match kind_of(data):
        case kinds.WEBP:
            return webp.picture_alone(data)
        case kinds.AVIF | kinds.HEIC:
            return heif.picture_alone(data)
        case kinds.JPEG_2000:
            return jpeg2000.picture_alone(data)
        case kinds.TIFF:
            from svdimg.io.originals import tiff

            return tiff.picture_alone(data)
    return None


def strip(data: bytes, picture: Picture, policy: MetadataPolicy, orientation: int) -> bytes | None:
    """Return the file `data` with only its picture and the allowed tags, if that can be done.

    `picture` is what the file reads as, with all its metadata. New tags get `orientation`.
    """
    kind = kind_of(data)
    if kind in (kinds.JPEG, kinds.PNG) and policy == "all":
        return jpeg.with_own_tags(data) if kind is kinds.JPEG else png.with_own_tags(data)
    if kind in (kinds.JPEG, kinds.PNG):
        with_new_tags = jpeg.with_new_tags if kind is kinds.JPEG else png.with_new_tags
        return with_new_tags(data, _new_tags(picture.metadata, policy, orientation))
    if policy == "all" and kind and not picture.extras:
        return data
    return _picture_alone(data)


def has_hidden_bytes(data: bytes) -> bool:
    """Return whether a stripped file has stray bytes that take a decoding to find."""
    return kind_of(data) is kinds.PNG and png.has_bytes_after_pixels(data)


def _is_plain_pnm(data: bytes) -> bool:
    """Return whether `data` is one binary PGM or PPM, with no comment and nothing after it."""
    header = _PLAIN_PNM_HEADER.match(data)
    if not header:
        return False
    magic, width, height, maxval = map(int, header.groups())
    pixel_bytes = (3 if magic == 6 else 1) * (2 if maxval > 255 else 1)
    return len(data) == header.end() + width * height * pixel_bytes


def may_hold_more(data: bytes, picture: Picture) -> bool:
    """Return whether anything of the file would be missing from a copy of `picture` and its tags.

    A format that is compressed already is not looked into, since little could be gained.
    """
    if picture.extras:
        return True
    match kind_of(data):
        case kinds.PNG:
            return png.holds_more_than_tags(data)
        case kinds.TIFF:
            from svdimg.io.originals import tiff

            return tiff.holds_more_than_tags(data)
        case kinds.PNM:
            return not _is_plain_pnm(data)
        case kinds.BMP:
            file_length = int.from_bytes(data[2:6], "little")
            header_length = int.from_bytes(data[14:18], "little")
            return file_length != len(data) or header_length > _LONGEST_PLAIN_BMP_HEADER
        case kinds.NPY:
            end_of_header = data.index(b"\n", data.index(b"{")) + 1
            return len(data) != end_of_header + picture.pixels.nbytes
    return True
