"""What is taken from an EXIF block: its orientation, its colour space and its harmless tags."""

import re
import struct
from dataclasses import replace

import numpy as np
from PIL.ExifTags import Base as Tag

from svdimg._shared.arrays import Array
from svdimg.image.matrix import transposed
from svdimg.image.metadata import Metadata, as_json
from svdimg.image.picture import Picture
from svdimg.io.metadata.ifd import EXIF, GPS, INTEROPERABILITY, Directory, Field, read_directory

# Lists of what is kept, so that a tag that nobody thought of cannot leak.
_SAFE_MAIN = (Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright)
_SAFE_PHOTO = (
    Tag.DateTimeOriginal,
    Tag.DateTimeDigitized,
    Tag.OffsetTimeOriginal,
    Tag.SubsecTimeOriginal,
    Tag.ExposureTime,
    Tag.FNumber,
    Tag.ISOSpeedRatings,
    Tag.ExposureBiasValue,
    Tag.Flash,
    Tag.FocalLength,
    Tag.FocalLengthIn35mmFilm,
    Tag.LensMake,
    Tag.LensModel,
)
_DESCRIPTIVE_MAIN = (
    *_SAFE_MAIN,
    Tag.ImageDescription,
    Tag.Software,
    Tag.DocumentName,
    Tag.PageName,
    Tag.HostComputer,
    Tag.Rating,
    *range(Tag.XPTitle, Tag.XPSubject + 1),
    EXIF,
    GPS,
)
_INTEROPERABILITY_INDEX, _ADOBE_RGB = 1, b"R03"
ADOBE_RGB_FLAG: Directory = {_INTEROPERABILITY_INDEX: Field.of_text(_ADOBE_RGB)}
_XMP_ORIENTATION = re.compile(rb"(tiff:Orientation(?:=[\"']|>))[2-8]")
# For each orientation: whether to transpose, and then the step down the rows and along them.
_TO_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def subdirectory(directory: Directory, tag: int) -> Directory:
    """Return the directory that `tag` leads to, which is empty if there is none."""
    found = directory.get(tag)
    return found if isinstance(found, dict) else {}


def _only(directory: Directory, tags: tuple[int, ...]) -> Directory:
    return {tag: directory[tag] for tag in tags if tag in directory}


def safe_tags(directory: Directory) -> Directory:
    return {**_only(directory, _SAFE_MAIN), EXIF: _only(subdirectory(directory, EXIF), _SAFE_PHOTO)}


def descriptive_tags(directory: Directory) -> Directory:
    """Without those that lay out a TIFF's pixels, which stand among them and must not travel."""
    return _only(directory, _DESCRIPTIVE_MAIN)


def text_of(directory: Directory, tag: int) -> bytes:
    field = directory.get(tag)
    return field.text if isinstance(field, Field) else b""


def says_adobe_rgb(block: bytes) -> bool:
    """Cameras flag it this way, and embed no profile."""
    flags = subdirectory(subdirectory(read_directory(block), EXIF), INTEROPERABILITY)
    return text_of(flags, _INTEROPERABILITY_INDEX) == _ADOBE_RGB


def orientation_of(directory: Directory) -> int:
    """0 if it has none."""
    field = directory.get(Tag.Orientation)
    is_number = isinstance(field, Field) and field.numbers.dtype.kind == "u" and field.numbers.size
    return int(field.numbers[0]) if isinstance(field, Field) and is_number else 0


def xmp_orientation(xmp: bytes) -> int:
    found = _XMP_ORIENTATION.search(xmp)
    return int(found[0][-1:]) if found else 0


def _marked_upright(block: bytes) -> bytes:
    """Changed in place, since a maker's notes break if they move."""
    orientation = orientation_of(read_directory(block))
    if orientation not in _TO_UPRIGHT:
        return block
    for layout in ("<HHIH", ">HHIH", "<HHII", ">HHII"):
        start = Tag.Orientation, 3 if layout.endswith("H") else 4, 1
        entry, mended = (struct.pack(layout, *start, value) for value in (orientation, 1))
        block = block.replace(entry, mended, 1)
    return block


def _with_sides_swapped(metadata: Metadata) -> Metadata:
    """The width of a pixel becomes its height."""
    across, down, unit = metadata.density[:4], metadata.density[4:8], metadata.density[8:]
    calibration = metadata.parsed("calibration")
    if "resolution" in calibration:
        calibration["resolution"].reverse()
    if ome := calibration.get("ome"):
        swap = str.maketrans("XY", "YX")
        calibration["ome"] = {key.translate(swap): value for key, value in ome.items()}
    return replace(metadata, density=down + across + unit, calibration=as_json(calibration))


def _turned(frame: Array, orientation: int) -> Array:
    """Return `frame` as a viewer shows it under an EXIF orientation from 2 to 8."""
    is_transposed, down, along = _TO_UPRIGHT[orientation]
    return (transposed(frame) if is_transposed else frame)[::down, ::along]


def orientation_between(stored: Array, shown: Array) -> int:
    """Return the EXIF orientation that turns `stored` into `shown`, or 1 if none does."""
    stored = np.atleast_3d(stored)
    shown = np.atleast_3d(shown)
    return next((n for n in _TO_UPRIGHT if np.array_equal(_turned(stored, n), shown)), 1)


def upright(picture: Picture, orientation: int) -> Picture:
    """`picture` as a viewer shows it, with metadata that no longer asks for a turn."""
    exif, xmp = picture.metadata.exif, picture.metadata.xmp
    metadata = replace(
        picture.metadata, exif=_marked_upright(exif), xmp=_XMP_ORIENTATION.sub(rb"\g<1>1", xmp)
    )
    if orientation not in _TO_UPRIGHT:
        return replace(picture, metadata=metadata)
    is_transposed = _TO_UPRIGHT[orientation][0]
    frames = picture.pixels.reshape(-1, picture.height, picture.width, picture.channels)
    turned = [_turned(frame, orientation) for frame in frames]
    leading = picture.pixels.shape[: len(picture.axes)]
    pixels = np.stack(turned).reshape(*leading, *turned[0].shape[:2], *picture.frame_shape[2:])
    if is_transposed:
        metadata = _with_sides_swapped(metadata)
    result = replace(picture, pixels=pixels, metadata=metadata.without("georeference"))
    if metadata.georeference:
        return result.noting("it was turned upright, so its map coordinates were left out")
    return result
