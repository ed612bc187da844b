"""The eigenface grid, and the sheet of the faces that were used."""

from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import share_text
from svdimg.faces.model import FaceSpace
from svdimg.image.layers import about_gray, reach_of
from svdimg.plot.sheets.grid import draw_grid
from svdimg.plot.sheets.marks import DPI, Raster, Text, shortened
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.sheet import TITLE_HEIGHT, Sheet

_COLUMNS, _CELL, _CAPTION = 12, 128 / DPI, 0.12  # the last two in inches


def draw_eigenfaces(model: FaceSpace, means: Sequence[Panel], count: int, title: str) -> Sheet:
    panels, shares = list(means), model.spectrum.own_variances
    for index, eigenface in enumerate(model.eigenfaces[:count]):
        # Zero is mid-gray in every panel, and a few extreme pixels do not dull the rest.
        pixels = about_gray(eigenface[..., None], reach_of(eigenface, 0.998))
        panels.append(Panel(pixels, f"{index + 1}: {share_text(shares[index])}"))
    return draw_grid(panels, title)


def draw_contact_sheet(faces: Sequence[Array], names: Sequence[str], title: str) -> Sheet:
    """`faces` are 8-bit and of one size."""
    height, width = np.multiply(faces[0].shape, _CELL / max(faces[0].shape))
    pitch, rows = height + _CAPTION, -(-len(faces) // _COLUMNS)
    sheet = Sheet.titled(_COLUMNS * _CELL, TITLE_HEIGHT + rows * pitch, title)
    for index, (face, name) in enumerate(zip(faces, names, strict=True)):
        row, column = divmod(index, _COLUMNS)
        middle, top = (column + 0.5) * _CELL, TITLE_HEIGHT + row * pitch
        sheet.rasters.append(Raster(face, (middle - width / 2, top, width, height)))
        sheet.texts.append(Text((middle, top + height + _CAPTION / 2), shortened(name, 19), 5.5))
    return sheet
