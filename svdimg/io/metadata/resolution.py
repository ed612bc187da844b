"""Packs and unpacks `Metadata.density`, a resolution in the form of PNG's pHYs chunk."""

import struct
from collections.abc import Sequence

from svdimg.image.metadata import Metadata

INCH = 0.0254  # in metres
_DENSITY = struct.Struct(">IIB")  # pixels per unit across and down, and the unit
_UNIT_IS_METRE = 1
_MAX_PIXELS_PER_METRE = 2**31


def density_of(counts: Sequence[float], metres: float) -> bytes:
    """Return the density of `counts` pixels, across and down, in a length of `metres`.

    A density is the body of PNG's pHYs chunk. It is empty if the counts make no sense, or are the 1
    that files give for no resolution.
    """
    if len(counts) != 2:
        return b""
    if not all(count > 1 and count / metres < _MAX_PIXELS_PER_METRE for count in counts):
        return b""
    across, down = (round(float(count) / metres) for count in counts)
    return _DENSITY.pack(across, down, _UNIT_IS_METRE)


def transpose_density(density: bytes) -> bytes:
    """Return `density`, the body of a pHYs chunk, with its counts across and down exchanged."""
    return density[4:8] + density[:4] + density[8:]


def pixels_per_metre(metadata: Metadata) -> tuple[int, int] | None:
    """Return the resolution across and down, or None if `metadata` states none."""
    if len(metadata.density) != _DENSITY.size:
        return None
    across, down, _ = _DENSITY.unpack(metadata.density)
    return (across, down) if across and down else None


def dots_per_inch(metadata: Metadata) -> tuple[float, float] | None:
    """Return the resolution across and down, to one decimal, or None if `metadata` states none."""
    counts = pixels_per_metre(metadata)
    if counts is None:
        return None
    across, down = counts
    return round(across * INCH, 1), round(down * INCH, 1)
