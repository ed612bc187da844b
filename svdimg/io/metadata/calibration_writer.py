"""Turns the units that `calibration_reader` read back into keywords and tags for tifffile."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile

from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.metadata.calibration_reader import GDAL_METADATA_TAG, GDAL_NO_DATA_TAG, GEO_TAG_TYPES
from svdimg.io.metadata.resolution import INCH, pixels_per_metre

_CENTIMETRES_PER_METRE = 100
_TEXT = "s"  # tifffile's name for that type of tag
_MAX_EXACT_FLOAT32 = 2**24
# The leading axes that each convention holds.
_IMAGEJ_AXES = re.compile("T?Z?C?")
_OME_AXES = re.compile("[TZC]*")
# tifffile would otherwise make up a new identifier on each run.
_OME_IDENTIFIER = {"UUID": "urn:uuid:00000000-0000-0000-0000-000000000000"}
# By the number of channels.
_IMAGEJ_DTYPES = {1: ("uint8", "uint16", "int16", "float32"), 3: ("uint8",)}
_IMAGEJ_LOOKUP_TABLE_SHAPE = (3, 256)
_IMAGEJ_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})")  # one code unit of UTF-16
_IMAGEJ_UNESCAPED = set(range(ord(" "), ord("~") + 1)) - {ord("\\")}
# The releases that escape ImageJ's text themselves do not run on Python 3.11.
_TIFFFILE_ESCAPES = tuple(map(int, tifffile.__version__.split(".")[:3])) >= (2026, 11, 26)


def _resolution_options(metadata: Metadata) -> dict[str, Any]:
    """Return the keywords with which `tifffile.imwrite` writes the resolution, if there is one."""
    calibration = metadata.parsed("calibration")
    if calibration.get("resolution"):
        unit = calibration.get("resolution_unit", "NONE")
        return {"resolution": tuple(calibration["resolution"]), "resolutionunit": unit}
    counts = pixels_per_metre(metadata)
    if counts is None:
        return {}
    # Whole dots per inch are written if they round to the same pixels per metre.
    if all(abs(count - round(count * INCH) / INCH) <= 0.5 for count in counts):
        dots_per_inch = tuple(round(count * INCH) for count in counts)
        return {"resolution": dots_per_inch, "resolutionunit": "INCH"}
    # Each is a numerator and a denominator, so the pixels per centimetre are exact.
    fractions = tuple((count, _CENTIMETRES_PER_METRE) for count in counts)
    return {"resolution": fractions, "resolutionunit": "CENTIMETER"}


def calibration_tags(metadata: Metadata) -> list[tuple[Any, ...]]:
    """Return GeoTIFF's and GDAL's tags for `metadata`, as `extratags` of `tifffile.imwrite`."""
    georeference = metadata.parsed("georeference")
    entries = [
        *((tag, tag_type, georeference.get(str(tag))) for tag, tag_type in GEO_TAG_TYPES.items()),
        (GDAL_METADATA_TAG, _TEXT, metadata.parsed("value_scale").get("gdal")),
        (GDAL_NO_DATA_TAG, _TEXT, metadata.no_data.decode(errors="replace")),
    ]
    first_page_only = True
    tags = []
    for tag, tag_type, value in entries:
        if value:
            stored = value.encode() if tag_type == _TEXT else value
            tags.append((tag, tag_type, np.size(value), stored, first_page_only))
    return tags


def _named_axes(picture: Picture) -> str:
    """Return the picture's leading axes for ImageJ and OME, which have no mere sequence.

    The axis "I", a mere sequence of images, becomes time, "T", since it was decomposed as that.
    """
    return "T" if picture.axes == "I" else picture.axes


def _unescape(value: Any) -> Any:
    """Undo ImageJ's escapes, which a text still has if an older tifffile read it."""
    if not isinstance(value, str):
        return value
    code_units = _IMAGEJ_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    # The round trip joins surrogate pairs.
    return code_units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escape(value: Any) -> Any:
    """Spell a text as ImageJ does, with the µ of µm as \\u00B5, unless tifffile will do so."""
    if _TIFFFILE_ESCAPES or not isinstance(value, str):
        return value
    codes = np.frombuffer(value.encode("utf-16-le"), "<u2").tolist()
    return "".join(chr(code) if code in _IMAGEJ_UNESCAPED else f"\\u{code:04X}" for code in codes)


def _fits_imagej(picture: Picture) -> bool:
    """Return whether an ImageJ file holds the picture's type, channels and axes."""
    has_its_type = picture.dtype in _IMAGEJ_DTYPES.get(picture.channels, ())
    return has_its_type and bool(_IMAGEJ_AXES.fullmatch(_named_axes(picture)))


def cast_for_imagej(picture: Picture) -> Picture:
    """Return an int32 `picture` with ImageJ's units as float32, if that is exact; others as given.

    ImageJ has no 32-bit integers, and the differences of 16-bit values come as those.
    """
    if picture.dtype != np.int32 or "imagej" not in picture.metadata.parsed("calibration"):
        return picture
    is_exact = max(map(abs, picture.full_range)) <= _MAX_EXACT_FLOAT32
    return replace(picture, pixels=picture.pixels.astype(np.float32)) if is_exact else picture


def _description_options(picture: Picture) -> dict[str, Any]:
    """Return the keywords for a description of the picture's axes and units.

    It follows OME or ImageJ if the units came so and the picture fits, and otherwise tifffile.
    """
    calibration = picture.metadata.parsed("calibration")
    frame_axes = "YXS" if picture.channels > 1 else "YX"  # S is tifffile's letter for channels
    named_axes = {"axes": _named_axes(picture) + frame_axes}
    if "ome" in calibration and _OME_AXES.fullmatch(_named_axes(picture)):
        return {"ome": True, "metadata": calibration["ome"] | named_axes | _OME_IDENTIFIER}
    value_scale = picture.metadata.parsed("value_scale")
    imagej = calibration.get("imagej", {}) | value_scale.get("imagej", {})
    imagej = {key: _unescape(value) for key, value in imagej.items()}
    if (imagej or "imagej" in calibration) and _fits_imagej(picture):
        if "LUTs" in imagej:
            tables = np.array(imagej["LUTs"], np.uint8).reshape(-1, *_IMAGEJ_LOOKUP_TABLE_SHAPE)
            imagej["LUTs"] = list(tables)
        escaped = {key: _escape(value) for key, value in imagej.items()}
        return {"imagej": True, "metadata": escaped | named_axes}
    units = calibration.get("ome", {}) | imagej
    if not units and not picture.axes:
        return {"metadata": None}  # tifffile then writes no description at all
    return {"metadata": units | {"axes": picture.axes + frame_axes}}


def calibration_options(picture: Picture) -> dict[str, Any]:
    """Return the keywords with which `tifffile.imwrite` writes the picture's axes and units."""
    return _resolution_options(picture.metadata) | _description_options(picture)
