"""Any ordinary image file becomes its true values, upright."""

from dataclasses import replace
from typing import IO

import numpy as np

from svdimg._shared.choices import MetadataPolicy
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import checked
from svdimg.image.colour import distinct_planes, join_alpha
from svdimg.image.display import to_gray
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture
from svdimg.image.profiles import adobe_rgb_profile, fitting_profile, in_srgb
from svdimg.io.formats import heif, npy
from svdimg.io.formats.pillow import open_with_pillow
from svdimg.io.formats.video import video_demuxer
from svdimg.io.metadata.exif import says_adobe_rgb
from svdimg.io.metadata.policy import under_policy
from svdimg.io.opened import NotAnImageError, Opened, UnreadFormatError, decoding, raw_file_error

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Offsets and the bytes there: Canon's two, Fujifilm's, Olympus's two, Panasonic's and Sigma's.
_RAW_MARKS = (
    (8, b"CR\2\0"),
    (4, b"ftypcrx "),
    (0, b"FUJIFILMCCD-RAW"),
    (0, b"IIRO"),
    (0, b"MMOR"),
    (0, b"IIU\0"),
    (0, b"FOVb"),
)
_UNREAD_FORMATS = {"FITS": (0, b"SIMPLE  ="), "DICOM": (128, b"DICM")}


def _refuse_unread_formats(start: bytes) -> None:
    if not start:
        raise NotAnImageError("the file is empty")
    if any(start.startswith(mark, at) for at, mark in _RAW_MARKS):
        raise raw_file_error()
    for name, (at, mark) in _UNREAD_FORMATS.items():
        if start.startswith(mark, at):
            raise UnreadFormatError(f"it is {name}, which is not read; save it as TIFF or .npy")


def open_ordinary(stream: IO[bytes], enough: int | None = None) -> Opened:
    """By its content. With `enough`, a JPEG may be read at a reduced scale with sides that long."""
    start = stream.read(132)
    stream.seek(0)
    _refuse_unread_formats(start)
    if video_demuxer(stream):
        raise NotAnImageError("it is a video; svdimg stack works on those")
    with decoding():
        if start.startswith(_TIFF_STARTS):
            from svdimg.io.formats.tiff_reader import open_tiff

            return open_tiff(stream)
        if start.startswith(npy.MAGIC):
            return npy.open_npy(stream)
        return heif.open_heif(stream) if heif.is_heif(start) else open_with_pillow(stream, enough)


def with_fitting_profile(picture: Picture) -> Picture:
    metadata, is_colour = picture.metadata, picture.channels > 2
    profile = fitting_profile(metadata.profile, is_colour=is_colour)
    if is_colour and not profile and metadata.exif and says_adobe_rgb(metadata.exif):
        profile = adobe_rgb_profile()
    if profile == metadata.profile:
        return picture
    return replace(picture, metadata=replace(metadata, profile=profile))


def load(opened: Opened) -> Picture:
    with decoding():
        return with_fitting_profile(checked(opened.load()))


def check_single(axes: str, frames: int) -> None:
    if "S" in axes:
        raise SvdimgError(
            "it has bands beyond gray or RGB and alpha; save each by itself, "
            "or take them as frames with svdimg stack"
        )
    if frames > 1:
        what = "channels" if axes == "C" else "frames or pages"
        raise SvdimgError(f"it has {count_text(frames, '', what)}; svdimg stack works on those")


def in_gray(picture: Picture) -> Picture:
    """Of the colours as they look, since gray cannot carry a colour profile."""
    if picture.channels < 3:
        return picture
    gray = to_gray(in_srgb(picture))
    return replace(gray, metadata=gray.metadata.without(*COLOUR_FIELDS))


def as_single_image(picture: Picture, policy: MetadataPolicy) -> Picture:
    """One picture as the commands take it from a file, in which equal 8-bit channels are gray."""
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


def single_image(opened: Opened, policy: MetadataPolicy) -> Picture:
    check_single(opened.axes, opened.frames)
    picture = load(opened)
    if not opened.is_array:
        return as_single_image(picture, policy)
    # An array's shape is part of what it says.
    metadata = under_policy(picture.metadata, policy)
    return replace(picture, pixels=picture.strip, axes="", metadata=metadata)
