"""The units of a TIFF, as ImageJ, OME and GeoTIFF state them: read, and written again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile

from svdimg.image.metadata import Metadata, as_json
from svdimg.image.picture import Picture
from svdimg.io.metadata.policy import INCH, density_of, pixels_a_metre

_METRES = {2: INCH, 3: 0.01, 4: 1e-3, 5: 1e-6}  # by ResolutionUnit
_COARSEST_DENSITY = 500  # pixels a metre, below which rounding them costs over 0.1%
_IMAGEJ_UNITS = re.compile(r"[xyzt]?unit|[xyz]origin|spacing|finterval|fps")
_IMAGEJ_STACK_DISPLAY = ("mode", "LUTs", "Labels")
_IMAGEJ_VALUES = re.compile(r"cf|c\d|vunit")
_IMAGEJ_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})")  # one unit of UTF-16
_IMAGEJ_PLAIN = set(range(ord(" "), ord("~") + 1)) - {ord("\\")}
# The releases that escape ImageJ's text themselves do not run on Python 3.11.
_TIFFFILE_ESCAPES = tuple(map(int, tifffile.__version__.split(".")[:3])) >= (2026, 11, 26)
_OME_UNITS = re.compile(r"(PhysicalSize[XYZ]|TimeIncrement)(Unit)?")
_IMAGEJ_AXES, _OME_AXES = re.compile("T?Z?C?"), re.compile("[TZC]*")
# GeoTIFF's tags, each with its type as tifffile spells it.
_GEO_TAGS = {33550: "d", 33922: "d", 34264: "d", 34735: "H", 34736: "d", 34737: "s", 50844: "d"}
_GDAL_METADATA, _GDAL_NO_DATA = 42112, 42113


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _matching(values: dict[str, Any], keys: re.Pattern[str]) -> dict[str, Any]:
    return {key: _plain(value) for key, value in values.items() if keys.fullmatch(key)}


def _ome_units(xml: str) -> dict[str, Any]:
    image = tifffile.xml2dict(xml)["OME"]["Image"]
    pixels = (image[0] if isinstance(image, list) else image)["Pixels"]
    units, channels = _matching(pixels, _OME_UNITS), pixels.get("Channel", [])
    if isinstance(channels, list) and channels and all("Name" in each for each in channels):
        units["Channel"] = {"Name": [str(each["Name"]) for each in channels]}
    return units


def _imagej_display(imagej: dict[str, Any]) -> dict[str, Any]:
    display = {key: _plain(imagej[key]) for key in _IMAGEJ_STACK_DISPLAY if key in imagej}
    if labels := display.get("Labels"):
        # Below a label's first line ImageJ keeps its source's header, such as a DICOM patient's.
        labels = [labels] if isinstance(labels, str) else labels
        display["Labels"] = [str(label).partition("\n")[0] for label in labels]
    return display


def _stated_units(file: tifffile.TiffFile, is_stack: bool) -> dict[str, Any]:
    """Under the name of the convention that they follow."""
    if file.ome_metadata and ((units := _ome_units(file.ome_metadata)) or is_stack):
        return {"ome": units}
    if (imagej := file.imagej_metadata) and is_stack:
        return {"imagej": _matching(imagej, _IMAGEJ_UNITS) | _imagej_display(imagej)}
    # What neither convention can hold is written into tifffile's own description.
    described = imagej or (file.shaped_metadata or [{}])[0]
    described = {key: v for key, v in described.items() if isinstance(v, str | int | float)}
    if units := _matching(described, _OME_UNITS):
        return {"ome": units}
    return {"imagej": units} if (units := _matching(described, _IMAGEJ_UNITS)) else {}


def _exact_resolution(page: tifffile.TiffPage, units: dict[str, Any]) -> dict[str, Any]:
    """Where a density, which counts whole pixels to the metre, does not say it all."""
    across, down = resolution = page.resolution
    if min(resolution) <= 0:
        return {}
    if not (metres := _METRES.get(page.resolutionunit)):
        # Equal whole numbers with no unit say only that the pixels are square.
        is_square = across == down and float(across).is_integer()
        return {"resolution": resolution} if units or not is_square else {}
    is_unset = resolution == (1, 1)
    fits_density = density_of(resolution, metres) and min(resolution) / metres >= _COARSEST_DENSITY
    # ImageJ reads the numbers in the unit that its description names.
    if "unit" not in units.get("imagej", {}) and (is_unset or fits_density):
        return {}
    return {"resolution": resolution, "resolution_unit": int(page.resolutionunit)}


def read_calibration(file: tifffile.TiffFile, page: tifffile.TiffPage, is_stack: bool) -> Metadata:
    calibration, imagej = _stated_units(file, is_stack), file.imagej_metadata or {}
    calibration |= _exact_resolution(page, calibration)
    metres = _METRES.get(page.resolutionunit)
    value_scale = {
        "imagej": _matching(imagej, _IMAGEJ_VALUES),
        "gdal": _plain(page.tags.valueof(_GDAL_METADATA)),
    }
    geo = {str(tag): _plain(page.tags[tag].value) for tag in _GEO_TAGS if tag in page.tags}
    return Metadata(
        density=density_of(page.resolution, metres) if metres else b"",
        calibration=as_json(calibration),
        value_scale=as_json({name: scale for name, scale in value_scale.items() if scale}),
        georeference=as_json(geo),
        no_data=str(_plain(page.tags.valueof(_GDAL_NO_DATA, ""))).strip().encode(),
    )


def _resolution_options(metadata: Metadata) -> dict[str, Any]:
    calibration = metadata.parsed("calibration")
    if resolution := calibration.get("resolution"):
        unit = calibration.get("resolution_unit", "NONE")
        return {"resolution": tuple(resolution), "resolutionunit": unit}
    if not (counts := pixels_a_metre(metadata)):
        return {}
    if all(abs(count - round(count * INCH) / INCH) <= 0.5 for count in counts):
        return {"resolution": tuple(round(n * INCH) for n in counts), "resolutionunit": "INCH"}
    return {"resolution": tuple((n, 100) for n in counts), "resolutionunit": "CENTIMETER"}


def calibration_tags(metadata: Metadata) -> list[tuple[Any, ...]]:
    geo = metadata.parsed("georeference")
    found = {tag: (kind, geo.get(str(tag))) for tag, kind in _GEO_TAGS.items()}
    found[_GDAL_METADATA] = "s", metadata.parsed("value_scale").get("gdal")
    found[_GDAL_NO_DATA] = "s", metadata.no_data.decode(errors="replace")
    return [
        (tag, kind, np.size(value), value.encode() if kind == "s" else value, True)
        for tag, (kind, value) in found.items()
        if value
    ]


def _named_axes(picture: Picture) -> str:
    """ImageJ and OME have no name for a mere sequence, and it was decomposed as time."""
    return "T" if picture.axes == "I" else picture.axes


def _unescaped(value: Any) -> Any:
    """Undo ImageJ's escapes, which a text still has if an older tifffile read it."""
    if not isinstance(value, str):
        return value
    units = _IMAGEJ_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(value: Any) -> Any:
    """Spell a text as ImageJ does, with the µ of µm as \\u00B5, unless tifffile will do so."""
    if _TIFFFILE_ESCAPES or not isinstance(value, str):
        return value
    units = np.frombuffer(value.encode("utf-16-le"), "<u2").tolist()
    return "".join(chr(unit) if unit in _IMAGEJ_PLAIN else f"\\u{unit:04X}" for unit in units)


