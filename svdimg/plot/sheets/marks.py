"""What figures are made of, and the style that they share. Sizes are in points."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from svdimg._shared.arrays import Array
from svdimg._shared.units import printable

DPI, POINTS_AN_INCH = 150, 72
INK, GRAY, PALE = "#1a1a1a", "#555555", "#bbbbbb"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
# Lengths of ink and gap, in line widths.
SOLID, DASHED, DASH_DOTTED, DOTTED = (), (3.7, 1.6), (6.4, 1.6, 1, 1.6), (1, 1.65)

# Left, top, width and height.
Box: TypeAlias = tuple[float, float, float, float]
Point: TypeAlias = tuple[float, float]
Alignment: TypeAlias = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Pen:
    colour: str = INK
    width: float = 1.5  # 0 leaves the markers unjoined
    dashes: tuple[float, ...] = SOLID
    marker: str = ""  # one of matplotlib's o, s, D, ^ and v
    marker_size: float = 6
    is_hollow: bool = False
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Line:
    points: Array  # (N, 2)
    pen: Pen
    marked: int | None = None  # how many of the first points get the marker; by default all


@dataclass(frozen=True)
class Text:
    """`place` is at the middle of its height."""

    place: Point
    words: str
    size: float = 12
    colour: str = INK
    align: Alignment = "center"
    is_bold: bool = False
    is_upright: bool = False  # reading upwards
    has_halo: bool = False
    nudge: Point = (0, 0)  # to the right and upwards


@dataclass(frozen=True, eq=False)
class Raster:
    pixels: Array  # 8-bit, gray or RGB
    box: Box


def _ems(character: str) -> float:
    """In DejaVu Sans, roughly. Scripts that it lacks are mostly square."""
    if character in "ijlI.,:;!|' ":
        return 0.32
    if character in "mwMW%…\N{MINUS SIGN}" or character > "\u2e7f":
        return 0.98
    return 0.74 if character.isupper() else 0.42 if character in "frt-()" else 0.64


def widest(texts: Iterable[str], size: float) -> float:
    """About the width of the widest, in inches."""
    return max((sum(map(_ems, text)) for text in texts), default=0) * size / POINTS_AN_INCH


def shortened(text: str, room: int) -> str:
    """`text` on one line, with its middle left out if it has more than `room` characters."""
    text = printable(text)
    return text if len(text) <= room else f"{text[: room // 2]}…{text[-((room - 1) // 2) :]}"
