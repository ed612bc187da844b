"""The colours and the text style that all figures share."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from svdimg._shared.units import printable

POINTS_PER_INCH = 72

BLACK = "#1a1a1a"
GRAY = "#555555"
LIGHT_GRAY = "#bbbbbb"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
ORANGE = "#E69F00"
SKY_BLUE = "#56B4E9"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE)

# Font sizes, in points.
TITLE_SIZE = 15
TEXT_SIZE = 12
SMALL_SIZE = 10

# The most characters of a file's name that a default title shows.
MAX_NAME_LENGTH = 60

# Used for the characters of a file name that DejaVu lacks, where one of them is installed.
_CJK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans", "WenQuanYi Zen Hei")


def plain_text() -> dict[str, Any]:
    """Return the matplotlib keywords with which a text is drawn as it is, and `$` is no maths.

    Every text gets them, since rcParams belong to the program that calls the library.
    """
    return {"fontfamily": _font_families(), "parse_math": False, "usetex": False}


def text_style(size: float = TEXT_SIZE, colour: str = BLACK) -> dict[str, Any]:
    """Return the matplotlib keywords for plain text of `size` points in `colour`."""
    return {"fontsize": size, "color": colour, **plain_text()}


@cache
def _font_families() -> list[str]:
    """List DejaVu Sans and those of the CJK fonts that are installed."""
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)]


def max_text_width(texts: Iterable[str], size: float) -> float:
    """Return the width in inches of the widest of some one-line `texts`, at `size` points."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family=_font_families(), size=size)
    widest = 0.0
    for text in texts:
        width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
        widest = max(widest, width)
    return widest / POINTS_PER_INCH


def shorten(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Return `text` on one line, with its middle left out if it has over `max_length` letters."""
    text = printable(text)
    if len(text) <= max_length:
        return text
    head = max_length // 2
    tail = max_length - head - 1
    return f"{text[:head]}…{text[-tail:]}"
