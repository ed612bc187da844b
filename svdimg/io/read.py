"""Reads an image file of any format but `.svd` as its true values, upright.

Reading has two steps. `open_image_file` checks the header, so that a caller can refuse a file by
its size, and `decode_picture` or `decode_single_image` then decodes the pixels.
"""

from dataclasses import replace
from typing import IO

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import MetadataPolicy
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import checked
from svdimg.image.colour import distinct_planes, join_alpha
from svdimg.image.display import to_gray
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture, check_size
from svdimg.image.profiles import adobe_rgb_profile, fitting_profile, in_srgb
from svdimg.image.stacks import LazyStack, is_long
from svdimg.io import file_types
from svdimg.io.faults import NotAnImageError, UnreadFormatError, decoding, raw_file_error
from svdimg.io.file_types import FileType, sniff
from svdimg.io.formats.heif import open_heif
from svdimg.io.formats.npy import open_npy
from svdimg.io.formats.pillow import open_with_pillow
from svdimg.io.metadata.exif import flags_adobe_rgb
from svdimg.io.metadata.policy import under_policy
from svdimg.io.opened import Opened
from svdimg.io.source import stream_size


def _refuse_unread_type(file_type: FileType | None) -> None:
    """Refuse a type of file that is known but not read as an image, and say what to do with it."""
    if file_type is file_types.CAMERA_RAW:
        raise raw_file_error()
    if file_type is file_types.FITS or file_type is file_types.DICOM:
        cause = f"it is {file_type.name}, which is not read; save it as TIFF or .npy"
        raise UnreadFormatError(cause)
    if file_type in file_types.VIDEO_TYPES:
        raise NotAnImageError("it is a video; svdimg stack and svdimg denoise work on those")


def open_image_file(stream: IO[bytes], min_side: int | None = None) -> Opened:
    """Check the header of the image file in `stream`, and return the file, not yet decoded.

    With `min_side`, a JPEG may be decoded at a reduced scale that leaves both sides that long.
    """
    file_type = sniff(stream)
    if file_type is None and stream_size(stream) == 0:
        raise NotAnImageError("the file is empty")
    _refuse_unread_type(file_type)
    with decoding():
        if file_type is file_types.TIFF:
            from svdimg.io.formats.tiff_reader import open_tiff

            return open_tiff(stream)
        if file_type is file_types.NPY:
            return open_npy(stream)
        if file_type is file_types.HEIC:
            return open_heif(stream)
        return open_with_pillow(stream, file_type, min_side)


def with_fitting_profile(picture: Picture) -> Picture:
    """Return `picture` without an ICC profile that does not suit its channels.

    A colour picture that is left with none gets Adobe RGB if its EXIF flags that colour space.
    """
    metadata = picture.metadata
    is_colour = picture.channels > 2
    profile = fitting_profile(metadata.profile, is_colour=is_colour)
    if is_colour and not profile and metadata.exif and flags_adobe_rgb(metadata.exif):
        profile = adobe_rgb_profile()
    if profile == metadata.profile:
        return picture
    return replace(picture, metadata=replace(metadata, profile=profile))


def decode_picture(opened: Opened) -> Picture:
    """Decode an opened file, which may be a stack, with all its metadata."""
    check_size(opened.width, opened.height, opened.frames)
    with decoding():
        return with_fitting_profile(checked(opened.decode()))


def open_stack(opened: Opened) -> LazyStack:
    """Return the stack of an opened file. A long one is read in parts, while the file is open."""
    # Decode it all now if it is short, or if its format cannot be read in parts.
    if not (opened.open_lazily and is_long(opened.width, opened.height, opened.frames)):
        return LazyStack.of(decode_picture(opened))
    with decoding():
        stack = opened.open_lazily()

    def read(images: slice) -> Array:
        """Read some images, and report a failure of their decoder as damage."""
        with decoding():
            return stack.read(images)

    return LazyStack(stack.template, read).converted(
        lambda part: with_fitting_profile(checked(part))
    )


def check_single(axes: str, frames: int) -> None:
    """Refuse a picture whose leading `axes` hold bands, or more `frames` than one."""
    if "S" in axes:
        raise SvdimgError(
            "it has bands beyond gray or RGB and alpha; save each by itself, "
            "or take them as frames with svdimg stack"
        )
    if frames > 1:
        what = "channels" if axes == "C" else "frames or pages"
        cure = "svdimg stack works on those, as do denoise and compress"
        raise SvdimgError(f"it has {count_text(frames, '', what)}; {cure}")


def in_gray(picture: Picture) -> Picture:
    """Return `picture` in gray. It goes by way of sRGB, since gray carries no colour profile."""
    if picture.channels < 3:
        return picture
    gray = to_gray(in_srgb(picture))
    return replace(gray, metadata=gray.metadata.without(*COLOUR_FIELDS))


def as_single_image(picture: Picture, policy: MetadataPolicy) -> Picture:
    """Return a picture of one frame without its leading axes, and with the metadata of `policy`.

    8-bit RGB with three equal channels and no profile becomes gray.
    """
    if picture.axes:
        picture = replace(picture, pixels=picture.strip, axes="")
    is_plain_colour = (
        picture.channels > 2 and picture.dtype == np.uint8 and not picture.metadata.profile
    )
    if is_plain_colour and distinct_planes(picture.pixels).shape[2] == 1:
        gray = np.ascontiguousarray(picture.colour[..., 0])
        picture = replace(picture, pixels=join_alpha(gray, picture.alpha))
    if not picture.metadata.names:
        return picture
    return replace(picture, metadata=under_policy(picture.metadata, policy))


def decode_single_image(opened: Opened, policy: MetadataPolicy) -> Picture:
    """Decode an opened file with the metadata that `policy` allows, or refuse it as a stack."""
    check_single(opened.axes, opened.frames)
    picture = decode_picture(opened)
    if not opened.is_array:
        return as_single_image(picture, policy)
    # An array's shape is part of its data, so equal channels stay apart.
    metadata = under_policy(picture.metadata, policy)
    return replace(picture, pixels=picture.strip, axes="", metadata=metadata)
