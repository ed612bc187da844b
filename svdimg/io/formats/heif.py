"""HEIC, through the `heic` extra."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.hdr import signal_tag
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.metadata.exif import upright
from svdimg.io.metadata.extras import GAIN_MAP_NOTICE
from svdimg.io.opened import Opened, decoding
from svdimg.io.source import stream_size

_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_START_BYTES = 32
_BOX_HEADER_BYTES = 8
_HAS_LONG_SIZE = 1  # in place of a box's size
# An item's entry, of version 2 or 3, with the type of an ISO 21496 gain map.
_GAIN_MAP_ITEM = re.compile(rb"infe(\x02.{7}|\x03.{9})tmap", re.DOTALL)
# A motion photo's video, and the tracks of a sequence or of a video that was simply appended.
_VIDEO_BOXES = (b"mpvd", b"moov")
_SAMSUNG_BOX = b"sefd"
_SAMSUNG_VIDEO = b"MotionPhoto_Data"


def is_heif(start: bytes) -> bool:
    return start[4:].startswith(_BRANDS) and b"avif" not in start[:_START_BYTES]


def _metadata(info: dict[str, Any]) -> Metadata:
    metadata = Metadata(*(info.get(name) or b"" for name in ("icc_profile", "exif", "xmp")))
    if metadata.profile or not (tag := info.get("nclx_profile")):
        return metadata
    signal = signal_tag(tag["color_primaries"], tag["transfer_characteristics"])
    return replace(metadata, signal=signal)


def _boxes(stream: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Yield the name and the body's length of each top-level box, with the stream at its body."""
    end = stream_size(stream)
    at = 0
    while at + _BOX_HEADER_BYTES <= end:
        stream.seek(at)
        header = stream.read(_BOX_HEADER_BYTES)
        size = int.from_bytes(header[:4])
        if size == _HAS_LONG_SIZE:
            size = int.from_bytes(stream.read(8))
        at = min(at + size, end) if size >= _BOX_HEADER_BYTES else end
        yield header[4:], max(at - stream.tell(), 0)


def _extras(stream: IO[bytes], info: dict[str, Any]) -> list[str]:
    """Return a notice of each auxiliary image and video that goes with the primary image."""
    auxiliary = info.get("aux", {})
    has_gain_map = any("gainmap" in kind for kind in auxiliary)
    has_video = False
    for name, length in _boxes(stream):
        if name == b"meta":
            has_gain_map |= bool(_GAIN_MAP_ITEM.search(stream.read(length)))
        elif name == _SAMSUNG_BOX:
            has_video |= _SAMSUNG_VIDEO in stream.read(length)
        has_video |= name in _VIDEO_BOXES
    has_others = any("gainmap" not in kind for kind in auxiliary)
    found = {
        GAIN_MAP_NOTICE: has_gain_map,
        "its depth map is left out": bool(info.get("depth_images")),
        "its auxiliary images, such as mattes, are left out": has_others,
        "its video is left out": has_video,
    }
    return [notice for notice, is_there in found.items() if is_there]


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
    """Return `pixels` with the primary image's metadata, and notices of what was not kept."""
    # libheif has turned it already, and EXIF only repeats that turn.
    picture = upright(Picture(pixels, _metadata(info), axes), orientation=1)
    picture = picture.leaving_out(*_extras(stream, info))
    if info["bit_depth"] > 8:
        return picture.noting(f"its {info['bit_depth']} bits became the top ones of 16")
    return picture


def open_heif(stream: IO[bytes]) -> Opened:
    """Check a HEIC's header, and return how to read its primary image."""
    file = _open_file(stream)

    def load() -> Picture:
        """Decode the primary image."""
        picture = _picture(stream, file.info, np.array(file[file.primary_index]))
        if len(file) > 1:
            return picture.leaving_out(f"only the primary one of its {len(file)} pictures was read")
        return picture

    return Opened(file.size[0], file.size[1], load)


def open_burst(stream: IO[bytes]) -> Opened | None:
    """Return how to read a HEIC of several like images as a stack, or None for any other file."""
    start = stream.read(_START_BYTES)
    stream.seek(0)
    if not is_heif(start):
        return None
    with decoding():
        file = _open_file(stream)
    stream.seek(0)
    if len(file) < 2 or len({(image.size, image.mode) for image in file}) > 1:
        return None

    def load() -> Picture:
        """Decode every image."""
        return _picture(stream, file.info, np.stack([np.asarray(image) for image in file]), "I")

    return Opened(file.size[0], file.size[1], load, "I", (len(file),))
