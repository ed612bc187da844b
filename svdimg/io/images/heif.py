"""HEIC, through the `heic` extra."""

from dataclasses import replace
from typing import IO, Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.io.images.exif import upright
from svdimg.io.images.extras import GAIN_MAP_NOTICE
from svdimg.io.images.opened import Opened
from svdimg.io.images.signals import signal_tag
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.picture import Picture

_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")


def is_heif(start: bytes) -> bool:
    return start[4:].startswith(_BRANDS) and b"avif" not in start[:32]


def _metadata(info: dict[str, Any]) -> Metadata:
    metadata = Metadata(*(info.get(name) or b"" for name in ("icc_profile", "exif", "xmp")))
    if metadata.profile or not (tag := info.get("nclx_profile")):
        return metadata
    signal = signal_tag(tag["color_primaries"], tag["transfer_characteristics"])
    return replace(metadata, signal=signal)


def _notices(info: dict[str, Any]) -> list[str]:
    has_gain_map = any("gainmap" in name for name in info.get("aux", {}))
    notices = [GAIN_MAP_NOTICE] if has_gain_map else []
    if info.get("depth_images"):
        notices.append("its depth map is left out")
    if info["bit_depth"] > 8:
        notices.append(f"its {info['bit_depth']} bits became the top ones of 16")
    return notices


def open_heif(stream: IO[bytes]) -> Opened:
    try:
        import pillow_heif
    except ImportError:
        raise SvdimgError(
            "reading HEIC needs the heic extra: run pip install '.[heic]' in svdimg's folder"
        ) from None
    file = pillow_heif.open_heif(stream, convert_hdr_to_8bit=False)
    if len({(image.size, image.mode) for image in file}) > 1:
        raise SvdimgError(f"it holds {len(file)} images that differ in size; save each by itself")
    axes, lengths = ("I", (len(file),)) if len(file) > 1 else ("", ())

    def load() -> Picture:
        frames = np.stack([np.asarray(image) for image in file])
        picture = Picture(frames if axes else frames[0], _metadata(file.info), axes)
        # libheif has turned it already, and EXIF only repeats that turn.
        return upright(picture, orientation=1).noting(*_notices(file.info))

    return Opened(file.size[0], file.size[1], load, axes, lengths)
