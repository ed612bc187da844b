"""A pair of axes, with lines and texts in the units of the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg.plot.sheets.marks import Box, Line, Pen, Text


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[float]
    labels: Sequence[str]
    title: str = ""
    is_log: bool = False

    def shares(self, values: ArrayLike) -> Array:
        """How far along it the `values` lie."""
        scale = np.log if self.is_log else np.asarray
        low, high = scale([self.low, self.high])
        return np.asarray((scale(values) - low) / (high - low))


def round_numbers(low: float, high: float, most: int = 7, finest: float = 0) -> list[float]:
    """Evenly spaced, between `low` and `high`."""
    rough = max((high - low) / most, finest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(first * power for first in (1, 2, 5, 10) if first * power >= rough)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def number_axis(low: float, high: float, title: str = "", most: int = 7) -> Axis:
    ticks = round_numbers(low, high, most)
    form = ",.7g" if max(-low, high) < 1e6 else ".3g"
    labels = [format(tick, form).replace("-", "\N{MINUS SIGN}") for tick in ticks]
    return Axis(low, high, ticks, labels, title)


def count_axis(count: int, title: str = "") -> Axis:
    """From 1 to `count`."""
    low, high = 0.5 - count / 40, count * 1.025 + 0.6
    ticks = round_numbers(low, high, finest=1)
    return Axis(low, high, ticks, [f"{tick:,.0f}" for tick in ticks], title)


def share_axis(high: float, title: str) -> Axis:
    ticks = round_numbers(0, high)
    return Axis(0, high, ticks, [f"{tick:.0%}" for tick in ticks], title)


def limits(values: ArrayLike, margin: float = 0.05) -> tuple[float, float]:
    low, high = float(np.min(values)), float(np.max(values))
    room = margin * (high - low) or abs(high) or 1
    return low - room, high + room


@dataclass(frozen=True, eq=False)
class Plot:
    box: Box  # in inches
    x: Axis
    y: Axis
    has_grid: bool = False
    label_size: float = 12
    has_upright_labels: bool = False  # along x
    lines: list[Line] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def on_sheet(self, points: ArrayLike) -> Array:
        """`points` (..., 2), in inches from the sheet's top left."""
        (left, top, width, height), (x, y) = self.box, np.moveaxis(np.asarray(points), -1, 0)
        return np.stack(
            [left + width * self.x.shares(x), top + height * (1 - self.y.shares(y))], -1
        )

    def draw(self, x: ArrayLike, y: ArrayLike, pen: Pen, marked: int | None = None) -> None:
        self.lines.append(Line(np.column_stack(np.broadcast_arrays(x, y)), pen, marked))

    def rule_across(self, y: float, pen: Pen) -> None:
        self.draw([self.x.low, self.x.high], y, pen)

    def rule_up(self, x: float, pen: Pen, part: int = 0, parts: int = 1) -> None:
        """Over one of several equal `parts` of the height."""
        spaced = np.geomspace if self.y.is_log else np.linspace
        self.draw(x, spaced(self.y.low, self.y.high, parts + 1)[part : part + 2], pen)
