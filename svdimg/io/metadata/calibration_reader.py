"""Reads the units of a TIFF's pixels and values, as ImageJ, OME, GeoTIFF and GDAL state them.

They go into these fields of `Metadata`, as JSON:

- `calibration` has the size of a pixel and the time between frames, under "ome" or "imagej" in that
  convention's own keys. "resolution" and "resolution_unit" are there if `density` is too coarse.
- `value_scale` has the function from stored numbers to measured ones, under "imagej" or "gdal".
- `georeference` has the values of GeoTIFF's tags, by their numbers.
"""

import re
from typing import Any

import numpy as np
from tifffile import RESUNIT, TiffFile, TiffPage, xml2dict

from svdimg.image.metadata import Metadata, as_json
from svdimg.io.metadata.resolution import INCH, density_of

# GeoTIFF's tags, each with its type as tifffile spells it.
GEO_TAG_TYPES = {
    33550: "d",  # ModelPixelScale
    33922: "d",  # ModelTiepoint
    34264: "d",  # ModelTransformation
    34735: "H",  # GeoKeyDirectory
    34736: "d",  # GeoDoubleParams
    34737: "s",  # GeoAsciiParams
    50844: "d",  # RPCCoefficient
}
GDAL_METADATA_TAG = 42112
GDAL_NO_DATA_TAG = 42113

_METRES_PER_UNIT: dict[int, float] = {
    RESUNIT.INCH: INCH,
    RESUNIT.CENTIMETER: 0.01,
    RESUNIT.MILLIMETER: 1e-3,
    RESUNIT.MICROMETER: 1e-6,
}
_MIN_PIXELS_PER_METRE = 500  # below this, rounding them to a whole number costs over 0.1%
_IMAGEJ_UNIT_KEYS = re.compile(r"[xyzt]?unit|[xyz]origin|spacing|finterval|fps")
_IMAGEJ_DISPLAY_KEYS = ("mode", "LUTs", "Labels")
_IMAGEJ_VALUE_SCALE_KEYS = re.compile(r"cf|c\d|vunit")  # a function, its coefficients and a unit
_OME_UNIT_KEYS = re.compile(r"(PhysicalSize[XYZ]|TimeIncrement)(Unit)?")


def _for_json(value: Any) -> Any:
    """Return `value` with its arrays and tuples as lists, and its bytes as text."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _select(entries: dict[str, Any], keys: re.Pattern[str]) -> dict[str, Any]:
    """Return the `entries` whose keys match the pattern `keys`, in a form that JSON holds."""
    return {key: _for_json(value) for key, value in entries.items() if keys.fullmatch(key)}


def _ome_units(xml: str) -> dict[str, Any]:
    """Return the pixel size, time step and channel names of the first image in an OME-XML."""
    # xml2dict gives a list only where an element occurs more than once.
    images = xml2dict(xml)["OME"]["Image"]
    image = images[0] if isinstance(images, list) else images
    units = _select(image["Pixels"], _OME_UNIT_KEYS)
    channels = image["Pixels"].get("Channel", [])
    if isinstance(channels, list) and channels and all("Name" in each for each in channels):
        units["Channel"] = {"Name": [str(each["Name"]) for each in channels]}
    return units


def _imagej_display(imagej: dict[str, Any]) -> dict[str, Any]:
    """Return the display mode, lookup tables and slice labels in a stack's `imagej` metadata."""
    display = {key: _for_json(imagej[key]) for key in _IMAGEJ_DISPLAY_KEYS if key in imagej}
    labels = display.get("Labels")
    if labels:
        labels = [labels] if isinstance(labels, str) else labels
        # Below a label's first line ImageJ keeps its source's header, such as a DICOM patient's.
        display["Labels"] = [str(label).partition("\n")[0] for label in labels]
    return display


def _stated_units(file: TiffFile, is_stack: bool) -> dict[str, Any]:
    """Return the units in the file's description, under the key "ome" or "imagej".

    A stack keeps that key even with no units, so that it is written in the same convention.
    """
    if file.ome_metadata:
        ome_units = _ome_units(file.ome_metadata)
        if ome_units or is_stack:
            return {"ome": ome_units}
    imagej = file.imagej_metadata
    if imagej and is_stack:
        return {"imagej": _select(imagej, _IMAGEJ_UNIT_KEYS) | _imagej_display(imagej)}
    # For a picture that neither convention holds, svdimg puts their keys in tifffile's description.
    description = imagej or (file.shaped_metadata or [{}])[0]
    scalars = {
        key: value for key, value in description.items() if isinstance(value, str | int | float)
    }
    for convention, keys in (("ome", _OME_UNIT_KEYS), ("imagej", _IMAGEJ_UNIT_KEYS)):
        units = _select(scalars, keys)
        if units:
            return {convention: units}
    return {}


def _exact_resolution(page: TiffPage, stated_units: dict[str, Any]) -> dict[str, Any]:
    """Return the page's resolution tags, or nothing if whole pixels per metre say as much.

    Those are what `Metadata.density` keeps in any case. `stated_units` are the units in the file's
    description, under the key "ome" or "imagej".
    """
    resolution = page.resolution
    across, down = resolution
    if min(resolution) <= 0:
        return {}
    metres = _METRES_PER_UNIT.get(page.resolutionunit)
    if metres is None:
        # Equal whole numbers with no unit say only that the pixels are square.
        is_square = across == down and float(across).is_integer()
        return {"resolution": resolution} if stated_units or not is_square else {}
    is_unset = resolution == (1, 1)
    is_fine = min(resolution) / metres >= _MIN_PIXELS_PER_METRE
    fits_density = is_fine and density_of(resolution, metres)
    # ImageJ reads the numbers in the unit that its description names, so it needs them unchanged.
    if "unit" not in stated_units.get("imagej", {}) and (is_unset or fits_density):
        return {}
    return {"resolution": resolution, "resolution_unit": int(page.resolutionunit)}


def read_calibration(file: TiffFile, page: TiffPage, is_stack: bool) -> Metadata:
    """Return the resolution, units, value scale, map coordinates and no-data value of a `page`."""
    stated_units = _stated_units(file, is_stack)
    calibration = stated_units | _exact_resolution(page, stated_units)
    metres = _METRES_PER_UNIT.get(page.resolutionunit)
    tags = page.tags
    value_scale = {
        "imagej": _select(file.imagej_metadata or {}, _IMAGEJ_VALUE_SCALE_KEYS),
        "gdal": _for_json(tags.valueof(GDAL_METADATA_TAG)),
    }
    georeference = {str(tag): _for_json(tags[tag].value) for tag in GEO_TAG_TYPES if tag in tags}
    return Metadata(
        density=density_of(page.resolution, metres) if metres else b"",
        calibration=as_json(calibration),
        value_scale=as_json({name: scale for name, scale in value_scale.items() if scale}),
        georeference=as_json(georeference),
        no_data=str(_for_json(tags.valueof(GDAL_NO_DATA_TAG, ""))).strip().encode(),
    )
