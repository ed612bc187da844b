"""Selects the tags of an EXIF block that an output may keep, and reads its colour space."""

from PIL.ExifTags import Base as Tag
from PIL.ExifTags import Interop

from svdimg.io.metadata.ifd import (
    EXIF,
    GPS,
    INTEROPERABILITY,
    Directory,
    Field,
    read_directory,
    subdirectory,
    text_of,
)

# These are allow-lists, so that a tag that nobody thought of cannot leak. Those named "main" are
# for the first directory, and the other for its EXIF subdirectory.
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
    Tag.XPTitle,
    Tag.XPComment,
    Tag.XPAuthor,
    Tag.XPKeywords,
    Tag.XPSubject,
    EXIF,
    GPS,
)
_ADOBE_RGB = b"R03"
# The interoperability directory of a photo in Adobe RGB.
ADOBE_RGB_FLAG: Directory = {Interop.InteropIndex: Field.of_text(_ADOBE_RGB)}


def _select(directory: Directory, tags: tuple[int, ...]) -> Directory:
    """Return the entries of `directory` that are among `tags`."""
    return {tag: directory[tag] for tag in tags if tag in directory}


def safe_tags(directory: Directory) -> Directory:
    """Return only the date, camera, lens, exposure, creator and copyright in `directory`."""
    safe = _select(directory, _SAFE_MAIN)
    safe[EXIF] = _select(subdirectory(directory, EXIF), _SAFE_PHOTO)
    return safe


def descriptive_tags(directory: Directory) -> Directory:
    """Return the tags that describe a picture, with the whole EXIF and GPS subdirectories.

    In a TIFF they stand among those that lay out its pixels, which must not reach another file.
    """
    return _select(directory, _DESCRIPTIVE_MAIN)


def flags_adobe_rgb(block: bytes) -> bool:
    """Return whether an EXIF block flags Adobe RGB, as cameras do in place of a profile."""
    flags = subdirectory(subdirectory(read_directory(block), EXIF), INTEROPERABILITY)
    return text_of(flags, Interop.InteropIndex) == _ADOBE_RGB
