"""Finds what a file holds besides its main picture."""

from typing import IO

from PIL import Image

from svdimg.io.images.deep import head_of
from svdimg.pixels.picture import Picture

_GAIN_MAP_MARKS = (b"hdrgm:", b"HDRGainMap", b"urn:iso:std:iso:ts:21496", b"tmap")
GAIN_MAP_NOTICE = "its HDR gain map is left out, so it will show at standard brightness"


def _left_out(image: Image.Image, head: bytes) -> list[str]:
    """Notices of the further pictures that a JPEG or an AVIF holds."""
    before_pixels = head.partition(b"mdat")[0] if image.format == "AVIF" else b""
    if image.format in ("JPEG", "MPO"):
        before_pixels = image.info.get("xmp", b"")
    if any(mark in before_pixels for mark in _GAIN_MAP_MARKS):
        return [GAIN_MAP_NOTICE]
    entries = getattr(image, "mpinfo", {}).get(0xB002, [])
    others = [e for e in entries[1:] if "Thumbnail" not in e["Attribute"]["MPType"]]
    return [f"only the first of its {len(others) + 1} pictures was read"] if others else []


def without_extras(picture: Picture, image: Image.Image, stream: IO[bytes]) -> Picture:
    """Return `picture` with a notice of each further picture in its file."""
    head = head_of(stream) if image.format == "AVIF" else b""
    return picture.leaving_out(*_left_out(image, head))