def _fits_imagej(picture: Picture) -> bool:
    types: Sequence[str] = {1: ("u1", "u2", "i2", "f4"), 3: ("u1",)}.get(picture.channels, ())
    return picture.dtype in types and bool(_IMAGEJ_AXES.fullmatch(_named_axes(picture)))


def as_imagej_holds(picture: Picture) -> Picture:
    """ImageJ has no 32-bit integers, but its floats hold the differences of 16-bit values."""
    if picture.dtype != np.int32 or "imagej" not in picture.metadata.parsed("calibration"):
        return picture
    is_exact = max(map(abs, picture.full_range)) <= 2**24
    return replace(picture, pixels=picture.pixels.astype(np.float32)) if is_exact else picture


def calibration_options(picture: Picture) -> dict[str, Any]:
    """Return the keywords with which `tifffile.imwrite` writes the picture's axes and units."""
    calibration = picture.metadata.parsed("calibration")
    options = _resolution_options(picture.metadata)
    frame_axes = "YXS" if picture.channels > 1 else "YX"
    axes = {"axes": _named_axes(picture) + frame_axes}
    if "ome" in calibration and _OME_AXES.fullmatch(_named_axes(picture)):
        # tifffile would otherwise make up a new identifier on each run.
        fixed = {"UUID": "urn:uuid:00000000-0000-0000-0000-000000000000"}
        return options | {"ome": True, "metadata": calibration["ome"] | axes | fixed}
    value_scale = picture.metadata.parsed("value_scale")
    imagej = calibration.get("imagej", {}) | value_scale.get("imagej", {})
    imagej = {key: _unescaped(value) for key, value in imagej.items()}
    if (imagej or "imagej" in calibration) and _fits_imagej(picture):
        if "LUTs" in imagej:
            imagej["LUTs"] = [*np.array(imagej["LUTs"], np.uint8).reshape(-1, 3, 256)]
        described = {key: _escaped(value) for key, value in imagej.items()}
        return options | {"imagej": True, "metadata": described | axes}
    units, axes = calibration.get("ome", {}) | imagej, {"axes": picture.axes + frame_axes}
    return options | {"metadata": units | axes if units or picture.axes else None}
