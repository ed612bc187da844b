"""What travels with a picture from its input to its output."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.pixels.samples import type_range

COLOUR_FIELDS = ("profile", "gamma", "primaries", "signal", "mastering", "light_levels")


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
