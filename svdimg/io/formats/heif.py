"""Reads HEIC files, through the `heic` extra."""

import re
from dataclasses import replace
from typing import IO, Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.hdr import signal_tag
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.faults import decoding
from svdimg.io.file_types import HEIC, sniff
from svdimg.io.formats.boxes import walk_boxes
from svdimg.io.metadata.extras import DEPTH_MAP_NOTICE, GAIN_MAP_NOTICE, VIDEO_NOTICE
from svdimg.io.metadata.orientation import UPRIGHT, apply_orientation
from svdimg.io.opened import Opened

# An item's entry, of version 2 or 3, with the type of an ISO 21496 gain map.
_GAIN_MAP_ITEM = re.compile(rb"infe(\x02.{7}|\x03.{9})tmap", re.DOTALL)
# A motion photo's video, and the tracks of a sequence or of a video that was simply appended.
_VIDEO_BOXES = (b"mpvd", b"moov")
_SAMSUNG_BOX = b"sefd"
_SAMSUNG_VIDEO = b"MotionPhoto_Data"


def _metadata(info: dict[str, Any]) -> Metadata:
    """Return the profile or colour tag, the EXIF and the XMP in pillow-heif's `info`."""
    metadata = Metadata(
        profile=info.get("icc_profile") or b"",
        exif=info.get("exif") or b"",
        xmp=info.get("xmp") or b"",
    )
    nclx = info.get("nclx_profile")
    if metadata.profile or not nclx:
        return metadata
    signal = signal_tag(nclx["color_primaries"], nclx["transfer_characteristics"])
    return replace(metadata, signal=signal)


def _auxiliary_notices(stream: IO[bytes], info: dict[str, Any]) -> list[str]:
    """Return a notice of each auxiliary image and video that goes with a HEIC's primary image."""
    auxiliary_types = info.get("aux", {})
    has_gain_map = any("gainmap" in name for name in auxiliary_types)
    has_others = any("gainmap" not in name for name in auxiliary_types)
    has_video = False
    for box in walk_boxes(stream):
        if box.declared_name == b"meta":
            has_gain_map |= bool(_GAIN_MAP_ITEM.search(box.read()))
        elif box.declared_name == _SAMSUNG_BOX:
            has_video |= _SAMSUNG_VIDEO in box.read()
        elif box.declared_name in _VIDEO_BOXES:
            has_video = True
    applies = {
        GAIN_MAP_NOTICE: has_gain_map,
        DEPTH_MAP_NOTICE: bool(info.get("depth_images")),
        "its auxiliary images, such as mattes, are left out": has_others,
        VIDEO_NOTICE: has_video,
    }
    return [notice for notice in applies if applies[notice]]


def _open_file(stream: IO[bytes]) -> Any:
    """Return pillow-heif's list of the file's images, none of which is decoded yet."""
    try:
        import pillow_heif
    except ImportError:
        raise SvdimgError(
            "reading HEIC needs the heic extra: run pip install '.[heic]' in svdimg's folder"
        ) from None
    return pillow_heif.open_heif(stream, convert_hdr_to_8bit=False)


def _picture(stream: IO[bytes], info: dict[str, Any], pixels: Array, axes: str = "") -> Picture:
    """Return `pixels` with the metadata in `info`, and notices of what else `stream` holds."""
    # libheif has rotated the pixels already, and EXIF only repeats that rotation.
    picture = apply_orientation(Picture(pixels, _metadata(info), axes), UPRIGHT)
    picture = picture.leaving_out(*_auxiliary_notices(stream, info))
    if info["bit_depth"] > 8:
        return picture.noting(f"its {info['bit_depth']} bits became the top ones of 16")
    return picture


def open_heif(stream: IO[bytes]) -> Opened:
    """Check a HEIC's header, and return its primary image, not yet decoded."""
    file = _open_file(stream)

    def decode() -> Picture:
        """Decode the primary image."""
        picture = _picture(stream, file.info, np.array(file[file.primary_index]))
        if len(file) > 1:
            return picture.leaving_out(f"only the primary one of its {len(file)} pictures was read")
        return picture

    width, height = file.size
    return Opened(width, height, decode)


def open_burst(stream: IO[bytes]) -> Opened | None:
    """Open a HEIC of several images of one size and mode as a stack. Return None for any other."""
    if sniff(stream) is not HEIC:
        return None
    with decoding():
        file = _open_file(stream)
    stream.seek(0)
    if len(file) < 2 or len({(image.size, image.mode) for image in file}) > 1:
        return None

    def decode() -> Picture:
        """Decode every image."""
        frames = np.stack([np.asarray(image) for image in file])
        return _picture(stream, file.info, frames, axes="I")

    width, height = file.size
    return Opened(width, height, decode, axes="I", lengths=(len(file),))
