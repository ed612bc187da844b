"""The metadata that goes with a picture from its input file to its output file."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.dtypes import type_range

# The fields of `Metadata` that say which colours the values stand for.
COLOUR_FIELDS = ("profile", "gamma", "primaries", "signal", "mastering", "light_levels")
WHITE_IS_ZERO = "white_is_zero"  # a key in `Metadata.value_scale`
_MAXVAL = re.compile(rb"[1-9]\d{0,4}")


def as_json(values: Mapping[str, Any]) -> bytes:
    """Encode `values` for a JSON field of `Metadata`. An empty mapping gives an empty field."""
    return json.dumps(values).encode() if values else b""


@dataclass(frozen=True)
class Metadata:
    """What a file says about its picture, as bytes. A field that is absent is empty.

    A field's position is its tag in a `.svd` file, so add new fields only at the end.
    """

    profile: bytes = b""  # an ICC profile
    exif: bytes = b""
    xmp: bytes = b""
    gamma: bytes = b""  # the body of a PNG gAMA chunk
    primaries: bytes = b""  # the body of a PNG cHRM chunk
    density: bytes = b""  # the body of a PNG pHYs chunk
    signal: bytes = b""  # the body of a PNG cICP chunk, which tags HDR and wide-gamut colour
    mastering: bytes = b""  # the body of a PNG mDCV chunk
    light_levels: bytes = b""  # the body of a PNG cLLI chunk
    iptc: bytes = b""  # IIM records
    text: bytes = b""  # JSON: a PNG's text, by keyword
    calibration: bytes = b""  # JSON: the size of a pixel and the time between frames
    value_scale: bytes = b""  # JSON: how the stored numbers stand for physical ones
    georeference: bytes = b""  # JSON: GeoTIFF's tags, by number
    no_data: bytes = b""  # the value that means missing, as decimal text
    maxval: bytes = b""  # the value of white in a PGM or PPM file, as decimal text

    # The fields that make a picture a measurement, with physical units.
    UNIT_FIELDS: ClassVar = ("calibration", "value_scale", "georeference", "no_data")

    @property
    def names(self) -> list[str]:
        """Return the names of the fields that are present."""
        return [name for name, body in vars(self).items() if body]

    @property
    def describes_colour(self) -> bool:
        """Return whether an ICC profile, a cICP tag or a gamma is present."""
        return bool(self.profile or self.signal or self.gamma)

    @property
    def describes_units(self) -> bool:
        """Return whether a calibration, value scale, georeference or no-data value is present."""
        return any(getattr(self, name) for name in self.UNIT_FIELDS)

    @property
    def is_inverted(self) -> bool:
        """Return whether the lowest value is shown as white, as with ImageJ's inverting LUT."""
        return bool(self.value_scale) and WHITE_IS_ZERO in self.parsed("value_scale")

    def without_calibration(self, *keys: str) -> "Metadata":
        """Return a copy whose ImageJ and OME calibrations lack the entries with these `keys`."""
        calibration = self.parsed("calibration")
        for convention in ("imagej", "ome"):
            for key in keys:
                calibration.get(convention, {}).pop(key, None)
        return replace(self, calibration=as_json(calibration))

    def with_inversion(self, is_inverted: bool) -> "Metadata":
        """Return a copy that says whether the lowest value is shown as white."""
        if is_inverted == self.is_inverted:
            return self
        value_scale = self.parsed("value_scale")
        if is_inverted:
            value_scale[WHITE_IS_ZERO] = True
        else:
            del value_scale[WHITE_IS_ZERO]
        return replace(self, value_scale=as_json(value_scale))

    def parsed(self, name: str) -> dict[str, Any]:
        """Parse the JSON field `name` into a new dict, which is empty if the field is absent."""
        try:
            values = json.loads(getattr(self, name) or "{}")
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise SvdimgError(f"damaged metadata: its {name} is not a JSON object")
        return values

    def without(self, *names: str) -> "Metadata":
        """Return a copy in which the fields `names` are absent."""
        return replace(self, **dict.fromkeys(names, b""))

    def maxval_for(self, dtype: np.dtype) -> int | None:
        """Return the PGM or PPM maxval, or None if it is absent or does not belong with `dtype`.

        A maxval up to 255 belongs with uint8, and a larger one with uint16.
        """
        if not _MAXVAL.fullmatch(self.maxval):
            return None
        maxval = int(self.maxval)
        return maxval if np.min_scalar_type(maxval) == dtype else None

    def no_data_as(self, dtype: np.dtype) -> np.generic | None:
        """Return the no-data value as a scalar of `dtype`.

        Return None if it is absent or not finite, or if no value of `dtype` can equal it.
        """
        if not self.no_data:
            return None
        try:
            value = float(self.no_data)
        except ValueError:
            return None
        low, high = type_range(dtype)
        if dtype.kind == "f":
            # Programs round the lowest float to a few digits, which may put it out of range.
            return dtype.type(min(max(value, low), high)) if np.isfinite(value) else None
        return dtype.type(value) if low <= value <= high and value.is_integer() else None
