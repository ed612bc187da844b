"""Paints a flattened sheet as pixels, in less time than it takes to import matplotlib."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from svdimg._shared.arrays import Array
from svdimg.plot.sheets.marks import DPI, POINTS_AN_INCH, Line, Pen, Raster, Text
from svdimg.plot.sheets.sheet import Sheet

_POINT = DPI / POINTS_AN_INCH
# Shapes are drawn this many times larger and then reduced, which smooths their edges.
_FINE = 3
# From this enlargement on, pixels are shown as squares.
_BLOCKY = 3
_MAX_JOINED = 60  # the segments of a longer line are too short for their corners to show
# Latin, Greek, Cyrillic and punctuation. For other scripts matplotlib can turn to further fonts.
_IN_THE_FONT = re.compile("[ -\u04ff\u1e00-\u1eff\u2010-\u205f\u2212]*")
_ANCHORS = {"left": "lm", "center": "mm", "right": "rm"}
# Corners, in half marker sizes.
_SHAPES = {
    "o": [(np.cos(turn), np.sin(turn)) for turn in np.linspace(0, 2 * np.pi, 32, endpoint=False)],
    "s": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    "D": [(-1.4, 0), (0, -1.4), (1.4, 0), (0, 1.4)],
    "^": [(-1, 1), (0, -1), (1, 1)],
    "v": [(-1, -1), (1, -1), (0, 1)],
}


def _font_file(is_bold: bool) -> Path:
    """matplotlib's own, so that both painters write alike."""
    package = find_spec("matplotlib")
    assert package
    name = "DejaVuSans-Bold.ttf" if is_bold else "DejaVuSans.ttf"
    return Path(str(package.origin)).with_name("mpl-data") / "fonts" / "ttf" / name


def has_font_for(sheet: Sheet) -> bool:
    words = "".join(text.words for text in sheet.texts)
    return bool(_IN_THE_FONT.fullmatch(words)) and _font_file(is_bold=False).is_file()


@cache
def _font(size: float, is_bold: bool) -> ImageFont.FreeTypeFont:
    basic = ImageFont.Layout.BASIC
    return ImageFont.truetype(_font_file(is_bold), size * _POINT, layout_engine=basic)


def _write(image: Image.Image, text: Text) -> None:
    font, anchor = _font(text.size, text.is_bold), _ANCHORS[text.align]
    x = round(text.place[0] * DPI + text.nudge[0] * _POINT)
    y = round(text.place[1] * DPI - text.nudge[1] * _POINT)
    if text.is_upright:
        left, top, right, bottom = map(int, font.getbbox(text.words, anchor=anchor))
        mask = Image.new("L", (right - left, bottom - top))
        ImageDraw.Draw(mask).text((-left, -top), text.words, 255, font, anchor)
        image.paste(text.colour, (x + top, y - right), mask.transpose(Image.Transpose.ROTATE_90))
        return
    halo = _POINT if text.has_halo else 0
    ImageDraw.Draw(image).text(
        (x, y),
        text.words,
        text.colour,
        font,
        anchor,
        stroke_width=halo,
        stroke_fill="white",
    )


def _dashes(points: Array, lengths: Array) -> list[Array]:
    """The inked pieces of a line, for `lengths` of ink and gap in turn."""
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    ends = np.append(0, np.tile(lengths, int(along[-1] / lengths.sum()) + 1).cumsum())[:-1]
    places = ends.reshape(-1, 2) @ np.array([[1, 0.5, 0], [0, 0.5, 1]])
    pieces = np.stack([np.interp(places, along, values) for values in points.T], axis=-1)
    return list(pieces[places[:, 0] < along[-1]])


def _stroke(image: Image.Image, points: Array, pen: Pen) -> None:
    width = pen.width * _POINT
    corner = np.floor(points.min(axis=0) - width).astype(int)
    size = np.ceil(points.max(axis=0) + width).astype(int) - corner
    mask = Image.new("L", tuple(size * _FINE))
    draw, ink = ImageDraw.Draw(mask), round(255 * pen.opacity)
    for piece in _dashes(points, np.multiply(pen.dashes, width)) if pen.dashes else [points]:
        joint = "curve" if len(piece) <= _MAX_JOINED and not pen.dashes else None
        draw.line(((piece - corner) * _FINE).ravel().tolist(), ink, round(width * _FINE), joint)
    image.paste(pen.colour, tuple(corner), mask.reduce(_FINE))


def _stamp(image: Image.Image, points: Array, pen: Pen) -> None:
    radius = pen.marker_size * _POINT / 2
    half = int(1.5 * radius) + 2
    corners = ((np.multiply(_SHAPES[pen.marker], radius) + half) * _FINE).ravel().tolist()
    mask, ink = Image.new("L", (2 * half * _FINE,) * 2), round(255 * pen.opacity)
    if pen.is_hollow:
        ImageDraw.Draw(mask).polygon(corners, outline=ink, width=round(1.5 * _POINT * _FINE))
    else:
        ImageDraw.Draw(mask).polygon(corners, ink)
    mask, draw = mask.reduce(_FINE), ImageDraw.Draw(image)
    colour = ImageColor.getrgb(pen.colour)
    for corner in np.rint(points - half).astype(int).tolist():
        draw.bitmap(corner, mask, colour)


def _trace(image: Image.Image, line: Line) -> None:
    if line.pen.width and len(line.points) > 1:
        _stroke(image, line.points * DPI, line.pen)
    if line.pen.marker:
        _stamp(image, line.points[: line.marked] * DPI, line.pen)


def _place(image: Image.Image, raster: Raster) -> None:
    left, top, width, height = (round(inches * DPI) for inches in raster.box)
    picture = Image.fromarray(raster.pixels)
    is_blocky = min(width / picture.width, height / picture.height) >= _BLOCKY
    method = Image.Resampling.NEAREST if is_blocky else Image.Resampling.HAMMING
    image.paste(picture.resize((max(width, 1), max(height, 1)), method), (left, top))


def painted(sheet: Sheet) -> Array:
    image = Image.new("RGB", (int(sheet.width * DPI), int(sheet.height * DPI)), "white")
    for raster in sheet.rasters:
        _place(image, raster)
    for line in sheet.lines:
        _trace(image, line)
    for text in sheet.texts:
        _write(image, text)
    return np.asarray(image)
