"""The eigenface grid, and the sheet of the faces that were used."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from svdimg.arrays import Array
from svdimg.faces.model import FaceSpace
from svdimg.figures.canvas import DPI, house_style, shortened, titled_figure
from svdimg.figures.grid import draw_grid
from svdimg.figures.panel import Panel
from svdimg.pixels.filters import resized
from svdimg.units import share_text

_COLUMNS, _CELL, _CAPTION = 12, 128, 18  # the last two in pixels of the sheet


def draw_eigenfaces(model: FaceSpace, means: Sequence[Panel], count: int, title: str) -> Figure:
    panels, shares = list(means), model.spectrum.own_variances
    for index, eigenface in enumerate(model.eigenfaces[:count]):
        # Zero is mid-gray in every panel, and a few extreme pixels do not dull the rest.
        reach = np.quantile(np.abs(eigenface), 0.998) or np.abs(eigenface).max()
        pixels = (127.5 + 127.5 * eigenface / reach).clip(0, 255)
        panels.append(Panel(pixels, f"{index + 1}: {share_text(shares[index])}"))
    return draw_grid(panels, title)


def draw_contact_sheet(faces: Sequence[Array], names: Sequence[str], title: str) -> Figure:
    """`faces` are 8-bit and of one size. They become one picture, which is far quicker to draw."""
    zoom = _CELL / max(faces[0].shape)
    height, width = (max(round(side * zoom), 1) for side in faces[0].shape)
    pitch, rows = height + _CAPTION, -(-len(faces) // _COLUMNS)
    sheet = np.full((rows * pitch, _COLUMNS * _CELL), 255, np.uint8)
    with house_style():
        figure = titled_figure(sheet.shape[1] / DPI, len(sheet) / DPI + 0.6, title)
        axes = figure.add_axes((0, 0, 1, len(sheet) / DPI / figure.get_figheight()))
        for index, (face, name) in enumerate(zip(faces, names, strict=True)):
            row, column = divmod(index, _COLUMNS)
            top, left = row * pitch, column * _CELL + (_CELL - width) // 2
            sheet[top : top + height, left : left + width] = resized(face, (height, width)).round()
            label = shortened(name, 19)
            axes.text(left + width / 2, top + pitch - 6, label, size=5.5, parse_math=False).set(
                ha="center"
            )
        axes.imshow(sheet, "gray", vmin=0, vmax=255, interpolation="none", aspect="auto")
        axes.set_axis_off()
    return figure
