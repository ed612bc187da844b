"""A grid of labelled pictures: montages, eigenfaces and reconstructions."""

import math
from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.plot.sheets.marks import GRAY, INK, PALE, Box, Line, Pen, Raster, Text
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.sheet import TITLE_HEIGHT, Sheet

# In inches.
_GAP, _LINE = 0.14, 0.23
_SLIDE_WIDTH, _SLIDE_HEIGHT = 13.3, 7.5
_WIDTH_PER_CHARACTER = 0.088
_BAND = 0.22  # for singular vectors, as a share of the picture's longer side
_CHANNELS = ("#dd2222", "#009922", "#1155dd")


def _draw_vectors(sheet: Sheet, down: Array, across: Array, box: Box, band: float) -> None:
    """In a `band` along the left and the top of `box`."""
    left, top, width, height = box
    for vector, start, length, edge in ((down, top, height, left), (across, left, width, top)):
        along = start + length * (np.arange(len(vector)) + 0.5) / len(vector)
        zero = np.full(len(vector), edge - band / 2)
        heights = zero - vector.T * (0.42 * band / np.abs(vector).max())
        colours = _CHANNELS if len(heights) == 3 else (INK,)
        for line, colour in ((zero, PALE), *zip(heights, colours, strict=True)):
            points = np.column_stack([line, along] if vector is down else [along, line])
            sheet.lines.append(Line(points, Pen(colour, 0.7)))


def _draw_panel(sheet: Sheet, panel: Panel, box: Box, band: float) -> None:
    left, top, width, height = box
    inner = (left + band, top + band, width - band, height - band)
    sheet.rasters.append(Raster(panel.pixels, inner))
    if panel.vectors:
        _draw_vectors(sheet, *panel.vectors, inner, band)
    if panel.outline:
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * panel.outline[2:]
        points = (corners + panel.outline[:2]) * (width, height) + (left, top)
        sheet.lines.append(Line(points, Pen("yellow")))
    middle, first_line = left + width / 2, top + height + 0.75 * _LINE
    sheet.texts.append(Text((middle, first_line), panel.heading, is_bold=True))
    for line, text in enumerate(panel.details, 1):
        sheet.texts.append(Text((middle, first_line + line * _LINE), text, 11, GRAY))


def _best_columns(count: int, aspect: float, caption: float, narrowest: float) -> tuple[int, float]:
    """The column count at which pictures come out widest on a slide, and that width."""

    def width(columns: int) -> float:
        tallest = (_SLIDE_HEIGHT - TITLE_HEIGHT) / math.ceil(count / columns) - caption
        return min(_SLIDE_WIDTH / columns - _GAP, tallest * aspect)

    fitting = min(count, int(_SLIDE_WIDTH / (narrowest + _GAP)))
    # Full rows look better, and are worth a little size.
    columns = max(range(1, fitting + 1), key=lambda c: width(c) * (0.85 if count % c else 1))
    return columns, max(width(columns), min(1.2, 1.2 * aspect))


def draw_grid(panels: Sequence[Panel], title: str, columns: int = 0) -> Sheet:
    rows_of_pixels, columns_of_pixels = panels[0].pixels.shape[:2]
    aspect = min(max(columns_of_pixels / rows_of_pixels, 1 / 20), 20)
    margin = _BAND * max(aspect, 1) if panels[0].vectors else 0  # in heights of the picture
    aspect = (aspect + margin) / (1 + margin)
    caption = _LINE * (1 + max(len(panel.details) for panel in panels)) + 1.5 * _GAP
    longest = max(len(line) for panel in panels for line in (panel.heading, *panel.details))
    narrowest = longest * _WIDTH_PER_CHARACTER
    if columns:
        width = min(_SLIDE_WIDTH / columns - _GAP, 3.5 * aspect)
    else:
        columns, width = _best_columns(len(panels), aspect, caption, narrowest)
    height, pitch = width / aspect, max(width, narrowest) + _GAP
    total_width = max(columns * pitch + _GAP, 7)
    total_height = TITLE_HEIGHT + math.ceil(len(panels) / columns) * (height + caption)
    total_height -= 0 if panels[-1].heading else caption - _GAP
    sheet = Sheet.titled(total_width, total_height, title)
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        in_row = min(columns, len(panels) - row * columns)
        middle = total_width / 2 + (column - (in_row - 1) / 2) * pitch
        box = (middle - width / 2, TITLE_HEIGHT + row * (height + caption), width, height)
        _draw_panel(sheet, panel, box, band=height * margin / (1 + margin))
    return sheet
