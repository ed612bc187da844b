"""The curve through which the perceptual style codes deep colour.

It takes each colour value to a *code*, which is then treated as sRGB from 0 to 1. The codes of an
HDR picture go on above 1. The file holds the curve as a few knots, joined by straight lines, so the
decoder need not know whether the values are linear light, PQ or anything else.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.header import damaged

MAX_CODE = 16
MAX_KNOTS = 1024


@dataclass(frozen=True, eq=False)
class Curve:
    """The `knots` that equally spaced codes from 0 to `top_code` stand for.

    They are float32, on the header's scale where black is 0 and white 255.
    """

    knots: Array
    top_code: float

    def to_codes(self, units: Array) -> Array:
        """Return the float32 codes of values that are on the header's scale."""
        codes_of_knots = np.linspace(0, self.top_code, len(self.knots))
        return np.interp(units, self.knots, codes_of_knots).astype(np.float32)

    def to_units(self, codes: Array) -> Array:
        """Return the values of `codes` on the header's scale."""
        # The codes are evenly spaced, so this needs none of `np.interp`'s slow search.
        last = len(self.knots) - 1
        positions = (codes * np.float32(last / self.top_code)).clip(0, last)
        below = positions.astype(np.intp)
        rises = np.diff(self.knots, append=self.knots[-1])
        fractions = positions - np.floor(positions)
        return np.asarray(self.knots.take(below) + fractions * rises.take(below))

    def write(self, writer: BitWriter) -> None:
        """Append this curve to a bit stream."""
        writer.write_count(len(self.knots))
        for number in (self.top_code, *self.knots):
            writer.write_real(number)

    @classmethod
    def read(cls, reader: BitReader) -> "Curve":
        """Read and check a curve."""
        count = reader.read_count()
        top_code = reader.read_real()
        if not (2 <= count <= MAX_KNOTS and 0 < top_code <= MAX_CODE):
            raise damaged("its curve is out of range")
        knots = np.array([reader.read_real() for _ in range(count)], np.float32)
        if not np.isfinite(knots).all():
            raise damaged("its curve is out of range")
        return cls(knots, top_code)
