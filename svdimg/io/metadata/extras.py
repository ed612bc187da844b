"""Finds the auxiliary data beside a file's main picture: a video, further pictures, or inks."""

import re
from typing import IO

from PIL import Image

from svdimg.image.picture import Picture
from svdimg.io.formats import jpeg_segments, png_chunks
from svdimg.io.originals import heif, webp

GAIN_MAP_NOTICE = "its HDR gain map is left out, so it will show at standard brightness"
VIDEO_NOTICE = "its video is left out"
DEPTH_MAP_NOTICE = "its depth map is left out"
INKS_NOTICE = "its CMYK inks became RGB"
LAB_NOTICE = "its Lab colours became RGB"
TRAILER_NOTICE = "the data after its picture is left out"

# By Pillow's name for the format.
_END_OF_PICTURE = {
    "JPEG": jpeg_segments.end_of_picture,
    "MPO": jpeg_segments.end_of_picture,
    "PNG": png_chunks.end_of_picture,
    "WEBP": webp.end_of_picture,
    "AVIF": heif.end_of_picture,
}
_XMP_GAIN_MAP = re.compile(rb"(hdrgm|HDRGainMap):\w")
_ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496"
_AVIF_GAIN_MAP = b"tmap"
_XMP_DEPTH_MAP = b"GDepth:"
_VIDEO_START = re.compile(rb"\0\0\0.ftyp", re.DOTALL)
_PICTURE_START = re.compile(rb"\xff\xd8\xff[\xdb\xe0-\xef]|\x89PNG\r\n")
_MPF_ENTRIES = 0xB002  # the tag that lists the pictures of a multi-picture JPEG
# Phones end their files with a few notes of their own, which are not worth a notice.
_MIN_TRAILER_BYTES = 1000


def _has_gain_map(image: Image.Image, data: bytes, trailer: bytes) -> bool:
    """Return whether a JPEG or an AVIF holds a second picture that brightens the first.

    `image` is the file `data` as Pillow opened it, and `trailer` what follows its first picture.
    """
    if image.format == "AVIF":
        # The items are listed before `mdat`, whose coded data could hold those letters by chance.
        return _AVIF_GAIN_MAP in data.partition(b"mdat")[0]
    described = image.info.get("xmp", b"") + trailer
    return bool(_XMP_GAIN_MAP.search(described)) or _ISO_GAIN_MAP in trailer


def _count_further_pictures(image: Image.Image, data: bytes, trailer: bytes) -> int:
    """Count the pictures after the first, but for the previews that cameras add.

    `image` is the file `data` as Pillow opened it, and `trailer` what follows its first picture.
    """
    if image.format == "AVIF":
        return heif.count_further_images(data)
    # A multi-picture JPEG lists its pictures. In any other file, one more may just be appended.
    entries = getattr(image, "mpinfo", {}).get(_MPF_ENTRIES)
    if entries:
        return sum("Thumbnail" not in entry["Attribute"]["MPType"] for entry in entries[1:])
    return int(bool(_PICTURE_START.search(trailer)))


def _notices(image: Image.Image, data: bytes) -> list[str]:
    """Return a notice for each thing in the file `data` that is not its main picture."""
    trailer = data[_END_OF_PICTURE[str(image.format)](data) :]
    video = _VIDEO_START.search(trailer)
    before_video = trailer[: video.start()] if video else trailer
    notices = [VIDEO_NOTICE] if video else []
    # A gain map is itself a further picture, and must not be reported twice.
    if _has_gain_map(image, data, before_video):
        notices.append(GAIN_MAP_NOTICE)
    else:
        count = _count_further_pictures(image, data, before_video)
        if count:
            notices.append(f"only the first of its {count + 1} pictures was read")
    if _XMP_DEPTH_MAP in image.info.get("xmp", b""):
        notices.append(DEPTH_MAP_NOTICE)
    # A picture in the trailer that got no notice is a camera's preview, which is not worth one.
    is_explained = notices or _PICTURE_START.search(trailer)
    if not is_explained and len(trailer.strip(b"\0\xff")) >= _MIN_TRAILER_BYTES:
        notices.append(TRAILER_NOTICE)
    return notices


def note_auxiliary_data(picture: Picture, image: Image.Image, stream: IO[bytes]) -> Picture:
    """Return `picture` with a notice of each thing in its file that was not read.

    `stream` is that file, which Pillow has opened as `image`.
    """
    if image.mode == "CMYK":
        picture = picture.leaving_out(INKS_NOTICE)
    # Leading axes mean a stack or an animation, all of whose pictures were read.
    if image.format not in _END_OF_PICTURE or picture.axes:
        return picture
    stream.seek(0)
    return picture.leaving_out(*_notices(image, stream.read()))


def names_a_picture(notice: str) -> bool:
    """Return whether a `notice` of what reading left out is of a further picture or a video."""
    return notice not in (INKS_NOTICE, LAB_NOTICE, TRAILER_NOTICE)
