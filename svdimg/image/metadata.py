"""What travels with a picture from its input to its output."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.image.dtypes import type_range

COLOUR_FIELDS = ("profile", "gamma", "primaries", "signal", "mastering", "light_levels")
WHITE_IS_ZERO = "white_is_zero"  # a key of `value_scale`


def as_json(values: Mapping[str, Any]) -> bytes:
    return json.dumps(values).encode() if values else b""


@dataclass(frozen=True)
class Metadata:
    """Each field is empty when absent. Their order gives their tags in a `.svd` file."""

    profile: bytes = b""  # ICC
    exif: bytes = b""
    xmp: bytes = b""
    gamma: bytes = b""  # the body of a PNG gAMA chunk
    primaries: bytes = b""  # the body of a PNG cHRM chunk
    density: bytes = b""  # the body of a PNG pHYs chunk
    signal: bytes = b""  # the body of a PNG cICP chunk, which tags HDR and wide colour
    mastering: bytes = b""  # the body of a PNG mDCV chunk
    light_levels: bytes = b""  # the body of a PNG cLLI chunk
    iptc: bytes = b""  # IIM records
    text: bytes = b""  # JSON: a PNG's text, by keyword
    calibration: bytes = b""  # JSON: the size of a pixel and the time between frames
    value_scale: bytes = b""  # JSON: how the stored numbers stand for physical ones
    georeference: bytes = b""  # JSON: GeoTIFF's tags, by number
    no_data: bytes = b""  # the value that means missing, as decimal text
    maxval: bytes = b""  # the value of white in a PGM or PPM file, as decimal text

    UNIT_FIELDS: ClassVar = ("calibration", "value_scale", "georeference", "no_data")

    @property
    def names(self) -> list[str]:
        """Of the fields that are present."""
        return [name for name, body in vars(self).items() if body]

    @property
    def describes_colour(self) -> bool:
        return bool(self.profile or self.signal or self.gamma)

    @property
    def describes_units(self) -> bool:
        return any(getattr(self, name) for name in self.UNIT_FIELDS)

    @property
    def is_inverted(self) -> bool:
        """Whether the lowest value is shown as white, as under ImageJ's inverting table."""
        return bool(self.value_scale) and WHITE_IS_ZERO in self.parsed("value_scale")

    def with_inversion(self, is_inverted: bool) -> "Metadata":
        """Return this metadata with the inversion set or cleared."""
        if is_inverted == self.is_inverted:
            return self
        scale = self.parsed("value_scale") | {WHITE_IS_ZERO: True}
        if not is_inverted:
            del scale[WHITE_IS_ZERO]
        return replace(self, value_scale=as_json(scale))

    def parsed(self, name: str) -> dict[str, Any]:
        """The JSON field `name`."""
        try:
            values = json.loads(getattr(self, name) or "{}")
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise SvdimgError(f"damaged metadata: its {name} is not a JSON object")
        return values

    def without(self, *names: str) -> "Metadata":
        return replace(self, **dict.fromkeys(names, b""))

    def maxval_for(self, dtype: np.dtype) -> int | None:
        """Return the maxval, if there is one and a file that states it is read as `dtype`."""
        maxval = int(self.maxval) if re.fullmatch(rb"[1-9]\d{0,4}", self.maxval) else None
        return maxval if maxval and np.min_scalar_type(maxval) == dtype else None

    def no_data_as(self, dtype: np.dtype) -> np.generic | None:
        """None also where `dtype` cannot hold it, since no value is then missing."""
        if not self.no_data:
            return None
        try:
            value = float(self.no_data)
        except ValueError:
            return None
        low, high = type_range(dtype)
        if dtype.kind == "f":
            # Writers round the lowest float to a few digits, which may put it out of range.
            return dtype.type(min(max(value, low), high)) if np.isfinite(value) else None
        return dtype.type(value) if low <= value <= high and value.is_integer() else None
